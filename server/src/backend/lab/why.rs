//! Finds a product, and explains its rank.

use std::collections::HashMap;

use app::{
    lab::{
        overview::Holding,
        sheet::{Sheet, empty},
        why::{Explanation, Matches, Shoppers},
    },
    ui::format::shortened,
};
use engine::{BoardSpec, Result, Snapshot, compute};
use scoring::{
    Board, BySignal, Grain, Hour, ProductKey, Window,
    analysis::{Ledger, flip, leaders},
};

use super::{
    compare::by_key,
    rules::absence,
    sheet::{Case, product},
};
use crate::backend::handlers::Show;

const MATCHES_SHOWN: usize = 12;
const VARIANTS_SHOWN: usize = 100;
const BOARDS_SHOWN: i32 = 30;

pub async fn sheet(case: &Case<'_>, show: Show<Sheet>) -> Result<Sheet> {
    let search = case.parameter("q").unwrap_or_default().trim();
    let Some(id) = case.parameter("product").filter(|_| search.is_empty()) else {
        let matches = case.lab.in_turn(find(case, search)).await?;
        return Ok(case.draw(move |reader| matches.sections(reader)).await);
    };
    let Some(key) = case.catalog().key(id).map(|key| case.catalog().parent(key)) else {
        let advice = format!("No product has the id “{}”. Search for it above.", shortened(id, 60));
        return Ok(case.sheet(|_| vec![empty("There is no such product", advice)]));
    };
    // A column of Compare asks about its own formula.
    let other = case.lab.in_turn(by_key(case, case.parameter("under").unwrap_or_default())).await?;
    let (under, formula) = other.map(|it| (it.label, it.formula)).unzip();
    let spec = BoardSpec {
        formula: formula.unwrap_or_else(|| case.spec.formula.clone()),
        ..case.spec.clone()
    };
    let explanation = Explanation { under, ..case.lab.in_turn(explain(case, &spec, key)).await? };
    let early = explanation.clone();
    show(case.draw(move |reader| early.sections(reader)).await);
    let explanation = Explanation {
        shoppers: Some(case.lab.in_long_turn(shoppers(case, &spec, key)).await?),
        ..explanation
    };
    Ok(case.draw(move |reader| explanation.sections(reader)).await)
}

async fn find(case: &Case<'_>, search: &str) -> Result<Matches> {
    let (board, snapshot) = (case.board(&case.spec.formula).await?, case.study.snapshot.clone());
    let (search, spec) = (search.to_owned(), case.spec.clone());
    Ok(compute(move || {
        let mut keys = if search.is_empty() {
            leaders(&board, MATCHES_SHOWN)
        } else {
            matching(&snapshot, &board, &search)
        };
        let total = keys.len();
        keys.truncate(MATCHES_SHOWN);
        let row = |(&key, rank)| {
            (product(&snapshot.catalog, key), rank, absence(&snapshot, &spec, &board, key))
        };
        Matches {
            rows: keys.iter().zip(board.ranks(&keys)).map(row).collect(),
            search: shortened(&search, 60),
            total,
        }
    })
    .await)
}

/// The products that match, or whose variants do: an exact id first, then by rank.
fn matching(snapshot: &Snapshot, board: &Board, search: &str) -> Vec<ProductKey> {
    let catalog = &snapshot.catalog;
    let (exact, mut found) =
        (catalog.key(search).map(|key| catalog.parent(key)), catalog.search(search));
    found.sort_by_cached_key(|&key| {
        let standing =
            (board.score(key).max(0.0).to_bits(), catalog.products().id_order[key as usize]);
        std::cmp::Reverse((Some(key) == exact, standing))
    });
    found
}

