//! A double click on a button or a link counts once. By its second click, a list may have shifted
//! or a dialog opened, and something else is under the pointer.

use std::{cell::Cell, rc::Rc};

use leptos::ev::MouseEvent;

use crate::ui::events::{around_target, on_every};

/// A button that steps through something opts out with `data-repeats`.
pub fn ignore_second_clicks() {
    let began_on_control = Rc::new(Cell::new(false));
    for name in ["mousedown", "click"] {
        let began_on_control = began_on_control.clone();
        on_every(name, move |event: MouseEvent| {
            if event.detail() <= 1 {
                began_on_control
                    .set(around_target(&event, "a, button:not([data-repeats])").is_some());
            } else if began_on_control.get() {
                event.prevent_default();
                event.stop_propagation();
            }
        });
    }
}
