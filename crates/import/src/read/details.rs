//! What a file says about each product. Of several rows, the latest wins, field by field.

use engine::{Attribute, IdTable, ProductPatch, category_lines, clean_product_id};
use import_model::Field;
use scoring::{Day, ProductKey};
use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use crate::{
    limits,
    plan::Plan,
    values::{self, unguarded},
};

const TEXT_FIELDS: [Field; 8] = [
    Field::Name,
    Field::Brand,
    Field::Category,
    Field::ImageUrl,
    Field::ParentId,
    Field::Url,
    Field::ReleasedAt,
    Field::Attributes,
];

/// The file's columns of text: those of fields, then those of attributes.
pub(super) fn text_columns(plan: &Plan) -> Vec<(Option<Field>, usize)> {
    let fields = TEXT_FIELDS.into_iter().filter_map(|it| Some((Some(it), *plan.columns.get(&it)?)));
    fields.chain(plan.attributes.values().map(|&column| (None, column))).collect()
}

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
    /// For each of the [`text_columns`], as far as any has had a text.
    texts: Vec<(Stamp, String)>,
    available: (Stamp, bool),
}

impl Details {
    pub fn new(key: ProductKey) -> Self {
        Self { key, ..Self::default() }
    }

    #[inline]
    pub fn note_text(&mut self, field: usize, stamp: Stamp, text: &str) {
        let texts = &mut self.more.get_or_insert_default().texts;
        texts.resize(texts.len().max(field + 1), Default::default());
        let known = &mut texts[field];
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
                ours.texts.resize(ours.texts.len().max(theirs.texts.len()), Default::default());
                ours.texts
                    .iter_mut()
                    .zip(theirs.texts)
                    .for_each(|(ours, theirs)| keep_later(ours, theirs));
            }
            (ours, theirs) => *ours = ours.take().or(theirs),
        }
    }

    fn into_patch(self, plan: &Plan, columns: &[(Option<Field>, usize)]) -> ProductPatch {
        let More { texts, available } = self.more.map(|more| *more).unwrap_or_default();
        let mut patch = ProductPatch {
            price: said(self.price),
            available: said(available),
            ..Default::default()
        };
        let mut names = plan.attributes.keys();
        for ((field, _), text) in columns.iter().zip(texts) {
            let name = field.is_none().then(|| names.next().cloned()).flatten();
            let Some(whole) = said(text) else { continue };
            // macOS writes Korean syllables and accented letters in parts.
            let mut text: String = unguarded(&whole).nfc().collect();
            text.truncate(text.floor_char_boundary(limits::FIELD_BYTES));
            match field {
                Some(Field::Name) => patch.name = Some(text),
                Some(Field::Brand) => patch.brand = Some(text),
                Some(Field::Category) => patch.categories = Some(categories(plan, &text)),
                Some(Field::ImageUrl) => {
                    patch.image_url = text.split(", http").next().map(str::to_owned)
                }
                Some(Field::Url) => patch.url = Some(text),
                // Shops write 0 for no parent.
                Some(Field::ParentId) if whole == "0" && !plan.is_complete() => {}
                Some(Field::ParentId) => {
                    let id = if plan.ids_are_whole {
                        values::without_point_zero(&whole)
                    } else {
                        &whole
                    };
                    patch.parent_id =
                        clean_product_id(unguarded(id)).ok().flatten().map(str::to_owned)
                }
                Some(Field::ReleasedAt) => {
                    let time = values::time(&text, plan.date_order).ok();
                    patch.released_at =
                        time.map(|it| Day(it.seconds.div_euclid(86_400) as i32).to_string());
                }
                Some(_) => {
                    let all: Map<_, _> = serde_json::from_str(&whole).unwrap_or_default();
                    let read = |(name, value)| Some((name, Attribute::from_json(value)?));
                    patch.attributes.extend(all.into_iter().filter_map(read));
                }
                None => {
                    let value =
                        serde_json::from_str::<Value>(&text).ok().and_then(Attribute::from_json);
                    patch
                        .attributes
                        .extend(name.map(|name| (name, value.unwrap_or(Attribute::Text(text)))));
                }
            }
        }
        patch
    }
}

/// A cell's paths, one on each line.
pub(super) fn categories(plan: &Plan, cell: &str) -> String {
    if plan.is_complete() {
        return category_lines(cell.lines());
    }
    let form = plan.known.and_then(|known| known.categories).unwrap_or_default();
    let paths: Vec<String> = cell.lines().flat_map(|line| form.paths(line)).collect();
    let mut lines = category_lines(paths.iter().map(String::as_str));
    lines.truncate(lines.floor_char_boundary(limits::FIELD_BYTES));
    lines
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
    plan: &Plan,
    ids: &IdTable,
) -> (Vec<(ProductKey, ProductPatch)>, Vec<String>) {
    let mut all: Vec<Details> = (0..ids.len() as ProductKey).map(Details::new).collect();
    workers.into_iter().flatten().for_each(|details| all[details.key as usize].join(details));
    let hidden = all.iter().filter(|details| details.is_hidden);
    let hidden = hidden.map(|details| ids.id(details.key).to_owned()).collect();
    let columns = text_columns(plan);
    let patch = |details: Details| {
        let (key, mut patch) = (details.key, details.into_patch(plan, &columns));
        patch.parent_id.take_if(|parent| parent == ids.id(key) && !plan.is_complete());
        (key, patch)
    };
    let patches =
        all.into_iter().map(patch).filter(|(_, patch)| *patch != ProductPatch::default()).collect();
    (patches, hidden)
}
