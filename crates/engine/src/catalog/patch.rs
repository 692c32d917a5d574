//! Changes to a product's details, and the rows that hold them.

use std::collections::BTreeMap;

use scoring::ProductKey;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use store::{
    catalog::{Layer, Row},
    codec,
};

use super::clean_product_id;
use crate::error::{Error, Result};

/// A product's details. As a patch, `None` leaves a field alone and empty text clears it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ProductPatch<Text = String> {
    pub name: Option<Text>,
    pub brand: Option<Text>,
    /// Its paths, one on each line; see [`category_lines`].
    pub categories: Option<Text>,
    pub price: Option<f64>,
    pub image_url: Option<Text>,
    pub available: Option<bool>,
    pub parent_id: Option<Text>,
    pub url: Option<Text>,
    /// A date or a time, as in ISO 8601.
    pub released_at: Option<Text>,
    /// By name. A patch leaves those that it does not name alone.
    pub attributes: Vec<(Text, Attribute<Text>)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Attribute<Text = String> {
    /// In a patch, takes the attribute away.
    #[default]
    Removed,
    Number(f64),
    Text(Text),
    Texts(Vec<Text>),
}

impl Attribute {
    /// Null removes it. `None` for anything but that, a number, a text and a list of texts.
    pub fn from_json(json: Value) -> Option<Self> {
        match json {
            Value::Null => Some(Self::Removed),
            Value::Number(number) => number.as_f64().map(Self::Number),
            Value::String(text) => Some(Self::Text(text)),
            other => serde_json::from_value(other).ok().map(Self::Texts),
        }
    }
}

impl Attribute<&str> {
    pub fn to_json(&self) -> Value {
        match self {
            Self::Removed => Value::Null,
            Self::Number(number) => (*number).into(),
            Self::Text(text) => (*text).into(),
            Self::Texts(texts) => texts.clone().into(),
        }
    }
}

/// Between the levels of a category's path.
pub const LEVEL: &str = " > ";

/// Category paths as [`ProductPatch::categories`] holds them: tidy, and each once.
pub fn category_lines<'a>(paths: impl IntoIterator<Item = &'a str>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for path in paths {
        let path = path.replace(['\n', '\r'], " ");
        let levels = path.split(LEVEL).map(str::trim).filter(|level| !level.is_empty());
        let path = levels.collect::<Vec<_>>().join(LEVEL);
        if !path.is_empty() && !lines.contains(&path) {
            lines.push(path);
        }
    }
    lines.join("\n")
}

impl<Text: Ord> ProductPatch<Text> {
    /// This patch, with `older` showing through where it says nothing.
    pub fn over(self, older: Self) -> Self {
        let mut attributes = self.attributes;
        attributes.extend(older.attributes);
        attributes.sort_by(|a, b| a.0.cmp(&b.0));
        attributes.dedup_by(|a, b| a.0 == b.0);
        Self {
            name: self.name.or(older.name),
            brand: self.brand.or(older.brand),
            categories: self.categories.or(older.categories),
            price: self.price.or(older.price),
            image_url: self.image_url.or(older.image_url),
            available: self.available.or(older.available),
            parent_id: self.parent_id.or(older.parent_id),
            url: self.url.or(older.url),
            released_at: self.released_at.or(older.released_at),
            attributes,
        }
    }
}

impl<Text> ProductPatch<Text> {
    /// Each field of text, with its name in the API.
    pub fn texts(&self) -> [(&'static str, &Option<Text>); 7] {
        [
            ("name", &self.name),
            ("brand", &self.brand),
            ("categories", &self.categories),
            ("image_url", &self.image_url),
            ("parent_id", &self.parent_id),
            ("url", &self.url),
            ("released_at", &self.released_at),
        ]
    }

    /// The same with each text in another form, or left out.
    pub fn map<'a, Other>(
        &'a self,
        change: impl Fn(&'a Text) -> Option<Other>,
    ) -> ProductPatch<Other> {
        let [name, brand, categories, image_url, parent_id, url, released_at] =
            self.texts().map(|(_, text)| text.as_ref().and_then(&change));
        let attribute = |(name, value): &'a (Text, Attribute<Text>)| {
            let value = match value {
                Attribute::Removed => Attribute::Removed,
                Attribute::Number(number) => Attribute::Number(*number),
                Attribute::Text(text) => Attribute::Text(change(text)?),
                Attribute::Texts(texts) => {
                    Attribute::Texts(texts.iter().flat_map(&change).collect())
                }
            };
            Some((change(name)?, value))
        };
        let attributes = self.attributes.iter().filter_map(attribute).collect();
        let Self { price, available, .. } = *self;
        ProductPatch {
            name,
            brand,
            categories,
            price,
            image_url,
            available,
            parent_id,
            url,
            released_at,
            attributes,
        }
    }
}

