//! What a file holds, and what of it does not count.

use import_model::Report;

use crate::{prelude::*, ui::format::counted};

pub(super) fn headline(report: &Report) -> String {
    report.headline(format::money)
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
            {report.notes().into_iter().map(|line| view! { <p>{line}</p> }).collect_view()}
        </div>
    }
    .into_any()
}
