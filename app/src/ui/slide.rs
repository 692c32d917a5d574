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

/// Each row lives as long as its `id` is listed, and follows its item in place. `row` gives its
/// element the reference.
pub fn sliding_rows<T: Clone + Default + PartialEq + Send + Sync + 'static>(
    items: Memo<Vec<T>>,
    id: fn(&T) -> &String,
    row: impl Fn(Memo<T>, NodeRef<Tr>) -> AnyView + Clone + Send + 'static,
) -> AnyView {
    let ids = move || items.read().iter().map(id).cloned().collect::<Vec<_>>();
    let row = move |own: String| {
        let found = Memo::new(move |_| items.read().iter().position(|item| *id(item) == own));
        // A row that is about to go keeps its last values.
        let item = Memo::new(move |last: Option<&T>| {
            found
                .get()
                .and_then(|place| items.read().get(place).cloned())
                .or_else(|| last.cloned())
                .unwrap_or_default()
        });
        let element = NodeRef::new();
        slide_between_places(element, found);
        row(item, element)
    };
    view! { <For each=ids key=String::clone children=row /> }.into_any()
}

/// Slides `row` whenever `place` changes. Rows must be of one height, so nothing is measured. The
/// page is in its true order at once; slides add up, so a row that is redirected does not jump.
fn slide_between_places(row: NodeRef<Tr>, place: Memo<Option<usize>>) {
    let slide = move |to: &Option<usize>, from: Option<&Option<usize>>, _: Option<()>| {
        let (Some(&Some(from)), Some(to), Some(row)) = (from, *to, row.get_untracked()) else {
            return;
        };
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
