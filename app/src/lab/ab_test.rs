//! The A/B test form: starts an experiment from the draft.

use scoring::{
    Audience, Formula,
    experiment::{Arm, Goal, Plan},
    presets,
};

use super::{Overview, segment_picker::audience_lists, use_draft};
use crate::prelude::*;

change!("start-experiment", Plan);

/// Where an experiment's results are. Its name needs no escaping.
pub fn results_link(name: &str) -> String {
    format!("/experiments?name={name}")
}

/// One arm as it is typed.
#[derive(Clone, Copy)]
struct ArmFields {
    name: RwSignal<String>,
    /// `live`, `draft`, or the name of a preset.
    source: RwSignal<String>,
    share: RwSignal<String>,
}

const LIFTS: [f64; 5] = [0.01, 0.02, 0.05, 0.1, 0.2];

/// What has been entered. It lives as long as the page, so a look at another view loses nothing.
#[derive(Clone, Copy)]
pub(crate) struct Entered {
    name: RwSignal<String>,
    arms: [ArmFields; Plan::MAX_ARMS],
    arms_used: RwSignal<usize>,
    traffic: RwSignal<String>,
    /// `None` follows the Lab's segment.
    audience: RwSignal<Option<Audience>>,
    /// Places among the choices.
    metric: RwSignal<usize>,
    lift: RwSignal<usize>,
}

impl Entered {
    pub(crate) fn provide() {
        let text = |text: &str| RwSignal::new(text.to_owned());
        let arms = [
            ("control", "live"),
            ("draft", "draft"),
            ("steady", "Steady"),
            ("real-time", "Real-time"),
            ("nightly", "Nightly batch"),
        ];
        provide_context(Self {
            name: text(""),
            arms: arms.map(|(name, source)| ArmFields {
                name: text(name),
                source: text(source),
                share: text("50"),
            }),
            arms_used: RwSignal::new(2),
            traffic: text("100"),
            audience: RwSignal::new(None),
            metric: RwSignal::new(1),
            lift: RwSignal::new(3),
        });
    }
}

pub fn tab() -> AnyView {
    use_draft().overview.view(|overview| {
        let running = Memo::new(move |_| overview.read().experiment.clone());
        let busy = |name: String| {
            view! {
                <EmptyState title=format!("“{name}” is running on this ranking")>
                    <p>"A ranking has one experiment at a time. Stop that one to test this draft."</p>
                    <p><a class="button primary" href=results_link(&name)>"See its results"</a></p>
                </EmptyState>
            }
        };
        view! {
            {move || running.get().map(busy)}
            <div hidden=move || running.read().is_some()>{form(overview)}</div>
        }
        .into_any()
    })
}

