//! A team's own metrics table, on real servers.

use testing::{TestMariaDb, TestPostgres};

use crate::{App, board};

const TABLE: &str = "
    CREATE TABLE product_metrics (
        id INT, product_id BIGINT, metric_date DATE, view_count BIGINT, like_count INT,
        sales_count DECIMAL(10, 2), updated_at TIMESTAMP NULL);
    INSERT INTO product_metrics VALUES
        (1, 1234567890123456789, '2026-03-14', 100, 10, 2, '2026-04-01 10:00:00'),
        (2, 7, '2026-03-14', 5, NULL, 0, NULL),
        (3, 7, '2026-03-13', 50, 0, 0, NULL);";
const PASSWORD: &str = "s3cret-word";

fn check(app: &App, address: &str) {
    let (printed, notices) = app.run(&["import", address]);
    let formula = app.file("formula.json", r#"{"mode": "count"}"#);
    let expected = [("1234567890123456789".to_owned(), 13.4), ("7".to_owned(), 1.0)];
    assert_eq!(board(app, &["--formula", &formula]), expected);
    let again = app.run(&["import", address]).0;
    assert!(again.contains("already imported"), "{again}");

    let missing = app.fail(&["import", address, "--table", "no`such\"; --"]);
    assert!(missing.contains("exist") || missing.contains("denied"), "{missing}");
    let malformed = app.fail(&["import", &address.replace("127.0.0.1:", "127.0.0.1:x")]);
    let malformed = malformed + &app.fail(&["import", &address.replace("://", ":/")]);
    let list = app.run(&["imports"]).0;
    assert!(list.contains("table product_metrics"), "{list}");
    assert!(![printed, notices, again, missing, malformed, list].concat().contains(PASSWORD));
}

#[tokio::test]
async fn a_mariadb_table_is_read() {
    let server = TestMariaDb::start().await;
    server.run(&format!(
        "CREATE DATABASE shop; USE shop; {TABLE}
         CREATE USER reader@localhost IDENTIFIED BY '{PASSWORD}'; GRANT SELECT ON shop.* TO reader@localhost;"
    ));
    let address = format!("mysql://reader:{PASSWORD}@127.0.0.1:{}/shop", server.port);
    check(&App::new(), &address);

    server.run(
        "USE shop; SET time_zone = '+09:00';
         CREATE TABLE sales (ordered_at TIMESTAMP, sku TEXT, price DECIMAL(9, 3));
         INSERT INTO sales VALUES ('2026-03-14 01:00:00', 'A', 1.125);",
    );
    let app = App::in_zone("Asia/Seoul");
    let (printed, _) = app.run(&["import", &address, "--table", "sales", "--dry-run"]);
    assert!(printed.contains("2026-03-14, 01:00") && printed.contains("1.125"), "{printed}");
}

#[tokio::test]
async fn a_postgresql_table_is_read_into_a_postgresql_store() {
    let server = TestPostgres::start().await;
    server.run(TABLE);
    server.run("CREATE DATABASE store");
    let app = App::new()
        .with("DATABASE_URL", &format!("postgres://postgres@127.0.0.1:{}/store", server.port));
    check(&app, &server.url().replace("postgres@", &format!("postgres:{PASSWORD}@")));

    let before = board(&app, &[]);
    let views = app.file("views.csv", "date,sku,views\n2026-03-14,8,1000");
    app.run(&["import", &views, "--overlap", "replace", "--dry-run"]);
    app.run(&["import", &views, "--overlap", "replace"]);
    assert_eq!(board(&app, &[])[0], ("8".to_owned(), 100.0));
    app.run(&["imports", "undo", "2"]);
    assert_eq!(board(&app, &[]), before);
}
