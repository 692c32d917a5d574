//! The Rules tab: the draft's pins, boosts, exclusions and caps, and what each is doing.

mod condition;
#[cfg(feature = "ssr")]
pub mod doing;
mod form;
mod pickers;
#[cfg(feature = "ssr")]
pub mod price;
mod timeline;

#[cfg(feature = "ssr")]
pub use doing::Named;
pub(super) use form::{RuleForm, provide_form, use_rule_form};
use scoring::{Condition, Rule, WallTime};

use super::{
    Selection, ranking,
    sheet::{self, Follows, controls},
    use_draft,
};
use crate::prelude::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DoingsQuestion(pub Selection);
question!("rules", DoingsQuestion => Doings);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Doings {
    pub rules: Vec<Told>,
    pub now: WallTime,
    /// When the rules were judged.
    pub at: WallTime,
    pub zone: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Told {
    pub rule: Rule,
    pub sentence: String,
    /// Whom it moves, or why nobody.
    pub doing: String,
    pub moves_any: bool,
}

/// The catalog's own values of a condition's field that hold a text, each with its label.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ValuesQuestion {
    pub field: String,
    pub search: String,
}
question!("values", ValuesQuestion => Vec<(String, String)>);

/// The name of each attribute, and whether it is a number.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AttributesQuestion;
question!("attributes", AttributesQuestion => Vec<(String, bool)>);

/// An unfinished condition has no answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MatchesQuestion(pub Condition);
question!("matches", MatchesQuestion => Option<Matches>);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Matches {
    pub products: usize,
    /// Those of them that are sold out or hidden.
    pub off_the_boards: usize,
}

pub fn tab() -> AnyView {
    let draft = use_draft();
    let live = use_live(Memo::new(move |_| DoingsQuestion(draft.url.read().selection.clone())));
    let price = use_address().parameter("price");
    let is_priced = move || price.read().is_some();
    let unpriced = move || {
        let mut url = draft.url.get();
        url.extra.remove("price");
        url.at("/rules")
    };
    view! {
        <div class="rules-tab">
            <div class="rules" aria-busy=move || live.is_busy().to_string()>
                {live.view(|doings| view! { {list(doings)}{timeline::timeline(doings)} }.into_any())}
            </div>
            <Show when=is_priced>
                <section class="rule-price" aria-label="Price of the rule">
                    <a class="button quiet close" href=unpriced aria-label="Close the price">"✕"</a>
                    {sheet::tab("rule-price", Follows::Release, controls::none)}
                </section>
            </Show>
            {ranking::tab()}
        </div>
    }
    .into_any()
}

fn list(doings: Memo<Arc<Doings>>) -> AnyView {
    let (form, hydrated) = (use_rule_form(), use_hydrated());
    let add = move |(label, rule): (&'static str, Rule)| {
        view! { <button class="button" on:click=move |_| form.open_new(rule.clone())>{label}</button> }
    };
    let anything = Condition::default;
    let kinds = [
        ("Pin a product", Rule::pin(1, "")),
        ("Keep a slot", Rule { position: Some(4), condition: Some(anything()), ..Rule::default() }),
        ("Boost", Rule::boost(1.5, anything())),
        ("Exclude", Rule::exclude(anything())),
        ("Cap", Rule::cap("brand", 2, 10)),
    ];
    let hint = Signal::derive(move || match doings.read().rules.len() {
        0 => "The draft has none. Add one here, or from any row of the ranking.".to_owned(),
        _ => "They are part of the draft, and reach shoppers when you publish it.".to_owned(),
    });
    let item = move |place| {
        item(place, Memo::new(move |_| doings.read().rules.get(place).cloned().unwrap_or_default()))
    };
    view! {
        <Card title="Rules" hint>
            <fieldset disabled=move || !hydrated.get()>
                <div class="actions" role="group" aria-label="Add a rule">{kinds.map(add).into_iter().collect_view()}</div>
                <ol class="rule-list" aria-label="Rules">
                    <For each=move || 0..doings.read().rules.len() key=|place| *place children=item />
                </ol>
            </fieldset>
        </Card>
    }
    .into_any()
}

fn item(place: usize, told: Memo<Told>) -> AnyView {
    let (draft, form, number) = (use_draft(), use_rule_form(), place + 1);
    let rule = move || told.read_untracked().rule.clone();
    let price = move |_| {
        draft.update(|url| {
            let (on, segment) = (rule().on, &mut url.selection.segment);
            segment.category = on.category.or(segment.category.take());
            segment.audience.gender = on.gender.or(segment.audience.gender);
            segment.audience.age = on.age.or(segment.audience.age);
            url.extra.insert("price".to_owned(), number.to_string());
        })
    };
    let label = move |verb| format!("{verb} rule {number}");
    view! {
        <li class:idle=move || !told.read().moves_any>
            <div>
                <b>{move || told.read().sentence.clone()}</b>
                <span class="badge" hidden=move || told.read().rule.note.is_empty()>{move || told.read().rule.note.clone()}</span>
                <p class="doing">{move || told.read().doing.clone()}</p>
            </div>
            <button class="button small" aria-label=label("Price") on:click=price>"Price"</button>
            <button class="button small" aria-label=label("Edit") on:click=move |_| form.edit(rule())>"Edit"</button>
            <button class="button small" aria-label=label("Remove") on:click=move |_| draft.replace_rule(Some(&rule()), None)>"Remove"</button>
        </li>
    }
    .into_any()
}
