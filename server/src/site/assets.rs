//! The script, WASM, style sheet and files of `public/`. They need no key.

#[cfg(feature = "embed")]
pub use embedded::assets;
#[cfg(not(feature = "embed"))]
pub use on_disk::assets;

#[cfg(feature = "embed")]
mod embedded {
    use std::borrow::Cow;

    use axum::{
        Router,
        http::{HeaderMap, HeaderName, StatusCode, header},
        response::{AppendHeaders, IntoResponse, Response},
        routing::get,
    };
    use rust_embed::RustEmbed;

    /// What `build.rs` laid out. A release build has each of [`ENCODINGS`] beside each file.
    #[derive(RustEmbed)]
    #[folder = "$OUT_DIR/site"]
    struct Files;

    /// Names and file endings, best first.
    const ENCODINGS: [(&str, &str); 2] = [("br", ".br"), ("gzip", ".gz")];

    pub fn assets() -> Router {
        let is_plain =
            |name: &Cow<str>| !ENCODINGS.iter().any(|(_, ending)| name.ends_with(ending));
        let others = Router::new().route("/pkg/{*missing}", get(StatusCode::NOT_FOUND));
        Files::iter().filter(is_plain).fold(others, |router, name| {
            let path = format!("/{name}");
            router.route(&path, get(async move |request: HeaderMap| serve(&name, &request)))
        })
    }

    fn serve(name: &str, request: &HeaderMap) -> Response {
        let Some(file) = Files::get(name) else { return StatusCode::NOT_FOUND.into_response() };
        let hash = xxhash_rust::xxh3::xxh3_128(&file.metadata.sha256_hash());
        // Weak, since it stands for every encoding.
        let etag = format!("W/\"{hash:x}\"");
        // The names stay the same from one version to the next, so browsers must always ask.
        let caching = [
            (header::CACHE_CONTROL, "no-cache"),
            (header::ETAG, &etag),
            (header::VARY, "accept-encoding"),
        ];
        if listed(request, header::IF_NONE_MATCH).any(|held| held == etag) {
            return (StatusCode::NOT_MODIFIED, caching).into_response();
        }
        let is_accepted =
            |wanted: &str| listed(request, header::ACCEPT_ENCODING).any(|coding| coding == wanted);
        let (coding, zipped) = (ENCODINGS.into_iter().filter(|(coding, _)| is_accepted(coding)))
            .find_map(|(coding, ending)| Some((coding, Files::get(&format!("{name}{ending}"))?)))
            .unzip();
        let encoding = AppendHeaders(coding.map(|coding| (header::CONTENT_ENCODING, coding)));
        let kind = [(header::CONTENT_TYPE, file.metadata.mimetype())];
        let body: Cow<'static, [u8]> = zipped.map_or(file.data, |zipped| zipped.data);
        (caching, kind, encoding, body).into_response()
    }

    fn listed(request: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
        let list = request.get(name).and_then(|value| value.to_str().ok());
        list.unwrap_or_default().split(',').map(str::trim)
    }
}

/// Under `cargo leptos watch`, which builds the site into `target/site`.
#[cfg(not(feature = "embed"))]
mod on_disk {
    use std::path::Path;

    use axum::{
        Router,
        http::{HeaderValue, StatusCode, header},
        routing::get,
    };
    use tower_http::{services::ServeDir, set_header::SetResponseHeaderLayer};

    pub fn assets() -> Router {
        let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
        let site = ServeDir::new(root.join("target/site"));
        let style = async || match crate::site::style::bundle(&root.join("style")) {
            Ok(css) => Ok(([(header::CONTENT_TYPE, "text/css")], css)),
            Err(error) => Err((StatusCode::INTERNAL_SERVER_ERROR, error.to_string())),
        };
        let uncached = HeaderValue::from_static("no-store");
        Router::new()
            .route("/pkg/ranking_lab.css", get(style))
            .route_service("/pkg/{*file}", site.clone())
            .route_service("/favicon.svg", site)
            .layer(SetResponseHeaderLayer::overriding(header::CACHE_CONTROL, uncached))
    }
}
