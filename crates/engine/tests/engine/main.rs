//! The engine on real databases and a real Redis, with a clock that the tests set.

/// Runs each named `async fn(Store)` on SQLite and on PostgreSQL.
macro_rules! on_both_stores {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                super::$name($crate::fixture::Store::sqlite()).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn postgres() {
                super::$name($crate::fixture::Store::postgres().await).await;
            }
        }
    )+};
}

mod catalog;
mod clock;
mod damage;
mod experiments;
mod fixture;
mod generated;
mod ingest;
mod keys;
mod lab;
mod projector;
mod redis_keys;
mod reference;
mod rules;
mod segments;
mod shoppers;
mod store;
mod suspects;
mod upgrade;
mod voids;
