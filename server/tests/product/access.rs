use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::json;
use testing::eventually;

use crate::app::*;

const ROLES: [&str; 6] = ["read", "storefront", "ingest", "viewer", "editor", "admin"];
const READERS: &str = "read viewer editor";
const VIEWERS: &str = "viewer editor";

/// Every route of the API, with the roles that may call it. An admin may call all.
const ROUTES: &[(&str, &str)] = &[
    ("GET /api/v1/rankings", "storefront read viewer editor"),
    ("POST /api/v1/rerank", "storefront read viewer editor"),
    ("GET /api/v1/rankings/{product_id}", READERS),
    ("GET /api/v1/ranks", READERS),
    ("POST /api/v1/ranks", READERS),
    ("GET /metrics", READERS),
    ("GET /api/openapi.json", READERS),
    ("POST /api/v1/events", "ingest editor"),
    ("POST /api/v1/events/segment", "ingest editor"),
    ("POST /api/v1/track", "storefront editor"),
    ("PUT /api/v1/products", "ingest editor"),
    ("POST /api/v1/previews", VIEWERS),
    ("GET /api/v1/formulas", VIEWERS),
    ("GET /api/v1/hidden", VIEWERS),
    ("GET /api/v1/voids", VIEWERS),
    ("GET /api/v1/status", VIEWERS),
    ("GET /api/v1/suspects", VIEWERS),
    ("GET /api/v1/results", VIEWERS),
    ("GET /api/v1/shop", VIEWERS),
    ("PUT /api/v1/shop", "editor"),
    ("GET /api/v1/experiments", VIEWERS),
    ("GET /api/v1/experiments/{name}", VIEWERS),
    ("POST /api/v1/experiments", "editor"),
    ("POST /api/v1/experiments/{name}/stop", "editor"),
    ("POST /api/v1/experiments/{name}/publish", "editor"),
    ("GET /api/v1/boards", VIEWERS),
    ("PUT /api/v1/boards", "editor"),
    ("GET /api/v1/segments", VIEWERS),
    ("PUT /api/v1/segments", "editor"),
    ("POST /api/v1/formulas", "editor"),
    ("DELETE /api/v1/formulas", "editor"),
    ("PUT /api/v1/hidden/{product_id}", "editor"),
    ("DELETE /api/v1/hidden/{product_id}", "editor"),
    ("POST /api/v1/voids", "editor"),
    ("DELETE /api/v1/voids/{id}", "editor"),
    ("POST /api/v1/voids/{id}/end", "editor"),
    ("DELETE /api/v1/shoppers/{user_id}", "editor"),
    ("GET /healthz", "anyone"),
    ("GET /readyz", "anyone"),
];

#[tokio::test]
async fn every_route_admits_exactly_its_roles() {
    let app = App::new();
    let server = app.serve(&[]).await;
    let description = server.get("/api/openapi.json").await;
    let described =
        description["paths"].as_object().unwrap().iter().flat_map(|(path, operations)| {
            operations
                .as_object()
                .unwrap()
                .keys()
                .map(move |method| format!("{} {path}", method.to_uppercase()))
        });
    let described: BTreeSet<String> =
        described.chain(["GET /api/openapi.json".to_owned()]).collect();
    assert_eq!(
        described,
        ROUTES.iter().map(|route| route.0.to_owned()).collect(),
        "the table is complete"
    );

    let keys = ROLES.map(|role| (role, app.add_key(role, &[])));
    for (route, allowed) in ROUTES {
        let (method, path) = route.split_once(' ').unwrap();
        let request = || server.anonymous(method.parse().unwrap(), &path.replace(['{', '}'], ""));
        let basic_user = if path.ends_with("/segment") { "wrong" } else { ADMIN_KEY };
        let in_address = format!("{}?key={ADMIN_KEY}", path.replace(['{', '}'], ""));
        for request in [
            request(),
            request().bearer_auth("wrong"),
            request().basic_auth(basic_user, Some("")),
            server.anonymous(method.parse().unwrap(), &in_address),
        ] {
            let status = request.send().await.unwrap().status();
            assert_eq!(
                status,
                if *allowed == "anyone" { 200 } else { 401 },
                "{route} without a key"
            );
        }
        for (role, key) in &keys {
            let status = request().bearer_auth(key).send().await.unwrap().status().as_u16();
            let expected: &[u16] =
                if allowed.contains(role) || *role == "admin" || *allowed == "anyone" {
                    if path.contains("{name}") { &[400, 404] } else { &[200, 204, 400] }
                } else {
                    &[403]
                };
            assert!(expected.contains(&status), "{route} as {role}: {status}");
        }
    }

    for (role, key) in &keys {
        let status =
            server.anonymous(Method::GET, "/").bearer_auth(key).send().await.unwrap().status();
        assert_eq!(
            status,
            if VIEWERS.contains(role) || *role == "admin" { 200 } else { 403 },
            "the Lab as {role}"
        );
    }
    app.run(&["key", "revoke", "read key"]);
    assert!(!app.run(&["key", "list"]).0.contains("read key"));
    eventually(async || {
        let response = server
            .anonymous(Method::GET, "/api/v1/rankings")
            .bearer_auth(&keys[0].1)
            .send()
            .await
            .unwrap();
        (response.status() == 401).then_some(()).ok_or("a revoked key is refused".to_owned())
    })
    .await;
}

