//! The ways in which a rank is gamed, and how each is told from honest shopping.

use std::{cmp::Reverse, collections::BTreeMap, ops::Range};

use foldhash::{HashMap, HashSet};
use scoring::{EventType, Formula, Hour, ProductKey, Repeats, Signal};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::survey::{Survey, Traffic};
use crate::{
    log::{Event, id_hash},
    settings::VoidScope,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// One shopper placed most of its orders, and cancelled many of them.
    OrdersAndCancels,
    /// A few shoppers, each very busy, made much of its score.
    FewShoppers,
    /// A burst of new or missing shopper ids, without the carts and orders that go with real ones.
    Burst,
}

/// Events that look wrong.
pub(super) struct Finding<'a> {
    pub reason: Reason,
    /// An empty id stands for events that name none, and an empty list for everyone.
    pub users: Vec<&'a str>,
    pub times: Range<i64>,
    /// It matters only if at most this part of the score is left without them.
    pub score_left: f64,
}

/// A shopper with so many events that count, on one product, is busy.
const BUSY: usize = 6;
const FEW: usize = 10;
/// An id is new for this long after its first event, in milliseconds.
const NEW_FOR: i64 = 3_600_000;
const SMALLEST_BURST: usize = 20;

/// The surest first.
pub(super) fn find<'a>(
    survey: &Survey,
    formula: &Formula,
    product: ProductKey,
    events: &'a [Event],
) -> Vec<Finding<'a>> {
    let mut seen = HashSet::default();
    let counts = |event: &&Event| {
        formula.repeats == Repeats::All
            || event.repeat.is_none()
            || event.activity.kind().is_sale()
            || seen.insert((event.likeness(), event.hour.day()))
    };
    let counted: Vec<&Event> = events.iter().filter(counts).collect();
    let findings = [
        orders_and_cancels(events),
        few_shoppers(&counted, events),
        burst(survey, product, &counted),
    ];
    findings.into_iter().flatten().collect()
}

/// Each shopper with their number of events, the busiest first.
pub(super) fn busiest<'a>(events: impl Iterator<Item = &'a Event>) -> Vec<(&'a str, usize)> {
    let mut counts = HashMap::<&str, usize>::default();
    events
        .filter(|it| !it.user.is_empty())
        .for_each(|it| *counts.entry(&it.user).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable_by_key(|&(user, count)| (Reverse(count), user));
    counts.truncate(VoidScope::MOST_USERS);
    counts
}

fn span<'a>(events: impl Iterator<Item = &'a Event> + Clone) -> Option<Range<i64>> {
    Some(events.clone().map(|it| it.at).min()?..events.map(|it| it.at).max()? + 1)
}

fn orders_and_cancels(events: &[Event]) -> Option<Finding<'_>> {
    let of_type = |kind| events.iter().filter(move |event| event.activity.kind() == kind);
    let &(user, orders) = busiest(of_type(EventType::Order)).first()?;
    let units = |kind| -> f64 {
        of_type(kind).filter(|it| it.user == user).filter_map(|it| it.activity.quantity()).sum()
    };
    let is_odd = orders >= 5
        && 3 * orders >= of_type(EventType::Order).count()
        && 3.0 * units(EventType::Cancel) >= units(EventType::Order);
    let times = span(events.iter().filter(|event| event.user == user)).filter(|_| is_odd)?;
    Some(Finding {
        reason: Reason::OrdersAndCancels,
        users: vec![user],
        times,
        score_left: f64::MAX,
    })
}

fn few_shoppers<'a>(counted: &[&'a Event], events: &'a [Event]) -> Option<Finding<'a>> {
    let busy = busiest(counted.iter().copied()).into_iter().take_while(|(_, count)| *count >= BUSY);
    let users: Vec<&str> = busy.take(FEW).map(|(user, _)| user).collect();
    let times = span(events.iter().filter(|event| users.contains(&event.user.as_str())))?;
    Some(Finding { reason: Reason::FewShoppers, users, times, score_left: 0.6 })
}

