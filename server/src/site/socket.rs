//! Serves the streaming server functions. Leptos's own handler takes messages of up to 64 MB and
//! queues 2,048 of them, so this one speaks its framing within limits: a byte that is 0 for a value
//! or 1 for an error, then JSON.

use std::time::Duration;

use app::{
    Failure,
    live::{Ask, HEARTBEAT, Message, Reply},
};
use axum::{
    Extension, Router,
    extract::{
        State,
        ws::{self, WebSocket, WebSocketUpgrade},
    },
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use futures::{SinkExt, StreamExt, future::ready};
use leptos::{
    prelude::{Owner, provide_context},
    reactive::computed::ScopedFuture,
    server_fn::{
        BoxedStream, ServerFn,
        error::{FromServerFnError, ServerFnErrorErr},
    },
};
use tokio::time::{MissedTickBehavior, interval, timeout};

use super::Site;
use crate::{auth::Caller, context::Context};

const MAX_QUESTION_BYTES: usize = 16 << 10;
/// A page that takes no message for this long loses its socket.
const PATIENCE: Duration = Duration::from_secs(10);

/// The streaming server functions of the Lab itself. Other areas list their own.
#[rustfmt::skip]
pub fn routes() -> Router<Context> {
    Router::new()
        .merge(route::<app::lab::WatchOverview, _, _>())
        .merge(route::<app::ranking::WatchRanking, _, _>())
}

/// The type that `#[server]` makes of a function from questions `Q` to answers `A`.
pub trait Streaming<Q, A>:
    ServerFn<Output = BoxedStream<Reply<A>, Failure>, Error = Failure>
    + From<BoxedStream<Ask<Q>, Failure>>
    + 'static
{
}

impl<Q, A, F> Streaming<Q, A> for F where
    F: ServerFn<Output = BoxedStream<Reply<A>, Failure>, Error = Failure>
        + From<BoxedStream<Ask<Q>, Failure>>
        + 'static
{
}

pub fn route<F: Streaming<Q, A>, Q: Message, A: Message>() -> Router<Context> {
    Router::new().route(F::PATH, get(open::<F, Q, A>))
}

async fn open<F: Streaming<Q, A>, Q: Message, A: Message>(
    State(context): State<Context>,
    Extension(caller): Extension<Caller>,
    upgrade: WebSocketUpgrade,
) -> Response {
    let Ok(permit) = context.sockets.clone().try_acquire_owned() else {
        let refusal = "Too many pages are open. Close one, or try again in a moment.";
        return (StatusCode::SERVICE_UNAVAILABLE, [(header::RETRY_AFTER, "1")], refusal)
            .into_response();
    };
    upgrade
        .max_message_size(MAX_QUESTION_BYTES)
        .max_frame_size(MAX_QUESTION_BYTES)
        .read_buffer_size(MAX_QUESTION_BYTES)
        .on_upgrade(async move |socket| {
            converse::<F, Q, A>(socket, context, caller).await;
            drop(permit);
        })
}

async fn converse<F: Streaming<Q, A>, Q: Message, A: Message>(
    socket: WebSocket,
    context: Context,
    caller: Caller,
) {
    let (mut sink, received) = socket.split();
    let asks = received
        .take_while(|message| ready(!matches!(message, Err(_) | Ok(ws::Message::Close(_)))))
        .filter_map(|message| {
            ready(match message {
                Ok(ws::Message::Binary(bytes)) => Some(decode(&bytes)),
                _ => None,
            })
        });
    let (shutdown, owner) = (context.shutdown.clone(), Owner::new());
    let watched = caller.clone();
    let mut signed_out = std::pin::pin!(watched.signed_out());
    let opening = owner.with(|| {
        provide_context(Site::backend(context, caller));
        ScopedFuture::new(F::from(asks.into()).run_body())
    });
    let Ok(mut replies) = opening.await else { return };

    let mut heartbeat = interval(HEARTBEAT);
    heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let reply = tokio::select! {
            biased;
            () = shutdown.cancelled() => break,
            () = &mut signed_out => {
                _ = timeout(PATIENCE, sink.send(encode::<A>(&Ok(Reply::SignedOut)))).await;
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

fn decode<Q: Message>(frame: &[u8]) -> Result<Ask<Q>, Failure> {
    serde_json::from_slice(frame.strip_prefix(&[0]).unwrap_or_default())
        .map_err(|error| Failure::from_server_fn_error(ServerFnErrorErr::Args(error.to_string())))
}

fn encode<A: Message>(reply: &Result<Reply<A>, Failure>) -> ws::Message {
    let mut frame = vec![u8::from(reply.is_err())];
    let written = match reply {
        Ok(reply) => serde_json::to_writer(&mut frame, reply),
        Err(failure) => serde_json::to_writer(&mut frame, failure),
    };
    written.expect("answers are plain data");
    ws::Message::binary(frame)
}
