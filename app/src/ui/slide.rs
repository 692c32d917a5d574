//! Lets the rows of a list slide to their new places.

use leptos::{
    html::ElementType,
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
pub fn sliding_rows<T, E>(
    items: Memo<Vec<T>>,
    id: fn(&T) -> &String,
    row: impl Fn(Memo<T>, NodeRef<E>) -> AnyView + Clone + Send + 'static,
) -> AnyView
where
    T: Clone + Default + PartialEq + Send + Sync + 'static,
    E: ElementType<Output: JsCast + Clone + 'static> + 'static,
{
    let ids = Memo::new(move |_| items.read().iter().map(id).cloned().collect::<Vec<_>>());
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
    view! { <For each=move || ids.get() key=String::clone children=row /> }.into_any()
}

/// Slides `row` whenever `place` changes. Rows must be of one size, so nothing is measured; a
/// grid of them says in `--columns` how wide it is. The page is in its true order at once; slides add
/// up, so a row that is redirected does not jump.
fn slide_between_places<E>(row: NodeRef<E>, place: Memo<Option<usize>>)
where
    E: ElementType<Output: JsCast + Clone + 'static> + 'static,
{
    let slide = move |to: &Option<usize>, from: Option<&Option<usize>>, _: Option<()>| {
        let (Some(&Some(from)), Some(to), Some(row)) = (from, *to, row.get_untracked()) else {
            return;
        };
        let column = |place| format!("mod({place}, var(--columns, 1))");
        let line = |place| format!("round(down, {place} / var(--columns, 1), 1)");
        // The style sheet takes `--motion` to 0 for people who ask for less of it.
        let way = |from, to| format!("calc(({from} - {to}) * 100% * var(--motion))");
        let (across, down) = (way(column(from), column(to)), way(line(from), line(to)));
        let keyframes = format!(r#"{{"translate":["{across} {down}","0 0"]}}"#);
        let options = r#"{"duration":260,"easing":"cubic-bezier(.2,.7,.2,1)","composite":"add"}"#;
        if let (Ok(keyframes), Ok(options)) = (JSON::parse(&keyframes), JSON::parse(options)) {
            row.unchecked_ref::<Animated>().animate(&keyframes, &options);
        }
    };
    Effect::watch(move || place.get(), slide, false);
}