fn burst<'a>(survey: &Survey, product: ProductKey, counted: &[&'a Event]) -> Option<Finding<'a>> {
    let mut hours = BTreeMap::<Hour, Traffic>::new();
    counted.iter().for_each(|event| hours.entry(event.hour).or_default().count(event));
    let share = usual_share(survey, product, &hours);
    let usual_looks = |hour: &Hour| {
        share * (survey.hours[hour].looks - hours[hour].looks) / (1.0 - share).max(0.01)
    };
    let is_burst = |hour: &Hour| {
        let usual = usual_looks(hour);
        hours[hour].looks - usual >= usual.max(3.0 * usual.sqrt()).max(3.0)
    };
    let sum =
        |hours: &mut dyn Iterator<Item = Traffic>| hours.fold(Traffic::default(), Traffic::plus);
    let during = sum(&mut hours.iter().filter(|it| is_burst(it.0)).map(|it| *it.1));
    let usual: f64 = hours.keys().filter(|hour| is_burst(hour)).map(usual_looks).sum();

    let is_stranger = |event: &&Event| {
        let shopper = &survey.shoppers[&id_hash(&event.user)];
        let is_look = !matches!(event.activity.kind().signal(), Some(Signal::Cart | Signal::Order));
        let is_new =
            event.user.is_empty() || !shopper.buys && event.at - shopper.first_seen < NEW_FOR;
        is_look && is_new && is_burst(&event.hour)
    };
    let strangers: Vec<&Event> = counted.iter().copied().filter(is_stranger).collect();
    let extra = during.looks - usual;
    (strangers.len() >= SMALLEST_BURST && strangers.len() as f64 >= 0.7 * extra).then_some(())?;

    // Real shoppers, even at a sale, buy about as readily as this product's usually do.
    let all = sum(&mut survey.hours.values().copied().chain(survey.earlier.iter().map(|it| it.0)));
    let calm = hours.iter().filter(|it| !is_burst(it.0)).map(|it| *it.1);
    let calm = sum(&mut calm.chain(survey.earlier.iter().map(|it| it.1[&product])));
    let shop_rate = all.buys / (all.looks - during.looks).max(1.0);
    // Until it has a past of its own, a product is taken to be one that few people buy.
    let rate = (calm.buys + 50.0 * shop_rate / 4.0) / (calm.looks + 50.0);
    let (explained, due) = (rate * usual, rate * extra);
    let is_hollow = due >= 2.0 && during.buys <= explained + explained.sqrt() + (due - 2.0) / 4.0;

    let times = span(strangers.iter().copied()).filter(|_| is_hollow)?;
    let mut users: Vec<&str> = strangers.iter().map(|event| event.user.as_str()).collect();
    users.sort_unstable();
    users.dedup();
    if users.len() > VoidScope::MOST_USERS {
        users.clear();
    }
    Some(Finding { reason: Reason::Burst, users, times, score_left: 0.8 })
}

/// A product's median share of the shop's looks: by day, or in a shop without a past by hour.
fn usual_share(survey: &Survey, product: ProductKey, hours: &BTreeMap<Hour, Traffic>) -> f64 {
    let mut shares: Vec<f64> = match survey.earlier.len() {
        3.. => survey
            .earlier
            .iter()
            .map(|(shop, own)| own[&product].looks / shop.looks.max(1.0))
            .collect(),
        _ if survey.hours.len() < 4 => Vec::new(),
        _ => (survey.hours.iter())
            .map(|(hour, shop)| hours.get(hour).map_or(0.0, |own| own.looks / shop.looks.max(1.0)))
            .collect(),
    };
    shares.sort_unstable_by(f64::total_cmp);
    shares.get(shares.len() / 2).copied().unwrap_or(0.0)
}
