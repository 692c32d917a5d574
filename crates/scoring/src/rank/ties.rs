//! A frame with few different rows. Its boards are all ties, which no bound tells apart, so they are
//! worked out a class of equal rows at a time.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::order::{Order, SortKey};
use crate::{
    products::{ProductKey, Products},
    rank::{Frame, RUN},
};

const MOST_CLASSES: usize = 1024;

/// The products of each class, in the order in which their ties are broken.
#[derive(Debug)]
pub(super) struct Ties(Vec<Vec<ProductKey>>);

impl Ties {
    /// `None` unless the classes are few, and on average as long as a run.
    pub fn of(frame: &Frame, products: &Products) -> Option<Self> {
        let rows = frame.selection.as_ref().map_or(products.id_order.len(), |some| some.len());
        let columns: Vec<&[f64]> =
            frame.columns.values().chain(&frame.factors).map(|it| it.values()).collect();
        let (mut numbers, mut own) = (HashMap::<Vec<u64>, usize>::default(), Vec::new());
        let mut classes: Vec<Vec<(u32, ProductKey)>> = Vec::new();
        for row in 0..rows {
            own.clear();
            own.extend(columns.iter().map(|column| column[row].to_bits()));
            let number = numbers.get(&own).copied().unwrap_or(classes.len());
            if number == classes.len() {
                (number < MOST_CLASSES.min(rows / RUN)).then_some(())?;
                numbers.insert(own.clone(), number);
                classes.push(Vec::new());
            }
            let product = frame.product_at(row);
            classes[number].push((products.id_order[product as usize], product));
        }
        let in_order = |mut class: Vec<(u32, ProductKey)>| {
            class.sort_unstable_by_key(|&(id_order, _)| Reverse(id_order));
            class.iter().map(|&(_, product)| product).collect()
        };
        Some(Self(classes.into_iter().map(in_order).collect()))
    }

    pub fn bytes_in_memory(&self) -> usize {
        self.0.iter().map(|class| 4 * class.len()).sum()
    }

    /// The best `count` on the board of `order` that `allows` lets in.
    pub fn top(
        &self,
        order: &Order,
        count: usize,
        allows: impl Fn(ProductKey) -> bool,
    ) -> Vec<SortKey> {
        let mut top = Vec::new();
        for tied in self.scoring(&unexcluded(order)).chunk_by(|a, b| a.0 == b.0) {
            let wanted = count.saturating_sub(top.len());
            for &(score, class) in tied {
                let allowed =
                    class.iter().filter(|&&it| !order.products.excluded.contains(it) && allows(it));
                top.extend(allowed.take(wanted).map(|&product| order.sort_key(product, score)));
            }
        }
        top.sort_unstable_by_key(|&key| Reverse(key));
        top.truncate(count);
        top
    }

    /// Tells how many products on the board of `order` rank above a key.
    pub fn counter<'a>(&'a self, order: &'a Order) -> impl Fn(SortKey) -> u32 {
        let everyone = unexcluded(order);
        let classes = self.scoring(&everyone);
        let place = |product| everyone.place_of(product, everyone.score(product));
        let mut excluded: Vec<SortKey> = order.products.excluded.iter().filter_map(place).collect();
        excluded.sort_unstable();
        move |key| {
            let own = key.entry().score;
            let above = |&(score, class): &(f64, &[ProductKey])| match score > own {
                true => class.len(),
                false => class.partition_point(|&product| order.sort_key(product, score) > key),
            };
            let all: usize = classes.iter().take_while(|it| it.0 >= own).map(above).sum();
            (all - (excluded.len() - excluded.partition_point(|&other| other <= key))) as u32
        }
    }

    /// The classes that score, each with its score, best first.
    fn scoring(&self, everyone: &Order) -> Vec<(f64, &[ProductKey])> {
        let scored = self.0.iter().map(|class| (everyone.score(class[0]), &class[..]));
        let mut scoring: Vec<_> = scored.filter(|(score, _)| *score > 0.0).collect();
        scoring.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        scoring
    }
}

fn unexcluded(order: &Order) -> Order {
    Order::new(order.frame.clone(), order.weights.clone(), &order.products.unexcluded())
}
