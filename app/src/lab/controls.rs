//! The left side of the Lab: every field of the formula.

use scoring::{
    CARRY, FIELDS, Field, Formula, Grain, Mode, Period, Preset, RISE, Signal as Kind, Switch,
    presets,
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
    let draft = use_draft();
    let is_rising = Memo::new(move |_| draft.formula().is_rising());
    view! {
        <fieldset class="controls" disabled=move || !hydrated.get()>
            <Status overview is_open />
            <RankBy is_rising />
            <ModeChoice is_rising />
            <div class="control-group">
                <h3>"Weights"</h3>
                <For each=move || signals.get() key=Clone::clone children=weight />
                <p class="hint holds-key" hidden=move || alone() || is_rising.get()>"The range in which the top 10 holds"</p>
                <p class="hint" hidden=move || !alone()>
                    "A lone signal’s weight cannot change the order."
                    {move || (!is_rising.get()).then_some(" Try the mode or carry-over.")}
                </p>
            </div>
            <CarryOver is_rising />
            <Presets />
            <Switches is_rising />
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
fn RankBy(is_rising: Memo<bool>) -> impl IntoView {
    let draft = use_draft();
    view! {
        <div class="control-group">
            <Segmented
                label="Rank by"
                options=vec!["By score".to_owned(), "By rise".to_owned()]
                chosen=Signal::derive(move || Some(usize::from(is_rising.get())))
                on_choose=move |place: usize| draft.update_formula(|formula| (RISE.set)(formula, place == 1))
            />
            <p class="hint" hidden=move || !is_rising.get()>
                "What is taking off: products with far more shoppers than their own past predicts."
            </p>
        </div>
    }
    .into_any()
}

#[component]
fn ModeChoice(is_rising: Memo<bool>) -> impl IntoView {
    let draft = use_draft();
    let meaning = move || match draft.formula() {
        Formula { mode: Mode::Linear, .. } => "Its amount, so revenue decides.",
        Formula { mode: Mode::Log, .. } => "The log of its amount, so frequency leads.",
        Formula { count_units: true, .. } => "One point a unit, whatever its price.",
        Formula { .. } => "One point, whatever its price.",
    };
    view! {
        <div class="control-group" hidden=is_rising>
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
fn CarryOver(is_rising: Memo<bool>) -> impl IntoView {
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
    view! { <div class="control-group" hidden=is_rising><Slider knob=Knob::Share(CARRY) /><p class="hint lines">{meaning}</p></div> }.into_any()
}

#[component]
fn Presets() -> impl IntoView {
    let draft = use_draft();
    let button = move |preset: Preset| {
        let (name, preset) = (preset.name, StoredValue::new(preset));
        let applied = move |formula: &Formula| preset.read_value().with_rules_of(formula);
        view! {
            <button
                class="chip"
                aria-pressed=move || (draft.formula() == applied(&draft.formula())).to_string()
                on:click=move |_| draft.update_formula(|formula| *formula = applied(formula))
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
fn Switches(is_rising: Memo<bool>) -> impl IntoView {
    let draft = use_draft();
    let checkbox = move |&Switch { label, get, set, .. }: &Switch| {
        view! {
            <Checkbox
                label
                checked=Signal::derive(move || get(&draft.formula()))
                on_toggle=move |on: bool| draft.update_formula(|formula| set(formula, on))
            />
        }
    };
    // A rise counts each shopper once and takes nothing back, whatever the other switches say.
    let is_offered = move |field: &&Field| match field {
        Field::Word(word) if is_rising.get() => word.name == "freshness",
        Field::Word(word) => word.name != "rank_by",
        _ => false,
    };
    let checkboxes = move || {
        FIELDS.iter().filter(is_offered).flat_map(Field::switches).map(checkbox).collect_view()
    };
    view! { <div class="control-group switches"><h3>"What counts"</h3>{checkboxes}</div> }
        .into_any()
}
