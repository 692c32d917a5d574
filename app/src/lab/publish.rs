//! Publishing the Lab's draft: what changes, what that does to the board, and the confirmation.

use leptos::ev::SubmitEvent;
use scoring::{Day, Formula};

use super::{
    Selection, use_draft,
    versions::{Base, Changes, Publish, RunningTest, Version},
};
use crate::{
    action::Modal,
    prelude::*,
    ui::board::{BoardRow, BoardTable},
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReviewQuestion {
    pub ranking: String,
    pub formula: Formula,
}

/// A draft against the live formula, on the whole shop's day board.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub live: Version,
    /// Today, or the latest day with data.
    pub day: Day,
    pub is_today: bool,
    /// Whether the draft would serve no product today.
    pub is_empty_today: bool,
    pub test: Option<RunningTest>,
    /// The draft's top, then the products that drop out of the live top.
    pub rows: Vec<BoardRow>,
    /// The path at which the ranking API serves the draft.
    pub staging: String,
    /// Whether this instance runs that API.
    pub serves_api: bool,
}

question!("publish-review", ReviewQuestion => Review);

impl Review {
    pub const TOP: u32 = 100;

    /// How many products enter the top, leave it, and within it rise, fall and stay.
    fn tally(&self) -> [(&'static str, usize); 5] {
        let within = |rank: Option<u32>| rank.filter(|rank| *rank <= Self::TOP);
        let mut tally = ["Enter", "Drop out", "Move up", "Move down", "Stay"].map(|name| (name, 0));
        for row in &self.rows {
            let kind = match (within(row.rank), within(row.previous_rank)) {
                (_, None) => 0,
                (None, _) => 1,
                (now, before) if now < before => 2,
                (now, before) if now > before => 3,
                _ => 4,
            };
            tally[kind].1 += 1;
        }
        tally
    }

    fn scope(&self) -> String {
        let day = format::day(self.day);
        if self.is_today {
            format!("On today’s board of the whole shop, {day}.")
        } else {
            format!(
                "Today has no events yet, so this is the whole shop on {day}, the latest day with data."
            )
        }
    }
}

/// The publish button, under the draft's status.
pub fn publish_button() -> AnyView {
    let (draft, can_edit) = (use_draft(), use_session().can_edit);
    // The draft and the live version, as they were when the dialog opened.
    let opened = RwSignal::new(None::<(ReviewQuestion, u32)>);
    // It outlasts the dialog, so that Escape loses nothing.
    let note = RwSignal::new(String::new());
    let path = use_address().path;
    Effect::watch(move || path.track(), move |_, _, _| opened.set(None), false);
    let open = move |_| {
        let Some(overview) = draft.overview.get() else { return };
        let ranking = draft.url.read().selection.ranking.clone();
        let question = ReviewQuestion { ranking, formula: draft.settled_formula() };
        opened.set(Some((question, overview.version)));
    };
    let dialog = move |(question, version)| {
        view! {
            <Modal title="Publish this draft" class="wide" on_close=move |()| opened.set(None)>
                <Publishing question version note />
            </Modal>
        }
    };
    view! {
        <div class="publish">
            <button class="button" class:primary=can_edit on:click=open>
                {if can_edit { "Publish…" } else { "Review…" }}
            </button>
            <p class="hint" hidden=can_edit>"Your key is a viewer’s. Publishing needs an editor’s."</p>
            {move || opened.get().map(dialog)}
        </div>
    }
    .into_any()
}

/// What the person has entered. It outlives a review that fails for a moment.
#[derive(Clone, Copy)]
struct Entered {
    question: Memo<ReviewQuestion>,
    seen: RwSignal<u32>,
    is_new: RwSignal<bool>,
    name: RwSignal<String>,
    note: RwSignal<String>,
    is_published: RwSignal<bool>,
    actions: Actions,
}

impl Entered {
    fn target(self) -> String {
        if self.is_new.get() {
            self.name.read().trim().to_owned()
        } else {
            self.question.read().ranking.clone()
        }
    }
}

#[component]
fn Publishing(question: ReviewQuestion, version: u32, note: RwSignal<String>) -> impl IntoView {
    let entered = Entered {
        question: Memo::new(move |_| question.clone()),
        seen: RwSignal::new(version),
        is_new: RwSignal::new(false),
        name: RwSignal::default(),
        note,
        is_published: RwSignal::new(false),
        actions: use_actions(),
    };
    let review = use_live(entered.question);
    let is_published = move || entered.is_published.get();
    let link = move |path| Selection::of(&entered.target(), None).at(path);
    let content = move |review| {
        view! { <div class="review"><Decision review entered /><Impact review /></div> }.into_any()
    };
    // Hidden and not unmounted, since its controls follow the same signals that end it.
    view! {
        <div hidden=is_published>{review.view(content)}</div>
        <Show when=is_published>
            <form method="dialog" class="actions">
                <a class="button" href=link("/history")>"See the history"</a>
                <a class="button" href=link("/live")>"Watch it live"</a>
                <button class="button primary">"Done"</button>
            </form>
        </Show>
    }
    .into_any()
}

#[component]
fn Decision(review: Memo<Arc<Review>>, entered: Entered) -> impl IntoView {
    let Entered { question, seen, is_new, name, note, is_published, actions } = entered;
    let base = Base { seen, live: Memo::new(move |_| review.read().live.clone()), actions };
    let ReviewQuestion { ranking, formula } = question.get_untracked();
    let formula = StoredValue::new(formula);
    let changes = Memo::new(move |_| base.live.read().formula.changes_to(&formula.read_value()));
    let is_ready = move || is_new.get() || !(changes.read().is_empty() || base.is_overtaken());
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        let base_version = if is_new.get() { 0 } else { seen.get() };
        let publish = Publish {
            ranking: entered.target(),
            formula: formula.get_value(),
            base_version,
            note: note.get(),
        };
        actions.run_then(publish, move || {
            is_published.set(true);
            note.set(String::new());
        });
    };
    let against = move || {
        let live = base.live.read();
        format!("Against version {}, by {}.", live.number, live.signature.author)
    };
    let confirm = move || match is_new.get() {
        true => "Publish the new ranking".to_owned(),
        false => format!("Publish version {}", base.live.read().number + 1),
    };
    let [report, test] =
        ["/report", "/ab-test"].map(|path| use_draft().url.read_untracked().at(path));
    let is_testing = move || review.read().test.is_some();
    view! {
        <form class="decision" on:submit=submit>
            <EditorsOnly what="publish" />
            {base.notice()}
            {RunningTest::notice(move || review.read().test.clone().filter(|_| !is_new.get()))}
            <section>
                <h3>"What changes"</h3>
                <p class="hint">{against}</p>
                {move || view! { <Changes changes=changes.get() /> }}
                <p hidden=move || !changes.read().is_empty()>"Nothing: this draft is the live formula."</p>
            </section>
            <section>
                <h3>"Check it first"</h3>
                <p><a href=report target="_blank">"Open the report"</a>" on how it would have done."</p>
                <p hidden=is_testing><a href=test>"Run an A/B test"</a>" on part of your shoppers."</p>
                <Staging review />
            </section>
            <fieldset disabled=move || actions.is_blocked()>
                <Segmented
                    label="Publish as"
                    options=vec![format!("Replace “{}”", format::shortened(&ranking, 16)), "New ranking".to_owned()]
                    chosen=Signal::derive(move || Some(usize::from(is_new.get())))
                    on_choose=move |place: usize| is_new.set(place == 1)
                />
                <Show when=move || is_new.get()>
                    <Field label="Name" value=name placeholder="best-selling" required=true />
                </Show>
                <Field label="Note" value=note placeholder="Why, for the history" />
                <button class="button primary" disabled=move || !is_ready()>{confirm}</button>
                <p class="hint">
                    {move || match is_new.get() {
                        true => "It is served beside the others, which stay as they are.",
                        false if is_testing() => "Only shoppers outside the test see it at once. History can roll it back.",
                        false => "Shoppers see it at once. History can roll it back.",
                    }}
                </p>
            </fieldset>
        </form>
    }
    .into_any()
}

