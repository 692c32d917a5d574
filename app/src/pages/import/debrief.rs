//! What the Lab says about the import that has just brought the user there.

use import_model::{Advice, Report, counted};
use leptos::prelude::*;
use leptos_router::hooks::use_navigate;

use super::{Job, Phase, Status, Step};
use crate::{
    lab::use_draft,
    shell::use_session,
    ui::{Notice, Tone, format::sentence},
};

/// The parameter of the Lab's address that names the upload.
const PARAMETER: &str = "imported";

pub fn debrief() -> AnyView {
    let upload = use_draft().parameter(PARAMETER);
    let can_edit = use_session().can_edit;
    (move || upload.get().filter(|_| can_edit).map(|id| of(Job::open(id)))).into_any()
}

fn of(job: Job) -> AnyView {
    let (draft, navigate) = (use_draft(), use_navigate());
    Effect::new(move || {
        if let Some(Status { phase: Phase::Review { .. }, .. }) = &*job.status.read() {
            navigate(&format!("/import?upload={}", job.id.get_value()), Default::default());
        }
    });
    let advice = move |advice: Advice| {
        let action = match advice {
            Advice::UnviewedOrders { ref name_column, .. } => name_column
                .as_ref()
                .map(|_| job.button("button", "Use names as ids", Step::UseNames)),
            Advice::Fees { .. } => Some(job.button("button", "Hide them", Step::HideFees)),
            Advice::Carry { carry, .. } => {
                let try_it = move |_| draft.update_formula(|formula| formula.carry = carry);
                Some(view! { <button class="button" on:click=try_it>"Try it"</button> }.into_any())
            }
        };
        view! { <div class="import-actions"><p>{advice.to_string()}</p>{action}</div> }
    };
    // An upload is forgotten after a while, and the link then shows the Lab alone.
    let card = move || {
        let Status { name, phase: Phase::Done(report, all_advice), .. } = job.status.get()? else {
            return None;
        };
        let close = move |_| draft.set_parameter(PARAMETER, None);
        Some(view! {
            <section class="card import-debrief" aria-label="Import report">
                <div class="import-actions">
                    <p><strong>"Imported "{name}": "</strong>{report.summary()}"."</p>
                    <button class="button quiet" on:click=close>"Close"</button>
                </div>
                {left_out(&report)}
                {all_advice.into_iter().map(advice).collect_view()}
                {job.failure.get().map(|it| view! { <Notice tone=Tone::Error>{sentence(&it.message)}</Notice> })}
            </section>
        })
    };
    card.into_any()
}

/// The rows that do not count, and why.
pub(super) fn left_out(report: &Report) -> AnyView {
    let rows = report
        .bad_rows
        .iter()
        .map(|row| view! { <li>{format!("Line {}: {}", row.line, row.reason)}</li> });
    let (rows, more) = (rows.collect_view(), report.bad - report.bad_rows.len() as u64);
    view! {
        <div class="import-left-out">
            {(report.bad > 0).then(|| view! {
                <details open=report.bad <= 3>
                    <summary>{counted(report.bad, "bad row")}" skipped"</summary>
                    <ul tabindex="0">{rows} {(more > 0).then(|| view! { <li>"and "{counted(more, "more row")}</li> })}</ul>
                </details>
            })}
            {report.ignored_lines().into_iter().map(|line| view! { <p>{line}</p> }).collect_view()}
        </div>
    }
    .into_any()
}
