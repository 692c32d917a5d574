//! What leaves the Lab: CSV files and printable reports.

use app::lab::{compare::Comparison, report::Report};
use axum::{
    Router,
    extract::{Query, RawQuery, State},
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
    routing::get,
};
use engine::{MAX_PREVIEW_TOP, Result, compute};
use import::csv_text;
use serde::Deserialize;

use super::{
    compare::compare,
    saved,
    sheet::{Case, read_link},
};
use crate::{backend::handlers::Site, context::Context, problem::Problem};

pub fn routes() -> Router<Context> {
    Router::new().route("/ranking.csv", get(ranking)).route("/saved-report", get(report))
}

/// The draft's top 1,000, beside their live ranks.
async fn ranking(site: Site, RawQuery(query): RawQuery) -> Result<Response, Problem> {
    let case = Case::open(&site, read_link(&query.unwrap_or_default())?).await?;
    let formulas = vec![
        ("draft".to_owned(), case.spec.formula.clone()),
        ("live".to_owned(), case.live.formula.clone()),
    ];
    let mut comparison = compare(&case, formulas, MAX_PREVIEW_TOP).await?;
    comparison.rows.truncate(comparison.leaders(0).len());
    Ok(download(comparison).await)
}

async fn download(comparison: Comparison) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (
            header::CONTENT_DISPOSITION,
            format!("attachment; filename=\"{}\"", comparison.file_name("ranking")),
        ),
    ];
    (headers, compute(move || csv(&comparison)).await).into_response()
}

pub fn csv(comparison: &Comparison) -> Vec<u8> {
    write_csv(comparison).expect("a vector takes any length")
}

fn write_csv(comparison: &Comparison) -> anyhow::Result<Vec<u8>> {
    // Without this mark Excel reads the file in the machine's legacy encoding.
    let mut csv = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    let names = comparison.formulas.iter().map(|(name, _)| name.to_lowercase().replace(' ', "_"));
    let per_formula = names.flat_map(|name| [format!("{name}_rank"), format!("{name}_score")]);
    let headings = ["product_id", "name", "brand", "category", "price"]
        .map(String::from)
        .into_iter()
        .chain(per_formula);
    csv.write_record(headings.map(|heading| csv_text(&heading).into_owned()))?;
    for row in &comparison.rows {
        let product = &row.product;
        let texts = [
            Some(&product.id),
            product.name.as_ref(),
            product.brand.as_ref(),
            product.category.as_ref(),
        ];
        let places: Vec<_> = row.ranks.iter().zip(&row.scores).collect();
        csv.serialize((texts.map(|text| text.map(|text| csv_text(text))), product.price, places))?;
    }
    Ok(csv.into_inner()?)
}

#[derive(Deserialize)]
struct Named {
    #[serde(default)]
    name: String,
}

async fn report(
    State(context): State<Context>,
    Query(Named { name }): Query<Named>,
) -> Result<Response, Problem> {
    let nonce = engine::random_token();
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'self' 'unsafe-inline'; img-src 'self'; \
         base-uri 'none'; frame-ancestors 'none'"
    );
    let headers = [(header::CONTENT_SECURITY_POLICY, policy)];
    let Some((report, byline)) = saved::report(&context.engine, &name)? else {
        return Ok((StatusCode::NOT_FOUND, headers, Html(Report::missing())).into_response());
    };
    let page = compute(move || report.document(&name, &format!("Saved by {byline}"), &nonce)).await;
    Ok((headers, Html(page)).into_response())
}
