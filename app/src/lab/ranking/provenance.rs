//! How far the events can be told apart: repeats, missing shoppers, and cancels without an order.

use scoring::{Formula, Repeats};

use crate::{
    lab::{
        overview::{Provenance, ProvenanceQuestion},
        use_draft,
    },
    prelude::*,
};

#[component]
pub fn ProvenanceCard() -> impl IntoView {
    let draft = use_draft();
    let live =
        use_latest(Memo::new(move |_| ProvenanceQuestion(draft.url.read().selection.clone())));
    let lines = Memo::new(move |_| {
        let found = live.get();
        found.map(|found| sentences(*found, &draft.settled_formula())).unwrap_or_default()
    });
    view! {
        <Show when=move || !lines.read().is_empty()>
            <Card title="Shoppers and returns" class="provenance">
                {move || lines.get().into_iter().map(|line| view! { <p>{line}</p> }).collect_view()}
            </Card>
        </Show>
    }
    .into_any()
}

fn sentences(found: Provenance, formula: &Formula) -> Vec<String> {
    let Provenance { events, repeats, without_shopper, cancels, untraced_cancels } = found;
    let share = |count: i64| format::percent(count as f64 / events as f64);
    let mut lines = Vec::new();
    if events > without_shopper {
        let fate = if formula.repeats == Repeats::Once { "do not count" } else { "count too" };
        lines.push(format!(
            "{} of events other than orders are a shopper’s repeats, and {fate}.",
            share(repeats)
        ));
    }
    if without_shopper > 0 {
        lines.push(format!(
            "{} of events other than orders have no shopper, so each of them counts. Send a user_id to count a shopper once.",
            share(without_shopper)
        ));
    }
    let all = format::counted(cancels, "cancel", "cancels");
    match untraced_cancels {
        _ if cancels == 0 || !formula.subtract.cancel => {}
        0 => lines.push(format!("{all}, each taken off its own order.")),
        untraced => lines.push(format!(
            "{} of {all} could not be traced to an order, and came off the latest orders instead. Send order_id or ordered_at with a cancel.",
            format::count(untraced)
        )),
    }
    lines
}
