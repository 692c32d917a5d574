//! Every page, server function and socket against every role. The lists come from the router and
//! from Leptos's registry, so a new one is tested as soon as it exists.

#[path = "../product/app.rs"]
mod harness;

use harness::{ADMIN_KEY, App, Server};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use testing::eventually;

const MAX_SOCKETS: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Page,
    Socket,
    Edit,
}

fn endpoints() -> Vec<(String, Kind)> {
    let functions = leptos::server_fn::axum::server_fn_paths().map(|(path, method)| {
        let kind = match (method.as_str(), path.split('/').nth(2)) {
            ("POST", Some("edit")) => Kind::Edit,
            ("GET", _) => Kind::Socket,
            _ => panic!("{path} is neither a socket nor under /fn/edit"),
        };
        (path.to_owned(), kind)
    });
    functions.chain(app::routes::paths().map(|path| (path, Kind::Page))).collect()
}

fn request(server: &Server, path: &str, kind: Kind) -> RequestBuilder {
    match kind {
        Kind::Page => server.anonymous(Method::GET, path),
        Kind::Edit => server.anonymous(Method::POST, path).json(&json!({})),
        Kind::Socket => (server.anonymous(Method::GET, path))
            .header("connection", "upgrade")
            .header("upgrade", "websocket")
            .header("sec-websocket-version", "13")
            .header("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA=="),
    }
}

fn change(name: &str, body: Value) -> Value {
    json!({"change": {"name": name, "body": body}})
}

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn every_endpoint_admits_exactly_its_roles() {
    let (app, endpoints) = (App::new(), endpoints());
    for kind in [Kind::Page, Kind::Socket, Kind::Edit] {
        assert!(endpoints.iter().any(|it| it.1 == kind), "the registry lists a {kind:?}");
    }
    let keys =
        ["read", "ingest", "viewer", "editor", "admin"].map(|role| (role, app.add_key(role, &[])));
    let server = app.serve(&[]).await;

    for (path, kind) in endpoints {
        let request = || request(&server, &path, kind);
        for request in [request(), request().bearer_auth("wrong")] {
            let expected = if kind == Kind::Page { 303 } else { 401 };
            assert_eq!(status(request).await, expected, "{path} without a key");
        }
        for (role, key) in &keys {
            let expected: &[u16] = match (*role, kind) {
                ("read" | "ingest", _) | ("viewer", Kind::Edit) => &[403],
                (_, Kind::Page) => &[200],
                (_, Kind::Socket) => &[101],
                // The function was reached, and either ran or missed its arguments.
                (_, Kind::Edit) => &[200, 500],
            };
            let status = status(request().bearer_auth(key)).await;
            assert!(expected.contains(&status), "{path} as {role}: {status}");
        }
        if kind != Kind::Page {
            let foreign =
                request().bearer_auth(ADMIN_KEY).header("origin", "https://other.example");
            assert_eq!(status(foreign).await, 403, "{path} from another site");
        }
    }
}

