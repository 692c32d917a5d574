//! Views that keep themselves current. Each asks its question over the page's one socket whenever
//! the question changes, and the server answers again whenever the data does.

mod client;
mod connection;

use std::sync::Arc;

pub(crate) use connection::Connection;
pub use connection::{HEARTBEAT, Watch, watch};
use leptos::prelude::*;

use crate::{
    Failure,
    backend::{Envelope, Json, Message, Question},
    ui::{ErrorState, Loading},
};

/// In context, it says when questions come faster than their answers. An answer that has been
/// overtaken is then the best there is. At any other time it is stale, and is never shown.
#[derive(Clone, Copy)]
pub struct Dragging(pub Signal<bool>);

/// The newest answer to a question that changes, from the time the page reacts.
pub struct Latest<A: Message> {
    answer: RwSignal<Option<Result<Arc<A>, Failure>>>,
    busy: RwSignal<bool>,
}

/// The same, starting from an answer that comes with the page.
pub struct Live<A: Message> {
    /// There is none after a navigation in the browser.
    first: OnceResource<Option<Result<A, Failure>>>,
    latest: Latest<A>,
}

impl<A: Message> Clone for Latest<A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A: Message> Clone for Live<A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A: Message> Copy for Latest<A> {}
impl<A: Message> Copy for Live<A> {}

/// Call it in the body of a page or tab, outside any [`Live::view`] or `Suspense`: the server may
/// run those twice, and the browser would then look for the first answer in the wrong place.
pub fn use_live<Q: Question>(question: Memo<Q>) -> Live<Q::Answer> {
    let (opening, latest) = (question.get_untracked(), use_latest(question));
    let first = OnceResource::new(async move {
        let question = cfg!(feature = "ssr").then(|| Envelope::new(Q::NAME, &opening))?;
        let answer =
            connection::ask_once(question).await?.and_then(|json| json.read::<Q::Answer>());
        // Stored once, before any of the views that share it wakes.
        latest.answer.try_set(Some(answer.clone().map(Arc::new)));
        Some(answer)
    });
    Live { first, latest }
}

/// For what a page can be drawn without. Only the browser asks, so it may be called anywhere.
pub fn use_latest<Q: Question>(question: Memo<Q>) -> Latest<Q::Answer> {
    let latest = Latest { answer: RwSignal::new(None), busy: RwSignal::new(false) };
    let connection: Connection = expect_context();
    let dragging = use_context::<Dragging>();
    let receive = move |result: Result<Json, Failure>, is_newest: bool| {
        if is_newest || dragging.is_some_and(|dragging| dragging.0.get_untracked()) {
            latest.accept(result.and_then(|answer| answer.read()));
        }
        if is_newest {
            latest.busy.set(false);
        }
    };
    Effect::new(move || {
        let view = connection.join(Arc::new(receive));
        Effect::new(move |earlier: Option<()>| {
            connection.refreshes.track();
            connection.ask(view, Envelope::new(Q::NAME, &*question.read()));
            latest.busy.set(earlier.is_some());
        });
        on_cleanup(move || connection.leave(view));
    });
    latest
}

impl<A: Message> Latest<A> {
    /// The newest answer, if it was no failure.
    pub fn get(self) -> Option<Arc<A>> {
        self.answer.read().as_ref()?.as_ref().ok().cloned()
    }

    fn accept(self, result: Result<A, Failure>) {
        self.answer.set(Some(result.map(Arc::new)));
    }
}

impl<A: Message> Live<A> {
    /// The newest answer, if it was no failure. On the server it is there only inside [`Self::view`].
    pub fn get(self) -> Option<Arc<A>> {
        self.latest.get()
    }

    /// Whether the answer on show is to an earlier question.
    pub fn is_busy(self) -> bool {
        self.latest.busy.get()
    }

    /// The loading state, the error state, or `render`, which runs once and then follows the memo.
    pub fn view(self, render: impl Fn(Memo<Arc<A>>) -> AnyView + Send + Sync + 'static) -> AnyView {
        self.view_or(render, |failure| match failure {
            Some(failure) => view! { <ErrorState failure /> }.into_any(),
            None => view! { <Loading /> }.into_any(),
        })
    }

    /// As [`Self::view`], with nothing on show for the time without an answer.
    pub fn view_or_nothing(
        self,
        render: impl Fn(Memo<Arc<A>>) -> AnyView + Send + Sync + 'static,
    ) -> AnyView {
        self.view_or(render, |_| ().into_any())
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
                    && self.latest.answer.with_untracked(Option::is_none)
                {
                    self.latest.accept(result);
                }
                let outcome = Memo::new(move |_| {
                    self.latest.answer.read().as_ref().map(|result| result.clone().map(drop))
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
}
