//! Text that is there to be taken elsewhere.

use leptos::{
    html::{Input, Textarea},
    prelude::*,
};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// The newer clipboard interface is missing on a page that is served without TLS.
    #[wasm_bindgen(js_namespace = document, js_name = execCommand)]
    fn exec_command(name: &str) -> bool;
}

#[component]
pub fn Copyable(label: &'static str, #[prop(into)] text: Signal<String>) -> impl IntoView {
    let (field, area) = (NodeRef::<Input>::new(), NodeRef::<Textarea>::new());
    let copied = RwSignal::new(None);
    let copy = move |_| {
        field.get().inspect(|field| field.select());
        area.get().inspect(|area| area.select());
        copied.set(exec_command("copy").then(|| text.get()));
    };
    let entry = match text.read_untracked().lines().count() {
        ..2 => view! { <input readonly node_ref=field prop:value=text on:focus:target=|event| event.target().select() /> }.into_any(),
        rows => view! { <textarea readonly wrap="off" rows=rows node_ref=area prop:value=text></textarea> }.into_any(),
    };
    view! {
        <div class="copyable">
            <label class="entry">
                <span>{label}</span>
                {entry}
            </label>
            <button type="button" class="button" on:click=copy>
                {move || if copied.get() == Some(text.get()) { "Copied" } else { "Copy" }}
            </button>
        </div>
    }
    .into_any()
}