#[tokio::test]
async fn the_server_answers_what_every_page_asks() {
    let app = App::new();
    app.run(&["generate", "--products", "50", "--days", "3"]);
    let server = app.serve(&[]).await;
    for path in app::routes::paths() {
        let page = server.text(&path).await;
        assert!(!page.contains(r#"role="alert""#) && !page.contains("; reload"), "{path}: {page}");
    }
}

#[tokio::test]
async fn a_viewer_changes_nothing_and_an_editor_is_recorded() {
    let app = App::new();
    let [viewer, editor] = ["viewer", "editor"]
        .map(|role| app.run(&["key", "add", role, "--role", role]).0.trim().to_owned());
    let server = app.serve(&[]).await;
    let change = change("hide", json!({"product_id": "sofa", "hidden": true}));
    let post = |path, key| server.anonymous(Method::POST, path).bearer_auth(key).json(&change);

    for path in ["/fn/edit/change", "/fn/unclassified"] {
        assert_eq!(status(post(path, &viewer)).await, 403, "{path}");
    }
    assert_eq!(server.get("/api/v1/hidden").await, json!([]));
    assert_eq!(status(post("/fn/edit/change", &editor)).await, 200);
    assert_eq!(server.get("/api/v1/hidden").await[0]["author"], "editor");
}

#[tokio::test]
async fn a_refused_change_is_no_server_error() {
    let app = App::new();
    let server = app.serve(&[]).await;
    let stale = json!({"ranking": "all", "formula": {}, "base_version": 7, "note": ""});
    for (change, expected) in [
        (change("hide", json!({"product_id": "", "hidden": true})), 400),
        (change("hide", json!(7)), 400),
        (change("unheard-of", json!({})), 400),
        (change("void", json!({"Reverse": 1})), 404),
        (change("publish", stale), 409),
    ] {
        let post = server.request(Method::POST, "/fn/edit/change");
        assert_eq!(status(post.json(&change)).await, expected, "{change}");
    }
}

#[tokio::test]
async fn a_socket_past_the_limit_is_refused_until_another_closes() {
    let app = App::new();
    let server = app.serve(&[]).await;
    let open = || request(&server, "/fn/watch", Kind::Socket).bearer_auth(ADMIN_KEY);
    let mut sockets = Vec::new();
    for _ in 0..MAX_SOCKETS {
        sockets.push(open().send().await.unwrap().upgrade().await.unwrap());
    }
    let refusal = open().send().await.unwrap();
    assert_eq!(refusal.status(), 503);
    assert_eq!(refusal.headers()["retry-after"], "1");
    assert_eq!(refusal.headers()["content-type"], "application/problem+json");
    assert_eq!(status(server.request(Method::GET, "/live")).await, 200, "pages need no socket");

    sockets.pop();
    eventually(async || match status(open()).await {
        101 => Ok(()),
        other => Err(format!("a place is free, but the answer is {other}")),
    })
    .await;
}

#[tokio::test]
async fn only_an_admin_manages_keys_and_an_invitation_works_once() {
    let app = App::new();
    let editor = app.run(&["key", "add", "eddie", "--role", "editor"]).0.trim().to_owned();
    let server = app.serve(&[]).await;
    let send = |key: &str, body: Value| {
        let post = server.anonymous(Method::POST, "/fn/edit/change");
        post.bearer_auth(key).json(&change("keys", body))
    };
    let answer = async |key: &str, body: Value| {
        send(key, body).send().await.unwrap().json::<String>().await.unwrap()
    };
    let invite = |name: &str, role: &str| json!({"Invite": {"name": name, "role": role}});
    let add = json!({"Add": {"name": "boss", "role": "admin"}});
    for body in [add.clone(), invite("mina", "admin"), json!({"Revoke": "eddie"})] {
        assert_eq!(status(send(&editor, body)).await, 403);
    }
    let page = server.anonymous(Method::GET, "/settings").bearer_auth(&editor).send().await;
    assert!(page.unwrap().text().await.unwrap().contains("Only an admin can see"));
    assert_eq!(status(send(ADMIN_KEY, invite("eddie", "viewer"))).await, 409);
    assert_eq!(status(send(ADMIN_KEY, invite("feed", "ingest"))).await, 400);

    let boss = answer(ADMIN_KEY, add).await;
    let replaced = answer(&boss, invite("<mina>", "editor")).await;
    let link = answer(&boss, invite("<mina>", "viewer")).await;
    let open = |method, link: &str| server.anonymous(method, link);
    assert_eq!(status(open(Method::POST, &replaced)).await, 403);
    let page = open(Method::GET, &link).send().await.unwrap().text().await.unwrap();
    assert!(page.contains("boss has invited you as <b>&lt;mina></b>, with the viewer role"));
    let token = link.split('=').nth(1).unwrap();
    assert_eq!(status(open(Method::GET, "/api/v1/rankings").bearer_auth(token)).await, 401);
    let foreign = open(Method::POST, &link).header("origin", "https://other.example");
    assert_eq!(status(foreign).await, 403);
    let accepted =
        tokio::join!(status(open(Method::POST, &link)), status(open(Method::POST, &link)));
    assert!(matches!(accepted, (200, 403) | (403, 200)), "{accepted:?}");
    assert!(app.run(&["key", "list"]).0.contains("<mina>"));

    let left_open = answer(&boss, invite("friend", "admin")).await;
    answer(ADMIN_KEY, json!({"Revoke": "boss"})).await;
    assert_eq!(status(open(Method::POST, &left_open)).await, 403);
}
