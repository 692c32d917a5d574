//! Formulas side by side.

use std::collections::HashSet;

use app::lab::{
    Selection,
    compare::{Compared, Comparison},
    sheet::Sheet,
};
use engine::{Result, compute};
use futures::future::try_join_all;
use scoring::{
    Formula, Mode, Signal,
    analysis::{leaders, order_weight_in},
    presets,
};

use super::{
    downloads::csv,
    sheet::{Case, DRAFTS, product},
};

/// How many earlier versions can be chosen.
const VERSIONS: usize = 50;

/// A formula that can be compared.
#[derive(Clone)]
pub struct Known {
    /// What names it in an address.
    pub key: String,
    pub label: String,
    pub formula: Formula,
}

pub async fn sheet(case: &Case<'_>) -> Result<Sheet> {
    let kinds = [("modes", "The three modes", true), ("formulas", "Any two formulas", false)];
    // A rise counts shoppers, so it is the same in every mode.
    let chosen =
        if !case.spec.formula.is_rising() && case.choose(("compare", "Compare"), "modes", kinds) {
            case.lab.in_turn(modes(case)).await?
        } else {
            let known = known(case)?;
            let options = || known.iter().map(|it| (&it.key, &it.label, it.clone()));
            vec![
                case.choose(("a", "First"), "live", options()),
                case.choose(("b", "Second"), "draft", options()),
            ]
        };
    let (keys, formulas): (Vec<_>, _) =
        chosen.into_iter().map(|it| (it.key, (it.label, it.formula))).unzip();
    let comparison = compare(case, formulas, case.top()).await?;
    Ok(case.draw(move |reader| comparison.sections(reader, &keys, &csv(&comparison))).await)
}

/// The formula of one of Compare's columns.
pub async fn by_key(case: &Case<'_>, key: &str) -> Result<Option<Known>> {
    let all = if key.starts_with("mode:") { modes(case).await? } else { known(case)? };
    Ok(all.into_iter().find(|it| it.key == key))
}

/// The draft in each mode.
async fn modes(case: &Case<'_>) -> Result<Vec<Known>> {
    let (draft, top) = (&case.spec.formula, case.top());
    let own = case.board(draft).await?;
    let in_mode = async |mode: Mode| {
        let mut formula = Formula { mode, ..draft.clone() };
        let (own, other) = (own.clone(), case.board(&formula).await?);
        formula.weights[Signal::Order] = compute(move || order_weight_in(&other, &own, top)).await;
        let key = if mode == draft.mode { "draft".to_owned() } else { format!("mode:{mode}") };
        Ok(Known { key, label: mode.name().to_uppercase(), formula })
    };
    try_join_all(Mode::ALL.map(in_mode)).await
}

/// The draft, the live formula, presets, saved drafts and earlier versions.
fn known(case: &Case<'_>) -> Result<Vec<Known>> {
    let settings = &case.study.snapshot.settings;
    let mut known = vec![
        ("draft".to_owned(), "Draft".to_owned(), case.spec.formula.clone()),
        ("live".to_owned(), "Live".to_owned(), case.live.formula.clone()),
    ];
    known.extend(presets().map(|preset| {
        (
            format!("preset:{}", preset.name),
            format!("Preset {}", preset.name),
            preset.with_rules_of(&case.spec.formula),
        )
    }));
    known.extend(settings.documents::<Selection>(DRAFTS)?.into_iter().filter_map(
        |(name, draft, _)| Some((format!("saved:{name}"), format!("“{name}”"), draft.formula?)),
    ));
    let versions =
        settings.versions(&case.reader.url.selection.ranking)?.iter().rev().take(VERSIONS);
    known.extend(versions.map(|it| {
        (format!("version:{}", it.version), format!("Version {}", it.version), it.formula.clone())
    }));
    Ok(known.into_iter().map(|(key, label, formula)| Known { key, label, formula }).collect())
}

/// The `top` of each formula, with every listed product's exact rank under all of them.
pub async fn compare(
    case: &Case<'_>,
    formulas: Vec<(String, Formula)>,
    top: usize,
) -> Result<Comparison> {
    let (catalog, moment) = (case.catalog().clone(), case.spec.moment);
    let work = async {
        let boards = try_join_all(formulas.iter().map(|(_, formula)| case.board(formula))).await?;
        Ok(compute(move || {
            let mut seen = HashSet::new();
            let keys: Vec<_> = boards
                .iter()
                .flat_map(|board| leaders(board, top))
                .filter(|&key| seen.insert(key))
                .collect();
            let ranks: Vec<_> = boards.iter().map(|board| board.ranks(&keys)).collect();
            let row = |(row, &key)| Compared {
                product: product(&catalog, key),
                ranks: ranks.iter().map(|ranks: &Vec<Option<u32>>| ranks[row]).collect(),
                scores: boards.iter().map(|board| board.score(key)).collect(),
            };
            keys.iter().enumerate().map(row).collect()
        })
        .await)
    };
    let rows = case.lab.in_turn(work).await?;
    Ok(Comparison { moment, top: top as u32, formulas, rows })
}
