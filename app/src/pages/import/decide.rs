//! Between the review and the Lab: progress, overlaps, and the effect on the top 20.

use import_model::{Advice, OnOverlap, Overlap, Report, Trial, TrialRow};

use super::{
    Job, Phase, Step, drop_zone,
    report::{headline, left_out},
};
use crate::{prelude::*, ui::format::sentence};

pub(super) fn working(job: Job, name: String, can_cancel: bool) -> AnyView {
    let read = move || match job.status.read().phase {
        Phase::Working(thousandths) => thousandths,
        _ => None,
    };
    view! {
        <Card title=name>
            <div class="import-progress">
                <span role="status">{move || if read().is_some() { "Reading…" } else { "Storing…" }}</span>
                <progress aria-label="Importing" max="1000" value=read />
                {can_cancel.then(|| job.button("button", "Cancel", Step::Cancel))}
            </div>
        </Card>
    }
    .into_any()
}

pub(super) fn overlap(job: Job, name: String, overlap: Overlap) -> AnyView {
    let choice = move |&choice: &OnOverlap| {
        let (verb, effect) = choice.label().split_once(": ").unwrap_or_default();
        view! { {job.button("button", verb, Step::Resolve(choice))} <span>{sentence(effect)}</span> }
    };
    view! {
        <Card title=name hint=sentence(&overlap.to_string())>
            <div class="import-choices">{overlap.choices().iter().map(choice).collect_view()}</div>
            <div class="import-actions">
                <p class="muted">"You will see the effect on the ranking before it counts."</p>
                {job.button("button", "Cancel", Step::Cancel)}
            </div>
        </Card>
    }
    .into_any()
}

pub(super) fn trial(job: Job, name: String, report: Report, trial: Trial) -> AnyView {
    let summary = trial.summary();
    let title = match trial.day == trial.latest_before {
        true => "The live top 20 with this file".to_owned(),
        false => format!("The top 20 of {} with this file", format::day(trial.day)),
    };
    let row = |TrialRow { product, old_name, before, after }| {
        let Movement { class, mark, .. } = Movement::of(after, before, Trial::TOP);
        let [before, after] = [before, after].map(format::rank);
        view! {
            <tr>
                <td class="num">{after}</td>
                <td class="num muted">{before}</td>
                <td class=class>{mark}</td>
                <th scope="row">{product.name} " " <span class="muted">{product.id}</span>
                    {old_name.map(|old| view! { " " <span class="renamed">"renamed from "{old}</span> })}
                </th>
            </tr>
        }
    };
    view! {
        <Card title=name hint=format!("{}. Nothing counts yet.", headline(&report))>
            {left_out(&report)}
            <div class="import-actions">
                <p><strong>{summary}</strong></p>
                {job.button("button", "Cancel", Step::Cancel)}
                {job.button("button primary", "Make it count", Step::Confirm)}
            </div>
        </Card>
        <Card title class="import-trial">
            <Table label="Effect on the top 20">
                {table_head(&[">Rank", ">Now", "Change", "Product"])}
                <tbody>{trial.rows.into_iter().map(row).collect_view()}</tbody>
            </Table>
        </Card>
    }
    .into_any()
}

/// The Lab has nothing to show of a catalog alone, so the user stays here for the next file.
pub(super) fn catalog_only(name: String, report: &Report) -> AnyView {
    view! {
        <section class="card import-debrief" aria-label="Import report">
            <p><strong>"Imported "{name}": "</strong>{headline(report)}". "{Advice::NoEvents.to_string()}</p>
            {left_out(report)}
        </section>
        {drop_zone()}
    }
    .into_any()
}
