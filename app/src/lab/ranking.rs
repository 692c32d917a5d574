//! The Ranking tab: the draft's board, and how it differs from the live one.

mod provenance;
mod shares;
mod shelf;
mod table;

use scoring::Moment;

use super::{
    Selection,
    overview::Holding,
    sheet::{self, Follows, controls},
    use_draft,
};
use crate::prelude::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RankingQuestion {
    /// Names the scratch board.
    pub tab: String,
    pub selection: Selection,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    pub is_rising: bool,
    pub moment: Moment,
    /// The time that the rows' counts cover, which is the day before under a nightly formula.
    pub counted: Moment,
    /// How many rows were asked for.
    pub top: u32,
    /// The draft's top, then the products that dropped out of the live top.
    pub rows: Vec<Row>,
    /// Each signal's share of the scores of the draft's top.
    pub shares: BySignal<f64>,
    /// Whether the data has any events of each signal.
    pub signals: BySignal<bool>,
    /// Orders that are worth 1 because neither they nor the catalog have a price.
    pub unvalued_orders: i64,
    pub currency: Option<scoring::Currency>,
    pub scratch: Scratch,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub name: Option<String>,
    pub brand: Option<String>,
    pub category: Option<String>,
    pub image_url: Option<String>,
    pub price: Option<f64>,
    /// `None` is off the board.
    pub rank: Option<u32>,
    pub live_rank: Option<u32>,
    pub score: f64,
    /// What each signal adds to the score.
    pub parts: BySignal<f64>,
    pub is_pinned: bool,
    /// What boosts have multiplied the score by.
    pub factor: f64,
    /// Each signal's events.
    pub counts: BySignal<i64>,
    /// How many of each were taken back.
    pub undone: BySignal<i64>,
    /// Orders less cancels, in money.
    pub revenue: f64,
}

/// What became of the draft in Redis.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Scratch {
    Written {
        key: String,
    },
    /// Why not, and what to do about it.
    Unwritten {
        advice: String,
    },
}

question!("ranking", RankingQuestion => Ranking);

impl Row {
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }

    /// What a rule has done to it, in a word.
    fn mark(&self) -> Option<String> {
        let boost = || (self.factor != 1.0).then(|| format::factor(self.factor));
        self.is_pinned.then(|| "Pinned".to_owned()).or_else(boost)
    }
}

fn within(rank: Option<u32>, top: u32) -> bool {
    rank.is_some_and(|rank| rank <= top)
}

impl Ranking {
    /// The draft's top, and the products that dropped out of the live top.
    fn kept_and_dropped(&self) -> (&[Row], &[Row]) {
        self.rows.split_at(self.rows.partition_point(|row| within(row.rank, self.top)))
    }

    fn summary(&self) -> String {
        let (kept, dropped) = self.kept_and_dropped();
        let (stayed, new): (Vec<&Row>, Vec<&Row>) =
            kept.iter().partition(|row| within(row.live_rank, self.top));
        let up = stayed.iter().filter(|row| row.rank < row.live_rank).count();
        let down = stayed.iter().filter(|row| row.rank > row.live_rank).count();
        let moves =
            [(up, "up"), (down, "down"), (new.len(), "new"), (dropped.len(), "dropped out")];
        let moves: Vec<String> = moves
            .iter()
            .filter(|it| it.0 > 0)
            .map(|(count, how)| format!("{count} {how}"))
            .collect();
        if moves.is_empty() {
            "The same order as under the live formula.".to_owned()
        } else {
            format!("Against the live formula: {}.", moves.join(", "))
        }
    }
}

pub fn tab() -> AnyView {
    let (draft, tab) = (use_draft(), use_session().tab);
    let question =
        Memo::new(move |_| RankingQuestion { tab: tab.clone(), selection: draft.selection.get() });
    let live = use_live(question);
    let path = use_address().path;
    let is_asking_why =
        move || *path.read() == "/why" || draft.url.with(|url| *url != url.without_why());
    view! {
        <div class="ranking-tab" class:with-why=is_asking_why>
            <div class="ranking" aria-busy=move || live.is_busy().to_string()>
                <ScaleWarning />
                {live.view(|ranking| view! { <Notices ranking /><Board ranking /> }.into_any())}
            </div>
            <Show when=is_asking_why>
                <section class="why" aria-label="Why">
                    <a class="button quiet close" href=move || draft.url.read().without_why().at("/") aria-label="Close Why">"✕"</a>
                    {sheet::tab("why", Follows::Drag, controls::none)}
                </section>
            </Show>
        </div>
    }
    .into_any()
}

