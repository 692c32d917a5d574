//! The controls above a sheet.

use super::{Choice, Sheet};
use crate::prelude::*;

/// What a tab's own controls work with.
#[derive(Clone, Copy)]
pub struct Shown {
    pub sheet: Memo<Arc<Sheet>>,
    /// A search that is being typed, and is not in the address yet.
    pub typing: RwSignal<Option<String>>,
}

pub fn none(_: Shown) -> AnyView {
    ().into_any()
}

pub fn choice(sheet: Memo<Arc<Sheet>>, Choice { parameter, label, .. }: Choice) -> AnyView {
    let address = use_address();
    let wanted = address.parameter(parameter.clone());
    let parameter = StoredValue::new(parameter);
    let offered = Memo::new(move |_| {
        sheet
            .read()
            .choices
            .iter()
            .find(|choice| choice.parameter == *parameter.read_value())
            .cloned()
    });
    let options = Signal::derive(move || offered.get().map_or(Vec::new(), |choice| choice.options));
    let value = Signal::derive(move || {
        let Some(Choice { options, usual, .. }) = offered.get() else { return String::new() };
        wanted
            .get()
            .filter(|wanted| options.iter().any(|option| option.0 == *wanted))
            .unwrap_or(usual)
    });
    let choose = move |value: String| address.set_parameter(&parameter.get_value(), Some(value));
    match &options.get_untracked()[..] {
        two @ [_, _] => {
            let chosen = Signal::derive(move || {
                options.get().iter().position(|option| option.0 == value.get())
            });
            let (values, options): (Vec<_>, Vec<_>) = two.iter().cloned().unzip();
            view! { <Segmented label options chosen on_choose=move |place: usize| choose(values[place].clone()) /> }.into_any()
        }
        _ => view! { <Select label options value on_choose=choose /> }.into_any(),
    }
}

pub fn lead(question: &'static str) -> AnyView {
    view! { <h2>{question}</h2> }.into_any()
}

pub fn search(Shown { typing, .. }: Shown) -> AnyView {
    let address = use_address();
    let entered = address.parameter("q");
    let text = move || typing.get().or_else(|| entered.get()).unwrap_or_default();
    view! {
        <input
            type="search"
            class="sheet-search"
            aria-label="Find a product"
            placeholder="Find any product by name, brand or id"
            maxlength="200"
            value=untrack(text)
            prop:value=text
            on:input=move |event| typing.set(Some(event_target_value(&event)))
            on:keydown=move |event| {
                if event.key() == "Enter" {
                    address.set_parameter("q", Some(untrack(text)).filter(|text| !text.is_empty()));
                }
            }
        />
    }
    .into_any()
}

pub fn run_or_cancel(Shown { sheet, .. }: Shown) -> AnyView {
    let address = use_address();
    let run = address.parameter("run");
    let label = move || match (run.read().is_some(), sheet.read().is_partial) {
        (false, _) => "Find a better formula",
        (true, true) => "Cancel",
        (true, false) => "Clear result",
    };
    let toggle =
        move |_| address.set_parameter("run", run.get_untracked().xor(Some("1".to_owned())));
    view! { <button class="button" class:primary=move || run.read().is_none() on:click=toggle>{label}</button> }.into_any()
}
