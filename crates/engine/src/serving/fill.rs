//! What keeps a shelf full when its own board is short.

use std::collections::BTreeSet;

use scoring::{
    Audience, BoardSpec, Condition, Entry, Facts, Formula, Moment, Period, ProductKey, RankBy,
    Rule, Scope,
};

use crate::{
    error::Result,
    log::{Engine, Snapshot},
    work::compute,
};

impl Engine {
    /// The products that follow a board's `own` until there are `count` in all: the month's best
    /// among all shoppers, then the catalog's newest. The board's filters, boosts and exclusions hold.
    pub(super) async fn fillers(
        &self,
        snapshot: &Snapshot,
        spec: &BoardSpec,
        own: &[Entry],
        count: usize,
    ) -> Result<Vec<ProductKey>> {
        let kept = spec.rules_in_force().map(|(_, rule)| rule).filter(|rule| !rule.arranges());
        let rules = kept.map(|rule| Rule { on: Scope::default(), ..rule.clone() }).collect();
        let mut month = BoardSpec {
            formula: Formula { rank_by: RankBy::Score, rules, ..spec.formula.clone() },
            moment: Moment::new(Period::Month, spec.moment.start()),
            ..spec.clone()
        };
        month.segment.audience = Audience::ALL;
        let board = self.board_to_read(snapshot, &month, count).await?;
        let own: BTreeSet<ProductKey> = own.iter().map(|entry| entry.product).collect();
        let catalog = snapshot.catalog.clone();
        Ok(compute(move || {
            let mut products: Vec<ProductKey> =
                board.top(count).iter().map(|it| it.product).collect();
            if products.len() < count {
                let listed = Condition { in_catalog: Some(true), ..Condition::default() };
                let listed = catalog.matching(&[&listed], month.at.day()).remove(0);
                products.extend(board.unscored(&listed, &catalog, count));
            }
            products
                .into_iter()
                .filter(|product| !own.contains(product))
                .take(count - own.len())
                .collect()
        })
        .await)
    }
}
