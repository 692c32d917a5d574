//! The importer from a file's bytes to the store, and back.

mod bad_files;
mod exports;
mod formats;
mod forms;
mod guesses;
mod large_files;
mod meanings;
mod saved_files;
mod store;

use std::collections::BTreeMap;

use engine::Zone;
use import::{Contents, ImportError, Options, Progress, Question, Shop, Source};
use scoring::Audience;

fn source(file: impl AsRef<[u8]>) -> Result<Source, ImportError> {
    Source::from_reader("file".to_owned(), file.as_ref())
}

fn shop(zone: &str) -> Shop {
    Shop {
        zone: Zone::named(zone).unwrap(),
        today: "2026-06-01".parse().unwrap(),
        settings: Default::default(),
        mappings: Default::default(),
    }
}

fn read_with(file: impl AsRef<[u8]>, options: &Options) -> Result<Contents, ImportError> {
    import::read(&source(file)?, options, &shop("UTC"), &Progress::default())
}

#[track_caller]
fn read(file: impl AsRef<[u8]>) -> Contents {
    read_with(file, &Options::default()).unwrap()
}

#[track_caller]
fn refusal(file: impl AsRef<[u8]>) -> String {
    read_with(file, &Options::default()).map(|contents| contents.report).unwrap_err().to_string()
}

#[track_caller]
fn question(file: impl AsRef<[u8]>) -> Question {
    questions(file).remove(0)
}

#[track_caller]
fn questions(file: impl AsRef<[u8]>) -> Vec<Question> {
    match read_with(file, &Options::default()).map(|contents| contents.report) {
        Err(ImportError::Questions(questions)) => questions,
        other => panic!("no question: {other:?}"),
    }
}

fn mapped(columns: &[(&str, &str)]) -> Options {
    let columns =
        columns.iter().map(|(field, column)| (field.parse().unwrap(), column.to_string()));
    Options { columns: columns.collect(), ..Options::default() }
}

/// Each day's totals, as `2026-03-14 A1 views=2 orders=1 …`, without the logarithms.
fn days(contents: &Contents) -> Vec<String> {
    let mut rows = BTreeMap::<String, String>::new();
    let whole_days = contents
        .blocks
        .iter()
        .filter(|(bucket, _)| bucket.hour.is_none() && bucket.audience == Audience::ALL);
    for (bucket, block) in whole_days {
        for metric in block.metrics().filter(|metric| metric.decimals() < 9) {
            for (product, value) in block.values(metric) {
                let value = value as f64 / 10_f64.powi(metric.decimals() as i32);
                let row = rows.entry(format!("{} {}", bucket.day, contents.ids.id(product)));
                *row.or_default() += &format!(" {metric}={value}");
            }
        }
    }
    rows.into_iter().map(|(key, totals)| key + &totals).collect()
}

/// Everything that would be stored, in a form that does not depend on product keys.
fn everything(contents: &Contents) -> Vec<String> {
    let mut lines = Vec::new();
    for (bucket, block) in &contents.blocks {
        for metric in block.metrics() {
            let line = |(product, value)| {
                format!("{bucket:?} {} {metric} {value}", contents.ids.id(product))
            };
            lines.extend(block.values(metric).map(line));
        }
    }
    lines.extend(
        contents.catalog.iter().map(|(key, patch)| format!("{} {patch:?}", contents.ids.id(*key))),
    );
    lines.sort();
    lines
}
