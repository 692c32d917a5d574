//! The left side of the Lab: every field of the formula.

use scoring::{
    CARRY, FIELDS, Formula, Grain, Mode, Period, Preset, Signal as Kind, Switch, presets,
};

use super::{
    Overview,
    saved_menu::SavedMenu,
    slider::{Knob, Slider},
    use_draft,
};
use crate::prelude::*;

/// `is_open` matters only on a phone, where all but the status is folded away.
pub fn controls(overview: Memo<Arc<Overview>>, is_open: RwSignal<bool>) -> AnyView {
    let hydrated = use_hydrated();
    let weight = move |signal: Kind| {
        let present = Memo::new(move |_| overview.read().signals[signal]);
        move || {
            if present.get() {
                return view! { <Slider knob=Knob::Weight(signal) /> }.into_any();
            }
            let absence = format!("No {} in this data", signal.plural());
            view! { <div class="slider absent"><SignalName signal /><span>{absence}</span></div> }
                .into_any()
        }
    };
    let alone = move || overview.read().signals.values().filter(|present| **present).count() == 1;
    let signals = Memo::new(move |_| Vec::from_iter(overview.read().signals.signals()));
    view! {
        <fieldset class="controls" disabled=move || !hydrated.get()>
            <Status overview is_open />
            <ModeChoice />
            <div class="control-group">
                <h3>"Weights"</h3>
                <For each=move || signals.get() key=Clone::clone children=weight />
                <p class="hint holds-key" hidden=alone>"The range in which the top 10 holds"</p>
                <p class="hint" hidden=move || !alone()>
                    "A lone signal’s weight cannot change the order. Try the mode or carry-over."
                </p>
            </div>
            <CarryOver />
            <Presets />
            <Switches />
        </fieldset>
    }
    .into_any()
}

#[component]
fn Status(overview: Memo<Arc<Overview>>, is_open: RwSignal<bool>) -> impl IntoView {
    let draft = use_draft();
    let changes = Memo::new(move |_| overview.read().live.changes_to(&draft.formula()));
    let status = move || match (changes.read().len(), overview.read().version) {
        (0, version) => format!("Same as live (version {version})"),
        (count, version) => {
            let changes = format::counted(count as i64, "change", "changes");
            format!("{changes} from live (version {version})")
        }
    };
    // What the sliders move must stay in view above them.
    let toggle = move |_| {
        is_open.update(|is_open| *is_open = !*is_open);
        let shown = document().query_selector(".lab-views > :last-child").ok().flatten();
        if let Some(shown) =
            shown.filter(|_| is_open.get_untracked() && window().scroll_y() == Ok(0.0))
        {
            request_animation_frame(move || shown.scroll_into_view());
        }
    };
    view! {
        <header class="controls-status">
            <div>
                <h2>"Draft formula"</h2>
                <p class="muted" title=move || changes.read().join("\n")>{status}</p>
            </div>
            <button
                class="button"
                title="Go back to the live formula"
                disabled=move || draft.selection.read().formula.is_none()
                on:click=move |_| draft.update(|url| url.selection.formula = None)
            >
                "Reset"
            </button>
            <button class="button primary adjust" aria-expanded=move || is_open.get().to_string() on:click=toggle>
                {move || if is_open.get() { "Done" } else { "Adjust" }}
            </button>
        </header>
        <div class="draft-buttons">{super::publish::publish_button()}<SavedMenu /></div>
    }
    .into_any()
}

#[component]
fn ModeChoice() -> impl IntoView {
    let draft = use_draft();
    let meaning = move || match draft.formula() {
        Formula { mode: Mode::Linear, .. } => "Its amount, so revenue decides.",
        Formula { mode: Mode::Log, .. } => "The log of its amount, so frequency leads.",
        Formula { count_units: true, .. } => "One point a unit, whatever its price.",
        Formula { .. } => "One point, whatever its price.",
    };
    view! {
        <div class="control-group">
            <h3>"What an order is worth"</h3>
            <Segmented
                label="Mode"
                options=Mode::ALL.map(|mode| mode.name().to_ascii_uppercase()).to_vec()
                chosen=Signal::derive(move || Some(draft.formula().mode as usize))
                on_choose=move |place: usize| draft.update_formula(|formula| formula.mode = Mode::ALL[place])
            />
            <p class="hint">{meaning}</p>
        </div>
    }
    .into_any()
}

#[component]
fn CarryOver() -> impl IntoView {
    let draft = use_draft();
    let meaning = move || {
        let carry = draft.formula().carry;
        let (share, half_life) = (format::percent(carry), |grain| format::half_life(carry, grain));
        let period = draft.selection.read().period;
        match period {
            Period::Day => format!(
                "Each day starts with {share} of the day before.\nHalf-life: {}.",
                half_life(Grain::Day)
            ),
            Period::Hour => format!(
                "Each hour starts with {share} of the hour before.\nHalf-life: {}.",
                half_life(Grain::Hour)
            ),
            Period::Week | Period::Month => format!("It has no effect on a {period} ranking."),
        }
    };
    view! { <div class="control-group"><Slider knob=Knob::Share(CARRY) /><p class="hint lines">{meaning}</p></div> }.into_any()
}

#[component]
fn Presets() -> impl IntoView {
    let draft = use_draft();
    let button = move |Preset { name, formula }: Preset| {
        let preset = StoredValue::new(formula);
        view! {
            <button
                class="chip"
                aria-pressed=move || (draft.formula() == preset.get_value()).to_string()
                on:click=move |_| draft.update_formula(|formula| *formula = preset.get_value())
            >
                {name}
            </button>
        }
    };
    view! {
        <div class="control-group">
            <h3>"Presets"</h3>
            <div class="chips" role="group" aria-label="Presets">{presets().map(button).into_iter().collect_view()}</div>
        </div>
    }
    .into_any()
}

#[component]
fn Switches() -> impl IntoView {
    let draft = use_draft();
    let rule = move |&Switch { label, get, set, .. }: &Switch| {
        view! {
            <Checkbox
                label
                checked=Signal::derive(move || get(&draft.formula()))
                on_toggle=move |on: bool| draft.update_formula(|formula| set(formula, on))
            />
        }
    };
    let rules = FIELDS.iter().flat_map(|field| field.switches()).map(rule).collect_view();
    view! { <div class="control-group switches"><h3>"What counts"</h3>{rules}</div> }.into_any()
}
