//! Listening to the whole page, for as long as it is open.

use leptos::prelude::document;
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{Element, Event};

/// Hears each event of this name before its target does.
pub fn on_every<E: JsCast>(name: &str, listener: impl Fn(E) + 'static) {
    let listener =
        Closure::<dyn Fn(Event)>::new(move |event: Event| listener(event.unchecked_into()));
    _ = document().add_event_listener_with_callback_and_bool(
        name,
        listener.into_js_value().unchecked_ref(),
        true,
    );
}

/// The event's target, or the nearest element around it, that matches `selector`.
pub fn around_target(event: &Event, selector: &str) -> Option<Element> {
    event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?
}
