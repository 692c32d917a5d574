//! Bounds one kind of CPU work: a few at a time, a short queue, and a quick refusal beyond it.

use tokio::sync::Semaphore;

use crate::error::{Error, Result};

pub(crate) struct Turns {
    waiting: Semaphore,
    working: Semaphore,
    refusal: &'static str,
}

impl Turns {
    pub fn new(most_waiting: usize, refusal: &'static str) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { waiting: Semaphore::new(most_waiting), working: Semaphore::new(cores), refusal }
    }

    pub async fn take<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let _waiting = self.waiting.try_acquire().map_err(|_| Error::Busy(self.refusal))?;
        let _working = self.working.acquire().await;
        work.await
    }
}
