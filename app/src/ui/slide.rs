//! Lets the rows of a list slide to their new places.

use leptos::{
    html::Tr,
    prelude::*,
    web_sys::js_sys::{JSON, Object},
};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// An element, with the one method that `web-sys` keeps behind its unstable flag.
    #[wasm_bindgen(extends = Object)]
    type Animated;

    #[wasm_bindgen(method)]
    fn animate(this: &Animated, keyframes: &JsValue, options: &JsValue);
}

/// Slides `row` whenever `place` changes. Rows must be of one height, so nothing is measured. The
/// page is in its true order at once; slides add up, so a row that is redirected does not jump.
pub fn slide_between_places(row: NodeRef<Tr>, place: Memo<usize>) {
    let slide = move |&to: &usize, from: Option<&usize>, _: Option<()>| {
        let (Some(&from), Some(row)) = (from, row.get_untracked()) else { return };
        // The style sheet takes `--motion` to 0 for people who ask for less of it.
        let keyframes = format!(
            r#"{{"translate":["0 calc({}% * var(--motion))","0 0"]}}"#,
            (from as i64 - to as i64) * 100
        );
        let options = r#"{"duration":260,"easing":"cubic-bezier(.2,.7,.2,1)","composite":"add"}"#;
        if let (Ok(keyframes), Ok(options)) = (JSON::parse(&keyframes), JSON::parse(options)) {
            row.unchecked_ref::<Animated>().animate(&keyframes, &options);
        }
    };
    Effect::watch(move || place.get(), slide, false);
}
