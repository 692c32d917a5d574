//! A ranking's versions, and publishing the next without overwriting a colleague's.

use scoring::{Audience, Formula, experiment::Plan};

use super::ab_test::results_link;

use crate::prelude::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub number: u32,
    pub formula: Formula,
    pub signature: Signature,
    pub note: String,
    /// From the version before.
    pub changes: Vec<String>,
}

/// Who did something, and when on the shop's wall clock.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub author: String,
    /// Empty for what was there from the start.
    pub time: String,
}

impl Signature {
    pub(crate) fn cell(self) -> AnyView {
        view! { <td class="when">{self.author}<small>{self.time}</small></td> }.into_any()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Publish {
    pub ranking: String,
    pub formula: Formula,
    /// The live version that the person saw, or 0 to start a ranking.
    pub base_version: u32,
    pub note: String,
}
change!("publish", Publish);

/// An experiment that is running on a ranking, whose shoppers therefore miss its live version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunningTest {
    name: String,
    traffic: u32,
    audience: Audience,
}

impl From<&Plan> for RunningTest {
    fn from(plan: &Plan) -> Self {
        Self { name: plan.name.clone(), traffic: plan.traffic, audience: plan.audience() }
    }
}

impl RunningTest {
    /// A notice for as long as there is one.
    pub(crate) fn notice(test: impl Fn() -> Option<Self> + Send + Sync + 'static) -> AnyView {
        let test = Memo::new(move |_| test());
        let notice = |Self { name, traffic, audience }| {
            let among =
                format::audience(audience).map_or(String::new(), |it| format!(" among {it}"));
            let words = format!(
                "The A/B test “{name}” is running on {traffic}% of known shoppers{among}. Until it \
                 stops, they get their arm’s formula, whichever version is live. "
            );
            view! { <Notice tone=Tone::Warning>{words}<a href=results_link(&name)>"See the test"</a></Notice> }
        };
        (move || test.get().map(notice)).into_any()
    }
}

/// The live version that the person has seen. Views refresh by themselves, so a newer version
/// does not count as seen until they say so.
#[derive(Clone, Copy)]
pub(crate) struct Base {
    pub seen: RwSignal<u32>,
    pub live: Memo<Version>,
    pub actions: Actions,
}

impl Base {
    pub fn is_overtaken(self) -> bool {
        !self.actions.is_busy() && self.live.read().number > self.seen.get()
    }

    /// Says who has published meanwhile, if anybody has.
    pub fn notice(self) -> AnyView {
        let accept = move |_| {
            self.seen.set(self.live.read_untracked().number);
            self.actions.dismiss_outcome();
        };
        let news = move || {
            let Version { number, signature, note, changes, .. } = self.live.get();
            view! {
                <div class="notice warning overtaken" role="alert">
                    <p>
                        <strong>{format!("{} published version {number} while you were here.", signature.author)}</strong>
                        " Nothing was overwritten."
                    </p>
                    <p hidden=note.is_empty()>{format!("“{note}”")}</p>
                    <Changes changes />
                    <button type="button" class="button" on:click=accept>{format!("Go on from version {number}")}</button>
                </div>
            }
        };
        view! { <Show when=move || self.is_overtaken()>{news}</Show> }.into_any()
    }
}

#[component]
pub fn Changes(changes: Vec<String>) -> impl IntoView {
    let item = |change: String| view! { <li>{change}</li> };
    let empty = changes.is_empty();
    view! { <ul class="changes" hidden=empty>{changes.into_iter().map(item).collect_view()}</ul> }
        .into_any()
}
