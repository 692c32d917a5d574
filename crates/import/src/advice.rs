//! What a careful analyst would point out after an import.

mod variants;

use std::sync::Arc;

use engine::{
    Catalog, DEFAULT_RANKING, Engine, Result, Segment, Snapshot, analysis::Trial, compute,
};
use import_model::{Advice, Product, Report};
use rayon::prelude::*;
use scoring::{
    Day, Formula, Mode, Moment, Period, ProductKey, Signal, Weights,
    analysis::{Difference, Verdict},
};
use xxhash_rust::xxh3::xxh3_64;

pub use self::variants::link_variants;
use crate::{trial::product, values::folded};

/// Looks at the store on the days of an import that has just been made. The import stands whatever
/// becomes of that, so a failure is only logged.
pub async fn advice(engine: &Engine, report: &Report) -> Vec<Advice> {
    let advice = look_over(engine, report).await;
    advice
        .inspect_err(|error| tracing::warn!(%error, "could not look the import over"))
        .unwrap_or_default()
}

async fn look_over(engine: &Engine, report: &Report) -> Result<Vec<Advice>> {
    let snapshot = engine.exact_snapshot().await?;
    let Some((_, last)) = report.days else {
        return Ok(snapshot.days().is_none().then_some(Advice::NoEvents).into_iter().collect());
    };
    let catalog = snapshot.catalog.clone();
    let (unviewed, case, fees, carry) = futures::try_join!(
        variants::unviewed_orders(engine, &snapshot, last),
        async { Ok(compute(move || ids_in_other_case(&catalog)).await) },
        fees(engine, &snapshot, last),
        better_carry(engine, snapshot.clone(), last),
    )?;
    Ok([unviewed, case, fees, carry].into_iter().flatten().collect())
}

fn ids_in_other_case(catalog: &Catalog) -> Option<Advice> {
    const AT_ONCE: usize = 20_000;
    let keys: Vec<ProductKey> = (0..catalog.len() as ProductKey).collect();
    let (mut hashes, mut lower) = (Vec::with_capacity(keys.len()), String::new());
    for some in keys.chunks(AT_ONCE) {
        catalog.with_ids(|ids| {
            for &key in some {
                ids.id(key).clone_into(&mut lower);
                lower.make_ascii_lowercase();
                hashes.push((xxh3_64(lower.as_bytes()), key));
            }
        });
    }
    hashes.par_sort_unstable();
    let is_split = |twins: &&[(u64, ProductKey)]| {
        twins.windows(2).any(|pair| catalog.parent(pair[0].1) != catalog.parent(pair[1].1))
    };
    let twins: Vec<_> = hashes.chunk_by(|a, b| a.0 == b.0).filter(is_split).collect();
    let first = twins.iter().min_by_key(|twins| twins[0].1)?;
    let mut example: Vec<String> = first.iter().map(|(_, key)| catalog.id(*key)).collect();
    example.sort_unstable();
    Some(Advice::IdCase { ids: twins.iter().map(|twins| twins.len() as u64).sum(), example })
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
        let spec = engine.whole_spec(formula, Moment::new(period, last.at(0)));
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
    const LAST: &str = "postage shipping freight fee fees charges surcharge";
    // A bouquet's delivery and a portrait commission are products too, so these need a fee's word before them.
    const SERVICES: &str = "delivery commission handling and standard express next day same local \
        international priority home sales";
    const KOREAN: [&str; 5] = ["배송비", "택배비", "수수료", "추가금", "개인결제"];
    let name = product.name.as_ref().unwrap_or(&product.id);
    let words: Vec<String> =
        name.split([' ', '_', '-']).map(folded).filter(|word| !word.is_empty()).collect();
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    words.len() <= 3
        && !words.iter().any(|word| word == "free" || word.contains("무료"))
        && (is_in(ALONE, &words.concat())
            || words.last().is_some_and(|word| is_in(LAST, word))
            || words.iter().all(|word| is_in(SERVICES, word))
                && words.last().is_some_and(|word| is_in("delivery commission handling", word))
            || KOREAN.iter().any(|word| name.contains(word)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fees_are_told_from_products() {
        let is_fee =
            |name: &str| looks_like_fee(&Product { id: "1".into(), name: Some(name.into()) });
        for name in [
            "DOTCOM POSTAGE",
            "Manual",
            "Bank Charges",
            "Express shipping",
            "Next day delivery",
            "추가 배송비",
        ] {
            assert!(is_fee(name), "{name}");
        }
        for name in [
            "Baby carriage",
            "Coffee",
            "Portrait commission",
            "Postage stamp mug",
            "Mug, free shipping",
            "배송비무료 사과",
        ] {
            assert!(!is_fee(name), "{name}");
        }
    }
}
