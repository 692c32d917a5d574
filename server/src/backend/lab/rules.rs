//! The Rules tab: what each rule is doing, and what its form offers.

use app::{
    lab::rules::{
        AttributesQuestion, Doings, DoingsQuestion, Matches, MatchesQuestion, Named, Told,
        ValuesQuestion, doing::Absence,
    },
    ui::format::{count, shortened},
};
use engine::{Catalog, MAX_CATEGORIES, Result, Snapshot, compute};
use scoring::{BoardSpec, Doing, Facts, ProductKey};

use super::sheet::draft_spec;
use crate::backend::handlers::Site;

const VALUES_SHOWN: usize = 50;

pub async fn doings(site: Site, DoingsQuestion(selection): DoingsQuestion) -> Result<Doings> {
    let (engine, snapshot) = (&site.context.engine, site.context.engine.snapshot().await?);
    let (spec, top) = (draft_spec(&site, &snapshot, &selection)?, selection.top.into());
    let now = engine.wall_time();
    let work = async {
        let board = engine.board(&snapshot, &spec).await?;
        let (snapshot, spec) = (snapshot.clone(), spec.clone());
        Ok(compute(move || {
            let doings = snapshot.catalog.pipeline(&spec).doings(&board, top);
            let tell = |(rule, doing): (&scoring::Rule, Doing)| {
                let named = |product| named(&snapshot, &spec, &board, product);
                let pinned = rule.product_id.as_deref().and_then(|id| snapshot.catalog.key(id));
                let pinned =
                    pinned.map(|key| title(&snapshot.catalog, snapshot.catalog.parent(key)));
                Told::new(rule, pinned, &doing, top, named)
            };
            spec.formula.rules.iter().zip(doings).map(tell).collect()
        })
        .await)
    };
    let rules = site.context.lab.in_turn(work).await?;
    // By the minute, so that an answer which says nothing new is not sent again.
    let [now, at] = [now, spec.at].map(|time| scoring::WallTime(time.0 - time.0 % 60));
    Ok(Doings { rules, now, at, zone: engine.zone().name().to_owned() })
}

fn title(catalog: &Catalog, product: ProductKey) -> String {
    shortened(&catalog.shown(product).name.map_or_else(|| catalog.id(product), str::to_owned), 60)
}

fn named(
    snapshot: &Snapshot,
    spec: &BoardSpec,
    board: &scoring::Board,
    product: ProductKey,
) -> Named {
    Named {
        title: title(&snapshot.catalog, product),
        absence: absence(snapshot, spec, board, product),
    }
}

/// Why a product cannot be on `board`, whatever it scores.
pub fn absence(
    snapshot: &Snapshot,
    spec: &BoardSpec,
    board: &scoring::Board,
    key: ProductKey,
) -> Option<Absence> {
    let (catalog, category) = (&snapshot.catalog, spec.segment.category.as_deref());
    if snapshot.settings.hidden.contains_key(&catalog.id(key)) {
        Some(Absence::Hidden)
    } else if catalog.is_excluded(key) {
        Some(Absence::Unavailable)
    } else if category.is_some_and(|path| !catalog.is_in_category(key, path)) {
        Some(Absence::OtherCategory)
    } else {
        board.excluded_by(key).map(Absence::Excluded)
    }
}

pub async fn values(
    site: Site,
    ValuesQuestion { field, search }: ValuesQuestion,
) -> Result<Vec<(String, String)>> {
    let snapshot = site.context.engine.snapshot().await?;
    let find = move || {
        let catalog = &snapshot.catalog;
        let counted = |(value, products): (String, usize)| {
            let label = format!("{} ({})", shortened(&value, 80), count(products as i64));
            (value, label)
        };
        match field.as_str() {
            "product_id" => {
                let exact = catalog.key(search.trim()).map(|key| catalog.parent(key));
                let found = catalog.search(&search).into_iter().filter(|&key| Some(key) != exact);
                let option = |key| {
                    (catalog.id(key), format!("{} · {}", title(catalog, key), catalog.id(key)))
                };
                exact.into_iter().chain(found).take(VALUES_SHOWN).map(option).collect()
            }
            "category" => (catalog.category_tree(&search, MAX_CATEGORIES).into_iter())
                .map(|(path, products)| counted((path.to_owned(), products)))
                .collect(),
            field => (catalog.values(field.strip_prefix("attributes."), &search, VALUES_SHOWN))
                .into_iter()
                .map(counted)
                .collect(),
        }
    };
    site.context.lab.in_long_turn(async { Ok(compute(find).await) }).await
}

pub async fn attributes(site: Site, _: AttributesQuestion) -> Result<Vec<(String, bool)>> {
    let snapshot = site.context.engine.snapshot().await?;
    let find = move || {
        let names = snapshot.catalog.attribute_names().into_iter().take(MAX_CATEGORIES);
        names.map(|(name, is_number)| (name.to_owned(), is_number)).collect()
    };
    site.context.lab.in_long_turn(async { Ok(compute(find).await) }).await
}

pub async fn matches(
    site: Site,
    MatchesQuestion(condition): MatchesQuestion,
) -> Result<Option<Matches>> {
    let (snapshot, today) = (site.context.engine.snapshot().await?, site.context.engine.today());
    if condition.is_empty() || condition.check().is_err() {
        return Ok(None);
    }
    let find = move || {
        let (catalog, found) =
            (&snapshot.catalog, snapshot.catalog.matching(&[&condition], today).pop()?);
        let out = found.iter().filter(|&product| catalog.is_excluded(product)).count();
        Some(Matches { products: found.count(), off_the_boards: out })
    };
    site.context.lab.in_long_turn(async { Ok(compute(find).await) }).await
}
