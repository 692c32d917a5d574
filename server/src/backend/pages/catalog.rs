//! The Catalog page.

use app::{
    pages::catalog::{Detail, Found, Listed, Product, ProductQuestion, SearchQuestion, Source},
    ui::format,
};
use engine::{Error, Result, Snapshot, compute};
use scoring::ProductKey;
use serde_json::Value;

use crate::backend::handlers::Site;

const MOST_LISTED: usize = 50;

pub async fn search(site: Site, SearchQuestion(search): SearchQuestion) -> Result<Found> {
    let snapshot = site.context.engine.exact_snapshot().await?;
    let find = move || {
        let (catalog, mut found) = (&snapshot.catalog, snapshot.catalog.search(&search));
        let exact = catalog.key(search.trim()).map(|key| catalog.parent(key));
        found.sort_by_key(|&key| (Some(key) != exact, catalog.products().id_order[key as usize]));
        let rows = found.iter().take(MOST_LISTED).map(|&key| listed(&snapshot, key)).collect();
        Found { search, total: found.len(), rows }
    };
    site.context.lab.in_turn(async { Ok(compute(find).await) }).await
}

pub async fn product(site: Site, ProductQuestion(id): ProductQuestion) -> Result<Option<Product>> {
    let Some(id) = id else { return Ok(None) };
    let (context, snapshot) = (&site.context, site.context.engine.exact_snapshot().await?);
    let (catalog, settings) = (&snapshot.catalog, &snapshot.settings);
    let unknown =
        || Error::NotFound(format!("No product has the id “{}”.", format::shortened(&id, 60)));
    let key = catalog.key(&id).ok_or_else(unknown)?;
    let sources = context.lab.in_turn(context.engine.detail_sources(&snapshot, key)).await?;
    let own = catalog.details(key).fields();
    let detail = |(field, value): (String, Value)| {
        let import = settings.imports.iter().find(|import| sources.get(&field) == Some(&import.id));
        let source = match import {
            _ if own.iter().all(|(name, _)| *name != field) => Source::Variants,
            Some(import) => Source::Import { number: import.number, name: import.name.clone() },
            None => Source::Api,
        };
        let words = |value: &Value| match (value, value.as_f64()) {
            (Value::String(text), _) => text.clone(),
            (Value::Bool(flag), _) => (if *flag { "Yes" } else { "No" }).to_owned(),
            (_, Some(price)) if field == "price" => format::money(price, settings.shop.currency),
            (_, number) => number.map(format::exact).unwrap_or_default(),
        };
        let values = value
            .as_array()
            .map_or_else(|| vec![words(&value)], |all| all.iter().map(words).collect());
        Detail { field, values, source }
    };
    Ok(Some(Product {
        listed: listed(&snapshot, key),
        details: catalog.shown(key).fields().into_iter().map(detail).collect(),
        parent: Some(catalog.parent(key))
            .filter(|&parent| parent != key)
            .map(|it| listed(&snapshot, it)),
        variants: catalog
            .variants(key)
            .iter()
            .take(4 * MOST_LISTED)
            .map(|&it| listed(&snapshot, it))
            .collect(),
    }))
}

fn listed(snapshot: &Snapshot, key: ProductKey) -> Listed {
    let catalog = &snapshot.catalog;
    let (id, details) = (catalog.id(key), catalog.shown(key));
    Listed {
        name: details.name.map(str::to_owned),
        category: details.category_paths().next().map(str::to_owned),
        price: details.price,
        currency: snapshot.settings.shop.currency,
        variants: catalog.variants(key).len(),
        is_hidden: snapshot.settings.hidden.contains_key(&id),
        is_available: details.available != Some(false),
        id,
    }
}
