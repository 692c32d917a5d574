//! JSON Lines. Nested keys become `data.productId`; a list of items becomes a row for each.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde_json::{Map, Value};

use super::{Row, Rows, rows::float, text::Cutter};
use crate::{ImportError, Progress, limits, names};

/// Every key in the file, sorted.
#[derive(Debug, Default)]
pub(crate) struct Keys(Vec<String>);

type Object = Map<String, Value>;

impl Keys {
    pub(super) fn collect(mut cutter: Cutter, progress: &Progress) -> Result<Self, ImportError> {
        let chunks = std::iter::from_fn(|| cutter.next_chunk().transpose());
        let within_limit = |keys: BTreeSet<String>| match keys.len() {
            ..=limits::COLUMNS => Ok(keys),
            _ => {
                Err(ImportError::Unreadable(format!("the file has over {} keys", limits::COLUMNS)))
            }
        };
        let keys = chunks.par_bridge().map(|chunk| {
            progress.check()?;
            let mut keys = BTreeSet::new();
            for object in lines(chunk?.text()?).filter_map(object) {
                each_record(&object, &mut |key, _| {
                    if let Some(key) = key.filter(|key| !keys.contains(*key)) {
                        keys.insert(key.to_owned());
                    }
                });
            }
            within_limit(keys)
        });
        let keys = keys.try_reduce(BTreeSet::new, |a, b| within_limit(&a | &b))?;
        if keys.is_empty() {
            return Err(ImportError::unreadable(
                "no line is a whole JSON object; save the file as JSON Lines, with one object on each line",
            ));
        }
        Ok(Self(keys.into_iter().collect()))
    }

    pub(super) fn header(&self) -> Rows {
        let mut rows = Rows::default();
        self.0.iter().for_each(|key| rows.push_cell(key));
        rows.end_row(0);
        rows
    }

    pub(super) fn split(&self, text: &str, first_line: u64, visit: &mut dyn FnMut(Row)) {
        let (mut rows, mut cells) = (Rows::default(), vec![String::new(); self.0.len()]);
        for (line, text) in (first_line..).zip(lines(text)) {
            rows.clear();
            match object(text) {
                Some(object) => each_record(&object, &mut |key, value| match key {
                    Some(key) => {
                        if let Ok(column) = self.0.binary_search_by(|known| known.as_str().cmp(key))
                        {
                            cells[column] = cell(value);
                        }
                    }
                    None => {
                        cells.iter_mut().for_each(|cell| rows.push_cell(std::mem::take(cell)));
                        rows.end_row(line);
                    }
                }),
                None if is_aside(text.as_bytes()) => {}
                None => rows.push_broken(line, "it is not a whole JSON object"),
            }
            rows.iter().for_each(&mut *visit);
        }
    }
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r')).map(|line| line.trim_start_matches('\u{feff}'))
}

/// Whether a line is empty, a comment, a code fence or the bracket around a list of lines.
pub(super) fn is_aside(line: &[u8]) -> bool {
    matches!(
        line.trim_ascii(),
        [] | [b'[' | b']'] | [b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..]
    )
}

fn object(line: &str) -> Option<Object> {
    let line = line.trim().trim_end_matches(',');
    // Python writes a missing number as NaN, which JSON does not have.
    let without_nan = || line.replace("\": NaN", "\": null").replace("\":NaN", "\":null");
    serde_json::from_str(line).or_else(|_| serde_json::from_str(&without_nan())).ok()
}

/// Gives each key with its value, and no key at the end of each record.
fn each_record(object: &Object, visit: &mut dyn FnMut(Option<&str>, &Value)) {
    let mut item = 0;
    loop {
        let items = flatten(object, item, &mut String::new(), visit);
        visit(None, &Value::Null);
        item += 1;
        if item >= items {
            return;
        }
    }
}

/// Visits the values of `object`, with one of its items, and returns how many items it has.
fn flatten(
    object: &Object,
    item: usize,
    path: &mut String,
    visit: &mut dyn FnMut(Option<&str>, &Value),
) -> usize {
    let (mut items, length) = (0, path.len());
    for (key, value) in object {
        path.truncate(length);
        path.push_str(key);
        match value {
            Value::Object(inner) => {
                path.push('.');
                items = items.max(flatten(inner, item, path, visit));
            }
            Value::Array(list) if items == 0 && list.first().is_some_and(is_item) => {
                items = list.len();
                if let Some(Value::Object(inner)) = list.get(item) {
                    path.push('.');
                    flatten(inner, 0, path, visit);
                }
            }
            Value::Array(_) => {}
            _ => visit(Some(path), value),
        }
    }
    items
}

fn is_item(value: &Value) -> bool {
    value.as_object().is_some_and(|object| object.keys().any(|key| names::is_product_column(key)))
}

fn cell(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().map(float).unwrap_or_default(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
