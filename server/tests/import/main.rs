//! `import`, `imports` and `export`, through the real binary.

#[path = "../product/app.rs"]
mod app;
mod cases;
mod commands;
mod real_orders;
mod shops;
mod tables;

use app::App;

/// The product ids and scores that `rank` prints.
fn board(app: &App, arguments: &[&str]) -> Vec<(String, f64)> {
    app::scores(&app.json(&[&["rank", "--format", "json"], arguments].concat())["items"])
}

fn ids(app: &App) -> Vec<String> {
    board(app, &[]).into_iter().map(|(id, _)| id).collect()
}
