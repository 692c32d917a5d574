//! Whether a request comes from one of our own pages.

use axum::http::{HeaderMap, Uri, header};

pub const FOREIGN: &str =
    "This request came from another site. Behind a proxy, start the server with --public-url.";

/// A site's address as browsers write it: in lower case, and without its scheme's usual port.
pub fn of(url: &Uri) -> Option<String> {
    let scheme = url.scheme_str()?;
    let usual_port = match scheme {
        "http" => 80,
        "https" => 443,
        _ => return None,
    };
    let host = url.host().filter(|_| url.path() == "/")?.to_ascii_lowercase();
    Some(match url.port_u16().filter(|&port| port != usual_port) {
        Some(port) => format!("{scheme}://{host}:{port}"),
        None => format!("{scheme}://{host}"),
    })
}

/// Whether the request names no origin, the public one, or the host that it was sent to.
pub fn is_ours(headers: &HeaderMap, public: Option<&str>) -> bool {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let Some(origin) = text(header::ORIGIN) else { return true };
    let addressed = || {
        let (scheme, _) = origin.split_once("://")?;
        of(&format!("{scheme}://{}", text(header::HOST)?).parse().ok()?)
    };
    public == Some(origin) || addressed().as_deref() == Some(origin)
}
