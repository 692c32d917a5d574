//! Which board a request to the ranking API means.

use std::{collections::BTreeMap, sync::LazyLock};

use axum::{extract::FromRequestParts, http::request::Parts};
use engine::{BoardQuery, Engine, Error, Visitor};
use scoring::{
    AgeBand, Audience, Condition, Day, Filter, Gender, Moment, Period, Range, Texts, Wanted,
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    Problem,
    extract::{WhichRanking, from_query},
};
use crate::{auth::Reader, selection::Selection};

const ATTRIBUTES: &str = "attributes.";
const MAX_ATTRIBUTES: usize = 10;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Which {
    /// A named ranking; `all` by default.
    ranking: Option<String>,
    /// `2026-04-10` or `20260410`; today by default.
    #[param(value_type = Option<String>)]
    date: Option<Day>,
    #[param(inline)]
    period: Option<Period>,
    /// From 0 to 23, for the hour period; the current one by default.
    hour: Option<u8>,
    category: Option<String>,
    gender: Option<String>,
    age: Option<String>,
    /// The id of a preview, whose draft formula is then used.
    pub preview: Option<String>,
    /// The shopper's id. While an experiment runs, they get their arm.
    user: Option<String>,
    /// The shopper's own gender, for an experiment with an audience; `gender` by default.
    user_gender: Option<String>,
    /// The shopper's own age, likewise.
    user_age: Option<String>,
    /// An arm of the running experiment, for a shop that assigns users itself.
    arm: Option<String>,
    /// Any experiment but this one is passed over.
    experiment: Option<String>,
}

/// Describes the filters. `attributes.NAME` is one more, which may be repeated too.
#[derive(Default, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Narrowing {
    /// Only these brands; repeatable.
    brand: Option<Vec<String>>,
    /// Products to leave out; repeatable.
    exclude: Option<Vec<String>>,
    min_price: Option<f64>,
    max_price: Option<f64>,
}

/// A board, as a query string asks for it.
pub struct Asked {
    pub board: Which,
    filter: Filter,
    /// The parameters that say nothing of the board.
    others: Vec<String>,
}

impl<S: Sync> FromRequestParts<S> for Asked {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Ok(Self::read(parts.uri.query().unwrap_or_default())?)
    }
}

static KNOWN: LazyLock<Vec<String>> = LazyLock::new(|| {
    let parameters = [Which::into_params(|| None), Narrowing::into_params(|| None)].concat();
    parameters.into_iter().map(|parameter| parameter.name).collect()
});

fn other_names(query: &str) -> Vec<String> {
    let is_known = |name: &str| {
        ["_", "utm_", ATTRIBUTES].iter().any(|start| name.starts_with(start))
            || KNOWN.iter().any(|known| known == name)
    };
    let names = form_urlencoded::parse(query.as_bytes()).map(|(name, _)| name);
    names.filter(|name| !is_known(name)).map(String::from).collect()
}

/// Fails for a parameter that means nothing here, since passing over a misspelt filter would show the
/// whole shop.
fn check_names(others: &[String], own: &[&str]) -> engine::Result<()> {
    let Some(name) = others.iter().find(|name| !own.contains(&name.as_str())) else {
        return Ok(());
    };
    let attribute = format!("{ATTRIBUTES}NAME");
    let known = KNOWN.iter().chain([&attribute]).map(String::as_str).chain(own.iter().copied());
    let known = Vec::from_iter(known).join(", ");
    Err(Error::invalid(
        name.chars().take(60).collect::<String>(),
        format!("is not known; use {known}"),
    ))
}

