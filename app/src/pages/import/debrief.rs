//! What the Lab says about the import that has just brought the user there.

use import_model::{Advice, Product};

use super::{Job, Phase, Status, Step, report};
use crate::{lab::use_draft, prelude::*};

/// The parameter of the Lab's address that names the upload.
const PARAMETER: &str = "imported";

pub fn debrief() -> AnyView {
    let upload = use_address().parameter(PARAMETER);
    let actions = use_actions();
    // An upload is forgotten after a while or an undo, and the link then shows the Lab alone.
    let card = |id| Job::view(id, of, |_| ().into_any());
    (move || upload.get().filter(|_| !actions.is_blocked()).map(card)).into_any()
}

fn of(job: Job) -> AnyView {
    let (draft, address) = (use_draft(), use_address());
    let advice = move |advice: Advice| {
        let action = match &advice {
            Advice::UnviewedOrders { links: 1.., .. } => {
                job.button("button", "Link them as variants", Step::LinkVariants)
            }
            Advice::Fees { products } => {
                let hide = |Product { id, name }: &Product| {
                    let label = format!("Hide {}", name.as_ref().unwrap_or(id));
                    job.button("button", label, Step::Hide(id.clone()))
                };
                products.iter().map(hide).collect_view().into_any()
            }
            &Advice::Carry { carry, .. } => {
                let try_it = move |_| draft.update_formula(|formula| formula.carry = carry);
                view! { <button class="button" on:click=try_it>"Try it"</button> }.into_any()
            }
            _ => ().into_any(),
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
                    <p><strong>"Imported "{name}": "</strong>{report::headline(&report)}"."</p>
                    <button class="button quiet" on:click=close>"Close"</button>
                </div>
                {report::left_out(&report)}
                {all_advice.into_iter().map(advice).collect_view()}
            </section>
        })
    };
    card.into_any()
}
