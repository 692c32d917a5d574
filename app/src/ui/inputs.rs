//! The controls of forms and toolbars.

use leptos::prelude::*;
use scoring::Period;

use super::format;

const PERIODS: [Period; 4] = [Period::Hour, Period::Day, Period::Week, Period::Month];

/// One choice among a few, side by side. These are radio buttons, so the arrow keys work.
#[component]
pub fn Segmented(
    #[prop(into)] label: String,
    options: Vec<String>,
    /// The place of the chosen option, if it is among them.
    #[prop(into)]
    chosen: Signal<Option<usize>>,
    #[prop(into)] on_choose: Callback<usize>,
) -> impl IntoView {
    let name = label.clone();
    let option = move |(place, text): (usize, String)| {
        let checked = move || chosen.get() == Some(place);
        view! {
            <label>
                <input
                    type="radio"
                    name=name.clone()
                    checked=untrack(checked)
                    prop:checked=checked
                    on:change=move |_| on_choose.run(place)
                />
                <span>{text}</span>
            </label>
        }
    };
    view! {
        <div class="segmented" role="radiogroup" aria-label=label>
            {options.into_iter().enumerate().map(option).collect_view()}
        </div>
    }
    .into_any()
}

#[component]
pub fn PeriodChoice(
    #[prop(into)] value: Signal<Period>,
    #[prop(into)] on_choose: Callback<Period>,
) -> impl IntoView {
    view! {
        <Segmented
            label="Period"
            options=PERIODS.map(|period| format::capitalised(period.name())).to_vec()
            chosen=Signal::derive(move || PERIODS.iter().position(|it| *it == value.get()))
            on_choose=move |place: usize| on_choose.run(PERIODS[place])
        />
    }
    .into_any()
}

/// Any number of periods.
#[component]
pub fn PeriodChoices(
    value: Signal<Vec<Period>>,
    #[prop(into)] on_change: Callback<Vec<Period>>,
) -> impl IntoView {
    let choice = move |period: Period| {
        let checked = Signal::derive(move || value.read().contains(&period));
        let toggle = move |on| {
            let is_on = |it: &Period| if *it == period { on } else { value.read().contains(it) };
            on_change.run(Period::ALL.into_iter().filter(is_on).collect());
        };
        view! { <Checkbox label=format::capitalised(period.name()) checked on_toggle=toggle /> }
    };
    view! { <div>{PERIODS.map(choice)}</div> }.into_any()
}

#[component]
pub fn RankingChoice(
    #[prop(into)] names: Signal<Vec<String>>,
    #[prop(into)] value: Signal<String>,
    #[prop(into)] on_choose: Callback<String>,
) -> impl IntoView {
    let options = Memo::new(move |_| {
        names.get().into_iter().map(|name| (name.clone(), name)).collect::<Vec<_>>()
    });
    view! { <Select label="Ranking" options value on_choose /> }.into_any()
}

/// A labelled drop-down list of `(value, text)` options.
#[component]
pub fn Select(
    #[prop(into)] label: String,
    #[prop(into)] options: Signal<Vec<(String, String)>>,
    #[prop(into)] value: Signal<String>,
    #[prop(into)] on_choose: Callback<String>,
    /// Shows so many options at once, as a list.
    #[prop(optional)]
    rows: Option<u8>,
) -> impl IntoView {
    let option = move |(key, text): (String, String)| {
        let own = key.clone();
        let selected = move || *value.read() == own;
        view! { <option value=key selected=untrack(&selected) prop:selected=selected>{text}</option> }
    };
    view! {
        <label class="field">
            <span>{label.clone()}</span>
            <select size=rows aria-label=label on:change=move |event| on_choose.run(event_target_value(&event))>
                <For each=move || options.get() key=Clone::clone children=option />
            </select>
        </label>
    }
    .into_any()
}

#[component]
pub fn Checkbox(
    #[prop(into)] label: String,
    #[prop(into)] checked: Signal<bool>,
    #[prop(into)] on_toggle: Callback<bool>,
) -> impl IntoView {
    view! {
        <label class="checkbox">
            <input
                type="checkbox"
                checked=checked.get_untracked()
                prop:checked=checked
                on:change=move |event| on_toggle.run(event_target_checked(&event))
            />
            {label}
        </label>
    }
    .into_any()
}

/// A labelled box of a form.
#[component]
pub fn Field(
    label: &'static str,
    value: RwSignal<String>,
    #[prop(default = "text")] kind: &'static str,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(optional)] required: bool,
) -> impl IntoView {
    view! {
        <label class="entry">
            <span>{label}</span>
            <input
                type=kind
                placeholder=placeholder
                required=required
                step=(kind == "number").then_some("any")
                autocomplete="off"
                value=value.get_untracked()
                bind:value=value
            />
        </label>
    }
    .into_any()
}
