//! Blocks as the store has them.

use rayon::prelude::*;
use scoring::{Audience, Block, BlockSummary, Day};
use store::{Connection, blocks, blocks::Label, codec, random_id};

use crate::{
    error::{Error, Result},
    log::{Bucket, Engine},
    work::compute,
};

/// A stored block, without its data.
#[derive(Debug, Clone, PartialEq)]
pub struct Part {
    pub id: i64,
    pub source: i64,
    pub summary: BlockSummary,
}

/// A part that began or ceased to count.
#[derive(Debug)]
pub(crate) struct PartChange {
    pub bucket: Bucket,
    pub part: Part,
    pub counts: bool,
}

/// The parts that began or ceased to count after `position`.
pub(crate) async fn part_changes(
    connection: &mut Connection,
    position: i64,
) -> Result<Vec<PartChange>> {
    let change = |(Label { id, source, day, hour, audience, summary }, counts)| {
        let audience = Audience::from_code(audience as u8);
        Ok(PartChange {
            bucket: Bucket { day: Day(day as i32), hour: u8::try_from(hour).ok(), audience },
            part: Part { id, source, summary: codec::SUMMARY.decode(&summary)? },
            counts,
        })
    };
    blocks::changes(connection, position).await?.into_iter().map(change).collect()
}

impl Engine {
    /// Writes blocks that do not count yet.
    pub(crate) async fn stage_parts(
        &self,
        source: i64,
        blocks: Vec<(Bucket, Block)>,
    ) -> Result<Vec<(Bucket, Part)>> {
        let encode = move |(bucket, block): (Bucket, Block)| {
            let part = Part { id: random_id(), source, summary: block.summary() };
            let label = Label {
                id: part.id,
                source,
                day: bucket.day.0.into(),
                hour: bucket.hour.map_or(-1, i64::from),
                audience: bucket.audience.code().into(),
                summary: codec::SUMMARY.encode(&part.summary),
            };
            ((bucket, part), (label, codec::BLOCK.encode(&block)))
        };
        let (parts, rows) = compute(move || blocks.into_par_iter().map(encode).unzip()).await;
        blocks::stage(&self.store, rows, self.clock.now().as_millisecond()).await?;
        Ok(parts)
    }

    /// The sum of some stored parts, read past the caches.
    pub async fn load_parts(&self, parts: &[Part]) -> Result<Block> {
        let _reading = self.block_reads.acquire().await;
        let mut encoded = Vec::new();
        for part in parts {
            let data = blocks::data(&mut self.store.connect().await?, part.id).await;
            let data = data.map_err(|error| self.note_damage(error.into()))?;
            let gone = Error::Busy("The data changed while it was being read; try again.");
            encoded.push(data.ok_or(gone)?);
        }
        compute(move || {
            let mut blocks: Vec<Block> = encoded
                .iter()
                .map(|data| codec::BLOCK.decode(data))
                .collect::<store::Result<_>>()?;
            Ok(if blocks.len() == 1 { blocks.remove(0) } else { Block::sum(&blocks) })
        })
        .await
    }
}
