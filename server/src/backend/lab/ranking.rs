//! The Ranking tab, over the same preview as `POST /api/v1/previews`.

use app::lab::{
    Selection,
    ranking::{Ranking, RankingQuestion, Row, Scratch},
};
use engine::{Counts, Preview, PreviewRequest, Result};
use scoring::{Movement, Window};

use super::sheet::draft_spec;
use crate::backend::handlers::Site;

pub async fn ranking(
    site: Site,
    RankingQuestion { tab, selection }: RankingQuestion,
) -> Result<Ranking> {
    let top = selection.top.min(*Selection::TOP.end());
    let (engine, lab) = (&site.context.engine, &site.context.lab);
    let spec = draft_spec(&site, &*engine.snapshot().await?, &selection)?;
    let request = PreviewRequest {
        scratch: Some(tab),
        ranking: selection.ranking,
        spec: spec.clone(),
        top: top.into(),
    };
    let preview = lab.preview(request).await?;
    let products: Vec<_> = preview.movements.iter().map(|movement| movement.product).collect();
    let counts = lab.in_turn(engine.counts(&preview.snapshot, &spec, &products)).await?;
    let rows = preview.movements.iter().zip(counts);
    let (formula, moment) = (spec.formula, spec.moment);
    let events = preview.snapshot.events_by_signal();
    Ok(Ranking {
        is_rising: formula.is_rising(),
        moment,
        counted: moment.shifted(Window::new(&formula, moment).end - moment.index()),
        top: top.into(),
        rows: rows.map(|(movement, counts)| row(&preview, movement, counts)).collect(),
        shares: preview.shares.clone(),
        signals: formula.weights.map(|signal, _| events[signal] > 0),
        currency: preview.snapshot.settings.shop.currency,
        unvalued_orders: preview.draft.frame().unvalued_orders(),
        scratch: match preview.redis_problem {
            None => Scratch::Written { key: preview.key },
            Some(problem) => Scratch::Unwritten { advice: problem.to_string() },
        },
    })
}

fn row(preview: &Preview, movement: &Movement, counts: Counts) -> Row {
    let catalog = &preview.snapshot.catalog;
    let details = catalog.shown(movement.product);
    let text = |text: Option<&str>| text.filter(|text| !text.is_empty()).map(str::to_owned);
    // Any other address would be a request to this server, with the viewer's session.
    let is_elsewhere =
        |url: &&str| ["https://", "http://", "data:image/"].iter().any(|it| url.starts_with(it));
    Row {
        id: catalog.id(movement.product),
        name: text(details.name),
        brand: text(details.brand),
        category: text(details.category_paths().next()),
        image_url: text(details.image_url.filter(is_elsewhere)),
        price: details.price,
        rank: movement.rank,
        live_rank: movement.previous_rank,
        score: movement.score,
        parts: preview.draft.parts(movement.product),
        is_pinned: preview.draft.is_pinned(movement.product),
        factor: preview.draft.factor(movement.product),
        counts: counts.events,
        undone: counts.undone,
        revenue: counts.revenue,
    }
}
