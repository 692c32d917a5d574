//! The encoded values of format 1, each with the fields that format 2 adds, left empty.

use crate::{Result, codec};

/// What postcard writes for both `None` and an empty list.
const EMPTY: u8 = 0;

/// Adds the tables of the shop's own signals.
pub fn block(bytes: &[u8]) -> Result<Vec<u8>> {
    codec::BLOCK.first().decode::<()>(bytes)?;
    Ok([&codec::BLOCK.encode(&()), &bytes[1..], &[EMPTY]].concat())
}

pub fn summary(bytes: &[u8]) -> Result<Vec<u8>> {
    let (events, peak): ([i64; 4], i64) = codec::SUMMARY.first().decode(bytes)?;
    Ok(codec::SUMMARY.encode(&(events, EMPTY, peak)))
}

pub fn feeds(bytes: &[u8]) -> Result<Vec<u8>> {
    let times: [Option<&str>; 4] = codec::FEEDS.first().decode(bytes)?;
    Ok(codec::FEEDS.encode(&(times, EMPTY)))
}

/// Adds the parent, the address, the release date and the attributes.
pub fn patches(bytes: &[u8]) -> Result<Vec<u8>> {
    type Patch<'a> = (u32, [Option<&'a str>; 3], Option<f64>, Option<&'a str>, Option<bool>);
    let patches: Vec<Patch> = codec::PATCHES.first().decode(bytes)?;
    Ok(codec::PATCHES.encode(&patches.iter().map(|it| (it, [EMPTY; 4])).collect::<Vec<_>>()))
}

/// Adds the ranking that showed it, whether it is a repeat, and its order.
pub fn events(bytes: &[u8]) -> Result<Vec<u8>> {
    type Activity = (u32, Option<(f64, Option<f64>)>);
    type Shopper<'a> = ([Option<u32>; 2], &'a str, Option<[&'a str; 2]>);
    type Event<'a> = (u32, i64, i32, Activity, Shopper<'a>, Option<[u8; 16]>, u32);
    let events: Vec<Event> = codec::EVENTS.first().decode(bytes)?;
    let widened = events.into_iter().map(|(product, at, hour, activity, shopper, id, effect)| {
        let (audience, user, shown) = shopper;
        let shopper = (audience, user, shown.map(|shown| (shown, EMPTY)));
        (product, at, hour, activity, shopper, id, effect, [EMPTY; 2])
    });
    Ok(codec::EVENTS.encode(&widened.collect::<Vec<_>>()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impression_keeps_its_experiment_and_arm_and_names_no_ranking() {
        let (start, end) = ((3_u32, 1000_i64, 5_i32, 7_u32, [EMPTY; 3], "mina"), (EMPTY, 1_u32));
        let old = codec::EVENTS.first().encode(&vec![(start, Some(["trial", "b"]), end)]);
        let new = codec::EVENTS.encode(&vec![(start, Some(["trial", "b", ""]), end, [EMPTY; 2])]);
        assert_eq!(events(&old).unwrap(), new);
    }
}
