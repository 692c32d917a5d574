//! The Import page: drop a file, check how it is read, try it on the ranking, and land in the Lab.
//!
//! The server holds each upload and how far it has come. The page names it in the address, sends
//! [`Step`]s, and shows the [`Status`] that comes back.

#[path = "import/debrief.rs"]
mod debrief;
#[path = "import/decide.rs"]
mod decide;
#[path = "import/history.rs"]
mod history;
#[path = "import/review.rs"]
mod review;
#[path = "import/upload.rs"]
mod upload;

use std::time::Duration;

pub use debrief::debrief;
use import_model::{Advice, Listed, OnOverlap, Options, Overlap, Preview, Report, Trial};
use leptos::{prelude::*, server_fn::codec::Json, task::spawn_local};
use leptos_meta::Title;
use leptos_router::{
    NavigateOptions,
    hooks::{use_navigate, use_query_map},
};
use serde::{Deserialize, Serialize};
pub use upload::{UPLOAD_PATH, drop_zone};

use crate::{
    Failure,
    routes::Destination,
    ui::{Loading, Notice, Tone, format::sentence},
};

pub const PAGES: &[Destination] = &[Destination { segment: "import", label: "Import", view: page }];

const POLL: Duration = Duration::from_millis(200);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub name: String,
    pub choices: Choices,
    pub phase: Phase,
}

/// What the user has settled about a file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    pub options: Options,
    pub zone: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    Review {
        preview: Box<Preview>,
        /// Why the file could not be previewed or imported like this.
        problem: Option<String>,
        /// The zones to choose from; none once the store has its own.
        zones: Vec<String>,
    },
    /// With thousandths of the file, or none once it is being stored.
    Working(Option<u32>),
    Overlap(Overlap),
    Trial(Report, Trial),
    /// Past the point at which it can be cancelled.
    Finishing,
    Done(Report, Vec<Advice>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Step {
    Look,
    Revise(Choices),
    Start,
    Resolve(OnOverlap),
    Confirm,
    /// Back to the review, with nothing changed.
    Cancel,
    HideFees,
    /// Undoes the import, and reviews the file again with its names as ids.
    UseNames,
}

#[cfg(feature = "ssr")]
#[async_trait::async_trait]
pub trait ImportBackend {
    async fn import_step(&self, upload: String, step: Step) -> Result<Status, Failure>;
    async fn imports(&self) -> Result<Vec<Listed>, Failure>;
    async fn undo_import(&self, number: u32) -> Result<(), Failure>;
}

#[server(input = Json, prefix = "/fn/edit", endpoint = "import_step")]
async fn import_step(upload: String, step: Step) -> Result<Status, Failure> {
    crate::backend::backend()?.import_step(upload, step).await
}

#[server(prefix = "/fn/view", endpoint = "imports")]
async fn imports() -> Result<Vec<Listed>, Failure> {
    crate::backend::backend()?.imports().await
}

#[server(input = Json, prefix = "/fn/edit", endpoint = "undo_import")]
async fn undo_import(number: u32) -> Result<(), Failure> {
    crate::backend::backend()?.undo_import(number).await
}

/// The page's side of one upload.
#[derive(Clone, Copy)]
struct Job {
    id: StoredValue<String>,
    status: RwSignal<Option<Status>>,
    failure: RwSignal<Option<Failure>>,
    /// How many steps were sent, and how many of them answered. Only the newest answer shows.
    sent: RwSignal<(u32, u32)>,
}

impl Job {
    fn open(id: String) -> Self {
        let job = Self {
            id: StoredValue::new(id),
            status: RwSignal::new(None),
            failure: RwSignal::new(None),
            sent: RwSignal::new((0, 0)),
        };
        Effect::new(move || job.send(Step::Look));
        job
    }

    fn is_waiting(self) -> bool {
        self.sent.with(|sent| sent.0 != sent.1)
    }

    /// Sends a step, and keeps looking for as long as the server works.
    fn send(self, step: Step) {
        let Some(id) = self.id.try_get_value() else { return };
        self.sent.update(|sent| sent.0 += 1);
        let number = self.sent.get_untracked().0;
        let is_newest = move || self.sent.try_get_untracked().is_some_and(|sent| sent.0 == number);
        spawn_local(async move {
            let answer = import_step(id, step).await;
            if !is_newest() {
                return;
            }
            self.sent.set((number, number));
            self.failure.set(answer.as_ref().err().cloned());
            let Ok(status) = answer else { return };
            if matches!(status.phase, Phase::Working(_) | Phase::Finishing) {
                set_timeout(move || _ = is_newest().then(|| self.send(Step::Look)), POLL);
            }
            self.status.set(Some(status));
        });
    }

    fn button(self, class: &'static str, label: &'static str, step: Step) -> AnyView {
        view! { <button class=class on:click=move |_| self.send(step.clone())>{label}</button> }
            .into_any()
    }
}

fn page() -> AnyView {
    let query = use_query_map();
    let upload = Memo::new(move |_| query.read().get("upload"));
    let content = move || match upload.get() {
        Some(id) => progress_of(Job::open(id)),
        None => view! { {drop_zone()} {history::history()} }.into_any(),
    };
    view! {
        <Title text="Import · Ranking Lab" />
        <div class="page import"><h1>"Import"</h1>{content}</div>
    }
    .into_any()
}

fn progress_of(job: Job) -> AnyView {
    let navigate = use_navigate();
    Effect::new(move || {
        if let Some(Status { phase: Phase::Done(report, _), .. }) = &*job.status.read() {
            let date = report.days.map(|(_, last)| format!("date={last}&")).unwrap_or_default();
            let options = NavigateOptions { replace: true, ..NavigateOptions::default() };
            navigate(&format!("/?{date}imported={}", job.id.get_value()), options);
        }
    });
    // A phase's view is built once and follows the status itself, so that focus stays where it is.
    let phase =
        Memo::new(move |_| job.status.read().as_ref().map(|it| std::mem::discriminant(&it.phase)));
    let body = move || {
        phase.with(|_| ());
        match job.status.get_untracked() {
            None => (move || job.failure.read().is_none().then(Loading)).into_any(),
            Some(Status { name, phase, .. }) => match phase {
                Phase::Review { .. } => review::review(job, name),
                Phase::Overlap(overlap) => decide::overlap(job, name, overlap),
                Phase::Trial(report, trial) => decide::trial(job, name, report, trial),
                Phase::Working(_) => decide::working(job, name, true),
                Phase::Finishing | Phase::Done(..) => decide::working(job, name, false),
            },
        }
    };
    let failure = move |failure: Failure| {
        view! {
            <Notice tone=Tone::Error>
                {sentence(&failure.message)} " "
                {job.button("button", "Try again", Step::Look)} " "
                <a href="/import">"Choose another file"</a>
            </Notice>
        }
    };
    view! { {move || job.failure.get().map(failure)} {body} }.into_any()
}
