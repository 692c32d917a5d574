//! What keeps a shelf full when its own board is short.

use std::{collections::BTreeSet, sync::Arc};

use scoring::{
    Audience, Board, BoardSpec, Condition, Entry, Facts, Formula, Moment, Period, ProductKey,
    RankBy, Rule, Scope, analysis::leaders,
};

use crate::{error::Result, log::Snapshot, serving::Rankings};

impl Rankings {
    /// The products that follow a board's `own` until there are `count` in all: the month's best
    /// among all shoppers, then the catalog's newest. The board's filters, boosts and exclusions hold.
    pub(super) async fn fillers(
        &self,
        snapshot: &Arc<Snapshot>,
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
        let best = move |board: &Board| leaders(board, count);
        let mut products =
            self.engine.read_board(&self.queues, (snapshot, &month), count, best).await?;
        if products.len() < count {
            let (catalog, today) = (snapshot.catalog.clone(), month.at.day());
            let newest = move |board: &Board| {
                let listed = Condition { in_catalog: Some(true), ..Condition::default() };
                board.unscored(&catalog.matching(&[&listed], today)[0], &catalog, count)
            };
            let whole_catalog = snapshot.catalog.len();
            products.extend(
                self.engine
                    .read_board(&self.queues, (snapshot, &month), whole_catalog, newest)
                    .await?,
            );
        }
        let own: BTreeSet<ProductKey> = own.iter().map(|entry| entry.product).collect();
        Ok(products
            .into_iter()
            .filter(|product| !own.contains(product))
            .take(count - own.len())
            .collect())
    }
}
