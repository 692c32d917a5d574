//! What the Lab says about the import that has just brought the user there.

use import_model::{Advice, Report};

use super::{Job, Phase, Status, Step};
use crate::{lab::use_draft, prelude::*, ui::format::counted};

/// The parameter of the Lab's address that names the upload.
const PARAMETER: &str = "imported";

pub fn debrief() -> AnyView {
    let upload = use_address().parameter(PARAMETER);
    let actions = use_actions();
    // An upload is forgotten after a while, and the link then shows the Lab alone.
    let card = |id| Job::view(id, of, |_| ().into_any());
    (move || upload.get().filter(|_| !actions.is_blocked()).map(card)).into_any()
}

fn of(job: Job) -> AnyView {
    let (draft, address) = (use_draft(), use_address());
    Effect::new(move || {
        if let Phase::Review { .. } = job.status.get().phase {
            address.open(format!("/import?upload={}", job.id.get_value()));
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
    let card = move || {
        let Status { name, phase: Phase::Done(report, all_advice), .. } =
            Status::clone(&job.status.read())
        else {
            return None;
        };
        let close = move |_| address.set_parameter(PARAMETER, None);
        Some(view! {
            <section class="card import-debrief" aria-label="Import report">
                <div class="import-actions">
                    <p><strong>"Imported "{name}": "</strong>{report.summary()}"."</p>
                    <button class="button quiet" on:click=close>"Close"</button>
                </div>
                {left_out(&report)}
                {all_advice.into_iter().map(advice).collect_view()}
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
                    <summary>{counted(report.bad as i64, "bad row", "bad rows")}" skipped"</summary>
                    <ul tabindex="0">{rows} {(more > 0).then(|| view! { <li>"and "{counted(more as i64, "more row", "more rows")}</li> })}</ul>
                </details>
            })}
            {report.ignored_lines().into_iter().map(|line| view! { <p>{line}</p> }).collect_view()}
        </div>
    }
    .into_any()
}
