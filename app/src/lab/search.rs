//! The product search, which is on every tab. Its matches open beside the ranking.

use leptos::html::Input;

use super::use_draft;
use crate::prelude::*;

#[component]
pub fn Search() -> impl IntoView {
    let (draft, address, hydrated) = (use_draft(), use_address(), use_hydrated());
    let (field, entered) = (NodeRef::<Input>::new(), address.parameter("q"));
    // The address trails the keys, so it must not write into the box while they are typed.
    let typed = StoredValue::new(Vec::<String>::new());
    Effect::new(move || {
        let text = entered.get().unwrap_or_default();
        let place = typed.read_value().iter().position(|it| *it == text);
        match (place, field.get()) {
            (Some(place), _) => _ = typed.write_value().drain(..=place),
            (None, Some(field)) => field.set_value(&text),
            (None, None) => {}
        }
    });
    let search = move |text: String| {
        typed.write_value().push(text.clone());
        let mut url = draft.url.get_untracked();
        let was_searching = url.extra.remove("q").is_some();
        url.extra.extend((!text.is_empty()).then(|| ("q".to_owned(), text)));
        // A whole search is one step of the history.
        match address.path.get_untracked().as_str() {
            "/" | "/why" if was_searching => address.replace_query(&url.query()),
            "/why" => address.set_query(&url.query()),
            _ => address.open(url.at("/")),
        }
    };
    view! {
        <input
            type="search"
            class="product-search"
            node_ref=field
            aria-label="Find a product"
            placeholder="Find a product"
            maxlength="200"
            disabled=move || !hydrated.get()
            value=entered.get_untracked()
            on:input=move |event| search(event_target_value(&event))
        />
    }
    .into_any()
}
