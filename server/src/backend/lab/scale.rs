//! What the weights really do: the Scale tab, and the marks under the sliders.

use app::lab::{
    Selection,
    overview::{Holding, HoldingQuestion},
    scale::{ScaleCheck, swamped},
    sheet::{Sheet, nothing_scores},
};
use engine::{Result, compute};
use scoring::{
    Board,
    analysis::{Aim, Scale, balance, holding_range, spread},
};

use super::sheet::{Case, draft_spec};
use crate::backend::handlers::Site;

pub async fn holding(site: Site, HoldingQuestion(selection): HoldingQuestion) -> Result<Holding> {
    let (engine, top) = (&site.context.engine, selection.top.min(*Selection::TOP.end()));
    let snapshot = engine.snapshot().await?;
    let spec = draft_spec(&site, &snapshot, &selection)?;
    if spec.formula.is_rising() {
        return Ok(Holding { ranges: None, swamped: None });
    }
    let work = async {
        let board = engine.board(&snapshot, &spec).await?;
        Ok(compute(move || holding_of(&board, top.into())).await)
    };
    site.context.lab.in_turn(work).await
}

fn holding_of(board: &Board, top: usize) -> Holding {
    let has_top = !board.top(1).is_empty();
    let ranges = has_top
        .then(|| board.weights().map(|signal, _| holding_range(board, signal, Holding::TOP)));
    Holding {
        swamped: ranges.as_ref().and_then(|ranges| swamped(&Scale::of(board, top), ranges)),
        ranges,
    }
}

pub async fn sheet(case: &Case<'_>) -> Result<Sheet> {
    let (formula, top, signals) = (case.spec.formula.clone(), case.top(), case.signals());
    let aims = [
        (Aim::Usual, "Aim: mostly orders", Aim::Usual),
        (Aim::Even, "Aim: equal shares", Aim::Even),
    ];
    let aim = case.choose(("aim", "Aim for"), Aim::Usual.name(), aims);
    let work = async {
        let board = case.board(&formula).await?;
        Ok(compute(move || {
            let Holding { ranges, swamped } = holding_of(&board, top);
            Some(ScaleCheck {
                formula,
                top,
                ranges: ranges?,
                scale: Scale::of(&board, top),
                swamped,
                aim,
                balance: balance(&board, top, aim),
                spreads: board.weights().map(|signal, _| spread(&board, signal, ScaleCheck::DEPTH)),
                signals,
            })
        })
        .await)
    };
    let check = case.lab.in_turn(work).await?;
    Ok(case
        .draw(|reader| check.map_or_else(|| vec![nothing_scores()], |check| check.sections(reader)))
        .await)
}