impl<'a> ProductPatch<&'a str> {
    /// The details that this patch leaves of `details`.
    pub(crate) fn applied_to(self, details: Self) -> Self {
        let mut new = self.over(details).map(|&text| Some(text).filter(|text| !text.is_empty()));
        new.attributes.retain(|(_, value)| *value != Attribute::Removed);
        new
    }

    pub fn category_paths(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.categories.unwrap_or_default().lines()
    }
}

impl ProductPatch {
    /// The longest text, and the most that a product's categories have together, in bytes.
    pub const MAX_TEXT_BYTES: usize = 2048;
    /// In one patch, and in one attribute's list.
    pub const MAX_ATTRIBUTES: usize = 100;

    pub(crate) fn borrowed(&self) -> ProductPatch<&str> {
        self.map(|text| Some(text.as_str()))
    }

    pub fn validate(&self) -> Result<()> {
        let (bytes, most) = (Self::MAX_TEXT_BYTES, Self::MAX_ATTRIBUTES);
        let is_long = |text: &String| text.len() > bytes;
        if let Some((field, _)) = self.texts().iter().find(|(_, it)| it.iter().any(is_long)) {
            return Err(Error::invalid(*field, format!("is longer than {bytes} bytes")));
        } else if self.price.is_some_and(|price| !(0.0..=1e12).contains(&price)) {
            return Err(Error::invalid("price", "must be from 0 to 1,000,000,000,000"));
        } else if self.attributes.len() > most {
            return Err(Error::invalid("attributes", format!("has more than {most} names")));
        }
        if let Some(text) = self.released_at.as_ref().filter(|text| !text.is_empty())
            && text.parse::<jiff::civil::Date>().is_err()
            && text.parse::<jiff::Timestamp>().is_err()
        {
            return Err(Error::invalid(
                "released_at",
                "must be a date such as 2026-04-10, or a time",
            ));
        }
        if let Some(id) = self.parent_id.as_deref().filter(|id| !id.is_empty())
            && clean_product_id(id) != Ok(Some(id))
        {
            return Err(Error::invalid("parent_id", "must be a product's id, or empty for none"));
        }
        for (name, value) in &self.attributes {
            let problem = match value {
                _ if !(1..=100).contains(&name.len()) => {
                    "must have a name of 1 to 100 bytes".to_owned()
                }
                Attribute::Text(text) if is_long(text) => format!("is longer than {bytes} bytes"),
                Attribute::Texts(texts) if texts.len() > most || texts.iter().any(is_long) => {
                    format!("must be at most {most} texts of {bytes} bytes")
                }
                _ => continue,
            };
            let name: String = name.chars().take(40).collect();
            return Err(Error::invalid(format!("attributes.{name}"), problem));
        }
        Ok(())
    }
}

pub(crate) type Patches<'a> = Vec<(ProductKey, ProductPatch<&'a str>)>;

/// Both databases limit a row to 1 GB.
pub(crate) fn patch_rows(layer: Layer, patches: &[(ProductKey, impl Serialize)]) -> Vec<Row> {
    patches.chunks(10_000).map(|some| (layer, codec::PATCHES.encode(some))).collect()
}

pub(crate) fn read_patches(data: &[u8]) -> Result<Patches<'_>> {
    Ok(codec::PATCHES.decode(data)?)
}

/// One patch for each product that does what all of `rows` do, as the rows of `layer`.
pub(crate) fn join_rows<'a>(layer: Layer, rows: impl Iterator<Item = &'a Row>) -> Result<Vec<Row>> {
    let mut joined = BTreeMap::<ProductKey, ProductPatch<&str>>::new();
    for (_, data) in rows {
        for (product, patch) in read_patches(data)? {
            let older = joined.entry(product).or_default();
            *older = patch.over(std::mem::take(older));
        }
    }
    Ok(patch_rows(layer, &joined.into_iter().collect::<Vec<_>>()))
}
