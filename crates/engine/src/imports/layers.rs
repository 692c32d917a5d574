//! An import's layer of the catalog. Daily exports say the same of the same products, so a patch
//! that repeats the last one for its product is stored as an echo: its key alone. An echo changes
//! nothing, so only an undo needs to know of it.

use foldhash::HashMap;
use scoring::ProductKey;
use store::{
    Connection,
    catalog::{self, Layer, Row},
    codec,
};

use crate::{
    catalog::{ProductPatch, patch_rows, read_patches},
    error::Result,
    work::compute,
};

/// Returns whether the layer has more than echoes.
pub(super) async fn add(
    connection: &mut Connection,
    layer: Layer,
    mut patches: Vec<(ProductKey, ProductPatch)>,
) -> Result<bool> {
    let (checkpoint, _) = catalog::checkpoint_size(connection).await?;
    let earlier = catalog::patches(connection, checkpoint, layer.position).await?;
    let split = move || -> Result<_> {
        let mut last = HashMap::default();
        for (_, data) in earlier.iter().filter(|(other, _)| other.fills == layer.fills) {
            last.extend(read_patches(data)?);
        }
        let repeats = |(key, patch): &mut (ProductKey, ProductPatch)| {
            last.remove(key) == Some(patch.borrowed())
        };
        let echoes: Vec<ProductKey> = patches.extract_if(.., repeats).map(|(key, _)| key).collect();
        Ok((patch_rows(layer, &patches), echoes))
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
    if let Some((Layer { fills, .. }, _)) = own.first() {
        let mut unheard = HashMap::default();
        for (_, data) in own {
            unheard.extend(read_patches(data)?);
        }
        let echoes = catalog::echoes_after(connection, position).await?;
        for (layer, data) in echoes.into_iter().filter(|(layer, _)| layer.fills == *fills) {
            let before;
            (before, later) =
                later.split_at(later.partition_point(|(it, _)| it.position < layer.position));
            for (_, data) in before.iter().filter(|(it, _)| it.fills == *fills) {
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
