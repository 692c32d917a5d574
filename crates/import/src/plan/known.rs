//! The usual exports, known by their headers. They are data, in `exports.toml`.

use std::{collections::BTreeMap, sync::LazyLock};

use import_model::{DateOrder, Field, Kind};
use serde::Deserialize;

use crate::values::{Categories, folded};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct KnownExport {
    pub name: String,
    pub kind: Kind,
    has: Vec<String>,
    pub columns: BTreeMap<Field, Vec<String>>,
    #[serde(default)]
    pub statuses: BTreeMap<String, bool>,
    #[serde(default)]
    pub amount_is_before_discount: bool,
    /// Whether an empty cell of a variant is meant to be empty.
    #[serde(default)]
    pub is_complete: bool,
    /// For dates that read both ways.
    pub date_order: Option<DateOrder>,
    pub categories: Option<Categories>,
    /// Columns, each with the value that keeps a product on sale at a stock of 0.
    #[serde(default)]
    pub sells_without_stock: Vec<(String, String)>,
    /// The column in which a product lists its variants, as `sku=A,size=S|sku=B,size=M`.
    pub variant_list: Option<String>,
    /// The column that is filled on rows which repeat a product in another language.
    pub translation: Option<String>,
}

#[derive(Deserialize)]
struct Table {
    export: Vec<KnownExport>,
}

static KNOWN: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("exports.toml")).expect("every import reads this table")
});

impl KnownExport {
    pub fn of(header: &[String]) -> Option<&'static Self> {
        let header: Vec<String> = header.iter().map(|name| folded(name)).collect();
        KNOWN
            .export
            .iter()
            .find(|known| known.has.iter().all(|name| header.contains(&folded(name))))
    }
}
