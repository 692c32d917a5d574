//! Finds the right server among those given: a primary, a replica or a Cluster.

use std::collections::HashMap;

use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionInfo, Pipeline, RedisFuture, RedisResult, Value,
    aio::{ConnectionLike, MultiplexedConnection},
    cluster::ClusterClientBuilder,
    cluster_async::ClusterConnection,
    cluster_read_routing::RandomReplicaStrategy,
    from_redis_value_ref,
};

use crate::error::Result;

#[derive(Clone)]
pub(super) enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

/// Connects through `server`, which says itself whether it is a Cluster's node or a replica.
/// The inner error says why a server that answers will not do.
pub(super) async fn connect(
    server: &ConnectionInfo,
    all: &[ConnectionInfo],
    only_reads: bool,
) -> RedisResult<Result<Connection, &'static str>> {
    // Waiting is limited by the caller, in the same way for both kinds of connection.
    let config =
        AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
    let mut connection =
        Client::open(server.clone())?.get_multiplexed_async_connection_with_config(&config).await?;
    let hello: HashMap<String, Value> =
        redis::cmd("HELLO").arg(2).query_async(&mut connection).await?;
    let says = |name, expected| {
        hello.get(name).is_some_and(|value| {
            from_redis_value_ref(value).is_ok_and(|text: String| text == expected)
        })
    };
    if says("mode", "sentinel") {
        return Ok(Err(
            "this address is a Sentinel's; give those of the primary and its replicas, \
                       with commas, and writes will follow each failover",
        ));
    }
    if says("mode", "cluster") {
        let mut cluster = ClusterClientBuilder::new(all.to_vec())
            .retries(3)
            .min_retry_wait(10)
            .max_retry_wait(100);
        if only_reads {
            cluster = cluster.read_routing_strategy(RandomReplicaStrategy);
        }
        return Ok(Ok(Connection::Cluster(cluster.build()?.get_async_connection().await?)));
    }
    Ok((only_reads || says("role", "master"))
        .then_some(Connection::Single(connection))
        .ok_or("it is a replica"))
}

impl ConnectionLike for Connection {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        match self {
            Self::Single(connection) => connection.req_packed_command(command),
            Self::Cluster(connection) => connection.req_packed_command(command),
        }
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        pipeline: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        match self {
            Self::Single(connection) => connection.req_packed_commands(pipeline, offset, count),
            Self::Cluster(connection) => connection.req_packed_commands(pipeline, offset, count),
        }
    }

    fn get_db(&self) -> i64 {
        match self {
            Self::Single(connection) => connection.get_db(),
            Self::Cluster(connection) => connection.get_db(),
        }
    }
}
