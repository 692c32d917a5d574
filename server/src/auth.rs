//! Who is calling, and whether they may.

mod invitation;
mod origin;
mod page;
mod public;
mod reader;
mod sign_in;

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderMap, Method, StatusCode, Uri, header},
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
};
use axum_extra::extract::CookieJar;
use engine::{ADMIN, Engine, Pass, Role};

pub use self::{public::origins, reader::Reader, sign_in::routes as sign_in_routes};
use crate::problem::Problem;

/// Stands for the administrator where there is no key for them, only one-time links.
const LINKED_ADMIN: &str = "link";
/// How often an open socket asks whether its caller is still signed in.
const RECHECK: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Access(Arc<Rules>);

struct Rules {
    engine: Engine,
    /// The hash of `RANKING_LAB_ADMIN_KEY`, or [`LINKED_ADMIN`].
    admin: String,
    public_origin: Option<String>,
    /// Differs between stores, because browsers share a host's cookies among its ports.
    cookie: String,
}

/// A caller whose key was good when the request began.
#[derive(Clone)]
pub struct Caller {
    pub name: String,
    pub role: Role,
    key_hash: String,
    /// The token of a browser's session.
    session: Option<String>,
    access: Access,
}

impl Caller {
    /// Checks the role, and that the key is still in force: a socket can outlive it.
    pub fn require(&self, needed: Role) -> Result<(), Problem> {
        let caller = self.access.caller_with(self.key_hash.clone());
        caller
            .ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "This key was revoked."))?
            .check_role(needed)
    }

    /// Returns once the key is revoked or the session is over, on whichever instance that happened.
    /// A store that does not answer ends nobody's session.
    pub async fn signed_out(&self) {
        loop {
            tokio::time::sleep(RECHECK).await;
            let caller = match &self.session {
                Some(token) => self.access.caller_with_session(token).await,
                None => Ok(self.access.caller_with(self.key_hash.clone())),
            };
            if matches!(caller, Ok(None)) {
                return;
            }
        }
    }

    fn check_role(&self, needed: Role) -> Result<(), Problem> {
        if self.role.allows(needed) {
            return Ok(());
        }
        let detail = format!(
            "This needs the {} role, and your key has the {} role.",
            needed.name(),
            self.role.name()
        );
        Err(Problem::new(StatusCode::FORBIDDEN, detail))
    }
}

impl Access {
    pub fn new(engine: Engine, public_url: Option<Uri>) -> engine::Result<Self> {
        let admin_key = std::env::var("RANKING_LAB_ADMIN_KEY").unwrap_or_default();
        let admin = match admin_key.trim() {
            "" => LINKED_ADMIN.to_owned(),
            key => engine.hash_secret(key),
        };
        let origin = |url: Uri| {
            origin::of(&url).ok_or_else(|| {
                engine::Error::invalid("public-url", "must look like https://lab.example.com")
            })
        };
        let cookie = format!("ranking_lab_{}", &engine.hash_secret("cookie")[..8]);
        Ok(Self(Arc::new(Rules {
            engine,
            admin,
            public_origin: public_url.map(origin).transpose()?,
            cookie,
        })))
    }

    pub fn public_origin(&self) -> Option<&str> {
        self.0.public_origin.as_deref()
    }

    /// The path of a link that signs the administrator in, unless they have a key.
    pub async fn one_time_link(&self) -> engine::Result<Option<String>> {
        if self.0.admin != LINKED_ADMIN {
            return Ok(None);
        }
        Ok(Some(format!(
            "/sign-in?token={}",
            self.0.engine.issue_pass(Pass::Link, LINKED_ADMIN).await?
        )))
    }

    fn caller_with(&self, key_hash: String) -> Option<Caller> {
        let (name, role) = if key_hash == self.0.admin {
            (ADMIN.to_owned(), Role::Admin)
        } else {
            self.0.engine.settings().keys.get(&key_hash).map(|key| (key.name.clone(), key.role))?
        };
        Some(Caller { name, role, key_hash, session: None, access: self.clone() })
    }

    async fn caller_with_key(&self, key: &str) -> Option<Caller> {
        let hash = self.0.engine.hash_secret(key.trim());
        if let Some(caller) = self.caller_with(hash.clone()) {
            return Some(caller);
        }
        // Another process may have added it a moment ago.
        _ = Box::pin(self.0.engine.refresh()).await;
        self.caller_with(hash)
    }

    async fn caller_with_session(&self, token: &str) -> engine::Result<Option<Caller>> {
        let key_hash = Box::pin(self.0.engine.check_pass(Pass::Session, token, false)).await?;
        let caller = key_hash.and_then(|hash| self.caller_with(hash));
        Ok(caller.map(|caller| Caller { session: Some(token.to_owned()), ..caller }))
    }

    /// The caller, if their key or session is good for `role`. Every request moves this future, so
    /// the large ones that ask the store are boxed.
    pub async fn admit(
        &self,
        method: &Method,
        headers: &HeaderMap,
        role: Role,
    ) -> Result<Caller, Problem> {
        self.check_origin(method, headers)?;
        let key = bearer_key(headers);
        let known = match key {
            Some(key) => self.caller_with_key(key).await,
            None => None,
        };
        let refused = |detail| Problem::new(StatusCode::UNAUTHORIZED, detail);
        // A proxy may put credentials of its own in `Authorization`, which must not hide a session.
        let caller = if let Some(caller) = known {
            caller
        } else if let Some(cookie) = CookieJar::from_headers(headers).get(&self.0.cookie) {
            let caller = self.caller_with_session(cookie.value()).await?;
            caller.ok_or_else(|| refused("Your session has ended; sign in again."))?
        } else if key.is_some() {
            return Err(refused("This key is unknown, or was revoked."));
        } else {
            return Err(refused("Sign in, or send a key as `Authorization: Bearer KEY`."));
        };
        caller.check_role(role)?;
        Ok(caller)
    }

    /// Refuses what another site's page sends. Browsers name the origin of every post and socket.
    fn check_origin(&self, method: &Method, headers: &HeaderMap) -> Result<(), Problem> {
        let only_reads = method.is_safe() && !headers.contains_key(header::UPGRADE);
        if only_reads || origin::is_ours(headers, self.public_origin()) {
            return Ok(());
        }
        Err(Problem::new(StatusCode::FORBIDDEN, origin::FOREIGN))
    }
}

fn bearer_key(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key)
}

/// Middleware that lets a request through with its [`Caller`], or answers why not.
pub async fn guard(
    State((access, role)): State<(Access, Role)>,
    mut request: Request,
    next: Next,
) -> Response {
    match access.admit(request.method(), request.headers(), role).await {
        Ok(caller) => {
            request.extensions_mut().insert(caller);
            next.run(request).await
        }
        Err(problem) => problem.into_response(),
    }
}

/// Keeps pages and server functions for viewers, and sends a signed-out browser to sign in.
pub fn guard_pages(access: &Access, pages: Router) -> Router {
    async fn guard_page(State(access): State<Access>, request: Request, next: Next) -> Response {
        let path = request.uri().path();
        // A download would follow the redirect, and save the form under the file's name.
        let is_file = path.contains('.');
        let is_page = request.method() == Method::GET && !path.starts_with("/fn/") && !is_file;
        let wanted = request.uri().to_string();
        let response = guard(State((access, Role::Viewer)), request, next).await;
        if is_page && response.status() == StatusCode::UNAUTHORIZED {
            sign_in::redirect(&wanted)
        } else {
            response
        }
    }
    pages.layer(from_fn_with_state(access.clone(), guard_page))
}