#[component]
fn Staging(review: Memo<Arc<Review>>) -> impl IntoView {
    let path = Memo::new(move |_| review.read().staging.clone());
    let is_here = review.read_untracked().serves_api;
    let origin = if is_here { location().origin().unwrap_or_default() } else { String::new() };
    view! {
        <Copyable label="Staging link" text=Signal::derive(move || format!("{origin}{}", path.read())) />
        <p class="hint">
            {if is_here { "A staging storefront gets this draft here, with its usual key." } else { "A staging storefront gets this draft at this path of the ranking API." }}
        </p>
    }
    .into_any()
}

#[component]
fn Impact(review: Memo<Arc<Review>>) -> impl IntoView {
    let figure =
        |(name, count): (&'static str, usize)| view! { <div><dt>{name}</dt><dd>{count}</dd></div> };
    let rows = Memo::new(move |_| review.read().rows.clone());
    let emptiness = move || {
        match &*review.read() {
        review if !review.is_empty_today => Vec::new(),
        review if review.is_today => vec!["Nothing scores under this draft, so shoppers would see an empty ranking.".to_owned()],
        _ => vec!["The storefront asks for today, and nothing scores today. Its day ranking will be empty until events arrive.".to_owned()],
    }
    };
    view! {
        <section class="impact">
            <h3>{format!("Effect on the top {}", Review::TOP)}</h3>
            <p class="hint">{move || review.read().scope()}</p>
            {notices(Tone::Warning, emptiness)}
            <dl class="readings">{move || review.read().tally().into_iter().map(figure).collect_view()}</dl>
            <BoardTable label="Top under the draft" against="vs live" rows />
        </section>
    }
    .into_any()
}
