//! The Lab's questions and changes, and which function draws which tab's sheet.

mod backtest;
mod carry_over;
mod compare;
mod downloads;
mod overview;
pub(super) mod publish;
mod ranking;
mod report;
mod rule_price;
mod rules;
mod saved;
mod scale;
mod segments;
mod sheet;
mod tune;
mod why;

use app::lab::{
    LabUrl,
    hide::Hide,
    sheet::{Sheet, SheetQuestion, empty},
};
pub use downloads::routes;
use engine::{Error, Result};
use scoring::experiment::Plan;
use sheet::Case;

use super::handlers::{Handlers, Show, Site, relabel};

pub fn register(handlers: &mut Handlers) {
    handlers.following(overview::overview);
    handlers.following(overview::categories);
    handlers.following(overview::provenance);
    handlers.once(overview::little_data);
    handlers.following(ranking::ranking);
    handlers.following(rules::doings);
    handlers.once(rules::values);
    handlers.once(rules::attributes);
    handlers.once(rules::matches);
    handlers.following(scale::holding);
    handlers.following(publish::review);
    handlers.following(saved::drafts);
    handlers.in_steps(draw_sheet);
    handlers.change(publish::publish);
    handlers.change(saved::change);
    handlers.change(hide);
    handlers.change(start_experiment);
}

async fn draw_sheet(site: Site, question: SheetQuestion, show: Show<Sheet>) -> Result<Sheet> {
    let case = &Case::open(&site, LabUrl::parse(&question.query).0).await?;
    let show: Show<Sheet> = Box::new(move |sheet| show(Sheet { is_partial: true, ..sheet }));
    match question.tab.as_str() {
        "scale" | "carry-over" if case.spec.formula.is_rising() => {
            let advice = "A rise counts shoppers against a product’s own past, so it has no scale and no carry-over. Rank by Score to see this.";
            Ok(case.sheet(|_| vec![empty("The draft ranks by rise", advice)]))
        }
        "rule-price" => rule_price::sheet(case).await,
        "compare" => compare::sheet(case).await,
        "scale" => scale::sheet(case).await,
        "why" => why::sheet(case, show).await,
        "carry-over" => carry_over::sheet(case).await,
        "backtest" => backtest::sheet(case).await,
        "tune" => tune::sheet(case, show).await,
        "report" => report::sheet(case, show).await,
        "saved" => saved::sheet(case).await,
        "segments" => segments::sheet(case).await,
        _ => Err(Error::NotFound("The server has no such tab; reload the page.".to_owned())),
    }
}

async fn hide(site: Site, Hide { product_id, hidden }: Hide) -> Result<String> {
    let engine = &site.context.engine;
    let id = if hidden { product_id.trim() } else { &product_id };
    let is_known = engine.snapshot().await?.catalog.key(id).is_some();
    engine
        .hide(&site.caller.name, id, hidden)
        .await
        .map_err(|error| relabel(error, &[("product_id", "product")]))?;
    Ok(match (hidden, is_known) {
        (false, _) => format!("Product {} is no longer hidden.", id.trim()),
        (true, true) => format!("Product {id} is hidden."),
        (true, false) => format!(
            "Product {id} is hidden. The shop has no product with this id so far, so check its spelling."
        ),
    })
}

async fn start_experiment(site: Site, plan: Plan) -> Result<String> {
    let places = 0..Plan::MAX_ARMS;
    let mut labels = vec![("min_lift".to_owned(), "smallest lift to find".to_owned())];
    for (field, label) in [("name", "name"), ("weight", "share")] {
        let label = |at| (format!("arms[{at}].{field}"), format!("the {label} of arm {}", at + 1));
        labels.extend(places.clone().map(label));
    }
    let started = site.context.engine.start_experiment(&site.caller.name, plan).await;
    started.map(|_| String::new()).map_err(|error| relabel(error, &labels))
}
