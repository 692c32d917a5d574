use std::{process::Stdio, time::Duration};

use reqwest::Method;
use serde_json::json;
use testing::{Process, eventually};

use crate::{App, board, ids};

const A: &str = "date,event,sku\n2026-03-14,view,A\n2026-03-14,view,A\n";
const B: &str = "date,event,sku\n2026-03-14,view,B\n";

#[test]
fn an_import_is_made_once_listed_and_undone() {
    let app = App::new();
    let (a, b) = (app.file("a.csv", A), app.file("b.csv", B));
    assert_eq!(
        app.run(&["import", &a]).0,
        "Imported a.csv as import 1: 2 rows, 1 product, 2026-03-14.\n"
    );
    assert!(
        app.run(&["import", &app.file("copy.csv", A)]).0.contains("is already imported, as a.csv")
    );
    assert_eq!(board(&app, &[]), [("A".to_owned(), 0.2)]);

    assert!(app.fail(&["import", &b]).contains("--overlap replace"));
    let tried = app.run(&["import", &b, "--overlap", "replace", "--dry-run"]).0;
    assert!(tried.contains("1 product would enter, 1 would leave and 0 would move"), "{tried}");
    assert_eq!(ids(&app), ["A"]);
    app.run(&["import", &b, "--overlap", "replace"]);
    assert_eq!(ids(&app), ["B"]);
    assert!(app.run(&["imports", "list"]).0.contains("replaces days of import 1"));
    app.run(&["imports", "undo", "2"]);
    assert_eq!(ids(&app), ["A"]);
    assert!(app.fail(&["imports", "undo", "2"]).contains("no import 2"));
}

#[test]
fn one_bad_file_keeps_all_out_and_names_the_option_that_helps() {
    let app = App::new();
    let good = app.file("a.csv", A);
    for (content, cause) in [
        (&b"date,event,sku\n03/04/2026,view,B"[..], "--date-order dmy"),
        (b"date;sku;price\n2026-03-15;B;1,234", "--decimal comma"),
        (b"sku,name\nB,\xb8\xd3\xb1\xd7", "--encoding cp949"),
        (b"date,event,thing\n2026-03-15,view,B", "--map product_id=COLUMN"),
        (B.as_bytes(), "other.csv overlap on some days"),
    ] {
        let error = app.fail(&["import", &good, &app.file("other.csv", content)]);
        assert!(error.contains(cause), "{error}");
    }
    assert!(
        app.fail(&["import", &good, "missing.csv"])
            .contains("missing.csv: the file cannot be read")
    );
    assert_eq!(ids(&app), [""; 0]);
}

#[test]
fn corrections_are_remembered_for_the_next_file_with_the_same_header() {
    let app = App::new();
    let file = |day| {
        app.file(
            "day.csv",
            format!("date,thing,price,status\n2026-03-{day},A,5,sent\n2026-03-{day},B,5,9"),
        )
    };
    let corrections =
        ["--map", "product_id=thing", "--status", "9=ignore", "--status", "sent=count"];
    app.run(&[&["import", &file(14)], &corrections[..]].concat());
    assert!(
        app.run(&["import", &file(15)]).1.contains("with the corrections made to the last file")
    );
    assert_eq!(ids(&app), ["A"]);
    assert!(app.fail(&["import", &file(16), "--fresh"]).contains("--map product_id=COLUMN"));
}

#[test]
fn a_store_that_is_empty_again_can_take_another_zone() {
    let app = App::in_zone("Asia/Seoul");
    app.run(&["import", &app.file("a.csv", A)]);
    app.run(&["imports", "undo", "1"]);
    let app = app.with("TIMEZONE", "Europe/Paris");
    app.run(&["import", &app.file("b.csv", B)]);
    assert_eq!(ids(&app), ["B"]);
}

#[test]
fn export_does_not_overwrite_unasked() {
    let app = App::new();
    app.run(&["import", &app.file("a.csv", A)]);
    let own = app.file("catalog.csv", "mine");
    assert!(app.fail(&["export", app.folder.path().to_str().unwrap()]).contains("pass --force"));
    assert_eq!(std::fs::read_to_string(own).unwrap(), "mine");
}