async fn explain(case: &Case<'_>, spec: &BoardSpec, key: ProductKey) -> Result<Explanation> {
    let (BoardSpec { formula, moment, .. }, snapshot) = (spec.clone(), case.study.snapshot.clone());
    let keys = [key];
    let mut with_repeats = spec.clone();
    with_repeats.formula.repeats = scoring::Repeats::All;
    let (board, live, history, counts, ranks) = tokio::try_join!(
        case.board(&formula),
        case.board(&case.live.formula),
        case.study.history(moment),
        case.engine.counts(&snapshot, &with_repeats, &keys),
        case.study.ranks_over_time(formula.clone(), moment, BOARDS_SHOWN, key),
    )?;
    let (signals, spec) = (case.signals(), spec.clone());
    Ok(compute(move || {
        let (ledger, rank) = (Ledger::new(&history, &formula, moment, key), board.ranks(&keys)[0]);
        let (steps, by_score) = (board.steps(key), board.by_score());
        let is_near = steps.boosted.is_some_and(|rank| rank as usize <= Holding::TOP);
        let goal = if is_near { 1 } else { Holding::TOP };
        let above = steps.boosted.and_then(|rank| by_score.top(rank as usize - 1).pop());
        let neighbour = above.filter(|_| !formula.is_rising()).map(|above| {
            (
                product(&snapshot.catalog, above.product),
                formula.weights.map(|signal, _| flip(&by_score, key, above.product, signal)),
            )
        });
        let (pipeline, terms) = (history.pipeline(&spec), history.terms(&spec.window()));
        let parts = pipeline.parts_by_variant(&terms, key);
        let mut variants: Vec<(_, f64)> = (parts.iter().filter(|_| parts.len() > 1))
            .map(|(member, parts)| (product(&snapshot.catalog, *member), parts.values().sum()))
            .collect();
        variants.sort_by(|a, b| b.1.total_cmp(&a.1));
        variants.truncate(VARIANTS_SHOWN);
        Explanation {
            product: product(&snapshot.catalog, key),
            formula: formula.clone(),
            under: None,
            variants,
            moment,
            newest: moment.shifted(Window::new(&formula, moment).end - moment.index()),
            absence: absence(&snapshot, &spec, &board, key),
            steps,
            is_arranged: board.is_arranged(),
            rise: formula.is_rising().then(|| pipeline.rise(&terms, key)),
            rank,
            live_rank: live.ranks(&keys)[0],
            on_board: board.count(),
            score: ledger.score(),
            signals,
            fresh: ledger.fresh(),
            carried: ledger.carried(),
            ranks,
            goal,
            needs: formula.weights.map(|signal, _| ledger.events_needed(&board, signal, goal)),
            usual_order: ledger.usual_order(),
            neighbour,
            events: counts[0].events.clone(),
            shoppers: None,
        }
    })
    .await)
}

/// Over the board's own period, without carry-over, as its counts are.
async fn shoppers(
    case: &Case<'_>,
    spec: &BoardSpec,
    key: ProductKey,
) -> Result<BySignal<Shoppers>> {
    let window = Window::own_period(&spec.formula, spec.moment);
    let (hours, zone) = (if window.grain == Grain::Day { 24 } else { 1 }, case.engine.zone());
    let [from, to] =
        [*window.indexes().start(), window.end + 1].map(|index| zone.start_of(Hour(index * hours)));
    let mut by_user = BySignal::<HashMap<_, i64>>::default();
    let count = |event: engine::Event| {
        if case.catalog().parent(event.product) == key
            && !event.user.is_empty()
            && case.spec.segment.audience.includes(event.audience)
            && let Some(counter) = event.activity.kind().counter()
            && counter.total == scoring::Total::Events
        {
            *by_user[counter.signal].entry(event.user).or_insert(0) += 1;
        }
    };
    case.engine.scan_events(from, to, count).await?;
    Ok(by_user.map(|_, users| Shoppers {
        events: users.values().sum(),
        distinct: users.len() as i64,
        most_by_one: users.values().copied().max().unwrap_or(0),
    }))
}
