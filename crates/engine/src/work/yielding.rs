//! Threads that give way to all others, for work that a crawler can ask for without end.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Handle, Runtime};

tokio::task_local! {
    static IS_YIELDING: ();
}

/// Only its blocking threads are used. A thread cannot get its priority back, so they are apart.
static YIELDING: LazyLock<Runtime> = LazyLock::new(|| {
    // Starts rayon's threads, which would inherit the priority of whichever first needs them.
    rayon::current_num_threads();
    let lower_priority = || {
        // Elsewhere a priority is that of the whole process.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(10);
    };
    Builder::new_current_thread().on_thread_start(lower_priority).build().expect("it has no driver")
});

/// Runs `work`, and all that it [computes](super::compute) at a low priority.
pub(crate) async fn yielding<T>(work: impl Future<Output = T>) -> T {
    IS_YIELDING.scope((), work).await
}

pub(super) fn threads() -> Handle {
    IS_YIELDING.try_with(|()| YIELDING.handle().clone()).unwrap_or_else(|_| Handle::current())
}
