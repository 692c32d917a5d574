//! The browser's half of a live view: it sends questions, paints answers and reconnects.

use std::{pin::Pin, time::Duration};

use futures::{
    FutureExt, Stream, StreamExt,
    channel::{mpsc, oneshot},
    future::abortable,
    stream,
};
use leptos::{prelude::*, task::spawn_local};

use super::{Ask, HEARTBEAT, Live, Message, Reply, Watch};
use crate::{Failure, lab::Draft};

const RETRY: Duration = Duration::from_secs(1);
/// A socket that misses this many heartbeats is dead, whatever the browser believes.
const MISSED_HEARTBEATS: u8 = 3;

/// Whether the page has lost its server.
#[derive(Clone, Copy)]
struct Offline(RwSignal<bool>);

pub fn provide_connection() {
    provide_context(Offline(RwSignal::new(false)));
}

#[component]
pub fn ConnectionNotice() -> impl IntoView {
    let Offline(offline) = expect_context();
    let notice = || {
        view! {
            <p class="toast">
                "The connection is lost, so these figures may be out of date. Reconnecting… "
                <button class="button quiet" on:click=|_| drop(location().reload())>"Reload"</button>
            </p>
        }
    };
    view! { <div role="status">{move || offline.get().then(notice)}</div> }.into_any()
}

type Sender<Q> = mpsc::UnboundedSender<Result<Ask<Q>, Failure>>;

pub fn keep_asking<Q: Message, A: Message>(
    live: Live<A>,
    question: Memo<Q>,
    watch: impl Watch<Q, A>,
) {
    let Offline(offline) = expect_context();
    let draft = use_context::<Draft>();
    let newest = StoredValue::new(0_u32);
    // Present while a socket is known to be open.
    let line = StoredValue::new(None::<Sender<Q>>);
    let send = move || {
        if let Some(sender) = &*line.read_value() {
            let ask = Ask { number: newest.get_value(), question: question.get_untracked() };
            // A closed socket is asked again when it reopens.
            let _ = sender.unbounded_send(Ok(ask));
        }
    };
    let changed = move |_: &(), _: Option<&()>, _: Option<()>| {
        *newest.write_value() += 1;
        live.busy.set(true);
        send();
    };
    Effect::watch(move || question.with(|_| ()), changed, false);

    let connect = move || async move {
        let (sender, asks) = mpsc::unbounded();
        let Ok(replies) = watch.open(asks.into()).await else { return };
        let replies: Pin<Box<dyn Stream<Item = _> + Send>> = replies.into();
        let mut replies = Box::pin(until_silent(replies));
        let mut unopened = Some(sender);
        while let Some(reply) = replies.next().await {
            match reply {
                Ok(Reply::Alive) if unopened.is_some() => {
                    line.set_value(unopened.take());
                    offline.set(false);
                    send();
                }
                Ok(Reply::Alive) => {}
                Ok(Reply::SignedOut) => return go_to_sign_in().await,
                Ok(Reply::Answer { number, result }) if number == newest.get_value() => {
                    live.accept(result);
                    live.busy.set(false);
                }
                // A moving slider is always ahead of its answers, which arrive in order. At any
                // other time an overtaken answer is stale.
                Ok(Reply::Answer { result, .. }) => {
                    if draft.is_some_and(Draft::is_gliding) {
                        live.accept(result);
                    }
                }
                Err(failure) => live.accept(Err(failure)),
            }
        }
    };
    Effect::new(move || {
        let (task, handle) = abortable(async move {
            loop {
                connect().await;
                line.set_value(None);
                offline.set(true);
                if is_signed_out().await {
                    offline.set(false);
                    go_to_sign_in().await;
                }
                sleep(RETRY).await;
            }
        });
        spawn_local(task.map(drop));
        on_cleanup(move || handle.abort());
    });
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

/// The items of `source`, until it ends or misses its heartbeats.
fn until_silent<T>(source: impl Stream<Item = T>) -> impl Stream<Item = T> {
    enum Event<T> {
        Item(T),
        Tick,
        End,
    }
    let items = source.map(Event::Item).chain(stream::iter([Event::End]));
    let ticks = stream::repeat(()).then(|()| sleep(HEARTBEAT)).map(|()| Event::Tick);
    let watched = stream::select(items, ticks).scan(0, |missed, event| {
        *missed = if matches!(event, Event::Tick) { *missed + 1 } else { 0 };
        std::future::ready(match event {
            Event::Item(item) => Some(Some(item)),
            Event::Tick => (*missed <= MISSED_HEARTBEATS).then_some(None),
            Event::End => None,
        })
    });
    watched.filter_map(std::future::ready)
}

async fn sleep(time: Duration) {
    let (wake, woken) = oneshot::channel();
    set_timeout(move || wake.send(()).unwrap_or_default(), time);
    let _ = woken.await;
}
