//! The Import page: drop a file, check how it is read, try it on the ranking, and land in the Lab.
//!
//! The server holds each upload and how far it has come. The page names it in the address, sends
//! [`Step`]s, and shows the [`Status`] that comes back.

mod debrief;
mod decide;
mod history;
mod report;
mod review;
mod upload;

use import_model::{Advice, OnOverlap, Options, Overlap, Preview, Report, Trial};

pub(crate) use debrief::debrief;
pub use history::{ImportsQuestion, UndoImport};
pub use upload::UPLOAD_PATH;
pub(crate) use upload::drop_zone;

use crate::{prelude::*, ui::format::sentence};

/// How far the upload with this id has come.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UploadQuestion(pub String);
question!("upload", UploadQuestion => Status);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub name: String,
    pub choices: Choices,
    /// Whether the store has no zone yet.
    pub can_choose_zone: bool,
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
        zones: Vec<String>,
        /// Thousandths of the file, while it is being read for its outcome.
        reading: Option<u32>,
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
    Revise(Box<Choices>),
    Start,
    Resolve(OnOverlap),
    Confirm,
    /// Back to the review, with nothing changed.
    Cancel,
    /// Hides a product that looks like a fee.
    Hide(String),
    LinkVariants,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ImportStep {
    pub upload: String,
    pub step: Step,
}
change!("import-step", ImportStep);

/// The page's side of one upload.
#[derive(Clone, Copy)]
struct Job {
    id: StoredValue<String>,
    status: Memo<Arc<Status>>,
    live: Live<Status>,
    actions: Actions,
}

impl Job {
    /// Only for a page that has been hydrated, as [`use_live`] explains.
    fn view(
        id: String,
        render: fn(Self) -> AnyView,
        otherwise: fn(Option<Failure>) -> AnyView,
    ) -> AnyView {
        let id = StoredValue::new(id);
        let live = use_live(Memo::new(move |_| UploadQuestion(id.get_value())));
        let actions = use_actions();
        live.view_or(move |status| render(Self { id, status, live, actions }), otherwise)
    }

    fn is_waiting(self) -> bool {
        self.actions.is_busy() || self.live.is_busy()
    }

    fn send(self, step: Step) {
        self.actions.run(ImportStep { upload: self.id.get_value(), step });
    }

    fn button(self, class: &'static str, label: impl Into<String>, step: Step) -> AnyView {
        let label = label.into();
        view! { <button class=class on:click=move |_| self.send(step.clone())>{label}</button> }
            .into_any()
    }
}

pub(crate) fn page() -> AnyView {
    let upload = use_address().parameter("upload");
    let hydrated = use_hydrated();
    let imports = use_live(Memo::new(|_| ImportsQuestion));
    let content = move || match upload.get() {
        Some(id) if hydrated.get() => Job::view(id, progress_of, without_status),
        Some(_) => without_status(None),
        None => view! { {drop_zone()} {imports.view(history::history)} }.into_any(),
    };
    view! {
        <div class="page import"><h1>"Import"</h1>{content}</div>
    }
    .into_any()
}

fn progress_of(job: Job) -> AnyView {
    let address = use_address();
    Effect::new(move || {
        if let Phase::Done(report, advice) = &job.status.get().phase
            && !advice.contains(&Advice::NoEvents)
        {
            let date = report.days.map(|(_, last)| format!("date={last}&")).unwrap_or_default();
            address.replace(format!("/?{date}imported={}", job.id.get_value()));
        }
    });
    // A phase's view is built once and follows the status itself, so that focus stays where it is.
    let phase = Memo::new(move |_| std::mem::discriminant(&job.status.read().phase));
    let body = move || {
        phase.with(|_| ());
        let Status { name, choices, phase, .. } = Arc::unwrap_or_clone(job.status.get_untracked());
        match phase {
            Phase::Review { .. } => review::review(job, name, choices),
            Phase::Overlap(overlap) => decide::overlap(job, name, overlap),
            Phase::Trial(report, trial) => decide::trial(job, name, report, trial),
            Phase::Working(_) => decide::working(job, name, true),
            Phase::Done(report, advice) if advice.contains(&Advice::NoEvents) => {
                decide::catalog_only(name, &report)
            }
            Phase::Finishing | Phase::Done(..) => decide::working(job, name, false),
        }
    };
    body.into_any()
}

fn without_status(failure: Option<Failure>) -> AnyView {
    let Some(failure) = failure else { return Loading().into_any() };
    view! { <Notice tone=Tone::Error>{sentence(&failure.message)} " " <a href="/import">"Choose another file"</a></Notice> }
        .into_any()
}
