//! What a careful analyst would point out after an import.

use std::sync::Arc;

use engine::{
    BoardSpec, Bucket, DEFAULT_RANKING, Engine, Result, Segment, Snapshot, analysis::Trial, compute,
};
use foldhash::HashSet;
use import_model::{Advice, Field, Product, Report};
use scoring::{
    Day, Formula, Mode, Moment, Period, ProductKey, Signal, Weights,
    analysis::{Difference, Verdict},
};

use crate::{store::product, values::folded};

/// How many of the import's last days are looked at.
const DAYS: i32 = 30;

/// Looks at the store on the days of an import that has just been made. The import stands whatever
/// becomes of that, so a failure is only logged.
pub async fn advice(engine: &Engine, report: &Report) -> Vec<Advice> {
    let advice = look_over(engine, report).await;
    advice
        .inspect_err(|error| tracing::warn!(%error, "could not look the import over"))
        .unwrap_or_default()
}

async fn look_over(engine: &Engine, report: &Report) -> Result<Vec<Advice>> {
    let Some((first, last)) = report.days else { return Ok(Vec::new()) };
    let snapshot = engine.exact_snapshot().await?;
    let (unviewed, fees, carry) = futures::try_join!(
        unviewed_orders(engine, &snapshot, first.max(last - (DAYS - 1)), last, report),
        fees(engine, &snapshot, last),
        better_carry(engine, snapshot.clone(), last),
    )?;
    Ok([unviewed, fees, carry].into_iter().flatten().collect())
}

async fn unviewed_orders(
    engine: &Engine,
    snapshot: &Snapshot,
    first: Day,
    last: Day,
    report: &Report,
) -> Result<Option<Advice>> {
    let mut blocks = Vec::new();
    for bucket in first.through(last).map(Bucket::of_day) {
        if snapshot.summary(bucket).events[Signal::View] > 0 {
            blocks.extend(engine.block(snapshot, bucket).await?);
        }
    }
    let (catalog, name_column) =
        (snapshot.catalog.clone(), report.columns.get(&Field::Name).cloned());
    Ok(compute(move || {
        let [viewed, ordered] = [Signal::View, Signal::Order].map(|signal| {
            let mut has = vec![false; catalog.len()];
            blocks
                .iter()
                .flat_map(|block| block.products(signal))
                .for_each(|&key| has[catalog.parent(key) as usize] = true);
            has
        });
        let keys = || 0..catalog.len() as ProductKey;
        let ordered: Vec<_> = keys().filter(|&key| ordered[key as usize]).collect();
        let unviewed: Vec<_> =
            ordered.iter().copied().filter(|&key| !viewed[key as usize]).collect();
        // Some products are always bought straight from a list.
        if unviewed.len() * 3 <= ordered.len() {
            return None;
        }
        let name = |&key: &ProductKey| catalog.details(key).name;
        let viewed_names: HashSet<_> =
            keys().filter(|&key| viewed[key as usize]).filter_map(|key| name(&key)).collect();
        let matching =
            unviewed.iter().filter_map(name).filter(|name| viewed_names.contains(name)).count();
        Some(Advice::UnviewedOrders {
            ordered: ordered.len() as u64,
            unviewed: unviewed.len() as u64,
            examples: unviewed.iter().take(3).map(|&key| catalog.id(key)).collect(),
            name_column: name_column.filter(|_| matching * 2 > unviewed.len()),
        })
    })
    .await)
}

/// Looks at the live top of the last day, and at its month by order lines and by revenue.
async fn fees(engine: &Engine, snapshot: &Snapshot, last: Day) -> Result<Option<Advice>> {
    let by_orders =
        |mode| Formula { mode, weights: Weights::only(Signal::Order), ..Formula::DEFAULT };
    let mut products = Vec::new();
    for (formula, period) in [
        (snapshot.settings.live(DEFAULT_RANKING)?.formula.clone(), Period::Day),
        (by_orders(Mode::Count), Period::Month),
        (by_orders(Mode::Linear), Period::Month),
    ] {
        let spec = BoardSpec {
            formula,
            moment: Moment::new(period, last.at(0)),
            segment: Segment::default(),
        };
        let board = engine.board(snapshot, &spec).await?;
        for entry in compute(move || board.top(50)).await {
            let product = product(snapshot, entry.product);
            if looks_like_fee(&product) && !products.contains(&product) {
                products.push(product);
            }
        }
    }
    Ok((!products.is_empty()).then_some(Advice::Fees { products }))
}

/// Picks a short or a long memory on earlier days, and speaks only if it beats the live carry-over
/// on the later ones by more than noise.
async fn better_carry(
    engine: &Engine,
    snapshot: Arc<Snapshot>,
    last: Day,
) -> Result<Option<Advice>> {
    let Some((first, _)) = snapshot.days() else { return Ok(None) };
    // The user is waiting, so a large shop is judged on fewer days.
    let days =
        ((1_000_000 / snapshot.catalog.len().max(1)).clamp(10, 90) as i32).min(last.0 - first.0);
    if days <= Difference::FEWEST_DAYS as i32 {
        return Ok(None);
    }
    let live = snapshot.settings.live(DEFAULT_RANKING)?.formula.clone();
    let study = engine.study(snapshot, Segment::default()).await?;
    let between = |from, to| Trial { from: Some(from), to: Some(to), ..Trial::default() };
    let split = last - days + days / 3;
    let rivals = [0.5, 0.9].map(|carry| Formula { carry, ..live.clone() });
    let [short, long] = study.backtest(rivals.clone(), between(last - days + 1, split)).await?;
    let rival = &rivals[usize::from(long.capture() > short.capture())];
    let [theirs, ours] =
        study.backtest([rival.clone(), live.clone()], between(split + 1, last)).await?;
    let gain = theirs.gain_over(&ours);
    Ok((gain.verdict() == Verdict::Better && gain.mean >= 0.01).then(|| Advice::Carry {
        carry: rival.carry,
        capture: theirs.capture(),
        live_carry: live.carry,
        live_capture: ours.capture(),
        days: ours.days.len() as u64,
    }))
}

fn looks_like_fee(product: &Product) -> bool {
    // A baby carriage and an owner's manual are products.
    const ALONE: &str =
        "post carriage manual discount samples tip adjustment giftwrap coupon 할인 쿠폰";
    const LAST: &str =
        "postage shipping delivery freight fee fees charges surcharge commission handling";
    const KOREAN: [&str; 5] = ["배송비", "택배비", "수수료", "추가금", "개인결제"];
    let name = product.name.as_ref().unwrap_or(&product.id);
    let words: Vec<String> =
        name.split([' ', '_', '-']).map(folded).filter(|word| !word.is_empty()).collect();
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    words.len() <= 3
        && !words.iter().any(|word| word == "free" || word.contains("무료"))
        && (is_in(ALONE, &words.concat())
            || words.last().is_some_and(|word| is_in(LAST, word))
            || KOREAN.iter().any(|word| name.contains(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fees_are_told_from_products() {
        let is_fee =
            |name: &str| looks_like_fee(&Product { id: "1".into(), name: Some(name.into()) });
        for name in ["DOTCOM POSTAGE", "Manual", "Bank Charges", "Express shipping", "추가 배송비"]
        {
            assert!(is_fee(name), "{name}");
        }
        for name in [
            "Baby carriage",
            "Coffee",
            "Postage stamp mug",
            "Mug, free shipping",
            "배송비무료 사과",
        ] {
            assert!(!is_fee(name), "{name}");
        }
    }
}
