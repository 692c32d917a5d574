//! The tops of a board and of each of its categories, which can follow events without a new fold.

use std::cmp::Reverse;

use crate::{
    products::{Members, ProductKey, ProductSet},
    rank::{Entry, Pipeline, Term},
};

/// The top of one board.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cut {
    /// As a sorted set must hold them.
    pub entries: Vec<Entry>,
    /// Products on the board, at any depth.
    pub total: usize,
}

#[derive(Debug)]
pub struct Tops {
    depth: usize,
    /// Up to twice as deep, so that there are some to take the places of those that fall.
    cuts: Vec<Cut>,
    /// Everyone on the board; `None` if a place rests on more than the product's own score.
    members: Option<ProductSet>,
}

impl Tops {
    pub fn new(
        pipeline: Pipeline,
        terms: &[Term],
        categories: &[(String, Members)],
        depth: usize,
    ) -> Self {
        let formula = &pipeline.spec.formula;
        let can_follow = formula.rules.is_empty() && !formula.is_rising();
        let (mut cuts, mut members) = (Vec::new(), None);
        for board in pipeline.with_categories(terms, categories) {
            if can_follow && cuts.is_empty() {
                members = Some(board.order.members());
            }
            let top = board.top(if can_follow { 2 * depth } else { depth });
            cuts.push(Cut { entries: board.as_sorted_set(top), total: board.count() });
        }
        Self { depth, cuts, members }
    }

    /// That of the whole board, then each category's.
    pub fn cuts(&self) -> impl Iterator<Item = Cut> {
        let cut = |Cut { entries, total }: &Cut| Cut {
            entries: entries.iter().take(self.depth).copied().collect(),
            total: *total,
        };
        self.cuts.iter().map(cut)
    }

    /// Whether [`Self::after`] is worth trying.
    pub fn can_follow(&self) -> bool {
        self.members.is_some()
    }

    /// The same with the present scores of the `changed` products, or `None` if that takes a new fold.
    /// Families and categories must be as they were. `terms` need only have those that are
    /// [behind](crate::Families::behind) them.
    pub fn after(
        self,
        pipeline: Pipeline,
        terms: &[Term],
        categories: &[(String, Members)],
        changed: Vec<ProductKey>,
    ) -> Option<Self> {
        let Self { depth, mut cuts, members } = self;
        let (mut members, rescored) = (members?, pipeline.scores(terms, changed));
        let id_order = &pipeline.products.id_order;
        let place =
            |entry: &Entry| Reverse((entry.score.to_bits(), id_order[entry.product as usize]));
        let scopes = [None].into_iter().chain(categories.iter().map(|(_, members)| Some(members)));
        for (Cut { entries, total }, scope) in cuts.iter_mut().zip(scopes) {
            let is_own =
                |it: &&Entry| scope.is_none_or(|scope| scope.binary_search(&it.product).is_ok());
            let own: Vec<Entry> = rescored.iter().filter(is_own).copied().collect();
            // Nothing is known of the order below the last.
            let last = entries.last().filter(|_| entries.len() < *total).map(place);
            let scoring = || own.iter().filter(|entry| entry.score > 0.0);
            *total += scoring().count();
            *total -= own.iter().filter(|entry| members.contains(entry.product)).count();
            entries
                .retain(|entry| own.binary_search_by_key(&entry.product, |it| it.product).is_err());
            entries.extend(scoring().filter(|entry| last.is_none_or(|last| place(entry) <= last)));
            entries.sort_by_key(place);
            entries.truncate(2 * depth);
            (entries.len() >= depth.min(*total)).then_some(())?;
        }
        rescored.iter().for_each(|entry| members.set(entry.product, entry.score > 0.0));
        Some(Self { depth, cuts, members: Some(members) })
    }
}
