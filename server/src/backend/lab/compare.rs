//! Formulas side by side.

use std::collections::HashSet;

use app::lab::{
    Selection,
    compare::{Compared, Comparison},
    sheet::Sheet,
};
use engine::{Result, compute};
use futures::future::try_join_all;
use scoring::{Formula, Mode, analysis::leaders, presets};

use super::sheet::{Case, DRAFTS, product};

/// How many earlier versions can be chosen.
const VERSIONS: usize = 50;

pub async fn sheet(case: &Case<'_>) -> Result<Sheet> {
    let comparison = compare(case, chosen_formulas(case)?, case.top()).await?;
    Ok(case.draw(move |reader| comparison.sections(reader)).await)
}

/// The draft in its three modes, or any two formulas.
pub fn chosen_formulas(case: &Case<'_>) -> Result<Vec<(String, Formula)>> {
    let kinds = [("modes", "The three modes", true), ("formulas", "Any two formulas", false)];
    if case.choose(("compare", "Compare"), "modes", kinds) {
        return Ok(Mode::ALL
            .map(|mode| (mode.name().to_uppercase(), Formula { mode, ..case.spec.formula.clone() }))
            .into());
    }
    let settings = &case.study.snapshot.settings;
    let mut known = vec![
        ("draft".to_owned(), "Draft".to_owned(), case.spec.formula.clone()),
        ("live".to_owned(), "Live".to_owned(), case.live.formula.clone()),
    ];
    known.extend(presets().map(|preset| {
        (format!("preset:{}", preset.name), format!("Preset {}", preset.name), preset.formula)
    }));
    known.extend(settings.documents::<Selection>(DRAFTS)?.into_iter().filter_map(
        |(name, draft, _)| Some((format!("saved:{name}"), format!("“{name}”"), draft.formula?)),
    ));
    let versions =
        settings.versions(&case.reader.url.selection.ranking)?.iter().rev().take(VERSIONS);
    known.extend(versions.map(|it| {
        (format!("version:{}", it.version), format!("Version {}", it.version), it.formula.clone())
    }));
    let options = || {
        known.iter().cloned().map(|(key, label, formula)| (key, label.clone(), (label, formula)))
    };
    Ok(vec![
        case.choose(("a", "First"), "live", options()),
        case.choose(("b", "Second"), "draft", options()),
    ])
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
