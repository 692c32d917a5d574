//! Serves the streaming server function. Leptos's own handler takes messages of up to 64 MB and
//! queues 2,048 of them, so this one speaks its framing within limits: a byte that is 0 for a value
//! or 1 for an error, then JSON.

use std::time::Duration;

use app::{
    Failure,
    backend::{Ask, Reply},
    socket::{HEARTBEAT, watch},
};
use axum::{
    extract::ws::{self, WebSocket, WebSocketUpgrade},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use futures::{SinkExt, StreamExt, future::ready};
use leptos::{prelude::Owner, reactive::computed::ScopedFuture};
use tokio::time::{MissedTickBehavior, interval, timeout};

use crate::{
    backend::{self, Site},
    problem::Problem,
};

/// Room for a draft with all the rules that it may have.
const MAX_QUESTION_BYTES: usize = 4 * scoring::Rule::MAX_BYTES;
/// A page that takes no message for this long loses its socket.
const PATIENCE: Duration = Duration::from_secs(10);

pub async fn open(site: Site, upgrade: WebSocketUpgrade) -> Response {
    let Ok(permit) = site.context.sockets.clone().try_acquire_owned() else {
        let refusal = "Too many pages are open. Close one, or try again in a moment.";
        return Problem::new(StatusCode::SERVICE_UNAVAILABLE, refusal).into_response();
    };
    upgrade
        .max_message_size(MAX_QUESTION_BYTES)
        .max_frame_size(MAX_QUESTION_BYTES)
        .read_buffer_size(16 << 10)
        .on_upgrade(async move |socket| {
            converse(socket, site).await;
            drop(permit);
        })
}

async fn converse(socket: WebSocket, site: Site) {
    let (mut sink, received) = socket.split();
    let asks = received
        .take_while(|message| ready(!matches!(message, Err(_) | Ok(ws::Message::Close(_)))))
        .filter_map(|message| {
            ready(match message {
                Ok(ws::Message::Binary(bytes)) => Some(decode(&bytes)),
                _ => None,
            })
        });
    let owner = Owner::new();
    let mut signed_out = std::pin::pin!(site.caller.signed_out());
    let opening = owner.with(|| {
        backend::provide(site.clone());
        ScopedFuture::new(watch(asks.into()))
    });
    let Ok(mut replies) = opening.await else { return };

    let mut heartbeat = interval(HEARTBEAT);
    heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let reply = tokio::select! {
            biased;
            () = site.context.shutdown.cancelled() => break,
            () = &mut signed_out => {
                _ = timeout(PATIENCE, sink.send(encode(&Ok(Reply::SignedOut)))).await;
                break;
            }
            _ = heartbeat.tick() => Ok(Reply::Alive),
            reply = replies.next() => match reply {
                Some(reply) => reply,
                None => break,
            },
        };
        if !matches!(timeout(PATIENCE, sink.send(encode(&reply))).await, Ok(Ok(()))) {
            return;
        }
    }
    drop(replies);
    _ = timeout(PATIENCE, sink.close()).await;
}

fn decode(frame: &[u8]) -> Result<Ask, Failure> {
    serde_json::from_slice(frame.strip_prefix(&[0]).unwrap_or_default())
        .map_err(|_| Failure::unreadable())
}

fn encode(reply: &Result<Reply, Failure>) -> ws::Message {
    let mut frame = vec![u8::from(reply.is_err())];
    let written = match reply {
        Ok(reply) => serde_json::to_writer(&mut frame, reply),
        Err(failure) => serde_json::to_writer(&mut frame, failure),
    };
    written.expect("answers are plain data");
    ws::Message::binary(frame)
}
