//! Real servers for tests. Each listens on loopback, lives in a folder of its own, and ends when
//! it is dropped.

mod mariadb;
mod postgres;
mod process;
mod proxy;
mod redis;

use std::{
    net::TcpListener,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

pub use self::{
    mariadb::TestMariaDb, postgres::TestPostgres, process::Process, proxy::TestProxy,
    redis::TestRedis,
};

/// How long a test waits for something that must happen. A bound on hanging, not on speed.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A loopback port that nothing listens on. It lies below those that the system hands out to
/// connections, so that a server can stop and start on it again.
pub fn free_port() -> u16 {
    use std::hash::{BuildHasher, RandomState};
    let mut ports = (0..).map(|_| 10_000 + (RandomState::new().hash_one(()) % 20_000) as u16);
    ports.find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).expect("an endless search")
}

/// Repeats `check` until it gives a value.
///
/// # Panics
/// With its last complaint, once [`PATIENCE`] has run out.
pub async fn eventually<T>(mut check: impl AsyncFnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        match check().await {
            Ok(value) => return value,
            Err(complaint) => assert!(started.elapsed() < PATIENCE, "still not so: {complaint}"),
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Waits until what `read` gives holds `wanted`, and returns it.
pub async fn eventually_says(wanted: &str, mut read: impl AsyncFnMut() -> String) -> String {
    eventually(async || match read().await {
        text if text.contains(wanted) => Ok(text),
        text => Err(format!("{wanted:?} is in {text:?}")),
    })
    .await
}

/// A file of the real orders that are kept beside the checkout. A test that needs one is ignored
/// unless `scripts/test` finds them there.
pub fn real_data(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data").join(name);
    assert!(path.exists(), "../shared/data/{name} is absent");
    path
}
