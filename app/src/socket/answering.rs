//! The server's half of a live view.

use std::sync::Arc;

use futures::{
    FutureExt, Stream, StreamExt,
    future::{Either, select},
    stream::{self, BoxStream},
};
use leptos::server_fn::BoxedStream;

use super::{Ask, Message, Reply};
use crate::{
    Failure,
    backend::{Backend, backend},
};

/// Yields whenever an answer may have gone out of date.
pub type Pulse = BoxStream<'static, ()>;

pub trait LiveBackend {
    fn pulse(&self) -> Pulse;
}

/// The body of a streaming server function. Questions that were overtaken while `answer` ran are
/// skipped, and an answer that a pulse left unchanged is not sent again.
pub fn answer_each<Q: Message, A: Message, Answering>(
    asks: BoxedStream<Ask<Q>, Failure>,
    answer: impl Fn(Arc<dyn Backend>, Q) -> Answering + Send + 'static,
) -> Result<BoxedStream<Reply<A>, Failure>, Failure>
where
    Answering: Future<Output = Result<A, Failure>> + Send + 'static,
{
    let backend = backend()?;
    let pulse = backend.pulse();
    Ok(replies(asks.into(), pulse, move |question| answer(backend.clone(), question)).into())
}

type Asks<Q> = BoxStream<'static, Result<Ask<Q>, Failure>>;

fn replies<Q: Message, A: Message, Answering>(
    asks: Asks<Q>,
    pulse: Pulse,
    answer: impl Fn(Q) -> Answering + Send + 'static,
) -> impl Stream<Item = Result<Reply<A>, Failure>> + Send
where
    Answering: Future<Output = Result<A, Failure>> + Send + 'static,
{
    let start = (asks.fuse(), pulse, answer, None::<Ask<Q>>, None::<Reply<A>>);
    stream::unfold(start, |(mut asks, mut pulse, answer, mut current, sent)| async move {
        loop {
            if let Either::Left((ask, _)) = select(asks.next(), pulse.next()).await {
                let mut newest = ask?;
                while let Some(Some(newer)) = asks.next().now_or_never() {
                    newest = newer;
                }
                match newest {
                    Ok(ask) => current = Some(ask),
                    Err(failure) => return Some((Err(failure), (asks, pulse, answer, None, None))),
                }
            }
            let Some(Ask { number, question }) = current.clone() else { continue };
            let reply = Reply::Answer { number, result: answer(question).await };
            if sent.as_ref() != Some(&reply) {
                return Some((Ok(reply.clone()), (asks, pulse, answer, current, Some(reply))));
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    use futures::{channel::mpsc, future::ready};

    use super::*;

    #[test]
    fn only_the_newest_question_is_computed_and_only_news_is_sent() {
        let (ask, asks) = mpsc::unbounded();
        let (beat, pulse) = mpsc::unbounded();
        let (data, runs) = (Arc::new(AtomicU32::new(100)), Arc::new(AtomicU32::new(0)));
        let (stored, counted) = (data.clone(), runs.clone());
        let mut replies = replies(asks.boxed(), pulse.boxed(), move |question: u32| {
            counted.fetch_add(1, Relaxed);
            ready(Ok(stored.load(Relaxed) + question))
        })
        .boxed();
        let answer = |number, value| Some(Some(Ok(Reply::Answer { number, result: Ok(value) })));

        for number in 1..=5 {
            ask.unbounded_send(Ok(Ask { number, question: number })).unwrap();
        }
        assert_eq!(replies.next().now_or_never(), answer(5, 105));
        assert_eq!(runs.load(Relaxed), 1);

        beat.unbounded_send(()).unwrap();
        assert_eq!(replies.next().now_or_never(), None);
        data.store(200, Relaxed);
        beat.unbounded_send(()).unwrap();
        assert_eq!(replies.next().now_or_never(), answer(5, 205));

        drop(ask);
        assert_eq!(replies.next().now_or_never(), Some(None));
    }
}
