//! What a staged import would do to the top of the ranking, on the latest day and on its own.

use engine::{Bucket, DEFAULT_RANKING, Engine, Result, Snapshot, compute};
use import_model::{Product, Trial, TrialRow};
use scoring::{Day, Moment, ProductKey, Signal};

/// `days` are the first and the last that the import has events on.
pub(crate) async fn trial(
    engine: &Engine,
    [before, after]: [&Snapshot; 2],
    days: Option<(Day, Day)>,
) -> Result<Trial> {
    let [latest_before, latest_after] = [before, after].map(|it| engine.latest_hour(it).day());
    let own_days = || days.into_iter().flat_map(|(first, last)| first.through(last));
    let is_touched = |&day: &Day| {
        day < latest_before
            && before.summary(Bucket::of_day(day)) != after.summary(Bucket::of_day(day))
    };
    let earlier: Vec<Day> = own_days().rev().filter(is_touched).collect();
    // The user is waiting, so a large shop is tried on fewer days.
    let most = (300_000 / after.catalog.len().max(1)).clamp(3, 31);

    let mut trial = Trial {
        day: latest_before,
        latest_before,
        latest_after,
        earlier_days: 0,
        changed_earlier_days: 0,
        rows: top(engine, [before, after], [latest_before, latest_after]).await?,
        totals: Vec::new(),
    };
    let moved = |rows: &[TrialRow]| rows.iter().filter(|row| row.before != row.after).count();
    let is_latest_changed = moved(&trial.rows) > 0;
    for &day in earlier.iter().step_by(earlier.len().div_ceil(most).max(1)) {
        let rows = top(engine, [before, after], [day, day]).await?;
        trial.earlier_days += 1;
        trial.changed_earlier_days += u64::from(moved(&rows) > 0);
        if !is_latest_changed && moved(&rows) > moved(&trial.rows) {
            (trial.day, trial.rows) = (day, rows);
        }
    }
    for signal in Signal::all(&before.settings.shop.signals) {
        let [old, new] = [before, after].map(|snapshot| {
            let events = own_days().map(|day| snapshot.summary(Bucket::of_day(day)).events[signal]);
            events.fold(0, i64::saturating_add).unsigned_abs()
        });
        trial.totals.extend((old > 0 && old != new).then_some((signal, old, new)));
    }
    Ok(trial)
}

async fn top(
    engine: &Engine,
    [before, after]: [&Snapshot; 2],
    days: [Day; 2],
) -> Result<Vec<TrialRow>> {
    let formula = &before.settings.live(DEFAULT_RANKING)?.formula;
    let spec = |day| engine.whole_spec(formula.clone(), Moment::of_day(day));
    let old = engine.board(before, &spec(days[0])).await?;
    let new = engine.board(after, &spec(days[1])).await?;
    let top = Trial::TOP as usize;
    let movements = compute(move || scoring::movements(&new, &new.top(top), &old, top)).await;
    let row = |movement: scoring::Movement| {
        let product = product(after, movement.product);
        let old_name =
            movement.previous_rank.and_then(|_| self::product(before, movement.product).name);
        TrialRow {
            old_name: old_name.filter(|name| Some(name) != product.name.as_ref()),
            product,
            before: movement.previous_rank,
            after: movement.rank,
        }
    };
    Ok(movements.into_iter().map(row).collect())
}

pub(crate) fn product(snapshot: &Snapshot, key: ProductKey) -> Product {
    let name = snapshot.catalog.shown(key).name.map(str::to_owned);
    Product { id: snapshot.catalog.id(key), name }
}
