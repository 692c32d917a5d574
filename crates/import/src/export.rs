//! Writes the store's totals and catalog as tables that the importer reads back exactly.

mod table;

use std::{fs::File, sync::Arc};

use engine::{Bucket, Catalog, Engine, Snapshot, compute};
use import_model::Field;
use scoring::{Audience, Block, BlockBuilder, Day, Metric, ProductKey};

pub use self::table::Format;
use self::table::{Cell, Column, Table};
use crate::ImportError;

/// Writes a row for each day, product and audience, and with `by_hour` for each hour too.
/// Rows do not overlap, so any column adds up. Returns how many there are.
pub async fn export_totals(
    engine: &Engine,
    snapshot: &Snapshot,
    by_hour: bool,
    format: Format,
    file: File,
) -> Result<u64, ImportError> {
    let has_audiences = snapshot.slots(..).any(|(bucket, _)| bucket.audience != Audience::ALL);
    let (shop, mut columns) = (&snapshot.settings.shop, vec![("date".to_owned(), Column::Date)]);
    columns.extend(by_hour.then(|| ("hour".to_owned(), Column::Integer)));
    columns.push((Field::ProductId.name(), Column::Text));
    if has_audiences {
        columns.extend([Field::Gender, Field::Age].map(|field| (field.name(), Column::Text)));
    }
    columns.extend(Metric::all(&shop.signals).map(|metric| match metric.decimals() {
        0 => (metric.to_string(), Column::Integer),
        decimals => (metric.to_string(), Column::Decimal(decimals)),
    }));
    columns.extend(shop.currency.map(|_| (Field::Currency.name(), Column::Text)));
    let mut table = Table::new(format, file, &columns)?;

    let mut days: Vec<Day> = snapshot.slots(..).map(|(bucket, _)| bucket.day).collect();
    days.dedup();
    for day in days {
        let mut blocks = Vec::new();
        let slots =
            snapshot.slots(day..=day).filter(|(bucket, _)| by_hour || bucket.hour.is_none());
        for (bucket, slot) in slots.collect::<Vec<_>>() {
            blocks.push((bucket, Arc::new(engine.load_parts(&slot.parts).await?)));
            blocks.extend(slot.unsaved.clone().map(|block| (bucket, block)));
        }
        let (catalog, shop) = (snapshot.catalog.clone(), shop.clone());
        table = compute(move || {
            for (bucket, block) in disjoint(&blocks) {
                write_block(&mut table, &catalog, &shop, bucket, &block, [by_hour, has_audiences])?;
            }
            Ok::<_, ImportError>(table)
        })
        .await?;
    }
    table.finish()
}

/// Takes out of each block what the narrower ones hold, which undoes [`engine::Tally::finish`].
fn disjoint(blocks: &[(Bucket, Arc<Block>)]) -> impl Iterator<Item = (Bucket, Block)> {
    let mut builders = std::collections::BTreeMap::<Bucket, BlockBuilder>::new();
    for (bucket, block) in blocks {
        let mut signed = vec![(*bucket, 1)];
        if bucket.hour.is_some() {
            signed.push((Bucket { hour: None, ..*bucket }, -1));
        }
        if bucket.audience != Audience::ALL {
            signed.extend(
                signed.clone().into_iter().map(|(bucket, sign)| (bucket.of(Audience::ALL), -sign)),
            );
        }
        for (bucket, sign) in signed {
            let builder = builders.entry(bucket).or_default();
            for metric in block.metrics() {
                block
                    .values(metric)
                    .for_each(|(product, value)| builder.add(product, metric, sign * value));
            }
        }
    }
    builders.into_iter().map(|(bucket, builder)| (bucket, builder.finish()))
}

fn write_block(
    table: &mut Table,
    catalog: &Catalog,
    shop: &engine::Shop,
    bucket: Bucket,
    block: &Block,
    [by_hour, has_audiences]: [bool; 2],
) -> Result<(), ImportError> {
    let mut columns: Vec<_> =
        Metric::all(&shop.signals).map(|it| block.values(it).peekable()).collect();
    for product in block.all_products() {
        let totals: Vec<i64> = (columns.iter_mut())
            .map(|column| column.next_if(|row| row.0 == product).map_or(0, |row| row.1))
            .collect();
        if totals.iter().all(|&total| total == 0) {
            continue;
        }
        let (id, Audience { gender, age }) = (catalog.id(product), bucket.audience);
        let mut row = vec![Cell::Whole(bucket.day.0.into())];
        row.extend(
            by_hour.then(|| bucket.hour.map_or(Cell::Empty, |hour| Cell::Whole(hour.into()))),
        );
        row.push(Cell::Text(&id));
        if has_audiences {
            row.extend([gender.map(|it| it.name()), age.map(|it| it.name())].map(Cell::text));
        }
        row.extend(totals.into_iter().map(Cell::Whole));
        row.extend(shop.currency.as_ref().map(|currency| Cell::Text(currency.name())));
        table.push(&row)?;
    }
    Ok(())
}

/// Writes a row for each product that has details or is hidden. Returns how many there are.
pub fn export_catalog(snapshot: &Snapshot, format: Format, file: File) -> Result<u64, ImportError> {
    let columns = [
        (Field::ProductId, Column::Text),
        (Field::Name, Column::Text),
        (Field::Brand, Column::Text),
        (Field::Category, Column::Text),
        (Field::Price, Column::Float),
        (Field::ImageUrl, Column::Text),
        (Field::Available, Column::Flag),
        (Field::Hidden, Column::Flag),
        (Field::ParentId, Column::Text),
        (Field::Url, Column::Text),
        (Field::ReleasedAt, Column::Text),
        (Field::Attributes, Column::Text),
        (Field::Currency, Column::Text),
    ];
    let mut table =
        Table::new(format, file, &columns.map(|(field, column)| (field.name(), column)))?;
    for product in 0..snapshot.catalog.len() as ProductKey {
        let (id, details) = (snapshot.catalog.id(product), snapshot.catalog.details(product));
        let is_hidden = snapshot.settings.hidden.contains_key(&id);
        if is_hidden || details != Default::default() {
            let attributes =
                details.attributes.iter().map(|(name, value)| (*name, value.to_json()));
            let attributes = serde_json::Value::from_iter(attributes).to_string();
            table.push(&[
                Cell::Text(&id),
                Cell::text(details.name),
                Cell::text(details.brand),
                Cell::text(details.categories),
                details.price.map_or(Cell::Empty, Cell::Float),
                Cell::text(details.image_url),
                details.available.map_or(Cell::Empty, Cell::Flag),
                Cell::Flag(is_hidden),
                Cell::text(details.parent_id),
                Cell::text(details.url),
                Cell::text(details.released_at),
                Cell::text(Some(&*attributes).filter(|_| !details.attributes.is_empty())),
                Cell::text(
                    snapshot.settings.shop.currency.as_ref().map(|currency| currency.name()),
                ),
            ])?;
        }
    }
    table.finish()
}
