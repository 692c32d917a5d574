//! Reads raw live events back from the log, for as long as they are kept.

use store::{
    Connection, codec,
    events::{Batch, Batches},
};

use crate::{error::Result, log::Event, work::compute};

/// The events of one commit.
pub(crate) type Commit = Batch<Vec<Event>>;

pub(crate) fn new_commit(position: i64, received_at: i64, events: Vec<Event>) -> Commit {
    let times = || events.iter().map(|event| event.at);
    let (earliest, latest) = (times().min().unwrap_or(0), times().max().unwrap_or(0));
    Commit { position, received_at, earliest, latest, events }
}

pub(crate) fn encode_commit(commit: &Commit) -> Batch {
    let Commit { position, received_at, earliest, latest, .. } = *commit;
    Batch { position, received_at, earliest, latest, events: codec::EVENTS.encode(&commit.events) }
}

/// The next few commits of `batches`, in order, or `None` at the end.
pub(crate) async fn next_commits(
    connection: &mut Connection,
    batches: &mut Batches,
) -> Result<Option<Vec<Commit>>> {
    let some = batches.next(connection).await?;
    if some.is_empty() {
        return Ok(None);
    }
    let decode = |Batch { position, received_at, earliest, latest, events }: Batch| {
        Ok(Commit {
            position,
            received_at,
            earliest,
            latest,
            events: codec::EVENTS.decode(&events)?,
        })
    };
    compute(move || some.into_iter().map(decode).collect::<Result<_>>()).await.map(Some)
}

pub(crate) async fn each_commit(
    connection: &mut Connection,
    mut batches: Batches,
    mut visit: impl FnMut(Commit),
) -> Result<()> {
    while let Some(commits) = next_commits(connection, &mut batches).await? {
        commits.into_iter().for_each(&mut visit);
    }
    Ok(())
}
