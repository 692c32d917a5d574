//! Changes to a product's details, and the rows that hold them.

use std::collections::BTreeMap;

use scoring::ProductKey;
use serde::{Deserialize, Serialize};
use store::{
    catalog::{Layer, Row},
    codec,
};

use crate::error::{Error, Result};

/// A product's details. As a patch, `None` leaves a field alone and empty text clears it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ProductPatch<Text = String> {
    pub name: Option<Text>,
    pub brand: Option<Text>,
    pub category: Option<Text>,
    pub price: Option<f64>,
    pub image_url: Option<Text>,
    pub available: Option<bool>,
}

impl<Text> ProductPatch<Text> {
    /// This patch, with `older` showing through where it says nothing.
    pub fn over(self, older: Self) -> Self {
        Self {
            name: self.name.or(older.name),
            brand: self.brand.or(older.brand),
            category: self.category.or(older.category),
            price: self.price.or(older.price),
            image_url: self.image_url.or(older.image_url),
            available: self.available.or(older.available),
        }
    }
}

impl ProductPatch<&str> {
    /// The details that this patch leaves of `details`.
    pub(crate) fn applied_to(self, details: Self) -> Self {
        let mut new = self.over(details);
        for text in [&mut new.name, &mut new.brand, &mut new.category, &mut new.image_url] {
            text.take_if(|text| text.is_empty());
        }
        new
    }
}

impl ProductPatch {
    /// The longest name, brand, category or image address, in bytes.
    pub const MAX_TEXT_BYTES: usize = 2048;

    pub(crate) fn borrowed(&self) -> ProductPatch<&str> {
        let Self { name, brand, category, price, image_url, available } = self;
        let [name, brand, category, image_url] =
            [name, brand, category, image_url].map(Option::as_deref);
        ProductPatch { name, brand, category, price: *price, image_url, available: *available }
    }

    pub fn validate(&self) -> Result<()> {
        let texts = [
            ("name", &self.name),
            ("brand", &self.brand),
            ("category", &self.category),
            ("image_url", &self.image_url),
        ];
        for (field, text) in texts {
            if text.as_ref().is_some_and(|text| text.len() > Self::MAX_TEXT_BYTES) {
                return Err(Error::invalid(
                    field,
                    format!("is longer than {} bytes", Self::MAX_TEXT_BYTES),
                ));
            }
        }
        match self.price {
            Some(price) if !(0.0..=1e12).contains(&price) => {
                Err(Error::invalid("price", "must be from 0 to 1,000,000,000,000"))
            }
            _ => Ok(()),
        }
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
            *older = patch.over(older.clone());
        }
    }
    Ok(patch_rows(layer, &joined.into_iter().collect::<Vec<_>>()))
}
