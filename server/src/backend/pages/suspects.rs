//! The Suspects page, over the same list as `GET /api/v1/suspects`.

use app::{
    pages::suspects::{Reason, Suspect, Suspects, SuspectsQuestion, VoidSuspect},
    ui::format,
};
use engine::{Error, Result, SUSPECTS_TOP, VoidScope};
use scoring::Moment;

use super::incidents::range;
use crate::backend::handlers::Site;

pub async fn suspects(site: Site, question: SuspectsQuestion) -> Result<Suspects> {
    let (engine, zone) = (&site.context.engine, site.context.engine.zone());
    let snapshot = engine.exact_snapshot().await?;
    let formula = snapshot.settings.live(&question.ranking)?.formula.clone();
    let moment = Moment::new(question.period, engine.latest_hour(&snapshot));
    let is_rising = formula.is_rising();
    let rankings = snapshot.settings.rankings.keys().cloned().collect();
    let found = site.context.lab.in_long_turn(engine.suspects(snapshot, formula, moment)).await?;
    let suspect = |it: engine::Suspect| Suspect {
        reason: match it.reason {
            engine::Reason::FewShoppers => Reason::FewShoppers,
            engine::Reason::Burst => Reason::Burst { without_shopper: it.without_shopper },
            engine::Reason::OrdersAndCancels => {
                Reason::OrdersAndCancels { orders: it.orders, cancels: it.cancels }
            }
        },
        range: it.voids.first().map(|scope| range(scope, &zone)).unwrap_or_default(),
        voids: VoidSuspect(serde_json::json!(it.voids)),
        id: it.product_id,
        name: it.name,
        rank: it.rank,
        rank_without: it.rank_without,
        events: it.events,
        user_ids: it.user_ids,
    };
    Ok(Suspects {
        rankings,
        moment,
        top: SUSPECTS_TOP,
        is_rising,
        events: found.events,
        since: zone.wall_clock(found.since),
        items: found.items.into_iter().map(suspect).collect(),
    })
}

pub async fn void(site: Site, VoidSuspect(voids): VoidSuspect) -> Result<String> {
    let voids: Vec<VoidScope> =
        serde_json::from_value(voids).map_err(|it| Error::invalid("voids", it))?;
    let (engine, mut events) = (&site.context.engine, 0);
    for scope in voids {
        if engine.settings().voids.values().all(|void| void.scope != scope) {
            events += engine.void(&site.caller.name, scope).await?.events;
        }
    }
    Ok(match events {
        _ if !engine.settings().jobs.is_empty() => {
            "The void is in force. Its events are being taken back.".to_owned()
        }
        0 => "These events were already void.".to_owned(),
        _ => format!("Voided {}.", format::counted(events as i64, "event", "events")),
    })
}
