//! The demo's cheating seller, who buys a burst of views from made-up shopper ids once a day.

use engine::{Engine, Result};
use jiff::SignedDuration;
use scoring::{Activity, Audience, EventType, Formula, Moment, Signal};

use crate::{
    GeneratedShop, Visit,
    traffic::{self, Event},
};

/// The product's place in long-run popularity, and the rank that the seller is after.
const PLACE: usize = 400;
const GOAL: usize = 12;

/// Sends today's burst, spread over the last minutes. It comes only once, as its event ids repeat.
pub async fn start(engine: &Engine, shop: &GeneratedShop) -> Result<()> {
    let (snapshot, today, now) =
        (engine.exact_snapshot().await?, engine.today(), engine.clock.now());
    let board = engine
        .board(&snapshot, &engine.whole_spec(Formula::DEFAULT, Moment::of_day(today)))
        .await?;
    let views =
        board.top(GOAL).last().map_or(0.0, |it| it.score / Formula::DEFAULT.weights[Signal::View]);
    let (views, product) = ((views as i32).max(200), shop.at_place(PLACE));
    let span =
        now.duration_since(engine.zone().start_of(today.at(0))).min(SignedDuration::from_mins(20));
    let visit = Visit { product, hour: engine.this_hour(), audience: Audience::ALL };
    let view = |number: i32| {
        let (user, at) =
            (format!("guest-{}-{number}", today.compact()), now - span / views * number);
        let activity = Activity::new(EventType::View, None, None).ok()??;
        Some(Event { event_id: user.clone(), ..Event::new(shop, visit, &user, at, activity) })
    };
    let events: Vec<Event> = (0..views).filter_map(view).collect();
    traffic::send_at_start(engine, &events).await
}
