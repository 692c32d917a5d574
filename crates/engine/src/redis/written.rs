//! What the projector remembers of a whole board. With it, a rule that starts or ends, or
//! an edited product, costs the scores that it changes and the head, and no new board.

use foldhash::HashMap;
use scoring::{Board, Entry, Formula, Pipeline, ProductKey, Rule, Rulebook, Term};

pub(super) struct Written {
    pub formula: Formula,
    rules: Rulebook,
    /// How many products the sorted set holds, if not all.
    depth: Option<usize>,
    /// By product; `None` unless there is a depth, a pin or a cap.
    scores: Option<Vec<f64>>,
    /// The members that rest on other products' scores, as Redis has them.
    leaders: Vec<Entry>,
}

impl Written {
    /// Of a whole board without rules there is nothing else to remember.
    pub fn plain(formula: &Formula) -> Self {
        Self {
            formula: formula.clone(),
            rules: Rulebook::default(),
            depth: None,
            scores: None,
            leaders: Vec::new(),
        }
    }

    /// Also returns the members of the sorted set, in order.
    pub fn build(pipeline: Pipeline, terms: &[Term], depth: Option<usize>) -> (Self, Vec<Entry>) {
        let (board, formula) = (pipeline.board(terms), pipeline.spec.formula.clone());
        let mut entries = board.top(usize::MAX);
        let scores = (depth.is_some() || formula.rules.iter().any(Rule::arranges)).then(|| {
            let mut scores = vec![0.0; pipeline.products.id_order.len()];
            entries.iter().for_each(|entry| scores[entry.product as usize] = entry.score);
            scores
        });
        entries.truncate(depth.unwrap_or(usize::MAX));
        let leaders = leaders(&board, depth);
        let written = Self { formula, rules: pipeline.rules(), depth, scores, leaders };
        (written, board.as_sorted_set(entries))
    }

    /// The members to write, given the products that events or the catalog have `changed`. Those of
    /// the head come first, so that they go in one step.
    pub fn advance(
        &mut self,
        pipeline: Pipeline,
        terms: &[Term],
        mut changed: Vec<ProductKey>,
    ) -> Vec<Entry> {
        let rules = pipeline.rules();
        changed.extend(self.rules.rescored_under(&rules).iter());
        self.rules = rules;
        let rescored = pipeline.scores(terms, changed);
        let Some(scores) = &mut self.scores else { return rescored };
        scores.resize(pipeline.products.id_order.len(), 0.0);
        rescored.iter().for_each(|entry| scores[entry.product as usize] = entry.score);

        let now = leaders(&pipeline.board_of_scores(scores.clone()), self.depth);
        let before = std::mem::replace(&mut self.leaders, now);
        let by_product = |entries: &[Entry]| -> HashMap<ProductKey, f64> {
            entries.iter().map(|entry| (entry.product, entry.score)).collect()
        };
        let (was, is) = (by_product(&before), by_product(&self.leaders));
        let moved = self.leaders.iter().filter(|it| was.get(&it.product) != Some(&it.score));
        let is_whole = self.depth.is_none();
        let demoted = before.iter().map(|it| Entry {
            score: if is_whole { scores[it.product as usize] } else { 0.0 },
            ..*it
        });
        let others = demoted.chain(rescored.into_iter().filter(|_| is_whole));
        moved.copied().chain(others.filter(|it| !is.contains_key(&it.product))).collect()
    }
}

fn leaders(board: &Board, depth: Option<usize>) -> Vec<Entry> {
    depth.map_or_else(|| board.sort_keys(), |depth| board.as_sorted_set(board.top(depth)))
}
