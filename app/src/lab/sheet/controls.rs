//! The controls above a sheet.

use super::{Choice, Sheet};
use crate::prelude::*;

/// What a tab's own controls work with.
#[derive(Clone, Copy)]
pub struct Shown {
    pub sheet: Memo<Arc<Sheet>>,
    /// Whether a newer or more complete sheet is on its way.
    pub is_busy: Signal<bool>,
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
