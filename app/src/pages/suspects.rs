//! The Suspects page: products near the top whose rank looks gamed.

use scoring::{Moment, Period};

use crate::{lab::Selection, prelude::*};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SuspectsQuestion {
    pub ranking: String,
    pub period: Period,
}
question!("suspects", SuspectsQuestion => Suspects);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suspects {
    pub rankings: Vec<String>,
    pub moment: Moment,
    pub top: usize,
    /// Whether the ranking is by rise, which the ranks here are not.
    pub is_rising: bool,
    /// How many live events were read, and from when on the shop's clock.
    pub events: usize,
    pub since: String,
    pub items: Vec<Suspect>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    pub id: String,
    pub name: Option<String>,
    pub rank: u32,
    pub rank_without: Option<u32>,
    pub reason: Reason,
    pub events: usize,
    pub user_ids: Vec<String>,
    /// When they happened, on the shop's clock.
    pub range: String,
    pub voids: VoidSuspect,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Reason {
    FewShoppers,
    Burst { without_shopper: usize },
    OrdersAndCancels { orders: usize, cancels: usize },
}

/// The voids as `POST /api/v1/voids` takes them, so that exactly what was shown is voided.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct VoidSuspect(pub serde_json::Value);
change!("void-suspect", VoidSuspect);

const IDS_SHOWN: usize = 5;

pub fn page() -> AnyView {
    let address = use_address();
    let (ranking, choose_ranking) = address.setting("ranking", Selection::default().ranking);
    let (period, choose_period) = address.setting("period", Period::Day);
    let live = use_live(Memo::new(move |_| SuspectsQuestion {
        ranking: ranking.get(),
        period: period.get(),
    }));
    let actions = use_actions();
    let found = move |found: Memo<Arc<Suspects>>| {
        let cards = move || {
            let Suspects { moment, top, events, since, items, is_rising, .. } =
                Suspects::clone(&found.read());
            let scope = format!(
                "The top {top} for {}{}, judged on {} since {since}. Imported files keep no shopper ids.",
                format::moment(moment),
                if is_rising { " by this ranking’s score, not its rise" } else { "" },
                format::counted(events as i64, "live event", "live events")
            );
            let nothing = items.is_empty().then(|| match events {
                0 => view! { <EmptyState title="There are no live events to judge">"Send events with a user_id to the API or through Kafka."</EmptyState> }.into_any(),
                _ => view! { <EmptyState title="Nothing looks gamed">"Try a longer period, or come back when a rank surprises you."</EmptyState> }.into_any(),
            });
            let selection =
                Selection { period: period.get(), ..Selection::of(&ranking.get(), None) };
            let cards =
                items.into_iter().map(|it| card(it, selection.clone(), actions)).collect_view();
            view! { <p class="muted">{scope}</p>{nothing}{cards} }
        };
        view! {
            <div class="suspects-bar">
                <RankingChoice names=Signal::derive(move || found.read().rankings.clone()) value=ranking on_choose=choose_ranking />
                <PeriodChoice value=period on_choose=choose_period />
            </div>
            {cards}
        }
        .into_any()
    };
    view! {
        <div class="page suspects" aria-busy=move || live.is_busy().to_string()>
            <header class="page-head"><h1>"Suspects"</h1></header>
            <EditorsOnly what="void events" />
            {live.view(found)}
        </div>
    }
    .into_any()
}

fn card(suspect: Suspect, selection: Selection, actions: Actions) -> AnyView {
    let Suspect { id, name, rank, rank_without, reason, events, user_ids, range, voids } = suspect;
    let counted = |count: usize, one, many| format::counted(count as i64, one, many);
    let (title, events) = (name.unwrap_or_else(|| id.clone()), counted(events, "event", "events"));
    let reason = match reason {
        Reason::FewShoppers => format!(
            "Much of its score rests on {}, with {events}",
            counted(user_ids.len(), "shopper", "shoppers")
        ),
        Reason::Burst { without_shopper } => {
            let new = (!user_ids.is_empty()).then(|| {
                format!("from {}", counted(user_ids.len(), "new shopper id", "new shopper ids"))
            });
            let missing = (without_shopper > 0)
                .then(|| format!("{} with no shopper id", format::count(without_shopper as i64)));
            let who: Vec<String> = new.into_iter().chain(missing).collect();
            format!(
                "A burst of {events}, {}, without the carts and orders that real shoppers bring",
                who.join(" and ")
            )
        }
        Reason::OrdersAndCancels { orders, cancels } => format!(
            "One shopper placed {} and sent {}",
            counted(orders, "order", "orders"),
            counted(cancels, "cancel", "cancels")
        ),
    };
    let without = match rank_without {
        Some(same) if same == rank => "it would rank the same".to_owned(),
        Some(_) => format!("it would rank {}", format::rank(rank_without)),
        None => "it would be off the board".to_owned(),
    };
    let ids =
        |ids: &[String]| ids.iter().map(|id| view! { <code>{id.clone()}</code>" " }).collect_view();
    let (first, rest) = user_ids.split_at(user_ids.len().min(IDS_SHOWN));
    let more = (!rest.is_empty()).then(|| {
        let (summary, rest) =
            (format!("{} more", format::count(rest.len() as i64)), rest.join(" "));
        view! { <details><summary>{summary}</summary><code>{rest}</code></details> }
    });
    let first = ids(first);
    let void = Action::from(voids).confirmed(
        format!("Void {events} of {}?", format::shortened(&title, 60)),
        "They stop counting in every ranking and experiment. You can reverse this under Hides and voids.",
        "Void them",
    );
    let why = crate::lab::LabUrl { selection, ..Default::default() }.explaining(&id);
    view! {
        <Card title hint=format!("Rank {}. Without these events {without}.", format::rank(Some(rank))) class="suspect">
            <p>{format!("{reason}, {range}.")}</p>
            <div class="ids">{first}{more}</div>
            <div class="actions">
                <button class="button primary" disabled=move || actions.is_blocked() on:click=move |_| actions.run(void.clone())>"Void"</button>
                <a class="button" href=why>"Why it ranks there"</a>
            </div>
        </Card>
    }
    .into_any()
}
