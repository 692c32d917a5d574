//! Accepts connections, and bounds what they can cost before anybody has shown a key.

mod too_long;

use std::{
    collections::HashMap,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use axum::Router;
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use parking_lot::Mutex;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::too_long::Explained;
use crate::{context::MAX_SOCKETS, storefront::Peer};

const MAX_CONNECTIONS: u64 = 10_000;
/// Files that are kept for the store, Redis, Kafka and uploads.
const OTHER_FILES: u64 = 128;
/// How long a new connection may take over its first request's headers.
const FIRST_REQUEST: Duration = Duration::from_secs(10);
/// The same for each later request. Longer than proxies keep an idle connection, so that it is they
/// who close it.
const NEXT_REQUEST: Duration = Duration::from_secs(620);
/// How long a request in progress gets to finish once its connection must go.
pub const DRAIN: Duration = Duration::from_secs(5);

pub struct Listener {
    listener: TcpListener,
    since: Instant,
    permits: Arc<Semaphore>,
    open: Arc<Mutex<HashMap<u64, Arc<Connection>>>>,
    tasks: TaskTracker,
}

struct Connection {
    /// When its last request began, in milliseconds from 1; 0 before the first.
    last_request: AtomicU64,
    close: CancellationToken,
}

impl Listener {
    pub fn new(listener: TcpListener) -> Self {
        let files = rlimit::increase_nofile_limit(2 * MAX_CONNECTIONS).unwrap_or(1024);
        let spare = files.saturating_sub(OTHER_FILES + MAX_SOCKETS as u64);
        let permits = Arc::new(Semaphore::new(spare.max(files / 4).min(MAX_CONNECTIONS) as usize));
        Self {
            listener,
            since: Instant::now(),
            permits,
            open: Arc::default(),
            tasks: TaskTracker::new(),
        }
    }

    /// Answers new connections with `router` for as long as it is awaited. They end with `stop`.
    pub async fn serve(&self, router: Router, stop: &CancellationToken) -> ! {
        // Without this, axum would build the routes anew for each request.
        let router: Router = router.with_state(());
        loop {
            let (stream, peer) = match self.listener.accept().await {
                Ok((stream, peer)) => (stream, Peer(peer.ip())),
                Err(error) => {
                    tracing::debug!(%error, "could not accept a connection");
                    sleep(Duration::from_millis(20)).await;
                    continue;
                }
            };
            let permit = loop {
                if self.permits.available_permits() == 0 {
                    self.close_quietest();
                }
                let permit = self.permits.clone().acquire_owned();
                if let Ok(permit) = timeout(Duration::from_millis(20), permit).await {
                    break permit;
                }
            };
            let connection =
                Arc::new(Connection { last_request: AtomicU64::new(0), close: stop.child_token() });
            let (id, open) = (self.since.elapsed().as_nanos() as u64, self.open.clone());
            open.lock().insert(id, connection.clone());
            let converse = connection.converse(stream, peer, router.clone(), self.since);
            self.tasks.spawn(async move {
                converse.await;
                open.lock().remove(&id);
                drop(permit);
            });
        }
    }

    /// Makes room: first at the cost of whoever has been connected longest without a request.
    fn close_quietest(&self) {
        let mut open = self.open.lock();
        let quietest =
            open.iter().map(|(id, it)| (it.last_request.load(Ordering::Relaxed), *id)).min();
        if let Some(connection) = quietest.and_then(|(_, id)| open.remove(&id)) {
            connection.close.cancel();
        }
    }

    /// Refuses new connections, and waits for those that are open to end.
    pub async fn drain(self) {
        drop(self.listener);
        self.tasks.close();
        self.tasks.wait().await;
    }
}

impl Connection {
    async fn converse(
        self: Arc<Self>,
        stream: TcpStream,
        peer: Peer,
        router: Router,
        since: Instant,
    ) {
        let is_silent = || self.last_request.load(Ordering::Relaxed) == 0;
        let must_end = async {
            tokio::select! {
                () = self.close.cancelled() => {}
                () = sleep(FIRST_REQUEST) => if !is_silent() { self.close.cancelled().await },
            }
        };
        let mut must_end = pin!(must_end);
        // Buffers are for those who speak.
        tokio::select! {
            biased;
            _ = stream.readable() => {}
            () = &mut must_end => return,
        }

        _ = stream.set_nodelay(true);
        let (routes, this) = (TowerToHyperService::new(router), self.clone());
        let service = service_fn(move |mut request: hyper::Request<_>| {
            request.extensions_mut().insert(peer);
            this.last_request.store(1 + since.elapsed().as_millis() as u64, Ordering::Relaxed);
            routes.call(request)
        });
        let mut http = Box::pin(
            (http1::Builder::new().timer(TokioTimer::new()).header_read_timeout(NEXT_REQUEST))
                .serve_connection(TokioIo::new(Explained(stream)), service)
                .with_upgrades(),
        );
        tokio::select! {
            biased;
            _ = &mut http => {}
            () = must_end => if !is_silent() {
                http.as_mut().graceful_shutdown();
                _ = timeout(DRAIN, http).await;
            },
        }
    }
}
