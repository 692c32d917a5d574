//! Orders often name a variant where views name its product, which splits a score in two.

use std::fmt::Write;

use engine::{Bucket, Catalog, Engine, Import, Result, Snapshot, compute};
use foldhash::HashMap;
use import_model::{Advice, Options};
use scoring::{Day, ProductKey, Signal};

use crate::{ImportError, Progress, Shop, Source, csv_text};

/// How many days are looked at.
const DAYS: i32 = 30;

#[derive(Default)]
struct Findings {
    /// The products ordered on days that have views, and those of them that nobody viewed.
    ordered: usize,
    unviewed: Vec<ProductKey>,
    /// Each unviewed product, of any day, with the viewed one whose variant it seems to be.
    links: Vec<(ProductKey, ProductKey)>,
}

pub(super) async fn unviewed_orders(
    engine: &Engine,
    snapshot: &Snapshot,
    last: Day,
) -> Result<Option<Advice>> {
    let Findings { ordered, unviewed, links } = find(engine, snapshot, last).await?;
    let id = |&key: &ProductKey| snapshot.catalog.id(key);
    // Some products are always bought straight from a list.
    let is_usual = unviewed.len() * 3 <= ordered && links.len() * 10 <= ordered;
    Ok((!is_usual).then(|| Advice::UnviewedOrders {
        ordered: ordered.max(links.len()) as u64,
        unviewed: unviewed.len().max(links.len()) as u64,
        examples: links
            .iter()
            .map(|link| &link.0)
            .chain(unviewed.iter().filter(|_| links.is_empty()))
            .take(3)
            .map(id)
            .collect(),
        links: links.len() as u64,
        parent: links.first().map(|link| id(&link.1)),
    }))
}

/// Makes ordered products variants of the viewed ones that they match, in the days up to `last`.
/// That is an import of its own, so it can be undone.
pub async fn link_variants(
    engine: &Engine,
    author: &str,
    last: Day,
) -> Result<Import, ImportError> {
    let snapshot = engine.exact_snapshot().await?;
    let links = find(engine, &snapshot, last).await?.links;
    if links.is_empty() {
        return Err(ImportError::unreadable(
            "no ordered product looks like a variant of a viewed one",
        ));
    }
    let mut table = "product_id,parent_id\n".to_owned();
    for (variant, parent) in links {
        let [variant, parent] =
            [variant, parent].map(|key| csv_text(&snapshot.catalog.id(key)).replace('"', "\"\""));
        // Writing to a string cannot fail.
        _ = writeln!(table, "\"{variant}\",\"{parent}\"");
    }
    let shop = Shop::of(engine)?;
    let contents = compute(move || {
        let source = Source::from_reader("Linked variants".to_owned(), table.as_bytes())?;
        crate::read(
            &source,
            &Options { is_fresh: true, ..Options::default() },
            &shop,
            &Progress::default(),
        )
    });
    contents.await?.stage(engine, author, None).await?.commit().await
}

async fn find(engine: &Engine, snapshot: &Snapshot, last: Day) -> Result<Findings> {
    let buckets: Vec<Bucket> = (last - (DAYS - 1)).through(last).map(Bucket::of_day).collect();
    let has_views = |bucket| snapshot.summary(bucket).events[Signal::View] > 0;
    if !buckets.iter().copied().any(has_views) {
        return Ok(Findings::default());
    }
    let mut blocks = Vec::new();
    for &bucket in &buckets {
        blocks
            .extend(engine.block(snapshot, bucket).await?.map(|block| (block, has_views(bucket))));
    }
    let catalog = snapshot.catalog.clone();
    Ok(compute(move || {
        let with = |signal, needs_views: bool| {
            let mut has = vec![false; catalog.len()];
            let blocks = blocks.iter().filter(|(_, has_views)| *has_views || !needs_views);
            blocks
                .flat_map(|(block, _)| block.products(signal))
                .for_each(|&key| has[catalog.parent(key) as usize] = true);
            has
        };
        let keys = |has: Vec<bool>| -> Vec<ProductKey> {
            (0..).zip(has).filter(|it| it.1).map(|it| it.0).collect()
        };
        let viewed = with(Signal::View, true);
        let is_unviewed = |&key: &ProductKey| !viewed[key as usize];
        let ordered = keys(with(Signal::Order, true));
        let candidates: Vec<_> = keys(with(Signal::Order, false))
            .into_iter()
            .filter(|key| is_unviewed(key) && catalog.variants(*key).is_empty())
            .collect();
        Findings {
            ordered: ordered.len(),
            unviewed: ordered.into_iter().filter(is_unviewed).collect(),
            links: links(&catalog, &viewed, candidates),
        }
    })
    .await)
}

fn links(
    catalog: &Catalog,
    viewed: &[bool],
    unviewed: Vec<ProductKey>,
) -> Vec<(ProductKey, ProductKey)> {
    if unviewed.is_empty() {
        return Vec::new();
    }
    let can_be_parent = |&key: &ProductKey| viewed[key as usize];
    // A name that two viewed products share names neither.
    let mut by_name = HashMap::<&str, Option<ProductKey>>::default();
    for key in (0..viewed.len() as ProductKey).filter(can_be_parent) {
        if let Some(name) = catalog.shown(key).name {
            by_name.entry(name).and_modify(|known| *known = None).or_insert(Some(key));
        }
    }
    let parent = |variant: ProductKey| {
        let id = catalog.id(variant);
        let mut stems = id.rmatch_indices(['-', '_', '.', '/', ':', ' ']).map(|(at, _)| &id[..at]);
        let by_id = stems.find_map(|stem| catalog.key(stem).filter(can_be_parent));
        by_id.or_else(|| {
            let name = catalog.details(variant).name?;
            let stems =
                [" - ", " / ", " (", ", "].map(|mark| name.rsplit_once(mark).map(|parts| parts.0));
            [name]
                .into_iter()
                .chain(stems.into_iter().flatten())
                .find_map(|name| *by_name.get(name)?)
        })
    };
    unviewed.into_iter().filter_map(|variant| Some((variant, parent(variant)?))).collect()
}
