//! A view that keeps itself current: it asks a question over a socket whenever the question
//! changes, and the server answers again whenever the data does.
//!
//! An area declares a streaming server function whose body is [`answer_each`] (see
//! `ranking::watch_ranking`), gives it a `socket::route` in the server, and calls [`use_live`].

#[cfg(feature = "ssr")]
#[path = "socket/answering.rs"]
mod answering;
#[path = "socket/connection.rs"]
mod asking;
#[path = "socket/client.rs"]
mod socket;

use std::sync::Arc;

#[cfg(feature = "ssr")]
pub use answering::{LiveBackend, Pulse, answer_each};
pub(crate) use asking::{ConnectionNotice, provide_connection};
use futures::{StreamExt, future::ready, stream};
use leptos::{prelude::*, server_fn::BoxedStream};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
pub use socket::Socket;

use crate::{
    Failure,
    ui::{ErrorState, Loading},
};

/// The server says [`Reply::Alive`] at once and then this often.
pub const HEARTBEAT: std::time::Duration = std::time::Duration::from_secs(5);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ask<Q> {
    /// Rises with each new question of one view.
    pub number: u32,
    pub question: Q,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Reply<A> {
    Alive,
    /// The session is over, or its key revoked. Nothing follows.
    SignedOut,
    Answer {
        number: u32,
        result: Result<A, Failure>,
    },
}

/// A question or an answer.
pub trait Message:
    Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static
{
}

impl<T: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Message for T {}

/// A streaming server function from questions to answers.
pub trait Watch<Q, A>: Copy + Send + Sync + 'static {
    fn open(
        self,
        asks: BoxedStream<Ask<Q>, Failure>,
    ) -> impl Future<Output = Result<BoxedStream<Reply<A>, Failure>, Failure>> + Send;
}

impl<Q, A, F, Opening> Watch<Q, A> for F
where
    F: Fn(BoxedStream<Ask<Q>, Failure>) -> Opening + Copy + Send + Sync + 'static,
    Opening: Future<Output = Result<BoxedStream<Reply<A>, Failure>, Failure>> + Send,
{
    fn open(
        self,
        asks: BoxedStream<Ask<Q>, Failure>,
    ) -> impl Future<Output = Result<BoxedStream<Reply<A>, Failure>, Failure>> + Send {
        self(asks)
    }
}

/// The newest answer to a question that changes.
pub struct Live<A: Message> {
    /// The answer that came with the page; there is none after a navigation in the browser.
    first: OnceResource<Option<Result<A, Failure>>>,
    latest: RwSignal<Option<Result<Arc<A>, Failure>>>,
    busy: RwSignal<bool>,
}

impl<A: Message> Clone for Live<A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A: Message> Copy for Live<A> {}

/// Call it in the body of a page or tab, outside any [`Live::view`] or `Suspense`: the server may
/// run those twice, and the browser would then look for the first answer in the wrong place.
pub fn use_live<Q: Message, A: Message>(question: Memo<Q>, watch: impl Watch<Q, A>) -> Live<A> {
    let opening = question.get_untracked();
    let latest = RwSignal::new(None);
    let first = OnceResource::new(async move {
        let answer = if cfg!(feature = "ssr") { first_answer(opening, watch).await } else { None }?;
        // Stored once, before any of the views that share it wakes.
        latest.try_set(Some(answer.clone().map(Arc::new)));
        Some(answer)
    });
    let live = Live { first, latest, busy: RwSignal::new(false) };
    asking::keep_asking(live, question, watch);
    live
}

async fn first_answer<Q: Message, A: Message>(
    question: Q,
    watch: impl Watch<Q, A>,
) -> Option<Result<A, Failure>> {
    let asks = stream::once(ready(Ok(Ask { number: 0, question }))).chain(stream::pending());
    match watch.open(asks.into()).await {
        Ok(mut replies) => match replies.next().await? {
            Ok(Reply::Answer { result, .. }) => Some(result),
            Ok(Reply::Alive | Reply::SignedOut) => None,
            Err(failure) => Some(Err(failure)),
        },
        Err(failure) => Some(Err(failure)),
    }
}

impl<A: Message> Live<A> {
    /// The newest answer, if it was no failure. On the server it is there only inside [`Self::view`].
    pub fn get(self) -> Option<Arc<A>> {
        self.latest.read().as_ref()?.as_ref().ok().cloned()
    }

    /// Whether the answer on show is to an earlier question.
    pub fn is_busy(self) -> bool {
        self.busy.get()
    }

    /// The loading state, the error state, or `render`, which runs once and then follows the memo.
    pub fn view(self, render: impl Fn(Memo<Arc<A>>) -> AnyView + Send + Sync + 'static) -> AnyView {
        self.view_or(render, |failure| match failure {
            Some(failure) => view! { <ErrorState failure /> }.into_any(),
            None => view! { <Loading /> }.into_any(),
        })
    }

    /// As [`Self::view`], with `otherwise` for the time without an answer.
    pub fn view_or(
        self,
        render: impl Fn(Memo<Arc<A>>) -> AnyView + Send + Sync + 'static,
        otherwise: fn(Option<Failure>) -> AnyView,
    ) -> AnyView {
        let render = Arc::new(render);
        let content = move || {
            let render = render.clone();
            Suspend::new(async move {
                if let Some(result) = self.first.await
                    && self.latest.with_untracked(Option::is_none)
                {
                    self.accept(result);
                }
                let outcome = Memo::new(move |_| {
                    self.latest.read().as_ref().map(|result| result.clone().map(drop))
                });
                move || match (outcome.get(), untrack(|| self.get())) {
                    (Some(Ok(())), Some(opening)) => {
                        let answer = Memo::new(move |last: Option<&Arc<A>>| {
                            self.get().unwrap_or_else(|| last.unwrap_or(&opening).clone())
                        });
                        untrack(|| render(answer))
                    }
                    (outcome, _) => otherwise(outcome.and_then(Result::err)),
                }
            })
        };
        view! { <Suspense>{content}</Suspense> }.into_any()
    }

    fn accept(self, result: Result<A, Failure>) {
        self.latest.set(Some(result.map(Arc::new)));
    }
}
