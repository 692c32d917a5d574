//! What every route and server function shares.

use std::sync::Arc;

use engine::{Engine, Lab, Redis};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::access::Access;

/// Beyond this many open sockets, the next is refused.
pub const MAX_SOCKETS: usize = 256;

#[derive(Clone)]
pub struct Context {
    pub engine: Engine,
    pub lab: Arc<Lab>,
    pub access: Access,
    /// A permit for each open socket.
    pub sockets: Arc<Semaphore>,
    /// Cancelled when the server stops; streams end with it.
    pub shutdown: CancellationToken,
    pub demo: bool,
}

impl Context {
    pub fn new(
        engine: Engine,
        redis: &Redis,
        access: Access,
        shutdown: CancellationToken,
        demo: bool,
    ) -> Self {
        let lab = Arc::new(Lab::new(engine.clone(), redis));
        Self { engine, lab, access, sockets: Arc::new(Semaphore::new(MAX_SOCKETS)), shutdown, demo }
    }
}
