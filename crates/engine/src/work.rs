//! Running work: off the async threads, in turns, and only once.

mod memo;
mod turns;
mod yielding;

pub(crate) use self::{memo::*, turns::*, yielding::*};

/// Runs CPU work off the async threads. A panic in it continues in the caller.
pub async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match threads().spawn_blocking(work).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop this task.
        Err(_) => std::future::pending().await,
    }
}
