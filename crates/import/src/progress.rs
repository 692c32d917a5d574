//! How far a read has come, and the way to stop it, shared between threads.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use crate::ImportError;

#[derive(Debug, Default)]
pub struct Progress {
    thousandths: AtomicU32,
    is_cancelled: AtomicBool,
}

impl Progress {
    /// From 0 to 1,000.
    pub fn thousandths(&self) -> u32 {
        self.thousandths.load(Relaxed)
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub fn check(&self) -> Result<(), ImportError> {
        if self.is_cancelled.load(Relaxed) { Err(ImportError::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn advance(&self, done: u64, total: u64) {
        self.thousandths
            .store((done.saturating_mul(1000) / total.max(1)).min(1000) as u32, Relaxed);
    }
}
