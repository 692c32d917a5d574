//! An import's layer of the catalog. Daily exports say the same of the same products, so a patch
//! that repeats the last one for its product is stored as an echo: its key alone. An echo changes
//! nothing, so only an undo needs to know of it.

use foldhash::{HashMap, HashSet};
use scoring::ProductKey;
use store::{
    Connection,
    catalog::{self, Layer, Level, Row},
    codec,
};

use crate::{
    catalog::{ProductPatch, patch_rows, read_patches},
    error::Result,
    work::compute,
};

/// Takes out of `patches` those of products that one of the `newer` imports describes, as rows that
/// go below that import's. Each of `newer` is an import's id and the position of its commit.
pub(super) async fn backfills(
    connection: &mut Connection,
    layer: Layer,
    newer: &[(i64, i64)],
    patches: &mut Vec<(ProductKey, ProductPatch)>,
) -> Result<Vec<Row>> {
    let Some(first) = newer.iter().map(|(_, position)| *position).min() else {
        return Ok(Vec::new());
    };
    let is_newer = |(layer, _): &Row| newer.iter().any(|(source, _)| *source == layer.source);
    let mut described = HashSet::default();
    for (_, data) in
        catalog::patches(connection, first - 1, i64::MAX).await?.into_iter().filter(is_newer)
    {
        described.extend(read_patches(&data)?.iter().map(|(key, _)| *key));
    }
    for (_, data) in
        catalog::echoes_after(connection, first - 1).await?.into_iter().filter(is_newer)
    {
        described.extend(echo_keys(&data)?);
    }
    let older: Vec<_> = patches.extract_if(.., |(key, _)| described.contains(key)).collect();
    Ok(patch_rows(Layer { level: Level::Backfills, ..layer }, &older))
}

/// Returns whether the layer has more than echoes.
pub(super) async fn add(
    connection: &mut Connection,
    layer: Layer,
    mut patches: Vec<(ProductKey, ProductPatch)>,
    backfills: Vec<Row>,
) -> Result<bool> {
    let (checkpoint, _) = catalog::checkpoint_size(connection).await?;
    let earlier = catalog::patches(connection, checkpoint, layer.position).await?;
    let split = move || -> Result<_> {
        let mut last = HashMap::default();
        for (_, data) in earlier.iter().filter(|(other, _)| other.level == layer.level) {
            last.extend(read_patches(data)?);
        }
        let repeats = |(key, patch): &mut (ProductKey, ProductPatch)| {
            last.remove(key) == Some(patch.borrowed())
        };
        let echoes: Vec<ProductKey> = patches.extract_if(.., repeats).map(|(key, _)| key).collect();
        Ok(([patch_rows(layer, &patches), backfills].concat(), echoes))
    };
    let (rows, echoes) = compute(split).await?;
    if !echoes.is_empty() {
        catalog::set_echoes(connection, echo_row(layer, echoes)).await?;
    }
    let has_patches = !rows.is_empty();
    catalog::add(connection, rows).await?;
    Ok(has_patches)
}

/// Takes out the layer at `position`. The first echo of each of its patches becomes that patch.
pub(super) async fn remove(connection: &mut Connection, position: i64) -> Result<()> {
    let rows = catalog::patches(connection, position - 1, i64::MAX).await?;
    let (own, mut later) =
        rows.split_at(rows.partition_point(|(layer, _)| layer.position == position));
    let own: Vec<&Row> = own.iter().filter(|(layer, _)| layer.level != Level::Backfills).collect();
    if let Some((Layer { level, .. }, _)) = own.first().copied() {
        let mut unheard = HashMap::default();
        for (_, data) in own {
            unheard.extend(read_patches(data)?);
        }
        let echoes = catalog::echoes_after(connection, position).await?;
        for (layer, data) in echoes.into_iter().filter(|(layer, _)| layer.level == *level) {
            let before;
            (before, later) =
                later.split_at(later.partition_point(|(it, _)| it.position < layer.position));
            for (_, data) in before.iter().filter(|(it, _)| it.level == *level) {
                read_patches(data)?.iter().for_each(|(key, _)| _ = unheard.remove(key));
            }
            let (mut keys, mut patches) = (echo_keys(&data)?, Vec::new());
            keys.retain(|key| unheard.remove_entry(key).map(|patch| patches.push(patch)).is_none());
            if !patches.is_empty() {
                // Before any other patch that its layer has for the product.
                let own = later.iter().take_while(|(it, _)| it.position == layer.position).cloned();
                let rows = patch_rows(layer, &patches).into_iter().chain(own).collect();
                catalog::delete_between(connection, layer.position, layer.position).await?;
                catalog::add(connection, rows).await?;
                catalog::set_echoes(connection, echo_row(layer, keys)).await?;
            }
        }
    }
    Ok(catalog::delete_layer(connection, position).await?)
}

/// Each key as its distance from the one before, which mostly takes a byte.
fn echo_row(layer: Layer, mut keys: Vec<ProductKey>) -> Row {
    keys.sort_unstable();
    let steps: Vec<_> =
        keys.iter().scan(0, |last, &key| Some(key - std::mem::replace(last, key))).collect();
    (layer, codec::ECHOES.encode(&steps))
}

fn echo_keys(data: &[u8]) -> Result<Vec<ProductKey>> {
    let mut keys: Vec<ProductKey> = codec::ECHOES.decode(data)?;
    (1..keys.len()).for_each(|at| keys[at] += keys[at - 1]);
    Ok(keys)
}
