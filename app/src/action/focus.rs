//! When the focused control is removed, hidden or disabled, the focus goes to the nearest thing
//! around it that remains. A browser would drop it to the start of the page.

use std::{cell::RefCell, iter::successors, rc::Rc};

use leptos::{
    prelude::{document, request_animation_frame},
    web_sys::js_sys::JSON,
};
use wasm_bindgen::prelude::*;
use web_sys::{Element, Event};

use crate::ui::events::{around_target, on_every};

#[wasm_bindgen]
extern "C" {
    type MutationObserver;

    #[wasm_bindgen(constructor)]
    fn new(callback: &JsValue) -> MutationObserver;

    #[wasm_bindgen(method)]
    fn observe(this: &MutationObserver, target: &Element, options: &JsValue);

    type Focusable;

    #[wasm_bindgen(method)]
    fn focus(this: &Focusable, options: &JsValue);
}

const CONTROLS: &str = "a, button, input, select, summary, dialog, [tabindex]";
const OVERLAYS: &str = "dialog, .toasts";

pub fn keep_focus() {
    // The last control used and what is around it, nearest first. A click on nothing empties it.
    let trail = Rc::new(RefCell::new(Vec::new()));
    for name in ["mousedown", "focusin"] {
        let trail = trail.clone();
        on_every(name, move |event: Event| {
            let control = around_target(&event, CONTROLS);
            trail.replace_with(|earlier| control.map_or(Vec::new(), |it| trail_from(it, earlier)));
        });
    }
    // A browser that is moving the focus also has it nowhere for a moment, so this looks twice.
    let restore = Closure::<dyn Fn()>::new(move || {
        if is_focus_lost() {
            let candidates = trail.borrow().clone();
            request_animation_frame(move || {
                _ = is_focus_lost() && candidates.iter().any(take_focus)
            });
        }
    });
    let changes = r#"{"subtree":true,"childList":true,"attributeFilter":["disabled","hidden"]}"#;
    if let (Some(body), Ok(changes)) = (document().body(), JSON::parse(changes)) {
        MutationObserver::new(&restore.into_js_value()).observe(&body, &changes);
    }
}

/// From an overlay, the trail leads on to where the user was before.
fn trail_from(control: Element, earlier: &[Element]) -> Vec<Element> {
    let floats = |element: &Element| matches!(element.closest(OVERLAYS), Ok(Some(_)));
    if floats(&control) {
        let dialog = control.closest("dialog").ok().flatten();
        let before = earlier.iter().filter(|it| !floats(it)).cloned();
        [control].into_iter().chain(dialog).chain(before).collect()
    } else {
        successors(Some(control), |it| it.parent_element())
            .take_while(|it| it.tag_name() != "BODY")
            .collect()
    }
}

fn is_focus_lost() -> bool {
    document().active_element().is_none_or(|it| it.tag_name() == "BODY" || is_unusable(&it))
}

fn is_unusable(element: &Element) -> bool {
    !element.is_connected() || element.matches(":disabled, [hidden], [hidden] *").unwrap_or(true)
}

fn take_focus(element: &Element) -> bool {
    if is_unusable(element) {
        return false;
    }
    if element.matches(CONTROLS) == Ok(false) {
        _ = element.set_attribute("tabindex", "-1");
    }
    let options = JSON::parse(r#"{"preventScroll":true}"#).unwrap_or_default();
    element.unchecked_ref::<Focusable>().focus(&options);
    document().active_element().as_ref() == Some(element)
}
