//! Finds a product, and explains its rank.

use std::collections::HashMap;

use app::{
    lab::{
        overview::Holding,
        sheet::{Sheet, empty},
        why::{Absence, Explanation, Matches, Shoppers},
    },
    ui::format::shortened,
};
use engine::{BoardSpec, Result, Snapshot, compute};
use scoring::{
    Board, Formula, Grain, Hour, ProductKey, Signal, Window,
    analysis::{Ledger, flip, leaders},
};

use super::{
    compare::by_key,
    sheet::{Case, long_job, product},
};
use crate::backend::handlers::Show;

const MATCHES_SHOWN: usize = 12;
const MAX_SEARCH_WORDS: usize = 8;
const BOARDS_SHOWN: i32 = 30;

pub async fn sheet(case: &Case<'_>, show: Show<Sheet>) -> Result<Sheet> {
    let search = case.parameter("q").unwrap_or_default().trim();
    let Some(id) = case.parameter("product").filter(|_| search.is_empty()) else {
        let matches = case.lab.in_turn(find(case, search)).await?;
        return Ok(case.draw(move |reader| matches.sections(reader)).await);
    };
    let Some(key) = case.catalog().key(id) else {
        let advice = format!("No product has the id “{}”. Search for it above.", shortened(id, 60));
        return Ok(case.sheet(|_| vec![empty("There is no such product", advice)]));
    };
    // A column of Compare asks about its own formula.
    let other = case.lab.in_turn(by_key(case, case.parameter("under").unwrap_or_default())).await?;
    let (under, formula) = other.map(|it| (it.label, it.formula)).unzip();
    let spec = BoardSpec { formula: formula.unwrap_or(case.spec.formula), ..case.spec.clone() };
    let explanation = Explanation { under, ..case.lab.in_turn(explain(case, &spec, key)).await? };
    let early = explanation.clone();
    show(case.draw(move |reader| early.sections(reader)).await);
    let explanation =
        Explanation { shoppers: Some(long_job(shoppers(case, &spec, key)).await?), ..explanation };
    Ok(case.draw(move |reader| explanation.sections(reader)).await)
}

async fn find(case: &Case<'_>, search: &str) -> Result<Matches> {
    let (board, snapshot) = (case.board(case.spec.formula).await?, case.study.snapshot.clone());
    let (search, spec) = (search.to_owned(), case.spec.clone());
    Ok(compute(move || {
        let mut keys = if search.is_empty() {
            leaders(&board, MATCHES_SHOWN)
        } else {
            matching(&snapshot, &board, &search)
        };
        let total = keys.len();
        keys.truncate(MATCHES_SHOWN);
        let row =
            |(&key, rank)| (product(&snapshot.catalog, key), rank, absence(&snapshot, &spec, key));
        Matches {
            rows: keys.iter().zip(board.ranks(&keys)).map(row).collect(),
            search: shortened(&search, 60),
            total,
        }
    })
    .await)
}

/// The products whose id, name and brand hold every word: an exact id first, then by rank.
fn matching(snapshot: &Snapshot, board: &Board, search: &str) -> Vec<ProductKey> {
    let (catalog, lower) = (&snapshot.catalog, search.to_lowercase());
    let words: Vec<&str> = lower.split_whitespace().take(MAX_SEARCH_WORDS).collect();
    let (exact, mut found, mut text) = (catalog.key(search), Vec::new(), String::new());
    let count = catalog.len() as ProductKey;
    // In short runs, since new products wait while the ids are lent.
    for start in (0..count).step_by(4096) {
        catalog.with_ids(|ids| {
            for key in start..count.min(start + 4096) {
                let details = catalog.details(key);
                text.clear();
                text.extend([
                    ids.id(key),
                    " ",
                    details.name.unwrap_or_default(),
                    " ",
                    details.brand.unwrap_or_default(),
                ]);
                if text.is_ascii() {
                    text.make_ascii_lowercase()
                } else {
                    text = text.to_lowercase()
                }
                if words.iter().all(|word| text.contains(word)) {
                    let standing = (
                        board.score(key).max(0.0).to_bits(),
                        catalog.products().id_order[key as usize],
                    );
                    found.push(std::cmp::Reverse((Some(key) == exact, standing, key)));
                }
            }
        });
    }
    found.sort_unstable();
    found.into_iter().map(|found| found.0.2).collect()
}

