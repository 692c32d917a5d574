//! Answers all the views of one page. Each has a task of its own, so a slow one holds up no other.

use std::{collections::HashMap, panic::AssertUnwindSafe, time::Duration};

use app::{
    Failure,
    backend::{Ask, Envelope, Fallible, Json, Reply},
};
use engine::Engine;
use futures::{
    SinkExt, StreamExt,
    channel::mpsc,
    stream::{self, BoxStream},
};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

const MAX_VIEWS: usize = 32;
const PULSE: Duration = Duration::from_secs(1);
/// Without new data, views are refreshed every so many pulses, for the clock and the state of Redis.
const IDLE_PULSES: u32 = 5;

/// The work on one question. Dropping it stops it.
pub struct Work {
    /// At least one, each more complete than the last.
    pub answers: Fallible<Json>,
    /// Whether to start over at each pulse.
    pub follows_data: bool,
}

/// Yields whenever an answer may have gone out of date.
type Pulse = BoxStream<'static, ()>;

pub fn replies(
    mut asks: Fallible<Ask>,
    start: impl Fn(Envelope) -> Work + Clone + Send + 'static,
    pulse: impl Fn() -> Pulse + Send + 'static,
) -> Fallible<Reply> {
    let (mut sender, replies) = mpsc::channel(0);
    let dispatch = async move {
        let mut views = HashMap::<u32, (watch::Sender<_>, AbortOnDropHandle<()>)>::new();
        while let Some(ask) = asks.next().await {
            match ask {
                Err(failure) => _ = sender.send(Err(failure)).await,
                Ok(Ask { view, question: None, .. }) => drop(views.remove(&view)),
                Ok(Ask { view, number, question: Some(question) }) => {
                    if let Some((newest, _)) = views.get(&view) {
                        newest.send_replace((number, question));
                    } else if views.len() < MAX_VIEWS {
                        let (newest, questions) = watch::channel((number, question));
                        let task =
                            answer_view(view, questions, start.clone(), pulse(), sender.clone());
                        views.insert(view, (newest, AbortOnDropHandle::new(tokio::spawn(task))));
                    } else {
                        let result = Err(Failure::new("This page has too many views; reload it."));
                        _ = sender.send(Ok(Reply::Answer { view, number, result })).await;
                    }
                }
            }
        }
    };
    replies.take_until(dispatch).boxed()
}

/// Works on the view's newest question, and sends only news. A newer question stops the work, but
/// not before its first answer: a moving slider would otherwise never get any.
async fn answer_view(
    view: u32,
    mut questions: watch::Receiver<(u32, Envelope)>,
    start: impl Fn(Envelope) -> Work,
    mut pulse: Pulse,
    mut replies: mpsc::Sender<Result<Reply, Failure>>,
) {
    let mut sent = None;
    loop {
        let (number, question) = questions.borrow_and_update().clone();
        let Work { answers, follows_data } = start(question);
        let mut answers = AssertUnwindSafe(answers).catch_unwind();
        let mut has_answered = false;
        let mut is_done = false;
        loop {
            tokio::select! {
                biased;
                Ok(()) = questions.changed(), if has_answered => break,
                _ = pulse.next(), if is_done && follows_data => break,
                answer = answers.next(), if !is_done => {
                    has_answered = true;
                    let Some(answer) = answer else { is_done = true; continue };
                    let result = answer.unwrap_or_else(|_| Err(Failure::new("The server failed; its log says more.")));
                    let reply = Reply::Answer { view, number, result };
                    if sent.as_ref() != Some(&reply) {
                        _ = replies.feed(Ok(reply.clone())).await;
                        sent = Some(reply);
                    }
                }
                else => return,
            }
        }
    }
}

pub fn pulse(engine: Engine) -> Pulse {
    // A snapshot may trail the log for a moment, so a change counts for two pulses.
    stream::unfold((engine, [-1; 2]), async |(engine, mut seen)| {
        for _ in 0..IDLE_PULSES {
            tokio::time::sleep(PULSE).await;
            let earlier = seen[0];
            seen = [seen[1], engine.position()];
            if seen[1] != earlier {
                break;
            }
        }
        Some(((), (engine, seen)))
    })
    .boxed()
}

#[cfg(test)]
mod tests {
    use super::*;

    type Answers = mpsc::UnboundedSender<Result<Json, Failure>>;

    /// A page whose questions are numbers, and whose work the test does by hand.
    struct Page {
        asks: mpsc::UnboundedSender<Result<Ask, Failure>>,
        started: mpsc::UnboundedReceiver<(u32, Answers)>,
        beat: watch::Sender<()>,
        replies: Fallible<Reply>,
    }

    impl Page {
        fn open() -> Self {
            let (asks, asked) = mpsc::unbounded();
            let (starts, started) = mpsc::unbounded();
            let (beat, beats) = watch::channel(());
            let start = move |question: Envelope| {
                let (sender, answers) = mpsc::unbounded();
                starts.unbounded_send((question.body.read().unwrap(), sender)).unwrap();
                Work { answers: answers.boxed(), follows_data: true }
            };
            let pulse = move || {
                stream::unfold(beats.clone(), async |mut beats| {
                    Some((beats.changed().await.ok()?, beats))
                })
                .boxed()
            };
            Self { asks, started, beat, replies: replies(asked.boxed(), start, pulse) }
        }

        fn ask(&self, view: u32, number: u32) {
            let question = Some(Envelope::new("", &number));
            self.asks.unbounded_send(Ok(Ask { view, number, question })).unwrap();
        }

        /// Expects the next work to be on question `number`, with no reply meanwhile.
        async fn work_on(&mut self, number: u32) -> Answers {
            tokio::select! {
                Some((question, work)) = self.started.next() => {
                    assert_eq!(question, number);
                    work
                }
                reply = self.replies.next() => panic!("{reply:?}"),
            }
        }

        async fn check_reply(&mut self, work: &Answers, view: u32, number: u32, answer: u32) {
            let result = Ok(Json::of(&answer));
            work.unbounded_send(result.clone()).unwrap();
            assert_eq!(self.replies.next().await, Some(Ok(Reply::Answer { view, number, result })));
        }
    }

    #[tokio::test]
    async fn work_stops_for_the_newest_question_once_it_has_answered_and_holds_up_no_other_view() {
        let mut page = Page::open();
        page.ask(1, 1);
        let slow = page.work_on(1).await;
        page.ask(1, 2);
        page.ask(1, 3);
        page.ask(2, 9);
        let other = page.work_on(9).await;
        page.check_reply(&other, 2, 9, 90).await;

        page.check_reply(&slow, 1, 1, 10).await;
        let newest = page.work_on(3).await;
        assert!(slow.is_closed());

        page.asks.unbounded_send(Ok(Ask { view: 1, number: 0, question: None })).unwrap();
        page.ask(2, 10);
        page.work_on(10).await;
        assert!(newest.is_closed(), "a view that leaves stops its work");
    }

    #[tokio::test]
    async fn a_pulse_sends_only_news() {
        let mut page = Page::open();
        page.ask(1, 1);
        let first = page.work_on(1).await;
        page.check_reply(&first, 1, 1, 10).await;
        drop(first);

        page.beat.send_replace(());
        page.work_on(1).await.unbounded_send(Ok(Json::of(&10))).unwrap();
        page.beat.send_replace(());
        let changed = page.work_on(1).await;
        page.check_reply(&changed, 1, 1, 11).await;
    }
}
