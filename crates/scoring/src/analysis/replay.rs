//! Replays a day hour by hour under several carry-over ratios.

use std::sync::Arc;

use super::{History, leaders, overlap};
use crate::{
    formula::{Formula, Freshness, Weights},
    rank::{Board, Column, Frame, Term, Window, shares},
    signals::Signal,
    time::{Day, Moment},
    totals::Block,
};

/// The days (or hours) after which carry-over has halved a score. `None` if it never fades.
pub fn half_life(carry: f64) -> Option<f64> {
    (carry < 1.0).then(|| libm::log(0.5) / libm::log(carry))
}

/// One day under one ratio.
#[derive(Debug, Clone, PartialEq)]
pub struct Replay {
    pub carry: f64,
    /// Products on the board at 01:00.
    pub products_at_one: usize,
    /// The board at 00:00, 01:00 and so on, to the end of the last hour replayed.
    pub hours: Vec<ReplayedHour>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ReplayedHour {
    /// How many places of the top are taken.
    pub filled: usize,
    /// How many of the top were in yesterday's final top.
    pub yesterdays: usize,
    /// The part of the top's scores that was earned today.
    pub fresh_share: f64,
}

impl Replay {
    /// The first full hour at which today's activity is more than half of the top's scores.
    pub fn takeover(&self) -> Option<usize> {
        self.hours.iter().position(|hour| hour.fresh_share > 0.5)
    }
}

/// Replays the `hours` of `day`, from midnight. Today's events count as they arrive, whatever the
/// formula's freshness. It ranks by boosted score, before pins and caps.
pub fn replay(
    history: &History,
    formula: &Formula,
    day: Day,
    hours: &[Option<Arc<Block>>],
    carries: &[f64],
    top: usize,
) -> Vec<Replay> {
    // A score is what was carried in plus what today added, so each of those is weighted once,
    // and a board of two columns adds them up.
    let spec = history.spec(formula, Moment::of_day(day));
    let pipeline = history.pipeline(&spec);
    let weighted = |terms: &[Term]| Arc::new(Column::new(pipeline.board(terms).order.scores()));
    let nothing = weighted(&[]);
    let (past, today) = (Signal::View, Signal::Like);
    let sum_of = |carried: &Arc<Column>, fresh: &Arc<Column>| {
        let columns = [(past, carried.clone()), (today, fresh.clone())].into_iter().collect();
        let weights = Weights([(past, 1.0), (today, 1.0)].into_iter().collect());
        Board::plain(Frame::new(columns, None), weights, &history.products)
    };

    let start = |&carry: &f64| {
        let formula = Formula { carry, freshness: Freshness::Live, ..formula.clone() };
        let window = |day| Window::new(&formula, Moment::of_day(day));
        let yesterday =
            leaders(&sum_of(&weighted(&history.terms(&window(day - 1))), &nothing), top);
        let replay = Replay { carry, products_at_one: 0, hours: Vec::new() };
        (weighted(&history.carried(&window(day))), yesterday, replay)
    };
    let mut runs: Vec<_> = carries.iter().map(start).collect();
    let (mut so_far, mut fresh) = (Arc::new(Block::default()), nothing.clone());
    for (hour, added) in [&None].into_iter().chain(hours).enumerate() {
        if let Some(added) = added {
            so_far = Arc::new(Block::sum([&*so_far, added]));
            fresh = weighted(&[Term { factor: 1.0, block: so_far.clone() }]);
        }
        for (carried, yesterday, replay) in &mut runs {
            let board = sum_of(carried, &fresh);
            let best = board.top(top);
            let products: Vec<_> = best.iter().map(|entry| entry.product).collect();
            replay.hours.push(ReplayedHour {
                filled: best.len(),
                yesterdays: overlap(&products, yesterday),
                fresh_share: shares(&board, &best)[today],
            });
            if hour == 1 {
                replay.products_at_one = board.count();
            }
        }
    }
    runs.into_iter().map(|run| run.2).collect()
}
