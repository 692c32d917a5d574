//! What the projector remembers of a whole board. With it, a rule that starts or ends, or
//! an edited product, costs the scores that it changes and the head, and no new board.

use std::collections::BTreeSet;

use scoring::{Entry, Formula, Pipeline, ProductKey, Rule, Rulebook, Term};

pub(super) struct Written {
    pub formula: Formula,
    rules: Rulebook,
    /// By product; `None` unless the formula has a pin or a cap.
    scores: Option<Vec<f64>>,
    /// As Redis has them.
    sort_keys: Vec<Entry>,
}

impl Written {
    /// Of a formula without rules there is nothing else to remember.
    pub fn plain(formula: &Formula) -> Self {
        Self {
            formula: formula.clone(),
            rules: Rulebook::default(),
            scores: None,
            sort_keys: Vec::new(),
        }
    }

    /// Also returns the members of the sorted set, in order.
    pub fn build(pipeline: Pipeline, terms: &[Term]) -> (Self, Vec<Entry>) {
        let (board, formula) = (pipeline.board(terms), pipeline.spec.formula.clone());
        let entries = board.top(usize::MAX);
        let scores = formula.rules.iter().any(Rule::arranges).then(|| {
            let mut scores = vec![0.0; pipeline.products.id_order.len()];
            entries.iter().for_each(|entry| scores[entry.product as usize] = entry.score);
            scores
        });
        let written =
            Self { formula, rules: pipeline.rules(), scores, sort_keys: board.sort_keys() };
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

        let sort_keys = pipeline.board_of_scores(scores.clone()).sort_keys();
        let before = std::mem::replace(&mut self.sort_keys, sort_keys);
        let in_head: BTreeSet<ProductKey> = self.sort_keys.iter().map(|it| it.product).collect();
        let moved = self.sort_keys.iter().copied().filter(|entry| !before.contains(entry));
        let scored = before.iter().map(|it| Entry { score: scores[it.product as usize], ..*it });
        moved.chain(scored.chain(rescored).filter(|it| !in_head.contains(&it.product))).collect()
    }
}