fn absence(snapshot: &Snapshot, spec: &BoardSpec, key: ProductKey) -> Option<Absence> {
    let (catalog, category) = (&snapshot.catalog, spec.segment.category.as_deref());
    if snapshot.settings.hidden.contains_key(&catalog.id(key)) {
        Some(Absence::Hidden)
    } else if catalog.is_excluded(key) {
        Some(Absence::Unavailable)
    } else {
        (category.is_some() && catalog.details(key).category != category)
            .then_some(Absence::OtherCategory)
    }
}

async fn explain(case: &Case<'_>, spec: &BoardSpec, key: ProductKey) -> Result<Explanation> {
    let (BoardSpec { formula, moment, .. }, snapshot) = (spec.clone(), case.study.snapshot.clone());
    let keys = [key];
    let (board, live, history, counts, ranks) = tokio::try_join!(
        case.board(formula),
        case.board(case.live.formula),
        case.study.history(moment),
        case.engine.counts(&snapshot, spec, &keys),
        case.study.ranks_over_time(formula, moment, BOARDS_SHOWN, key),
    )?;
    let (absence, signals) = (absence(&snapshot, &case.spec, key), case.signals());
    Ok(compute(move || {
        let (ledger, rank) = (Ledger::new(&history, &formula, moment, key), board.ranks(&keys)[0]);
        let goal =
            if rank.is_some_and(|rank| rank as usize <= Holding::TOP) { 1 } else { Holding::TOP };
        let neighbour = rank.and_then(|rank| board.top(rank as usize - 1).pop()).map(|above| {
            (
                product(&snapshot.catalog, above.product),
                Signal::ALL.map(|signal| flip(&board, key, above.product, signal)),
            )
        });
        Explanation {
            product: product(&snapshot.catalog, key),
            formula,
            under: None,
            moment,
            newest: moment.shifted(Window::new(&formula, moment).end - moment.index()),
            absence,
            rank,
            live_rank: live.ranks(&keys)[0],
            on_board: board.count(),
            score: ledger.score(),
            signals,
            fresh: ledger.fresh(),
            carried: ledger.carried(),
            ranks,
            goal,
            needs: Signal::ALL.map(|signal| ledger.events_needed(&board, signal, goal)),
            order_price: ledger.order_price(),
            neighbour,
            events: counts[0].events,
            shoppers: None,
        }
    })
    .await)
}

/// Over the board's own period, without carry-over, as its counts are.
async fn shoppers(case: &Case<'_>, spec: &BoardSpec, key: ProductKey) -> Result<[Shoppers; 4]> {
    let window = Window::new(&Formula { carry: 0.0, ..spec.formula }, spec.moment);
    let (hours, zone) = (if window.grain == Grain::Day { 24 } else { 1 }, case.engine.zone());
    let [from, to] =
        [*window.indexes().start(), window.end + 1].map(|index| zone.start_of(Hour(index * hours)));
    let mut by_user = [(); 4].map(|()| HashMap::new());
    let count = |event: engine::Event| {
        if event.product == key
            && !event.user.is_empty()
            && case.spec.segment.audience.includes(event.audience)
            && let Some(counter) = event.activity.kind().counter()
            && counter == counter.signal().metrics()[0]
        {
            *by_user[counter.signal() as usize].entry(event.user).or_insert(0) += 1;
        }
    };
    case.engine.scan_events(from, to, count).await?;
    Ok(by_user.map(|users| Shoppers {
        events: users.values().sum(),
        distinct: users.len() as i64,
        most_by_one: users.values().copied().max().unwrap_or(0),
    }))
}
