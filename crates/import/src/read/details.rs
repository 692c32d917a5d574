//! What a file says about each product. Of several rows, the latest wins, field by field.

use engine::{IdTable, ProductPatch};
use import_model::Field;
use scoring::ProductKey;
use unicode_normalization::UnicodeNormalization;

use crate::{limits, values::unguarded};

pub(super) const TEXT_FIELDS: [Field; 4] =
    [Field::Name, Field::Brand, Field::Category, Field::ImageUrl];

/// When a row happened, then its line: a later row has a larger stamp. 0 is no row.
pub(super) type Stamp = u64;

#[derive(Default)]
pub(super) struct Details {
    /// The product's key in the whole file.
    pub key: ProductKey,
    pub is_hidden: bool,
    pub price: (Stamp, f64),
    /// Apart from the rest, so that a file without them keeps more products in the CPU's cache.
    more: Option<Box<More>>,
}

#[derive(Default)]
struct More {
    texts: [(Stamp, String); 4],
    available: (Stamp, bool),
}

impl Details {
    pub fn new(key: ProductKey) -> Self {
        Self { key, ..Self::default() }
    }

    #[inline]
    pub fn note_text(&mut self, field: usize, stamp: Stamp, text: &str) {
        let known = &mut self.more.get_or_insert_default().texts[field];
        if stamp >= known.0 && (known.1 == text || !crate::values::is_missing_text(text)) {
            known.0 = stamp;
            text.clone_into(&mut known.1);
        }
    }

    pub fn note_available(&mut self, stamp: Stamp, available: bool) {
        keep_later(&mut self.more.get_or_insert_default().available, (stamp, available));
    }

    fn join(&mut self, other: Self) {
        self.is_hidden |= other.is_hidden;
        keep_later(&mut self.price, other.price);
        match (&mut self.more, other.more) {
            (Some(ours), Some(theirs)) => {
                keep_later(&mut ours.available, theirs.available);
                ours.texts
                    .iter_mut()
                    .zip(theirs.texts)
                    .for_each(|(ours, theirs)| keep_later(ours, theirs));
            }
            (ours, theirs) => *ours = ours.take().or(theirs),
        }
    }

    fn into_patch(self) -> ProductPatch {
        let More { texts, available } = self.more.map(|more| *more).unwrap_or_default();
        let [name, brand, category, image_url] = texts.map(|text| {
            // macOS writes Korean syllables and accented letters in parts.
            let mut text: String = unguarded(&said(text)?).nfc().collect();
            text.truncate(text.floor_char_boundary(limits::FIELD_BYTES));
            Some(text)
        });
        ProductPatch {
            name,
            brand,
            category,
            image_url,
            price: said(self.price),
            available: said(available),
        }
    }
}

#[inline]
pub(super) fn keep_later<T>(known: &mut (Stamp, T), new: (Stamp, T)) {
    if new.0 >= known.0 {
        *known = new;
    }
}

fn said<T>((stamp, value): (Stamp, T)) -> Option<T> {
    (stamp > 0).then_some(value)
}

/// Joins what the workers found into catalog patches and the ids to hide.
pub(super) fn merged(
    workers: Vec<Vec<Details>>,
    ids: &IdTable,
) -> (Vec<(ProductKey, ProductPatch)>, Vec<String>) {
    let mut all: Vec<Details> = (0..ids.len() as ProductKey).map(Details::new).collect();
    workers.into_iter().flatten().for_each(|details| all[details.key as usize].join(details));
    let hidden = all.iter().filter(|details| details.is_hidden);
    let hidden = hidden.map(|details| ids.id(details.key).to_owned()).collect();
    let patches = all.into_iter().map(|details| (details.key, details.into_patch()));
    (patches.filter(|(_, patch)| *patch != ProductPatch::default()).collect(), hidden)
}
