//! The Experiments page: one experiment's results, and the list of all.

use std::sync::Arc;

use leptos::{
    prelude::*,
    server_fn::{
        BoxedStream, Websocket,
        codec::{Json, JsonEncoding},
    },
    task::spawn_local,
};
use leptos_router::hooks::use_query_map;
use serde::{Deserialize, Serialize};

use crate::{
    Failure,
    live::{Ask, Reply, Socket, use_live},
    shell::use_session,
    ui::{EmptyState, Notice, Tone, format, use_hydrated},
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Empty if there has been no experiment.
    pub name: String,
    pub is_running: bool,
    /// The arm that won, unless its formula is live or has been published.
    pub winner: Option<String>,
    /// The live version that the page has told of.
    pub base_version: u32,
    /// The page's parts. Each is replaced only when it changes, so that a reader keeps their place.
    pub heading_html: String,
    pub summary_html: String,
    pub metrics_html: String,
    pub setup_html: String,
}

#[cfg(feature = "ssr")]
#[async_trait::async_trait]
pub trait ResultsBackend {
    /// Of the named experiment, or else of the first in the list.
    async fn report(&self, name: Option<String>) -> Result<Report, Failure>;
    async fn start_experiment(&self, plan: scoring::experiment::Plan) -> Result<(), Failure>;
    async fn end_experiment(
        &self,
        name: String,
        publish: Option<(String, u32)>,
    ) -> Result<(), Failure>;
}

#[server(protocol = Websocket<JsonEncoding, JsonEncoding>, client = Socket, prefix = "/fn", endpoint = "experiment")]
pub async fn watch_report(
    asks: BoxedStream<Ask<Option<String>>, Failure>,
) -> Result<BoxedStream<Reply<Report>, Failure>, Failure> {
    crate::live::answer_each(asks, |backend, name| async move { backend.report(name).await })
}

/// Stops an experiment. With `publish`, that arm replaces that live version.
#[server(input = Json, prefix = "/fn/edit", endpoint = "end-experiment")]
pub async fn end_experiment(name: String, publish: Option<(String, u32)>) -> Result<(), Failure> {
    crate::backend::backend()?.end_experiment(name, publish).await
}

/// An experiment's name needs no escaping.
pub fn address(name: &str) -> String {
    format!("/experiments?name={name}")
}

pub fn page() -> AnyView {
    let query = use_query_map();
    let live = use_live(Memo::new(move |_| query.read().get("name")), watch_report);
    let none = || {
        view! {
            <h1 class="visually-hidden">"Experiments"</h1>
            <EmptyState title="No experiments yet">
                <p>"Try a draft on part of your shoppers before everyone gets it, and see here whether they click and buy more."</p>
                <p><a class="button primary" href="/ab-test">"Set up an A/B test"</a></p>
            </EmptyState>
        }
    };
    let content = live.view(move |report| {
        view! { <Show when=move || !report.read().name.is_empty() fallback=none>{results(report)}</Show> }.into_any()
    });
    view! { <div class="page experiment">{content}</div> }.into_any()
}

fn results(report: Memo<Arc<Report>>) -> AnyView {
    let (hydrated, can_edit) = (use_hydrated(), use_session().can_edit);
    let (problem, sending) = (RwSignal::new(None::<Failure>), RwSignal::new(false));
    let end = move |publish: bool| {
        let report = report.get_untracked();
        let arm = report.winner.clone().filter(|_| publish).map(|arm| (arm, report.base_version));
        sending.set(true);
        spawn_local(async move {
            problem.try_set(end_experiment(report.name.clone(), arm).await.err());
            sending.try_set(false);
        });
    };
    let part = move |class: &'static str, html: fn(&Report) -> &String| {
        let html = Memo::new(move |_| html(&report.read()).clone());
        view! { <div class=class inner_html=move || html.get()></div> }
    };
    view! {
        <header>
            {part("", |report| &report.heading_html)}
            <fieldset hidden=!can_edit disabled=move || !hydrated.get() || sending.get()>
                <button class="button" hidden=move || !report.read().is_running on:click=move |_| end(false)>"Stop"</button>
                <button class="button primary" hidden=move || report.read().winner.is_none() on:click=move |_| end(true)>
                    {move || format!("Publish “{}”", report.read().winner.as_deref().unwrap_or_default())}
                </button>
            </fieldset>
        </header>
        {move || problem.get().map(|it| view! { <Notice tone=Tone::Error>{format::sentence(&it.message)}</Notice> })}
        {part("summary", |report| &report.summary_html)}
        <section class="card">
            <header>
                <h2>"Each arm against the control"</h2>
                <p class="muted">"Per exposed user. The ranges hold 95% of the time, however often you look."</p>
            </header>
            {part("table-frame", |report| &report.metrics_html).attr("tabindex", "0").attr("role", "group").attr("aria-label", "Results by arm")}
        </section>
        {part("setup", |report| &report.setup_html)}
    }
    .into_any()
}
