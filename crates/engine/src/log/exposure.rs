//! Counts each ranking's impressions and clicks, in the commit that holds them.

use std::collections::BTreeMap;

use scoring::EventType;
use store::exposure::{self, Exposure};

use crate::{
    error::Result,
    log::{Event, Write},
    settings::{DEFAULT_RANKING, Settings},
};

impl Write<'_> {
    /// A void's copies take their events off again.
    pub(super) async fn count_exposure(&mut self, events: &[Event]) -> Result<()> {
        let mut counts = BTreeMap::<_, Exposure>::new();
        for event in events {
            let kind = event.activity.kind();
            if matches!(kind, EventType::Impression | EventType::Click)
                && let Some(ranking) = ranking_of(&self.settings, event)
            {
                let count = counts.entry((ranking, event.hour.day().0)).or_default();
                match kind {
                    EventType::Click => count.clicks += event.sign(),
                    _ => count.impressions += event.sign(),
                }
            }
        }
        Ok(exposure::add(&mut self.transaction, counts).await?)
    }
}

/// The one that it names, or its experiment's, or the default. `None` if there is no such ranking.
fn ranking_of<'a>(settings: &'a Settings, event: &Event) -> Option<&'a str> {
    let name = match event.shown.as_deref() {
        Some(shown) if !shown.ranking.is_empty() => shown.ranking.as_str(),
        Some(shown) if !shown.experiment.is_empty() => {
            &settings.experiments.iter().find(|it| it.plan.name == shown.experiment)?.plan.ranking
        }
        _ => DEFAULT_RANKING,
    };
    settings.rankings.get_key_value(name).map(|(name, _)| name.as_str())
}
