//! JSON Lines. Nested keys become `data.productId`; a list of items becomes a row for each.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde_json::{Map, Value};

use super::{Row, Rows, lists, rows::float, text::Cutter};
use crate::{ImportError, Progress, limits};

/// Every key in the file, sorted.
#[derive(Debug, Default)]
pub(crate) struct Keys(Vec<String>);

pub(super) type Object = Map<String, Value>;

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
                "the file holds no whole JSON object with values in it",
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

pub(super) fn object(line: &str) -> Option<Object> {
    let line = line.trim().trim_end_matches(',');
    // Python writes a missing number as NaN, which JSON does not have.
    let without_nan = || line.replace("\": NaN", "\": null").replace("\":NaN", "\":null");
    serde_json::from_str(line).or_else(|_| serde_json::from_str(&without_nan())).ok()
}

/// Takes each key with its value, and no key at the end of each record.
type Visit<'a> = &'a mut dyn FnMut(Option<&str>, &Value);

fn each_record(object: &Object, visit: Visit) {
    records_below(&mut vec![(String::new(), object)], visit);
}

/// `levels` are an event and the items within items that lead to a record, each with its path.
fn records_below(levels: &mut Vec<(String, &Object)>, visit: Visit) {
    let Some((path, object)) = levels.last() else { return };
    let list = item_list(object, path).map(|(_, path, items)| (path, items));
    let values = |levels: &[(String, &Object)], visit: Visit| {
        levels.iter().for_each(|(path, object)| flatten(object, &mut path.clone(), visit));
    };
    let Some((path, items)) = list else {
        values(levels, visit);
        return visit(None, &Value::Null);
    };
    for item in items {
        if let Value::Object(item) = item {
            levels.push((format!("{path}."), item));
            records_below(levels, visit);
            levels.pop();
        } else {
            values(levels, visit);
            visit(Some(&path), item);
            visit(None, &Value::Null);
        }
    }
}

/// The list in `object` whose entries are most likely products, with its rank and its path.
fn item_list<'a>(object: &'a Object, path: &str) -> Option<(usize, String, &'a [Value])> {
    let candidate = |(key, value): (&String, &'a Value)| match value {
        Value::Object(inner) => item_list(inner, &format!("{path}{key}.")),
        Value::Array(items) => {
            let rank = match items.first()? {
                Value::Object(item) => lists::rank(key, &mut keys_within(item))?,
                _ => lists::rank_of_values(key)?,
            };
            Some((rank, format!("{path}{key}"), &items[..]))
        }
        _ => None,
    };
    object.iter().filter_map(candidate).min_by_key(|list| list.0)
}

/// The keys of an object and of all that it holds. The first entry of a list stands for the others.
fn keys_within(object: &Object) -> Box<dyn Iterator<Item = &str> + '_> {
    let inner = object.values().filter_map(|value| value.get(0).unwrap_or(value).as_object());
    Box::new(object.keys().map(String::as_str).chain(inner.flat_map(keys_within)))
}

/// Visits the values of `object`, apart from those in lists of objects.
fn flatten(object: &Object, path: &mut String, visit: Visit) {
    let length = path.len();
    for (key, value) in object {
        path.truncate(length);
        path.push_str(key);
        match value {
            Value::Object(inner) => {
                path.push('.');
                flatten(inner, path, visit);
            }
            Value::Array(list) if list.first().is_none_or(Value::is_object) => {
                for (name, value) in list.iter().filter_map(parameter) {
                    visit(Some(&format!("{path}.{name}")), value);
                }
            }
            _ => visit(Some(path), value),
        }
    }
}

/// Google Analytics writes `{"key": "currency", "value": {"string_value": "USD"}}`.
fn parameter(entry: &Value) -> Option<(&str, &Value)> {
    let value = match entry.get("value")? {
        Value::Object(by_type) => by_type.values().find(|value| !value.is_null())?,
        value => value,
    };
    Some((entry.get("key")?.as_str()?, value))
}

fn cell(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().map(float).unwrap_or_default(),
        Value::Null => String::new(),
        Value::Array(values) => values.iter().map(cell).collect::<Vec<_>>().join(lists::SEPARATOR),
        other => other.to_string(),
    }
}
