//! The methods of `docs/answers.md`: each answer is applied, and must do what it promised.

mod judging;
mod promises;
#[allow(dead_code)]
#[path = "../scoring/shop.rs"]
mod shop;

use scoring::analysis::History;

impl shop::Shop {
    fn history(&self) -> History {
        History {
            blocks: (0..40).map(|day| (day, self.block(day))).collect(),
            products: self.products(),
            facts: std::sync::Arc::new(self.clone()),
            segment: scoring::Segment::default(),
            now: scoring::Day::LAST.into(),
        }
    }
}
