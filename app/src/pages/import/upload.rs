//! The drop zone, and the upload itself.

use import_model::limits::UPLOAD_BYTES;
use wasm_bindgen::{JsCast, JsValue, closure::Closure};
use web_sys::{File, FileList, HtmlInputElement, ProgressEvent, XmlHttpRequest, js_sys};

use crate::prelude::*;

/// Takes a file as the body of a POST, with `?name=` and the browser's `&zone=`, and answers with the upload's id.
pub const UPLOAD_PATH: &str = "/fn/edit/upload";

/// A request under way. Dropping it stops it.
struct Sending {
    request: XmlHttpRequest,
    _listeners: [Closure<dyn Fn(ProgressEvent)>; 2],
}

pub fn drop_zone() -> AnyView {
    let (actions, address) = (use_actions(), use_address());
    if !actions.can_edit {
        return view! { <Notice>"Importing needs a key with the editor role."</Notice> }.into_any();
    }
    let sending = StoredValue::new(None::<send_wrapper::SendWrapper<Sending>>);
    let sent = RwSignal::new(None::<f64>);
    let is_over = RwSignal::new(false);
    let finish = move |answer: Result<String, String>| {
        sent.set(None);
        match answer {
            Ok(id) => address.open(format!("/import?upload={id}")),
            Err(reason) => actions.refuse(reason),
        }
    };
    let take = move |files: Option<FileList>| {
        let Some((count, file)) = files.and_then(|files| Some((files.length(), files.get(0)?)))
        else {
            return;
        };
        if count > 1 {
            return finish(Err("Drop one file at a time.".to_owned()));
        } else if file.size() > UPLOAD_BYTES as f64 {
            return finish(Err(import_model::limits::too_large_to_upload()));
        }
        actions.dismiss_outcome();
        sent.set(Some(0.0));
        match Sending::start(&file, move |part| sent.set(Some(part)), finish) {
            Ok(request) => sending.set_value(Some(send_wrapper::SendWrapper::new(request))),
            Err(_) => finish(Err("The browser could not send this file.".to_owned())),
        }
    };
    let cancel = move |_| {
        sending.set_value(None);
        sent.set(None);
    };
    view! {
        <div class="upload">
            <label
                class="drop-zone"
                class:over=is_over
                hidden=move || sent.read().is_some()
                on:dragover=move |event| {
                    event.prevent_default();
                    is_over.set(true);
                }
                on:dragleave=move |_| is_over.set(false)
                on:drop=move |event| {
                    event.prevent_default();
                    is_over.set(false);
                    take(event.data_transfer().and_then(|transfer| transfer.files()));
                }
            >
                <input
                    type="file"
                    class="visually-hidden"
                    aria-label="File to import"
                    disabled=move || actions.is_blocked()
                    on:change=move |event| {
                        let input: HtmlInputElement = event_target(&event);
                        take(input.files());
                        input.set_value("");
                    }
                />
                <strong>"Drop an export from your shop here"</strong>
                <span class="muted">"Orders or events, daily totals, or a catalog"</span>
                <span class="button primary">"Choose a file"</span>
                <small>{format!("CSV, TSV, Excel, JSON, Parquet or a product feed, up to {} GiB. Nothing counts until you say so.", UPLOAD_BYTES >> 30)}</small>
            </label>
            <div class="card import-progress" hidden=move || sent.read().is_none()>
                <span>"Uploading…"</span>
                <progress aria-label="Uploading" value=move || sent.get().unwrap_or(0.0) />
                <button class="button" on:click=cancel>"Cancel"</button>
            </div>
        </div>
    }
    .into_any()
}

impl Sending {
    /// `fetch` cannot tell how much it has sent.
    fn start(
        file: &File,
        on_progress: impl Fn(f64) + 'static,
        on_end: impl Fn(Result<String, String>) + 'static,
    ) -> Result<Self, JsValue> {
        let request = XmlHttpRequest::new()?;
        let format = js_sys::Intl::DateTimeFormat::default().resolved_options();
        let zone =
            js_sys::Reflect::get(&format, &"timeZone".into())?.as_string().unwrap_or_default();
        let query = form_urlencoded::Serializer::new(String::new())
            .append_pair("name", &file.name())
            .append_pair("zone", &zone)
            .finish();
        request.open("POST", &format!("{UPLOAD_PATH}?{query}"))?;
        let progress = Closure::new(move |event: ProgressEvent| {
            on_progress(event.loaded() / event.total().max(1.0))
        });
        let answered = request.clone();
        let end = Closure::new(move |_| {
            let text = answered.response_text().ok().flatten().unwrap_or_default();
            let problem = serde_json::from_str::<serde_json::Value>(&text).unwrap_or_default();
            on_end(match (answered.status(), problem["detail"].as_str()) {
                (Ok(200), _) => Ok(text),
                (_, Some(detail)) => Err(detail.to_owned()),
                (Ok(413), _) => {
                    Err("A proxy in front of the server refused the file as too large.".to_owned())
                }
                _ => Err("The upload broke off. Check the connection and try again.".to_owned()),
            });
        });
        request.upload()?.set_onprogress(Some(progress.as_ref().unchecked_ref()));
        request.set_onloadend(Some(end.as_ref().unchecked_ref()));
        request.send_with_opt_blob(Some(file))?;
        Ok(Self { request, _listeners: [progress, end] })
    }
}

impl Drop for Sending {
    fn drop(&mut self) {
        self.request.set_onloadend(None);
        _ = self.request.upload().map(|upload| upload.set_onprogress(None));
        _ = self.request.abort();
    }
}