#[component]
fn Board(ranking: Memo<Arc<Ranking>>) -> impl IntoView {
    let title = Signal::derive(move || {
        let ranking = ranking.read();
        format!("Top {} for {}", ranking.top, format::moment(ranking.moment))
    });
    let summary = Signal::derive(move || ranking.read().summary());
    let is_rising = Memo::new(move |_| ranking.read().is_rising);
    let nothing = move || {
        let (title, advice) = match is_rising.get() {
            true => (
                "Nothing is rising here",
                "No product has clearly more shoppers than its own past predicts. Try another date or a wider segment.",
            ),
            false => (
                "Nothing scores here",
                "No product has a score above zero. Try another date, a longer period, or more weight on a signal.",
            ),
        };
        view! { <EmptyState title>{advice}</EmptyState> }
    };
    let (shown_as, show_as) = use_address().setting("show", "table".to_owned());
    let is_shelf = Memo::new(move |_| *shown_as.read() == "shelf");
    let is_empty = Memo::new(move |_| ranking.read().kept_and_dropped().0.is_empty());
    let board = move || match (is_empty.get(), is_shelf.get()) {
        (true, _) => nothing().into_any(),
        (false, true) => view! { <shelf::Shelves ranking /> }.into_any(),
        (false, false) => view! { <table::RankingTable ranking /> }.into_any(),
    };
    view! {
        <div class="ranking-layout" class:as-shelf=is_shelf>
            <Card title hint=summary class="ranking-board">
                <Segmented
                    label="Show as"
                    options=vec!["Table".to_owned(), "Shelf".to_owned()]
                    chosen=Signal::derive(move || Some(usize::from(is_shelf.get())))
                    on_choose=move |place: usize| show_as.run(["table", "shelf"][place].to_owned())
                />
                {board}
                <Footer ranking />
            </Card>
            <div class="ranking-side">
                <shares::Shares ranking />
                <provenance::ProvenanceCard />
            </div>
        </div>
    }
    .into_any()
}

#[component]
fn Footer(ranking: Memo<Arc<Ranking>>) -> impl IntoView {
    const SIZES: [u16; 4] = [10, 20, 50, 100];
    let draft = use_draft();
    let counted = move || {
        format!("Counts are for {}, without carry-over.", format::moment(ranking.read().counted))
    };
    let key = Memo::new(move |_| match &ranking.read().scratch {
        Scratch::Written { key } => Some(key.clone()),
        Scratch::Unwritten { .. } => None,
    });
    let scratch =
        |key| view! { <p>"This draft is in Redis as "<code class="scratch-key">{key}</code></p> };
    view! {
        <footer>
            <div class="hint"><p>{counted}</p>{move || key.get().map(scratch)}</div>
            <a class="button" href=move || draft.url.read().at("/ranking.csv") download="" rel="external" title="The draft’s top 1,000">
                "Download CSV"
            </a>
            <Segmented
                label="Rows"
                options=SIZES.map(|size| size.to_string()).to_vec()
                chosen=Signal::derive(move || SIZES.iter().position(|size| *size == draft.url.read().selection.top))
                on_choose=move |place: usize| draft.update(|url| url.selection.top = SIZES[place])
            />
        </footer>
    }
    .into_any()
}

#[component]
fn Notices(ranking: Memo<Arc<Ranking>>) -> impl IntoView {
    notices(Tone::Warning, move || {
        let ranking = ranking.read();
        let mut warnings = Vec::new();
        if let Scratch::Unwritten { advice } = &ranking.scratch {
            warnings.push(advice.clone());
        }
        if ranking.unvalued_orders > 0 {
            warnings.push(format!(
                "{} no price, in the data or in the catalog, so each is worth 1. Import a catalog \
                 with prices to value them.",
                format::counted(ranking.unvalued_orders, "order has", "orders have")
            ));
        }
        warnings
    })
}

#[component]
fn ScaleWarning() -> impl IntoView {
    let draft = use_draft();
    let warning = move |words: String| {
        view! {
            <Notice tone=Tone::Warning>
                {words}" "<a href=move || draft.url.read().at("/scale")>"Balance the weights"</a>
            </Notice>
        }
    };
    let follow = move |holding: Memo<Arc<Holding>>| {
        let swamped = Memo::new(move |_| holding.read().swamped.clone());
        (move || swamped.get().map(warning)).into_any()
    };
    draft.holding.view_or_nothing(follow)
}
