//! The Feeds page: what arrives from browsers, Segment and Kafka, and what of it is dropped.

pub mod arrivals;
pub mod kafka;

use scoring::Signal as Kind;

use self::arrivals::Sender;
use super::live::health::{self, Feed, Health, HealthQuestion};
use crate::{prelude::*, ui::format::age};

pub fn page() -> AnyView {
    let health = use_live(Memo::new(|_| HealthQuestion));
    let kafka = |health: Memo<Arc<Health>>| Memo::new(move |_| health.read().kafka.clone());
    view! {
        <div class="page">
            <header class="page-head"><h1>"Feeds"</h1></header>
            {health.view_or_nothing(health::warnings)}
            <div class="live-layout">
                <div class="live-boards">
                    <Card title="From shoppers’ browsers" hint="What was sent with a storefront key.">
                        {arrivals::table(Sender::Storefront)}
                    </Card>
                    <Card title="From Segment">{arrivals::table(Sender::Segment)}</Card>
                    {health.view_or_nothing(move |health| kafka::dead_letters(kafka(health)))}
                </div>
                <div class="live-cards">
                    {health.view(move |health| view! { <Feeds health />{kafka::lag_card(kafka(health))} }.into_any())}
                </div>
            </div>
        </div>
    }
    .into_any()
}

#[component]
fn Feeds(health: Memo<Arc<Health>>) -> impl IntoView {
    let row = move |signal: Kind| {
        let feed = move || health.read().feeds[signal];
        let text = move || match feed() {
            Feed { age_seconds: None, .. } => "None yet".to_owned(),
            Feed { age_seconds: Some(seconds), is_quiet: true } => {
                format!("Quiet for {}", age(seconds))
            }
            Feed { age_seconds: Some(seconds), .. } => format!("{} ago", age(seconds)),
        };
        view! { <div data-feed=signal.to_string()><dt><SignalName signal /></dt><dd class:down=move || feed().is_quiet>{text}</dd></div> }
    };
    let signals = move || Vec::from_iter(health.read().feeds.signals());
    view! { <Card title="Last live event"><dl class="facts"><For each=signals key=Clone::clone children=row /></dl></Card> }
        .into_any()
}
