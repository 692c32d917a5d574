//! Some consecutive days or hours of totals, from which any of their boards can be folded.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    formula::Formula,
    products::{ProductKey, Products},
    rank::{Board, BoardSpec, Facts, Pipeline, Segment, Term, Window},
    signals::{Signal, Total},
    time::{Moment, WallTime},
    totals::Block,
};

/// Cheap to clone.
#[derive(Debug, Clone)]
pub struct History {
    /// By day, or by hour.
    pub blocks: BTreeMap<i32, Arc<Block>>,
    /// A category is expressed by excluding every product outside it.
    pub products: Products,
    pub facts: Arc<dyn Facts>,
    /// The one that the blocks and products are of.
    pub segment: Segment,
    pub now: WallTime,
}

impl History {
    /// No board reads further back than this from its own day or hour.
    pub const REACH: i32 = Window::DEPTH;

    pub fn terms(&self, window: &Window) -> Vec<Term> {
        window.terms(|index| self.blocks.get(&index).cloned())
    }

    /// The terms of a window without its newest day or hour: what is carried into it.
    pub fn carried(&self, window: &Window) -> Vec<Term> {
        window.terms(|index| self.blocks.get(&index).filter(|_| index < window.end).cloned())
    }

    /// One of the order totals of a product and its variants, over every day or hour.
    pub(super) fn ordered(&self, product: ProductKey, total: Total) -> f64 {
        let of_member = |member| {
            self.blocks.values().map(move |it| it.get(member, Signal::Order.total(total)) as f64)
        };
        self.products.families.members(product).flat_map(of_member).sum()
    }

    /// The mean price at which a unit of the product was sold, where its orders had one.
    pub fn unit_price(&self, product: ProductKey) -> Option<f64> {
        let units =
            self.ordered(product, Total::Units) - self.ordered(product, Total::UnpricedUnits);
        (units > 0.0).then(|| self.ordered(product, Total::Amount) / units)
    }

    pub fn spec(&self, formula: &Formula, moment: Moment) -> BoardSpec {
        BoardSpec::new(formula.clone(), moment, self.segment.clone(), self.now)
    }

    pub fn pipeline<'a>(&'a self, spec: &'a BoardSpec) -> Pipeline<'a> {
        Pipeline { spec, products: &self.products, facts: &*self.facts }
    }

    pub fn board(&self, formula: &Formula, moment: Moment) -> Board {
        let spec = self.spec(formula, moment);
        self.pipeline(&spec).board(&self.terms(&spec.window()))
    }
}
