//! `POST /api/v1/previews`: the Lab's re-scoring, for programs.

use axum::{Json, extract::State};
use engine::{Error, PreviewRequest, Previewed};
use scoring::{Day, Formula, Period};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Problem,
    extract::{Body, FORMULA_BODY, WhichRanking},
};
use crate::{context::Context, selection::Selection};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPreview {
    formula: Formula,
    /// The ranking whose live formula the draft is compared with; `all` by default.
    ranking: Option<String>,
    /// The latest day with data by default.
    #[schema(value_type = Option<String>, format = Date)]
    date: Option<Day>,
    period: Option<Period>,
    hour: Option<u8>,
    category: Option<String>,
    gender: Option<String>,
    age: Option<String>,
    /// How deep to compare: 100 by default, 1,000 at most.
    top: Option<usize>,
    /// When scheduled rules are judged: in shop time, or with an offset. By default now, or at the
    /// end of a past board.
    at: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Preview {
    /// For `GET /api/v1/rankings?preview=`.
    id: String,
    /// The scratch sorted set with the draft's `top` products, and at least 100.
    key: String,
    /// Why the scratch set could not be written, if so.
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
    #[schema(value_type = String, format = Date)]
    date: Day,
    /// The draft's top products, then those that dropped out of the live formula's top.
    movements: Vec<Movement>,
}

#[derive(Serialize, ToSchema)]
struct Movement {
    product_id: String,
    /// Under the draft; null off the board.
    rank: Option<u32>,
    score: f64,
    /// Under the live formula; null off the board.
    previous_rank: Option<u32>,
    /// Left out unless a rule of the draft put it here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pinned: bool,
}

/// Compare a draft formula with the live one
#[utoipa::path(post, path = "/api/v1/previews", operation_id = "preview",
    request_body = NewPreview, responses((status = 200, body = Preview)))]
pub async fn create(
    State(context): State<Context>,
    Body(new): Body<NewPreview, FORMULA_BODY>,
) -> Result<Json<Preview>, Problem> {
    let NewPreview { formula, ranking, date, period, hour, category, gender, age, top, at } = new;
    let (engine, selection) =
        (&context.engine, Selection { date, period, hour, category, gender, age });
    let moment = selection.moment(engine.latest_hour(&*engine.snapshot().await?))?;
    let read =
        |text: String| text.parse().map(|it| engine.zone().wall_time(it)).or_else(|_| text.parse());
    let at = at.map(read).transpose().map_err(|error| Error::invalid("at", error))?;
    let mut spec = engine.spec(formula.clone(), moment, selection.segment()?);
    spec.at = at.unwrap_or(spec.at);
    let request = PreviewRequest {
        scratch: None,
        ranking: WhichRanking { ranking }.name(),
        spec,
        top: top.unwrap_or(100),
    };
    let preview = context.lab.preview(request).await?;
    let movements = preview.movements.iter().map(|movement| Movement {
        product_id: preview.snapshot.catalog.id(movement.product),
        rank: movement.rank,
        score: movement.score,
        previous_rank: movement.previous_rank,
        pinned: preview.draft.is_pinned(movement.product),
    });
    Ok(Json(Preview {
        id: engine.preview_id(&Previewed { formula, moment: date.map(|_| moment), at }),
        warning: preview.redis_problem.as_ref().map(ToString::to_string),
        date: moment.day(),
        movements: movements.collect(),
        key: preview.key,
    }))
}