#[tokio::test]
async fn an_instance_serves_only_the_routes_of_its_role() {
    let app = App::new();
    for (role, expected) in [
        ("api", [200, 404, 404, 404]),
        ("ingest", [404, 200, 404, 404]),
        ("lab", [404, 404, 200, 200]),
    ] {
        let server = app.serve(&["--role", role]).await;
        let calls = [
            (Method::GET, "/api/v1/rankings"),
            (Method::POST, "/api/v1/events"),
            (Method::GET, "/api/v1/formulas"),
            (Method::GET, "/"),
        ];
        for ((method, path), expected) in calls.into_iter().zip(expected) {
            assert_eq!(server.call(method, path, &json!([])).await.0, expected, "{path} on {role}");
        }
        let tracked = server.call(Method::POST, "/api/v1/track", &json!([])).await.0;
        assert_eq!(tracked, expected[1], "tracking on {role}");
        assert!(server.text("/shelf.js").await.contains("ranking-shelf"));
    }
}

#[tokio::test]
async fn the_printed_link_works_once_and_its_session_outlives_a_restart() {
    let app = App::new().with("ADMIN_KEY", "");
    let server = app.serve(&[]).await;
    let log = server.log();
    let link = log
        .split_whitespace()
        .find_map(|word| word.strip_prefix(&server.origin)?.strip_prefix("/sign-in?"))
        .unwrap();
    let follow =
        async || server.anonymous(Method::GET, &format!("/sign-in?{link}")).send().await.unwrap();
    let (first, second) = (follow().await, follow().await);
    assert_eq!((first.status().as_u16(), second.status().as_u16()), (303, 403));
    let cookie = header(&first, "set-cookie");
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Lax"), "{cookie}");
    let cookie = cookie.split(';').next().unwrap();
    for key in ["", "link"] {
        assert_eq!(
            server
                .anonymous(Method::GET, "/api/v1/formulas")
                .bearer_auth(key)
                .send()
                .await
                .unwrap()
                .status(),
            401
        );
    }

    drop(server);
    let server = app.serve(&[]).await;
    let signed_in = |method, path| server.anonymous(method, path).header("cookie", cookie);
    let page = signed_in(Method::GET, "/").send().await.unwrap();
    assert!(
        page.status() == 200
            && header(&page, "content-security-policy").contains("default-src 'none'")
    );
    for (origin, expected) in
        [("https://elsewhere.example", 403), ("null", 403), (server.origin.as_str(), 204)]
    {
        let hide = signed_in(Method::PUT, "/api/v1/hidden/1").header("origin", origin);
        assert_eq!(hide.send().await.unwrap().status(), expected, "{origin}");
    }
    let socket = signed_in(Method::GET, "/")
        .header("upgrade", "websocket")
        .header("origin", "https://elsewhere.example");
    assert_eq!(socket.send().await.unwrap().status(), 403);

    signed_in(Method::POST, "/sign-out").send().await.unwrap();
    let page = signed_in(Method::GET, "/?mode=count").send().await.unwrap();
    assert_eq!(header(&page, "location"), "/sign-in?next=%2F%3Fmode%3Dcount");
}

#[tokio::test]
async fn the_form_takes_lab_keys_and_returns_only_to_this_site() {
    let app = App::new();
    let server = app.serve(&[]).await;
    let submit = async |key: &str, next: &str| {
        let request = server.anonymous(Method::POST, &format!("/sign-in?next={next}"));
        let form = request
            .header("content-type", "application/x-www-form-urlencoded")
            .body(format!("key={key}"));
        let response = form.send().await.unwrap();
        (response.status().as_u16(), header(&response, "location").to_owned())
    };
    assert_eq!(submit("wrong", "/").await.0, 403);
    assert_eq!(submit(&app.add_key("ingest", &[]), "/").await.0, 403);
    assert_eq!(
        submit(&app.add_key("viewer", &[]), "%2F%3Fmode%3Dcount").await,
        (303, "/?mode=count".to_owned())
    );
    for elsewhere in [
        "https://elsewhere.example",
        "//elsewhere.example",
        "/%5Celsewhere.example",
        "/%09/elsewhere.example",
    ] {
        assert_eq!(submit(ADMIN_KEY, elsewhere).await, (303, "/".to_owned()));
    }
}

#[tokio::test]
async fn a_public_url_means_the_same_however_it_is_written() {
    let app = App::new();
    for (url, origin, expected) in [
        ("https://lab.example:443", "https://lab.example", 303),
        ("HTTP://Lab.Example:80/", "http://lab.example", 303),
        ("https://[::1]:443", "https://[::1]", 303),
        ("https://lab.example:8443", "https://lab.example:8443", 303),
        ("https://lab.example:80", "https://lab.example", 403),
    ] {
        let server = app.serve(&["--public-url", url]).await;
        let sign_out = || server.anonymous(Method::POST, "/sign-out");
        let status = sign_out().header("origin", origin).send().await.unwrap().status();
        assert_eq!(status, expected, "{url}");

        let proxied =
            sign_out().header("host", "B.example:443").header("origin", "https://b.example");
        assert_eq!(proxied.send().await.unwrap().status(), 303, "a proxy may add the port");
    }
}