/// Each part is a condition of its own, so that what is known of one serves every other request.
fn read_filter(query: &str) -> engine::Result<Filter> {
    let (mut found, mut attributes) =
        (Narrowing::default(), BTreeMap::<String, Vec<String>>::new());
    for (name, value) in
        form_urlencoded::parse(query.as_bytes()).filter(|(_, value)| !value.is_empty())
    {
        let price = || {
            let price = value.parse().ok().filter(|price: &f64| price.is_finite());
            price.ok_or_else(|| Error::invalid(&*name, "must be a number"))
        };
        let list = match (&*name, name.strip_prefix(ATTRIBUTES)) {
            ("brand", _) => found.brand.get_or_insert_default(),
            ("exclude", _) => found.exclude.get_or_insert_default(),
            (_, Some(name)) => attributes.entry(name.to_owned()).or_default(),
            (name, None) => {
                match name {
                    "min_price" => found.min_price = Some(price()?),
                    "max_price" => found.max_price = Some(price()?),
                    _ => {}
                }
                continue;
            }
        };
        list.push(value.to_string());
        if list.len() > Condition::MAX_VALUES {
            return Err(Error::invalid(name, format!("has over {} values", Condition::MAX_VALUES)));
        }
    }
    let Narrowing { brand, exclude, min_price: min, max_price: max } = found;
    if attributes.len() > MAX_ATTRIBUTES {
        return Err(Error::invalid(
            "attributes",
            format!("can filter by at most {MAX_ATTRIBUTES} names"),
        ));
    } else if min.zip(max).is_some_and(|(min, max)| min > max) {
        return Err(Error::invalid("min_price", "is above max_price"));
    }
    let brand =
        brand.map(|brands| Condition { brand: Some(Texts(brands)), ..Condition::default() });
    let price = min.or(max).map(|_| Range { min, max });
    let attribute = |(name, values)| Condition {
        attributes: [(name, Wanted::OneOf(Texts(values)))].into(),
        ..Condition::default()
    };
    let conditions = brand.into_iter().chain(attributes.into_iter().map(attribute));
    Ok(Filter { conditions: conditions.collect(), price, exclude: exclude.unwrap_or_default() })
}

impl Asked {
    pub fn read(query: &str) -> engine::Result<Self> {
        Ok(Self {
            board: from_query(query)?,
            filter: read_filter(query)?,
            others: other_names(query),
        })
    }

    /// The board that is asked for, in the experiment's arm that this visitor gets. `own` are the
    /// route's other parameters.
    pub fn query(
        self,
        engine: &Engine,
        reader: Reader,
        own: &[&str],
    ) -> Result<BoardQuery, Problem> {
        let Self { board, filter, others } = self;
        check_names(&others, own)?;
        let Which { ranking, date, period, hour, category, gender, age, preview, .. } = board;
        let selection = Selection { date, period, hour, category, gender, age };
        reader.refuse(preview.is_some(), "previews")?;
        let now = engine.this_hour();
        let previewed = preview.map(|id| engine.read_preview_id(&id)).transpose()?;
        let moment = match previewed.as_ref().and_then(|it| it.moment) {
            Some(moment) if (date, period, hour) == (None, None, None) => moment,
            _ => selection.moment(now)?,
        };
        reader.refuse(moment != Moment::new(moment.period(), now), "other dates or hours")?;
        let (draft, at) = previewed.map(|it| (it.formula, it.at)).unzip();
        let (ranking, segment) = (WhichRanking { ranking }.name(), selection.segment()?);
        // As on an event, a gender or an age that is not recognised is unknown.
        let shopper = Audience {
            gender: board.user_gender.map_or(segment.audience.gender, |it| Gender::recognise(&it)),
            age: board.user_age.map_or(segment.audience.age, |it| AgeBand::recognise(&it)),
        };
        let [user, arm, experiment] = [&board.user, &board.arm, &board.experiment]
            .map(|text| text.as_deref().filter(|text| !text.is_empty() && draft.is_none()));
        let arm =
            engine.settings().arm_for(&ranking, Visitor { user, shopper, arm, experiment })?;
        Ok(BoardQuery {
            ranking,
            draft,
            arm,
            moment,
            segment,
            filter,
            fill: false,
            at: at.flatten(),
        })
    }
}
