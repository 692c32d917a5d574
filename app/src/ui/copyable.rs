//! Text that is there to be taken elsewhere.

use leptos::{html::Input, prelude::*};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// The newer clipboard interface is missing on a page that is served without TLS.
    #[wasm_bindgen(js_namespace = document, js_name = execCommand)]
    fn exec_command(name: &str) -> bool;
}

#[component]
pub fn Copyable(label: &'static str, #[prop(into)] text: Signal<String>) -> impl IntoView {
    let (field, copied) = (NodeRef::<Input>::new(), RwSignal::new(None));
    let copy = move |_| {
        field.get().inspect(|field| field.select());
        copied.set(exec_command("copy").then(|| text.get()));
    };
    view! {
        <div class="copyable">
            <label class="entry">
                <span>{label}</span>
                <input readonly node_ref=field prop:value=text on:focus:target=|event| event.target().select() />
            </label>
            <button type="button" class="button" on:click=copy>
                {move || if copied.get() == Some(text.get()) { "Copied" } else { "Copy" }}
            </button>
        </div>
    }
    .into_any()
}
