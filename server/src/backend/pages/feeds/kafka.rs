//! What the store knows of Kafka, for the Feeds page.

use app::pages::feeds::kafka::{DeadLetter, Kafka};
use engine::{Engine, Result};

const LETTERS_SHOWN: usize = 25;
/// Consumers report every second.
const SILENT_SECONDS: i64 = 20;

pub async fn kafka(engine: &Engine) -> Result<Option<Kafka>> {
    let Some(stream) = engine.stream().await? else { return Ok(None) };
    let (zone, is_silent) = (
        engine.zone(),
        engine.clock.now().duration_since(stream.heard_at).as_secs() > SILENT_SECONDS,
    );
    let silence = is_silent
        .then(|| format!("No consumer has reported since {}.", zone.wall_clock(stream.heard_at)));
    let lost: i64 = stream.partitions.iter().map(|partition| partition.lost).sum();
    let topics = stream.partitions.chunk_by(|a, b| a.topic == b.topic);
    let letter =
        |engine::DeadLetter { at, topic, partition, offset, reason, payload }| DeadLetter {
            time: zone.wall_clock(at),
            topic,
            partition,
            offset,
            reason,
            payload: app::ui::format::shortened(&String::from_utf8_lossy(&payload), 400),
        };
    Ok(Some(Kafka {
        group: stream.group,
        problem: silence.or(stream.problem),
        lags: topics
            .map(|parts| (parts[0].topic.clone(), parts.iter().map(|part| part.lag).sum()))
            .collect(),
        unreadable: stream.partitions.iter().map(|partition| partition.dead_letters).sum(),
        lost,
        dead_letters: engine.dead_letters(LETTERS_SHOWN).await?.into_iter().map(letter).collect(),
    }))
}
