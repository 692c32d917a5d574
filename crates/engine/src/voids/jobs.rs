//! Does the jobs in their order, a step at a time. A step is a commit that holds its outcome and how
//! far it came, so any instance can do the next, and a crash repeats nothing.

use std::time::Duration;

use store::events::Batches;
use tokio::time::{Instant, sleep};

use super::{VoidTest, erasing, index::Search};

use crate::{
    error::Result,
    log::{Commit, Effect, Engine, Event, Write},
    settings::{Job, Task, VoidScope, collections},
};

/// How long whoever asks for a job waits for it, which is enough for nearly all.
const WAIT: Duration = Duration::from_secs(2);
/// A step ends at about this time or this many events, so that ingest never waits long for its commit.
const STEP_TIME: Duration = Duration::from_millis(300);
const STEP_EVENTS: usize = 100_000;

impl Engine {
    /// Commits `write` with a job, and works for a moment. Returns whether the job is done.
    pub(super) async fn start_job(
        &self,
        mut write: Write<'_>,
        author: &str,
        task: Task,
    ) -> Result<bool> {
        let (position, started) = (write.position, Instant::now());
        write.put(author, collections::JOBS, position, &Job { position, read: None, task });
        write.commit().await?;
        let is_done = || self.settings().jobs.first().is_none_or(|job| job.position > position);
        // The job is stored, whatever happens to a step.
        while !is_done() && started.elapsed() < WAIT && self.step().await.is_ok() {}
        Ok(is_done())
    }

    /// Returns once no job is left.
    pub async fn finish_jobs(&self) -> Result<()> {
        while !self.settings().jobs.is_empty() {
            self.step().await?;
        }
        Ok(())
    }

    pub(crate) async fn keep_doing_jobs(&self) -> ! {
        loop {
            if let Err(error) = self.finish_jobs().await {
                tracing::warn!(error = %self.note_damage(error), "a void is not applied yet, and will be tried again");
                sleep(Duration::from_secs(5)).await;
            }
            sleep(Duration::from_millis(250)).await;
        }
    }

    async fn step(&self) -> Result<()> {
        let _turn = self.job_turn.lock().await;
        let Some(job) = self.settings().jobs.first().cloned() else { return Ok(()) };
        let (test, through) = match &job.task {
            Task::Correct { scope, .. } => (scope.test(&self.ids.read()), job.position),
            // The corrections of earlier jobs name the shopper too, and may come after this one.
            Task::Erase { user_id, .. } => {
                let test = VoidTest {
                    user: Some(user_id.into()),
                    among: Default::default(),
                    product: None,
                    times: i64::MIN..i64::MAX,
                };
                (test, self.position())
            }
        };
        let mut connection = self.store.connect().await?;
        let after = job.read.as_ref().map_or(0, |read| read.end);
        let mut batches = Batches { after, through, times: test.times.clone() };
        if job.read.is_none() {
            batches.skip_early(&mut connection).await?;
        }
        let start = job.read.as_ref().map_or(batches.after, |read| read.start);
        let (mut search, mut found, mut events) = (Search::new(&test, batches), Vec::new(), 0);
        let started = Instant::now();
        while !search.is_over() && started.elapsed() < STEP_TIME && events < STEP_EVENTS {
            for mut commit in search.next(&mut connection).await? {
                if matches!(job.task, Task::Correct { .. }) {
                    commit.events.retain(|event| event.is_original() && test.matches(event));
                    commit.events.shrink_to_fit();
                }
                if commit.events.iter().any(|event| test.matches(event)) {
                    events += commit.events.len();
                    found.push(commit);
                }
            }
        }
        drop(connection);

        let mut write = self.write().await?;
        if write.settings.jobs.first() != Some(&job) {
            return Ok(());
        }
        match &job.task {
            Task::Correct { void, restores, others, .. } => {
                self.correct(&mut write, *void, *restores, others, found)
            }
            Task::Erase { user_id, stand_in } => {
                erasing::rename(&mut write, job.position, user_id, stand_in, found).await?
            }
        }
        if search.is_over() {
            write.delete(collections::JOBS, job.position);
            write.marks.decided = write.position;
        } else {
            write.amend(
                collections::JOBS,
                job.position,
                &Job { read: Some(start..search.reached()), ..job },
            );
        }
        write.commit().await
    }

    fn correct(
        &self,
        write: &mut Write,
        void: i64,
        restores: bool,
        others: &[VoidScope],
        found: Vec<Commit>,
    ) {
        let others: Vec<VoidTest> =
            others.iter().map(|other| other.test(&self.ids.read())).collect();
        let (first, effect) = (
            found.first().map(|it| it.position),
            if restores { Effect::Restores } else { Effect::Voids },
        );
        let corrections: Vec<Event> = (found.into_iter().flat_map(|commit| commit.events))
            .filter(|event| !others.iter().any(|other| other.matches(event)))
            .map(|event| Event { id: None, effect, ..event })
            .collect();
        if let Some((mut void, first)) = write.settings.voids.get(&void).cloned().zip(first)
            && !restores
        {
            void.events += corrections.len();
            void.first_position = void.first_position.min(first);
            write.amend(collections::VOIDS, void.id, &void);
        }
        write.add_events(corrections);
    }
}
