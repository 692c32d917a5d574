//! The Experiments page: one experiment's results, and the list of all.

#[cfg(feature = "ssr")]
mod chart;
#[cfg(feature = "ssr")]
pub mod guardrails;
#[cfg(feature = "ssr")]
pub mod results;
#[cfg(feature = "ssr")]
mod verdict;

use crate::{lab::ab_test::results_link, prelude::*};

/// About the named experiment, or else the first in the list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExperimentQuestion(pub Option<String>);
question!("experiment", ExperimentQuestion => Report);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Empty if there has been no experiment.
    pub name: String,
    pub is_running: bool,
    /// The arm that won, unless its formula is live or has been published.
    pub winner: Option<String>,
    /// Reasons to think twice before publishing it.
    pub cautions: Vec<String>,
    /// The live version that the page has told of.
    pub base_version: u32,
    /// The page's parts, which the server draws so that their code stays out of the WASM.
    pub heading_html: String,
    pub summary_html: String,
    pub metrics_html: String,
    pub setup_html: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EndExperiment {
    pub name: String,
    /// The arm to publish, and the live version that it replaces.
    pub publish: Option<(String, u32)>,
}
change!("end-experiment", EndExperiment);

pub fn page() -> AnyView {
    let name = use_address().parameter("name");
    let live = use_live(Memo::new(move |_| ExperimentQuestion(name.get())));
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
    let (actions, address) = (use_actions(), use_address());
    let end = move |publish: bool| {
        let report = report.get_untracked();
        let arm = report.winner.clone().filter(|_| publish).map(|arm| (arm, report.base_version));
        // Without a name in the address, the page would move on to the next that is running.
        address.replace(results_link(&report.name));
        let title = arm.as_ref().map(|(arm, _)| format!("Publish “{arm}” to every shopper?"));
        let action = Action::from(EndExperiment { name: report.name.clone(), publish: arm });
        actions.run(match title.filter(|_| !report.cautions.is_empty()) {
            Some(title) => action.confirmed(title, &report.cautions.join(" "), "Publish it"),
            None => action,
        });
    };
    let part = move |class, html: fn(&Report) -> &String| {
        drawn(class, move || html(&report.read()).clone())
    };
    view! {
        <header>
            {part("", |report| &report.heading_html)}
            <fieldset hidden=!actions.can_edit disabled=move || actions.is_blocked()>
                <button class="button" hidden=move || !report.read().is_running on:click=move |_| end(false)>"Stop"</button>
                <button class="button primary" hidden=move || report.read().winner.is_none() on:click=move |_| end(true)>
                    {move || format!("Publish “{}”", report.read().winner.as_deref().unwrap_or_default())}
                </button>
            </fieldset>
        </header>
        {part("summary", |report| &report.summary_html)}
        <Card title="Each arm against the control" hint="Per exposed user. The ranges hold 95% of the time, however often you look.">
            {part("table-frame", |report| &report.metrics_html).attr("tabindex", "0").attr("role", "group").attr("aria-label", "Results by arm")}
        </Card>
        {part("setup", |report| &report.setup_html)}
    }
    .into_any()
}
