//! What a catalog's rows say together: a product on several rows, and variants of a product.

use engine::{IdTable, ProductPatch, category_lines};
use foldhash::HashMap;
use import_model::Field;
use scoring::ProductKey;

use super::{
    details::categories,
    row::{Counts, Reader, Reading},
};
use crate::{ImportError, Progress, Shop, Source, limits, plan::Plan, source::Rows};

/// `catalog` is in key order.
pub(super) fn complete(
    catalog: &mut [(ProductKey, ProductPatch)],
    ids: &IdTable,
    has_repeats: bool,
    plan: &Plan,
    source: &Source,
    shop: &Shop,
    progress: &Progress,
) -> Result<(), ImportError> {
    if plan.is_complete() {
        return Ok(());
    }
    let mut catalog = Patches { all: catalog, ids };
    let variant_list = plan.known.and_then(|known| plan.named(known.variant_list.as_ref()?));
    let is_aliased = |(_, patch): &(_, ProductPatch)| {
        patch.parent_id.as_ref().is_some_and(|id| id.starts_with("id:"))
    };
    let has_aliases = catalog.all.iter().any(is_aliased);
    // WooCommerce names a parent as `id:12`, whatever its SKU.
    let mut aliases = HashMap::default();
    if has_repeats || has_aliases || variant_list.is_some() {
        let (mut reader, mut scratch) = (Reader::new(plan, shop), Rows::default());
        source.scan(&plan.options, progress, &mut |chunk| {
            chunk.each_row(|row| {
                let row = plan.completed(row, &mut scratch);
                let Ok(Reading { id, counts, .. }) = reader.read(row) else { return };
                if has_aliases {
                    aliases.insert(
                        format!("id:{}", row.get(plan.column(Field::FallbackId))),
                        id.to_string(),
                    );
                }
                let listed = row.get(variant_list.unwrap_or(usize::MAX)).split(['|', ',']);
                for variant in listed.filter_map(|pair| pair.strip_prefix("sku=")) {
                    catalog.change(variant, |patch| patch.parent_id = Some(id.to_string()));
                }
                catalog.change(&id, |patch| {
                    add_categories(patch, &categories(plan, row.get(plan.column(Field::Category))));
                    // Variants without ids of their own are rows of their product.
                    let is_variant = row.get(plan.column(Field::ParentId)) == id;
                    if is_variant && matches!(counts, Counts::Product { available: Some(true), .. })
                    {
                        patch.available = Some(true);
                    }
                });
            })?;
            Ok(true)
        })?;
    }
    for at in 0..catalog.all.len() {
        let Some(parent) = &mut catalog.all[at].1.parent_id else { continue };
        if let Some(id) = aliases.get(parent) {
            parent.clone_from(id);
        }
        let parent = parent.clone();
        let Some(parent) = catalog.place(&parent) else { continue };
        let ProductPatch { name, brand, categories, image_url, url, .. } =
            catalog.all[parent].1.clone();
        let inherited =
            ProductPatch { name, brand, categories, image_url, url, ..ProductPatch::default() };
        let own = &mut catalog.all[at].1;
        *own = std::mem::take(own).over(inherited);
    }
    Ok(())
}

fn add_categories(patch: &mut ProductPatch, more: &str) {
    if let Some(known) = &mut patch.categories
        && known.len() + more.len() < limits::FIELD_BYTES
        && !crate::values::is_missing_text(more)
    {
        *known = category_lines(known.lines().chain(more.lines()));
    }
}

struct Patches<'a> {
    all: &'a mut [(ProductKey, ProductPatch)],
    ids: &'a IdTable,
}

impl Patches<'_> {
    fn place(&self, id: &str) -> Option<usize> {
        self.all.binary_search_by_key(&self.ids.key(id)?, |(key, _)| *key).ok()
    }

    fn change(&mut self, id: &str, change: impl FnOnce(&mut ProductPatch)) {
        if let Some(place) = self.place(id) {
            change(&mut self.all[place].1);
        }
    }
}
