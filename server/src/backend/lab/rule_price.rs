//! What one rule of the draft costs, and what it buys.

use app::lab::{
    rules::price::{RulePrice, Variety},
    sheet::{Sheet, empty},
};
use engine::{Catalog, Result, analysis::Trial};
use scoring::{Formula, Moment, Period, ProductKey, Rule, analysis::Outcome};

use super::{
    backtest::{NOT_BY_THE_HOUR, USUAL_DAYS, chosen_board, recent},
    sheet::Case,
};

pub async fn sheet(case: &Case<'_>) -> Result<Sheet> {
    let refusal =
        |words: &str| Ok(case.sheet(|_| vec![empty("This rule cannot be priced", words)]));
    let (draft, segment) = (&case.spec.formula, &case.spec.segment);
    let place =
        case.parameter("price").and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
    let Some((place, rule)) =
        place.and_then(|place| Some((place, draft.rules.get(place)?.clone())))
    else {
        return refusal("The draft has no rule with this number. Choose Price beside one above.");
    };
    if !rule.on.covers(segment.category.as_deref(), segment.audience) {
        return refusal("It does not apply to the chosen segment. Choose Price beside it again.");
    } else if case.spec.moment.period() == Period::Hour {
        return refusal(NOT_BY_THE_HOUR);
    }
    let top = case.choose(("k", "Top"), "10", [5, 10, 20, 50, 100].map(|top| (top, top, top)));
    let trial = recent(case, Some(USUAL_DAYS), Trial { top, ..chosen_board(case) });
    let (mut with, mut without) = (draft.clone(), draft.clone());
    with.rules[place] = Rule { from: None, until: None, ..rule.clone() };
    without.rules.remove(place);

    let formulas = [with, without.clone()];
    let backtest = |outcome| case.study.backtest(formulas.clone(), Trial { outcome, ..trial });
    let work = async { Ok((backtest(Outcome::Orders).await?, backtest(Outcome::Revenue).await?)) };
    let (orders, revenue) = case.lab.in_long_turn(work).await?;
    let Some((first, last)) = orders[0].days.first().zip(orders[0].days.last()) else {
        return refusal(&case.study.why_no_days(trial));
    };
    let (eve, boards) =
        (Moment::new(trial.period, (last.day - 1).at(0)), last.day.0 - first.day.0 + 1);
    let variety_of = async |formula: &Formula| {
        let tops = case.study.leaders_over_time(formula.clone(), eve, boards, top).await?;
        Ok::<_, engine::Error>(variety(case.catalog(), &tops))
    };
    let work = async { Ok([variety_of(&formulas[0]).await?, variety_of(&formulas[1]).await?]) };
    let variety = case.lab.in_long_turn(work).await?;
    let is_live = case.live.formula.rules.contains(&rule);
    let to_test = if is_live { without } else { draft.clone() };
    let price =
        RulePrice { number: place + 1, rule, top, orders, revenue, variety, is_live, to_test };
    Ok(case.draw(move |reader| price.sections(reader)).await)
}

fn variety(catalog: &Catalog, tops: &[Vec<ProductKey>]) -> Variety {
    fn distinct<T: Ord>(values: impl Iterator<Item = T>) -> f64 {
        values.collect::<std::collections::BTreeSet<_>>().len() as f64
    }
    let filled = || tops.iter().filter(|top| !top.is_empty());
    let mean = |of: &dyn Fn(&[ProductKey]) -> f64| {
        filled().map(|top| of(top)).sum::<f64>() / filled().count().max(1) as f64
    };
    Variety {
        brands: mean(&|top| distinct(top.iter().filter_map(|&key| catalog.shown(key).brand))),
        categories: mean(&|top| {
            distinct(top.iter().filter_map(|&key| catalog.shown(key).category_paths().next()))
        }),
        products: distinct(tops.iter().flatten()),
    }
}
