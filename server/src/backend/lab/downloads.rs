//! What leaves the Lab: CSV files and printable reports.

use app::lab::compare::Comparison;
use axum::{
    Router,
    extract::{Query, RawQuery, State},
    http::header,
    response::{Html, IntoResponse, Response},
    routing::get,
};
use engine::{Error, MAX_PREVIEW_TOP, Result, compute};
use import::csv_text;
use serde::Deserialize;

use super::{
    compare::{chosen_formulas, compare},
    saved,
    sheet::{Case, read_link},
};
use crate::{backend::handlers::Site, context::Context, problem::Problem};

pub fn routes() -> Router<Context> {
    Router::new()
        .route("/ranking.csv", get(ranking))
        .route("/comparison.csv", get(comparison))
        .route("/saved-report", get(report))
}

/// The draft's top 1,000, beside their live ranks.
async fn ranking(site: Site, RawQuery(query): RawQuery) -> Result<Response, Problem> {
    let case = Case::open(&site, read_link(&query.unwrap_or_default())?).await?;
    let formulas = vec![
        ("draft".to_owned(), case.spec.formula.clone()),
        ("live".to_owned(), case.live.formula.clone()),
    ];
    let mut comparison = compare(&case, formulas, MAX_PREVIEW_TOP).await?;
    comparison.rows.truncate(comparison.leaders(0).len());
    Ok(download("ranking", comparison).await)
}

async fn comparison(site: Site, RawQuery(query): RawQuery) -> Result<Response, Problem> {
    let case = Case::open(&site, read_link(&query.unwrap_or_default())?).await?;
    let formulas = chosen_formulas(&case)?;
    if let Some(problem) = case.choices.lock().1.pop() {
        return Err(Error::invalid("link", problem).into());
    }
    Ok(download("comparison", compare(&case, formulas, case.top()).await?).await)
}

async fn download(name: &str, comparison: Comparison) -> Response {
    let file = format!("attachment; filename=\"{name}-{}.csv\"", comparison.moment.day());
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (header::CONTENT_DISPOSITION, file),
    ];
    (headers, compute(move || csv(&comparison).expect("a vector takes any length")).await)
        .into_response()
}

fn csv(comparison: &Comparison) -> anyhow::Result<Vec<u8>> {
    // Without this mark Excel reads the file in the machine's legacy encoding.
    let mut csv = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    let names = comparison.formulas.iter().map(|(name, _)| name.to_lowercase().replace(' ', "_"));
    let per_formula = names.flat_map(|name| [format!("{name}_rank"), format!("{name}_score")]);
    let headings = ["product_id", "name", "brand", "category", "price"]
        .map(String::from)
        .into_iter()
        .chain(per_formula);
    csv.write_record(headings.map(|heading| csv_text(&heading).into_owned()))?;
    for row in &comparison.rows {
        let product = &row.product;
        let texts = [
            Some(&product.id),
            product.name.as_ref(),
            product.brand.as_ref(),
            product.category.as_ref(),
        ];
        let places: Vec<_> = row.ranks.iter().zip(&row.scores).collect();
        csv.serialize((texts.map(|text| text.map(|text| csv_text(text))), product.price, places))?;
    }
    Ok(csv.into_inner()?)
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

async fn report(
    State(context): State<Context>,
    Query(Named { name }): Query<Named>,
) -> Result<Response, Problem> {
    let ((review, byline), nonce) =
        (saved::report(&context.engine, &name)?, engine::random_token());
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'self' 'unsafe-inline'; img-src 'self'; \
         base-uri 'none'; frame-ancestors 'none'"
    );
    let page = compute(move || review.document(&name, &format!("Saved by {byline}"), &nonce)).await;
    Ok(([(header::CONTENT_SECURITY_POLICY, policy)], Html(page)).into_response())
}