fn form(overview: Memo<Arc<Overview>>) -> AnyView {
    let (draft, actions, address) = (use_draft(), use_actions(), use_address());
    let Entered { name, arms, arms_used: count, traffic, audience: chosen, metric, lift } =
        expect_context();
    let audience = Signal::derive(move || {
        chosen.get().unwrap_or_else(|| draft.url.read().selection.segment.audience)
    });

    let formula = move |arm: ArmFields| -> Formula {
        let (source, live) = (arm.source.get(), overview.read().live.clone());
        let preset = presets()
            .into_iter()
            .find(|preset| preset.name == source)
            .map(|preset| preset.with_rules_of(&live));
        preset
            .or(draft.url.read().selection.formula.clone().filter(|_| source == "draft"))
            .unwrap_or(live)
    };
    let resize = move |to: usize| {
        count.set(to);
        let tenths = |place| 1000 / to + usize::from(place < 1000 % to);
        (0..to).for_each(|place| arms[place].share.set(format::exact(tenths(place) as f64 / 10.0)));
    };
    let plan = move || {
        // Unleash keeps a variant's share in tenths of a percent, and so hashes into 1,000 buckets.
        let arm = |arm: &ArmFields| Arm {
            name: arm.name.get(),
            formula: formula(*arm),
            weight: (arm.share.read().parse().unwrap_or(0.0_f64) * 10.0).round() as u32,
        };
        let Audience { gender, age } = audience.get();
        Plan {
            name: name.get(),
            ranking: draft.url.read().selection.ranking.clone(),
            arms: arms[..count.get()].iter().map(arm).collect(),
            traffic: traffic.read().parse().unwrap_or(0),
            gender,
            age,
            metric: Goal::ALL[metric.get()],
            min_lift: LIFTS[lift.get()],
        }
    };
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let plan = untrack(plan);
        let total: u32 = plan.arms.iter().map(|arm| arm.weight).sum();
        if total != 1000 {
            let total = format::exact(f64::from(total) / 10.0);
            return actions.refuse(format!("The arms’ shares add up to {total}%, not to 100%."));
        }
        let results = results_link(&plan.name);
        actions.run_then(plan, move || {
            name.set(String::new());
            address.open(results.clone());
        });
    };

    let row = move |place: usize| {
        let arm = arms[place];
        let note = move || match formula(arms[0]).changes_to(&formula(arm)) {
            _ if place == 0 => "The control: the other arms are measured against it.".to_owned(),
            changes if changes.is_empty() => {
                "The same formula as the control. Move a slider, or run it as an A/A test."
                    .to_owned()
            }
            changes => changes.join(". ") + ".",
        };
        let own = [("live", "The live formula"), ("draft", "This draft")].into_iter();
        let sources: Vec<_> = (own
            .chain(presets().into_iter().map(|preset| (preset.name, preset.name))))
        .map(|(value, text)| (value.to_owned(), text.to_owned()))
        .collect();
        view! {
            <fieldset class="arm" aria-label=format!("Arm {}", place + 1)>
                {name_field("Arm", arm.name)}
                <Select label="Formula" options=sources value=arm.source on_choose=move |it| arm.source.set(it) />
                {percent_field("Share", arm.share, "0.1")}
                <p class="hint">{note}</p>
            </fieldset>
        }
    };
    let whole_ranking = move || {
        let category = draft.url.read().selection.segment.category.clone();
        Vec::from_iter(category.map(|name| {
            format!(
                "The test covers every category of this ranking, not only {name}. To test one \
                 category alone, serve it from a ranking of its own."
            )
        }))
    };
    let hint = "Each user is given one arm and keeps it. Everyone else sees the live formula.";
    view! {
        <Card title="Test the draft on real shoppers" hint class="start">
            <form on:submit=submit>
                <fieldset disabled=move || actions.is_blocked()>
                    <Row title="Experiment">{name_field("Name", name)}<p class="hint">"Lower-case letters, digits and dashes, like more-views."</p></Row>
                    <Row title="Arms">
                        <For each=move || 0..count.get() key=|place| *place children=row />
                        <button type="button" class="button" data-repeats hidden=move || count.get() == Plan::MAX_ARMS on:click=move |_| resize(count.get() + 1)>
                            "Add an arm"
                        </button>
                        <button type="button" class="button" data-repeats hidden=move || count.get() == 2 on:click=move |_| resize(count.get() - 1)>
                            "Remove the last"
                        </button>
                    </Row>
                    <Row title="Who takes part">
                        {percent_field("Traffic", traffic, "1")}
                        {audience_lists(overview, audience, Callback::new(move |it| chosen.set(Some(it))))}
                        {notices(Tone::Warning, whole_ranking)}
                    </Row>
                    <Row title="What decides">
                        <Segmented
                            label="Primary metric"
                            options=Goal::ALL.map(|goal| format::goal(goal).to_owned()).to_vec()
                            chosen=Signal::derive(move || Some(metric.get()))
                            on_choose=move |place| metric.set(place)
                        />
                    </Row>
                    <Row title="Smallest lift to find">
                        <Segmented
                            label="Smallest lift to find"
                            options=LIFTS.map(format::percent).to_vec()
                            chosen=Signal::derive(move || Some(lift.get()))
                            on_choose=move |place| lift.set(place)
                        />
                        <p class="hint">"Half the lift takes about four times the users."</p>
                    </Row>
                    <footer>
                        <span class="hint" hidden=actions.can_edit>"Starting an experiment needs an editor’s key."</span>
                        <button class="button primary">"Start the experiment"</button>
                    </footer>
                </fieldset>
            </form>
        </Card>
    }
    .into_any()
}

#[component]
fn Row(title: &'static str, children: Children) -> impl IntoView {
    view! { <section><h3>{title}</h3><div>{children()}</div></section> }.into_any()
}

fn name_field(label: &'static str, text: RwSignal<String>) -> AnyView {
    view! {
        <label class="field">
            <span>{label}</span>
            <input
                required
                pattern=r"[a-z0-9_\-]{1,40}"
                title="Up to 40 lower-case letters, digits, dashes or underscores"
                autocapitalize="none"
                value=text.get_untracked()
                bind:value=text
            />
        </label>
    }
    .into_any()
}

fn percent_field(label: &'static str, text: RwSignal<String>, step: &'static str) -> AnyView {
    view! {
        <label class="field percent">
            <span>{label}</span>
            <input
                type="number"
                required
                min=step
                max="100"
                step=step
                value=text.get_untracked()
                prop:value=text
                on:change=move |event| text.set(event_target_value(&event))
            />
            "%"
        </label>
    }
    .into_any()
}
