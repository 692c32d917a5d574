//! The page's one socket: it carries every view's questions and answers, and reconnects.

use std::{collections::BTreeMap, pin::pin, sync::Arc, time::Duration};

use futures::{
    StreamExt,
    channel::{mpsc, oneshot},
    future::{Either, select},
    stream,
};
use leptos::{
    prelude::*,
    server_fn::{BoxedStream, Websocket, codec::JsonEncoding},
    task::spawn_local,
};

use super::client::Socket;
use crate::{
    Failure,
    backend::{Ask, Envelope, Fallible, Json, Reply},
};

/// The server says [`Reply::Alive`] at once and then this often.
pub const HEARTBEAT: Duration = Duration::from_secs(5);
/// A socket with no heartbeat for this long is dead, whatever the browser believes.
const SILENCE: Duration = HEARTBEAT.saturating_mul(3);
const RETRY: Duration = Duration::from_secs(1);

#[server(protocol = Websocket<JsonEncoding, JsonEncoding>, client = Socket, prefix = "/fn", endpoint = "watch")]
pub async fn watch(
    asks: BoxedStream<Ask, Failure>,
) -> Result<BoxedStream<Reply, Failure>, Failure> {
    Ok(crate::backend::backend()?.answer(asks.into()).into())
}

#[derive(Clone, Copy)]
pub struct Connection {
    /// Notified when every view should ask its question again.
    pub refreshes: Trigger,
    is_lost: RwSignal<bool>,
    state: StoredValue<State>,
}

#[derive(Default)]
struct State {
    /// Present while a socket is known to be open.
    line: Option<mpsc::UnboundedSender<Result<Ask, Failure>>>,
    /// Each view's newest question, which a new socket is asked again.
    views: BTreeMap<u32, (Ask, Receive)>,
    views_ever: u32,
}

/// Takes an answer, and whether it is to the view's newest question.
type Receive = Arc<dyn Fn(Result<Json, Failure>, bool) + Send + Sync>;

impl State {
    fn send(&self, ask: &Ask) {
        if let Some(line) = &self.line {
            _ = line.unbounded_send(Ok(ask.clone()));
        }
    }
}

impl Connection {
    pub fn provide() -> Self {
        let connection = Self {
            refreshes: Trigger::new(),
            is_lost: RwSignal::new(false),
            state: StoredValue::default(),
        };
        provide_context(connection);
        Effect::new(move || spawn_local(connection.stay_connected()));
        connection
    }

    pub fn notice(self) -> AnyView {
        let notice = || {
            view! {
                <p class="toast">
                    "The connection is lost, so these figures may be out of date. Reconnecting… "
                    <button class="button quiet" on:click=|_| drop(location().reload())>"Reload"</button>
                </p>
            }
        };
        view! { <div role="status">{move || self.is_lost.get().then(notice)}</div> }.into_any()
    }

    pub(super) fn join(self, receive: Receive) -> u32 {
        let mut state = self.state.write_value();
        state.views_ever += 1;
        let view = state.views_ever;
        state.views.insert(view, (Ask { view, number: 0, question: None }, receive));
        view
    }

    pub(super) fn ask(self, view: u32, question: Envelope) {
        let mut state = self.state.write_value();
        let Some((ask, _)) = state.views.get_mut(&view) else { return };
        ask.number += 1;
        ask.question = Some(question);
        state.send(&state.views[&view].0);
    }

    pub(super) fn leave(self, view: u32) {
        let mut state = self.state.write_value();
        state.views.remove(&view);
        state.send(&Ask { view, number: 0, question: None });
    }

    async fn stay_connected(self) {
        loop {
            self.converse().await;
            self.state.write_value().line = None;
            self.is_lost.set(true);
            if is_signed_out().await {
                self.is_lost.set(false);
                go_to_sign_in().await;
            }
            sleep(RETRY).await;
        }
    }

    async fn converse(self) {
        let (line, asks) = mpsc::unbounded();
        let Ok(replies) = watch(asks.into()).await else { return };
        let mut replies = Fallible::from(replies);
        let mut silence = pin!(sleep(SILENCE));
        while let Either::Left((Some(reply), _)) = select(replies.next(), &mut silence).await {
            match reply {
                Ok(Reply::Alive) => {
                    silence.set(sleep(SILENCE));
                    let mut state = self.state.write_value();
                    if state.line.replace(line.clone()).is_none() {
                        state.views.values().for_each(|(ask, _)| state.send(ask));
                        self.is_lost.set(false);
                    }
                }
                Ok(Reply::SignedOut) => go_to_sign_in().await,
                Ok(Reply::Answer { view, number, result }) => {
                    if let Some((ask, receive)) = self.state.read_value().views.get(&view) {
                        receive(result, number == ask.number);
                    }
                }
                Err(_) => {
                    for (_, receive) in self.state.read_value().views.values() {
                        receive(Err(Failure::unreadable()), true);
                    }
                }
            }
        }
    }
}

/// The first answer to `question`, for a page that the server is drawing.
pub(super) async fn ask_once(question: Envelope) -> Option<Result<Json, Failure>> {
    let ask = Ask { view: 0, number: 0, question: Some(question) };
    let replies = watch(stream::iter([Ok(ask)]).chain(stream::pending()).into()).await.ok()?;
    match Fallible::from(replies).next().await? {
        Ok(Reply::Answer { result, .. }) => Some(result),
        _ => None,
    }
}

async fn is_signed_out() -> bool {
    let Ok(response) = gloo_net::http::Request::get("/signed-in").send().await else {
        return false;
    };
    response.text().await.is_ok_and(|answer| answer == "false")
}

/// Leaves for the sign-in form, which leads back here. It never returns.
async fn go_to_sign_in() {
    let here = location().pathname().unwrap_or_default() + &location().search().unwrap_or_default();
    let next: String = form_urlencoded::byte_serialize(here.as_bytes()).collect();
    _ = location().replace(&format!("/sign-in?next={next}"));
    std::future::pending().await
}

async fn sleep(time: Duration) {
    let (wake, woken) = oneshot::channel();
    set_timeout(move || wake.send(()).unwrap_or_default(), time);
    let _ = woken.await;
}
