//! The server's half: each question starts work that shows one or more sheets.

use std::task::{Context, Poll};

use futures::{
    FutureExt, Stream, StreamExt,
    channel::mpsc,
    future::ready,
    stream::{self, BoxStream},
};
use leptos::server_fn::BoxedStream;

use super::{Command, Holding, Question, Sheet};
use crate::{
    Failure,
    backend::backend,
    lab::Selection,
    live::{Ask, Reply},
};

/// Shows a partial sheet while the work goes on.
pub type Show = Box<dyn Fn(Sheet) + Send + Sync>;

#[async_trait::async_trait]
pub trait AnswersBackend {
    /// Dropping the future stops the work.
    async fn sheet(&self, question: Question, show: Show) -> Result<Sheet, Failure>;
    async fn holding(&self, selection: Selection) -> Result<Holding, Failure>;
    async fn obey(&self, command: Command) -> Result<(), Failure>;
}

pub fn answer(
    asks: BoxedStream<Ask<Question>, Failure>,
) -> Result<BoxedStream<Reply<Sheet>, Failure>, Failure> {
    let backend = backend()?;
    let start = move |Ask { number, question }| {
        let (backend, (sender, partial)) = (backend.clone(), mpsc::unbounded());
        let work = async move {
            let early = sender.clone();
            let show =
                move |sheet| drop(early.unbounded_send(Ok(Sheet { is_partial: true, ..sheet })));
            drop(sender.unbounded_send(backend.sheet(question, Box::new(show)).await));
        };
        let driven = stream::select(partial, work.into_stream().filter_map(|()| ready(None)));
        driven.map(move |result| Reply::Answer { number, result }).boxed()
    };
    Ok(newest_only(asks.into(), start).into())
}

/// The replies to the newest question. Work is dropped when the questions end, and when a newer
/// one waits, but not before its first reply: a moving slider would otherwise never get any.
fn newest_only<Q, A>(
    mut asks: BoxStream<'static, Result<Q, Failure>>,
    start: impl Fn(Q) -> BoxStream<'static, A>,
) -> impl Stream<Item = Result<A, Failure>> {
    let (mut work, mut waiting, mut has_replied) = (None::<BoxStream<A>>, None, true);
    stream::poll_fn(move |context: &mut Context| {
        while let Poll::Ready(ask) = asks.poll_next_unpin(context) {
            match ask {
                Some(Ok(ask)) => waiting = Some(ask),
                Some(Err(failure)) => return Poll::Ready(Some(Err(failure))),
                None => return Poll::Ready(None),
            }
        }
        if let Some(ask) = waiting.take_if(|_| has_replied) {
            (work, has_replied) = (Some(start(ask)), false);
        }
        let Some(running) = &mut work else { return Poll::Pending };
        let reply = std::task::ready!(running.poll_next_unpin(context));
        has_replied = true;
        if reply.is_none() {
            work = None;
        }
        reply.map_or(Poll::Pending, |reply| Poll::Ready(Some(Ok(reply))))
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn work_stops_for_a_newer_question_once_it_has_replied() {
        let (ask, asks) = mpsc::unbounded();
        let started = Mutex::new(Vec::new());
        let mut replies = Box::pin(newest_only(asks.boxed(), |question: u8| {
            let (sender, work) = mpsc::unbounded::<&str>();
            started.lock().unwrap().push((question, sender));
            work.boxed()
        }));
        let mut next = || replies.next().now_or_never();
        let running = || -> Vec<u8> {
            started
                .lock()
                .unwrap()
                .iter()
                .filter(|work| !work.1.is_closed())
                .map(|work| work.0)
                .collect()
        };

        ask.unbounded_send(Ok(1)).unwrap();
        assert_eq!(next(), None);
        [2, 3].into_iter().for_each(|question| ask.unbounded_send(Ok(question)).unwrap());
        assert_eq!((next(), running()), (None, vec![1]));
        started.lock().unwrap()[0].1.unbounded_send("first").unwrap();
        assert_eq!(next(), Some(Some(Ok("first"))));
        assert_eq!((next(), running()), (None, vec![3]));
        drop(ask);
        assert_eq!(next(), Some(None));
    }
}