#[tokio::test]
async fn a_running_server_serves_an_import_and_its_live_events_are_not_replaced() {
    let app = App::new();
    let server = app.serve(&[]).await;
    let now = jiff::Timestamp::now();
    let event = json!([{"type": "view", "product_id": "live", "timestamp": now.to_string()}]);
    server.post("/api/v1/events", &event).await;
    let file = app.file("today.csv", format!("time,event,sku\n{now},view,A\n{now},view,A"));
    assert!(
        app.fail(&["import", &file, "--overlap", "replace"])
            .contains("live events, which cannot be replaced")
    );
    app.run(&["import", &file, "--overlap", "add"]);
    let date = format!("date={}", now.strftime("%F"));
    eventually(async || match server.board(&date).await {
        board if board == [("A".to_owned(), 0.2), ("live".to_owned(), 0.1)] => Ok(()),
        board => Err(format!("{board:?}")),
    })
    .await;
}

#[tokio::test]
async fn only_an_editor_may_upload_and_only_up_to_the_limit() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    let app = App::new();
    let viewer = app.add_key("viewer", &[]);
    let server = app.serve(&[]).await;
    let upload = || server.anonymous(Method::POST, "/fn/edit/upload?name=a.csv").body(A);
    assert_eq!(upload().send().await.unwrap().status(), 401);
    assert_eq!(upload().bearer_auth(&viewer).send().await.unwrap().status(), 403);
    let id =
        upload().bearer_auth(crate::app::ADMIN_KEY).send().await.unwrap().text().await.unwrap();
    for (name, body) in
        [("import-step", json!({"upload": id, "step": "Start"})), ("undo-import", json!(1))]
    {
        let answer = server
            .anonymous(Method::POST, "/fn/edit/change")
            .bearer_auth(&viewer)
            .json(&json!({"change": {"name": name, "body": body}}))
            .send()
            .await;
        assert!(answer.unwrap().text().await.unwrap().contains("needs the editor role"));
    }

    let mut socket = tokio::net::TcpStream::connect(("127.0.0.1", server.port)).await.unwrap();
    let (key, length) = (crate::app::ADMIN_KEY, import::limits::UPLOAD_BYTES + 1);
    let head = format!(
        "POST /fn/edit/upload?name=a HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {key}\r\nContent-Length: {length}\r\n\r\n"
    );
    socket.write_all(head.as_bytes()).await.unwrap();
    let mut status = [0; 12];
    socket.read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[test]
fn a_killed_import_counts_wholly_or_not_at_all() {
    let hours = (0..1500).map(|hour| 1_750_000_000 + 3600 * hour);
    let rows: String = hours.map(|time| format!("{time},view,P{},Name\n", time % 7)).collect();
    let content = "timestamp,event,sku,name\n".to_owned() + &rows;
    let totals = |app: &App| {
        let folder = app.folder.path().join("export");
        app.command(&["export", "--force", "--hours", folder.to_str().unwrap()]).output().unwrap();
        ["totals.csv", "catalog.csv"]
            .map(|name| std::fs::read_to_string(folder.join(name)).unwrap_or_default())
    };
    let whole = App::new();
    whole.run(&["import", &whole.file("events.csv", &content)]);
    let whole = totals(&whole);

    // Each try is killed once the store has grown a little further, until one gets through.
    let mut interrupted = 0;
    for size in (1..).map(|step| step * 300_000) {
        let app = App::new();
        let file = app.file("events.csv", &content);
        let mut import = Process::spawn(
            app.command(&["import", &file]).stdout(Stdio::null()).stderr(Stdio::null()),
        );
        let written = || {
            app.folder.path().join("data/store.sqlite-wal").metadata().map_or(0, |file| file.len())
        };
        while written() < size && import.0.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        import.end("KILL");
        let found = totals(&app);
        if found == whole {
            break;
        }
        assert_eq!(found, ["", ""]);
        interrupted += 1;
        app.run(&["import", &file]);
        assert_eq!(totals(&app), whole);
    }
    assert!(interrupted > 0);
}
