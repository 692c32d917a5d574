//! Fills the first positions of a board from its pins, its caps and the order by score.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{
    order::Order,
    rulebook::{Cap, Pin, Pinning},
};
use crate::{
    products::{ProductKey, ProductSet},
    rank::{Entry, Rulebook},
};

/// The positions that pins and caps can reach. All other products follow by score.
#[derive(Debug, Default)]
pub(super) struct Head {
    /// One without a score has 0.
    pub entries: Vec<Entry>,
    pub ranks: BTreeMap<ProductKey, u32>,
    /// After so many entries, the rest of the board is in the order by score.
    pub reordered: usize,
    pub pinned: Vec<Touched>,
    /// Those that a cap made wait.
    pub held: Vec<Touched>,
}

/// A product, and the place in the formula of the rule that did something to it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Touched {
    pub product: ProductKey,
    pub rule: usize,
}

pub(super) fn arrange(order: &Order, rules: &Rulebook) -> Head {
    if !rules.arranges() {
        return Head::default();
    }
    let capped = rules.caps.iter().map(|cap| cap.within).max().unwrap_or(0);
    let last = rules.pins.last().map_or(0, |pin| pin.position).max(capped);
    let mut filling = Filling::new(order, rules, last + rules.pins.len() + 1);
    let mut waiting: VecDeque<&Pin> =
        rules.pins.iter().filter(|pin| filling.reserve(pin)).collect();
    loop {
        let position = filling.head.entries.len() + 1;
        let is_due = waiting.front().is_some_and(|pin| pin.position <= position);
        let is_open = !is_due && (!waiting.is_empty() || position <= capped);
        if let Some(entry) = is_open.then(|| filling.best(position)).flatten() {
            filling.count(entry.product, position);
            filling.place(entry);
        } else if let Some(pin) = waiting.pop_front() {
            filling.pin(pin);
        } else {
            return filling.finish();
        }
    }
}

struct Filling<'a> {
    order: &'a Order,
    rules: &'a Rulebook,
    head: Head,
    /// Placed, or kept for a pin.
    taken: BTreeSet<ProductKey>,
    /// The best that are not taken. Positions cannot use them all up unless the board has no more.
    leaders: Vec<Entry>,
    depth: usize,
    has_more: bool,
    /// For each cap, how many of each group count toward it.
    counts: Vec<BTreeMap<u64, usize>>,
    /// Where the caps allow no leader: the best that they did allow when last sought.
    further: Option<Further>,
}

struct Further {
    /// How many caps were in reach. While the same are, they allow ever fewer products.
    caps: usize,
    entries: Vec<Entry>,
}

impl<'a> Filling<'a> {
    fn new(order: &'a Order, rules: &'a Rulebook, depth: usize) -> Self {
        let leaders = order.top(depth);
        Self {
            order,
            rules,
            head: Head::default(),
            taken: BTreeSet::new(),
            has_more: leaders.len() == depth,
            leaders,
            depth,
            counts: vec![BTreeMap::new(); rules.caps.len()],
            further: None,
        }
    }

    /// Whether a pin could bring the product onto this board.
    fn is_free(&self, product: ProductKey) -> bool {
        self.order.admits(product) && !self.taken.contains(&product)
    }

    /// Keeps a pin's product from any earlier position. Returns whether the pin can do anything.
    fn reserve(&mut self, pin: &Pin) -> bool {
        let Pinning::Product(product) = pin.what else { return true };
        let is_free = self.is_free(product);
        if is_free {
            self.take(product);
            self.count(product, pin.position);
        }
        is_free
    }

    fn pin(&mut self, pin: &Pin) {
        let product = match &pin.what {
            Pinning::Product(product) => *product,
            Pinning::BestOf(matches) => {
                let Some(product) = self.best_of(matches) else { return };
                self.count(product, self.head.entries.len() + 1);
                product
            }
        };
        self.head.pinned.push(Touched { product, rule: pin.rule });
        self.place(Entry { product, score: self.order.score(product).max(0.0) });
    }

    fn best_of(&self, matches: &ProductSet) -> Option<ProductKey> {
        let leader = self.leaders.iter().copied().find(|entry| matches.contains(entry.product));
        let is_free = |product| self.is_free(product);
        let further = || self.order.top_where(self.has_more.into(), Some(matches), &is_free).pop();
        let untaken = matches.iter().filter(|product| !self.taken.contains(product));
        let newest = || self.order.newest(untaken, &self.rules.releases, 1).pop();
        leader.or_else(further).map(|entry| entry.product).or_else(newest)
    }

    /// The best that breaks no cap at `position`, or else the best.
    fn best(&mut self, position: usize) -> Option<Entry> {
        let mut held = Vec::new();
        let mut allowed = None;
        for &entry in &self.leaders {
            let Some(cap) = self.broken_cap(entry.product, position) else {
                allowed = Some(entry);
                break;
            };
            held.push(Touched { product: entry.product, rule: cap.rule });
        }
        let Some(allowed) = allowed.or_else(|| self.best_further(position)) else {
            return self.leaders.first().copied();
        };
        held.retain(|touched| !self.head.held.contains(touched));
        self.head.held.extend(held);
        Some(allowed)
    }

    fn best_further(&mut self, position: usize) -> Option<Entry> {
        self.has_more.then_some(())?;
        let caps = self.rules.caps.iter().filter(|cap| position <= cap.within).count();
        let known = self.further.take().filter(|further| further.caps == caps);
        let allows = |product| {
            self.broken_cap(product, position).is_none() && !self.taken.contains(&product)
        };
        let first = |entries: &[Entry]| entries.iter().copied().find(|entry| allows(entry.product));
        let entries = (known.map(|further| further.entries))
            .filter(|entries| entries.len() < self.depth || first(entries).is_some())
            .unwrap_or_else(|| self.order.top_where(self.depth, None, &allows));
        let best = first(&entries);
        self.further = Some(Further { caps, entries });
        best
    }

    fn broken_cap(&self, product: ProductKey, position: usize) -> Option<&'a Cap> {
        let is_full = |cap: &Cap, counts: &BTreeMap<u64, usize>| {
            let count = cap.group(product).and_then(|group| counts.get(&group));
            position <= cap.within && count.is_some_and(|&count| count >= cap.most)
        };
        let mut caps = self.rules.caps.iter().zip(&self.counts);
        caps.find(|(cap, counts)| is_full(cap, counts)).map(|(cap, _)| cap)
    }

    /// Counts a product toward the caps that reach `position`.
    fn count(&mut self, product: ProductKey, position: usize) {
        for (cap, counts) in self.rules.caps.iter().zip(&mut self.counts) {
            if let Some(group) = cap.group(product).filter(|_| position <= cap.within) {
                *counts.entry(group).or_default() += 1;
            }
        }
    }

    fn take(&mut self, product: ProductKey) {
        self.taken.insert(product);
        self.leaders.retain(|entry| entry.product != product);
    }

    fn place(&mut self, entry: Entry) {
        self.take(entry.product);
        self.head.entries.push(entry);
    }

    fn finish(self) -> Head {
        let Self { mut head, order, leaders, .. } = self;
        let sort_key = |entry: &Entry| order.sort_key(entry.product, entry.score);
        let mut below = leaders.first().map(sort_key);
        let in_order = head.entries.iter().rev().take_while(|entry| {
            entry.score > 0.0 && below.replace(sort_key(entry)) < Some(sort_key(entry))
        });
        head.reordered = head.entries.len() - in_order.count();
        head.ranks = head.entries.iter().map(|entry| entry.product).zip(1..).collect();
        head
    }
}
