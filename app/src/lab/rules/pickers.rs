//! The boxes of a rule's form. Values come from the catalog, so none can be misspelt.

use scoring::WallTime;

use super::ValuesQuestion;
use crate::{lab::url::read_number, prelude::*};

/// `set` gets `None` for a box that is empty or holds no number.
pub fn number(
    label: &'static str,
    first: Option<f64>,
    set: impl Fn(Option<f64>) + 'static,
) -> AnyView {
    let text = RwSignal::new(first.map(format::exact).unwrap_or_default());
    Effect::watch(move || text.get(), move |text, _, _| set(read_number(text).ok()), false);
    view! { <Field label value=text kind="number" /> }.into_any()
}

pub fn time(
    label: &'static str,
    value: Signal<Option<WallTime>>,
    set: impl Fn(Option<WallTime>) + 'static,
) -> AnyView {
    let text = move || {
        let written = |time: WallTime| {
            format!("{}T{}", time.day(), time.clock().as_deref().unwrap_or("00:00"))
        };
        value.get().map(written).unwrap_or_default()
    };
    // A year that is still being typed is not a time yet.
    let typed = move |event| match event_target_value(&event) {
        empty if empty.is_empty() => set(None),
        text => text.parse().into_iter().for_each(|time| set(Some(time))),
    };
    view! {
        <label class="entry">
            <span>{label}</span>
            <input type="datetime-local" value=untrack(text) prop:value=text on:change=typed />
        </label>
    }
    .into_any()
}

/// A search box over a list of the values of `field`. `none` labels the choice of no value.
pub fn one_value(
    label: &str,
    field: &str,
    chosen: Signal<String>,
    none: Option<&'static str>,
    choose: impl Fn(String) + Send + Sync + 'static,
) -> AnyView {
    let (search, found) =
        search(field, if none.is_none() { chosen.get_untracked() } else { String::new() });
    let options = Signal::derive(move || {
        let (mut options, chosen) = (Vec::clone(&found.get().unwrap_or_default()), chosen.get());
        if !chosen.is_empty() && options.iter().all(|option| option.0 != chosen) {
            options.insert(0, (chosen.clone(), chosen));
        }
        none.map(|label| (String::new(), label.to_owned()))
            .into_iter()
            .chain(options)
            .collect::<Vec<_>>()
    });
    view! {
        <div class="value-picker">
            {search_box(label, search)}
            <Select label=label.to_owned() rows=4 options value=chosen on_choose=choose />
        </div>
    }
    .into_any()
}

/// The same with a checkbox for each value. Those that are chosen stay listed, whatever is searched for.
pub fn some_values(
    label: &str,
    field: &str,
    chosen: Signal<Vec<String>>,
    toggle: impl Fn(String, bool) + Copy + Send + Sync + 'static,
) -> AnyView {
    let (search, found) = search(field, String::new());
    let options = Memo::new(move |_| {
        let found = found.get().unwrap_or_default();
        let others = chosen
            .get_untracked()
            .into_iter()
            .filter(|value| found.iter().all(|it| it.0 != *value));
        others.map(|value| (value.clone(), value)).chain(found.iter().cloned()).collect::<Vec<_>>()
    });
    let option = move |(value, label): (String, String)| {
        let value = StoredValue::new(value);
        let checked = Signal::derive(move || chosen.read().contains(&value.read_value()));
        view! { <Checkbox label checked on_toggle=move |on| toggle(value.get_value(), on) /> }
    };
    view! {
        <div class="value-picker">
            {search_box(label, search)}
            <div class="values" role="group" aria-label=label.to_owned()>
                <For each=move || options.get() key=Clone::clone children=option />
                <p class="hint" hidden=move || found.get().is_none() || !options.read().is_empty()>"The catalog has none."</p>
            </div>
        </div>
    }
    .into_any()
}

fn search(field: &str, first: String) -> (RwSignal<String>, Latest<Vec<(String, String)>>) {
    let (search, field) = (RwSignal::new(first), field.to_owned());
    (
        search,
        use_latest(Memo::new(move |_| ValuesQuestion {
            field: field.clone(),
            search: search.get(),
        })),
    )
}

/// Enter in it must not send the form.
fn search_box(label: &str, search: RwSignal<String>) -> AnyView {
    let stay = |event: leptos::ev::KeyboardEvent| {
        if event.key() == "Enter" {
            event.prevent_default()
        }
    };
    let label = format!("Search: {label}");
    view! { <input type="search" aria-label=label placeholder="Search" autocomplete="off" bind:value=search on:keydown=stay /> }.into_any()
}
