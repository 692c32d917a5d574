//! The Feeds page.

pub mod kafka;

use app::{
    pages::feeds::arrivals::{Arrival, Sender},
    ui::format,
};
use engine::{Arrived, DropReason, Result};

use crate::backend::handlers::Site;

pub async fn arrivals(Site { context, .. }: Site, sender: Sender) -> Result<Vec<Arrival>> {
    let sender = match sender {
        Sender::Storefront => engine::Sender::Storefront,
        Sender::Segment => engine::Sender::Segment,
    };
    let (snapshot, now) = (context.engine.snapshot().await?, context.engine.clock.now());
    let catalog = &snapshot.catalog;
    let arrival = |Arrived { outcome, today, in_all, last_at, example }| {
        let name = catalog.key(&example).and_then(|product| catalog.shown(product).name);
        let (what, advice) = match &outcome {
            Ok(kind) => (format::capitalised(kind), ""),
            Err(reason) => (words(*reason).0.to_owned(), words(*reason).1),
        };
        Arrival {
            what,
            is_dropped: outcome.is_err(),
            advice: advice.to_owned(),
            today,
            in_week: in_all,
            age_seconds: now.duration_since(last_at).as_secs().max(0) as u64,
            example: name.map_or(example, |name| format::shortened(name, 120)),
        }
    };
    Ok(context.arrivals.of(sender).await?.into_iter().map(arrival).collect())
}

/// The reason, and what to do about it.
fn words(reason: DropReason) -> (&'static str, &'static str) {
    const SHARED: &str = "Behind a proxy, name it with --trusted-proxy.";
    match reason {
        DropReason::Origin => {
            ("requests from another site", "If the site is yours, add a key that lists it.")
        }
        DropReason::Crawler => ("from a crawler", ""),
        DropReason::Sale => ("orders and cancels", "Send these from your server."),
        DropReason::UnknownProduct => {
            ("not in the catalog", "Import the product, or check its id.")
        }
        DropReason::Rate => ("too fast from one address", SHARED),
        DropReason::Shoppers => ("too many shoppers at one address", SHARED),
        DropReason::ProductLimit => ("too many of one product from one address", SHARED),
        DropReason::Invalid => ("unreadable", ""),
        DropReason::Duplicate => ("sent before", ""),
        DropReason::OtherEvent => ("not an event that ranks", ""),
    }
}
