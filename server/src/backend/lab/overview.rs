//! The facts behind the Lab's controls.

use app::{
    Failure,
    lab::{Overview, OverviewBackend, Span},
};
use engine::{MAX_CATEGORIES, Role};

use super::Site;

#[async_trait::async_trait]
impl OverviewBackend for Site {
    async fn overview(&self, ranking: String) -> Result<Overview, Failure> {
        self.as_role(Role::Viewer, async {
            let engine = &self.context.engine;
            let snapshot = engine.snapshot().await?;
            let live = snapshot.settings.live(&ranking)?;
            let mut audiences = snapshot.audiences(..);
            audiences.retain(|audience| audience.gender.is_none() || audience.age.is_none());
            Ok(Overview {
                rankings: snapshot.settings.rankings.keys().cloned().collect(),
                live: live.formula,
                version: live.version,
                span: snapshot
                    .days()
                    .map(|(first, _)| Span { first, last: engine.latest_hour(&snapshot) }),
                signals: snapshot.events_by_signal().map(|events| events > 0),
                generated: self.context.demo || snapshot.settings.is_generated(),
                categories: snapshot.largest_categories(MAX_CATEGORIES).0,
                audiences,
                experiment: snapshot.settings.running_experiment(&ranking).map(|it| it.plan.name),
            })
        })
        .await
    }
}
