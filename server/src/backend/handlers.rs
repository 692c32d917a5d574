//! Finds the function for a question or a change by its name, and checks the caller's role.

use std::collections::HashMap;

use app::{
    Failure,
    backend::{Change, Envelope, Json, Question},
};
use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
};
use engine::Role;
use futures::{
    FutureExt, StreamExt,
    channel::mpsc,
    future::{BoxFuture, ready},
    stream,
};

use super::answering::Work;
use crate::{auth::Caller, context::Context, problem::Problem};

/// The server, as one caller may use it.
#[derive(Clone)]
pub struct Site {
    pub context: Context,
    pub caller: Caller,
}

impl FromRequestParts<Context> for Site {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Result<Self, StatusCode> {
        let caller = parts.extensions.get().cloned().ok_or(StatusCode::UNAUTHORIZED)?;
        Ok(Self { context: context.clone(), caller })
    }
}

/// Shows an early answer while the work goes on.
pub type Show<A> = Box<dyn Fn(A) + Send + Sync>;

type Handler<Output> = Box<dyn Fn(Site, &Json) -> Result<Output, Failure> + Send + Sync>;

#[derive(Default)]
pub struct Handlers {
    questions: HashMap<&'static str, Handler<Work>>,
    changes: HashMap<&'static str, Handler<BoxFuture<'static, Result<String, Problem>>>>,
}

impl Handlers {
    /// `answer` runs again whenever the data may have changed.
    pub fn following<Q: Question, F>(&mut self, answer: fn(Site, Q) -> F)
    where
        F: Future<Output = engine::Result<Q::Answer>> + Send + 'static,
    {
        self.question(true, move |site, question, _| answer(site, question));
    }

    /// `answer` runs once for each question.
    pub fn once<Q: Question, F>(&mut self, answer: fn(Site, Q) -> F)
    where
        F: Future<Output = engine::Result<Q::Answer>> + Send + 'static,
    {
        self.question(false, move |site, question, _| answer(site, question));
    }

    /// As [`Self::once`], with early answers. After its first [`Show`], a newer question stops it.
    pub fn in_steps<Q: Question, F>(&mut self, answer: fn(Site, Q, Show<Q::Answer>) -> F)
    where
        F: Future<Output = engine::Result<Q::Answer>> + Send + 'static,
    {
        self.question(false, answer);
    }

    /// `make` says in a sentence what came of the change, or nothing where the page will show it.
    pub fn change<C: Change, F>(&mut self, make: fn(Site, C) -> F)
    where
        F: Future<Output = engine::Result<String>> + Send + 'static,
    {
        self.change_by(Role::Editor, make);
    }

    /// As [`Self::change`], for a role above the editor's.
    pub fn change_by<C: Change, F>(&mut self, role: Role, make: fn(Site, C) -> F)
    where
        F: Future<Output = engine::Result<String>> + Send + 'static,
    {
        let handler = move |site: Site, json: &Json| {
            let change = json.read()?;
            let making = async move {
                site.caller.require(role)?;
                Ok(make(site, change).await?)
            };
            Ok(making.boxed())
        };
        assert!(self.changes.insert(C::NAME, Box::new(handler)).is_none(), "{} is taken", C::NAME);
    }

    fn question<Q: Question, F>(
        &mut self,
        follows_data: bool,
        answer: impl Fn(Site, Q, Show<Q::Answer>) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = engine::Result<Q::Answer>> + Send + 'static,
    {
        let handler = move |site, json: &Json| {
            let (last, answers) = mpsc::unbounded();
            let early = last.clone();
            let show = move |answer| _ = early.unbounded_send(Ok(Json::of(&answer)));
            let work = answer(site, json.read()?, Box::new(show)).map(move |result| {
                let result = result.map_err(|error| Failure::new(Problem::from(error)));
                _ = last.unbounded_send(result.map(|answer| Json::of(&answer)));
            });
            let driver = work.into_stream().filter_map(|()| ready(None));
            Ok(Work { answers: stream::select(answers, driver).boxed(), follows_data })
        };
        assert!(
            self.questions.insert(Q::NAME, Box::new(handler)).is_none(),
            "{} is taken",
            Q::NAME
        );
    }

    pub fn answer(&self, site: Site, question: &Envelope) -> Work {
        let allowed = site.caller.require(Role::Viewer).map_err(Failure::new);
        allowed.and_then(|()| call(&self.questions, site, question)).unwrap_or_else(|failure| {
            Work { answers: stream::iter([Err(failure)]).boxed(), follows_data: false }
        })
    }

    pub async fn make(&self, site: Site, change: &Envelope) -> Result<String, Problem> {
        let making = call(&self.changes, site, change);
        making.map_err(|failure| Problem::new(StatusCode::BAD_REQUEST, failure))?.await
    }
}

fn call<Output>(
    handlers: &HashMap<&str, Handler<Output>>,
    site: Site,
    message: &Envelope,
) -> Result<Output, Failure> {
    handlers.get(&*message.name).ok_or_else(Failure::unreadable)?(site, &message.body)
}

/// Calls a wrong field what the form calls it. `labels` pairs the engine's names with the form's.
pub fn relabel(
    error: engine::Error,
    labels: &[(impl AsRef<str>, impl AsRef<str>)],
) -> engine::Error {
    let engine::Error::Invalid { field, problem } = error else { return error };
    let label = labels.iter().find(|label| label.0.as_ref() == field);
    let label = label.map_or(&*field, |label| label.1.as_ref());
    engine::Error::invalid(label, problem)
}
