//! The dialog in which a rule is written. Any view of the Lab can open it.

use leptos::ev::SubmitEvent;
use scoring::{Audience, Condition, Rule, RuleType};

use super::{
    AttributesQuestion,
    condition::condition,
    pickers::{number, one_value, time},
};
use crate::{
    action::Modal,
    lab::{Draft, segment_picker::audience_lists, use_draft},
    prelude::*,
};

#[derive(Clone, Copy)]
pub struct RuleForm {
    draft: Draft,
    open: RwSignal<Option<Opening>>,
}

#[derive(Clone)]
struct Opening {
    rule: Rule,
    /// Whether the draft has this rule, which the form then replaces.
    is_edit: bool,
    /// For a form that was opened from one product's row: all that could be done with it.
    choices: Vec<Rule>,
}

pub fn use_rule_form() -> RuleForm {
    expect_context()
}

/// Returns the place where the dialog appears.
pub fn provide_form() -> AnyView {
    let form = RuleForm { draft: use_draft(), open: RwSignal::new(None) };
    provide_context(form);
    // Back, or a link, may have brought another draft.
    Effect::watch(move || form.draft.url.track(), move |_, _, _| form.open.set(None), false);
    (move || form.open.get().map(|opening| untrack(|| dialog(form, opening)))).into_any()
}

impl RuleForm {
    pub(super) fn open_new(self, rule: Rule) {
        let rule = Rule { on: self.draft.scope(), ..rule };
        self.open.set(Some(Opening { rule, is_edit: false, choices: Vec::new() }));
    }

    pub(super) fn edit(self, rule: Rule) {
        self.open.set(Some(Opening { rule, is_edit: true, choices: Vec::new() }));
    }

    /// Offers to pin, boost or exclude a product that now has `rank`.
    pub fn open_for(self, id: &str, rank: Option<u32>) {
        let position = rank.filter(|&rank| rank <= Rule::LAST_POSITION.into()).unwrap_or(1) as u16;
        let alone = || Condition::of_product(id);
        let choices =
            vec![Rule::pin(position, id), Rule::boost(2.0, alone()), Rule::exclude(alone())];
        let rule = Rule { on: self.draft.scope(), ..choices[0].clone() };
        self.open.set(Some(Opening { rule, is_edit: false, choices }));
    }
}

fn dialog(form: RuleForm, Opening { rule: first, is_edit, choices }: Opening) -> AnyView {
    let (draft, rule) = (form.draft, RwSignal::new(first.clone()));
    let attributes = use_latest(Memo::new(|_| AttributesQuestion));
    let attributes = Signal::derive(move || attributes.get().unwrap_or_default());
    let problem = Memo::new(move |_| {
        rule.read().effect().err().map(|error| advice(&error.field, &error.problem))
    });
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        if problem.read_untracked().is_none() {
            draft.replace_rule(is_edit.then_some(&first), Some(rule.get_untracked()));
            form.open.set(None);
        }
    };
    let shape = Memo::new(move |_| rule.with(|rule| (rule.kind, rule.product_id.is_some())));
    let own_fields = move || {
        let (kind, names_product) = shape.get();
        untrack(|| own_fields(rule, kind, names_product, attributes))
    };
    let choose = (!choices.is_empty()).then(|| {
        let choose = move |place: usize| {
            let Rule { on, from, until, note, .. } = rule.get_untracked();
            rule.set(Rule { on, from, until, note, ..choices[place].clone() });
        };
        let options = ["Pin", "Boost", "Exclude"].map(str::to_owned).to_vec();
        let chosen = Signal::derive(move || Some(shape.get().0 as usize));
        view! { <Segmented label="Type of rule" options chosen on_choose=choose /> }
    });
    let note = RwSignal::new(rule.read_untracked().note.clone());
    Effect::watch(
        move || note.get(),
        move |note, _, _| rule.write().note = note.trim().to_owned(),
        false,
    );
    view! {
        <Modal title=if is_edit { "Edit the rule" } else { "Add a rule" } class="rule-form" on_close=move |()| form.open.set(None)>
            <form class="decision" on:submit=submit novalidate>
                {choose}
                {own_fields}
                {boards_and_times(draft, rule)}
                <Field label="Note" value=note placeholder="Spring sale" />
                <footer>
                    <p class="sentence" class:muted=move || problem.read().is_some() role="status">
                        {move || problem.get().unwrap_or_else(|| rule.read().words())}
                    </p>
                    <button class="button primary" aria-disabled=move || problem.read().is_some().to_string()>
                        {if is_edit { "Change it in the draft" } else { "Add it to the draft" }}
                    </button>
                </footer>
            </form>
        </Modal>
    }
    .into_any()
}

/// A rule's fault, in the form's words.
fn advice(field: &str, problem: &str) -> String {
    let name = field.rsplit('.').next().unwrap_or(field);
    match (field, problem) {
        ("product_id", _) => "Choose a product.".to_owned(),
        ("where", _) => "Add a condition.".to_owned(),
        ("until", _) => "It must end after it starts.".to_owned(),
        (_, problem) if problem.starts_with("must list") => {
            format!("Choose a value for {}.", name.trim_end_matches("_id"))
        }
        (_, problem) if problem.starts_with("is needed") => "Fill in each number.".to_owned(),
        _ => format::sentence(&format!("{name} {problem}")),
    }
}

fn own_fields(
    rule: RwSignal<Rule>,
    kind: RuleType,
    names_product: bool,
    attributes: Signal<Arc<Vec<(String, bool)>>>,
) -> AnyView {
    let whole = move |label, field: fn(&mut Rule) -> &mut Option<u16>| {
        let value = field(&mut rule.get_untracked()).map(f64::from);
        let whole = |typed: Option<f64>| typed.filter(|it| it.fract() == 0.0).map(|it| it as u16);
        number(label, value, move |typed| *field(&mut rule.write()) = whole(typed))
    };
    let position = || whole("Position", |rule| &mut rule.position);
    match kind {
        RuleType::Pin if names_product => {
            let id = Signal::derive(move || rule.read().product_id.clone().unwrap_or_default());
            let product = one_value("Product", "product_id", id, None, move |id| {
                rule.write().product_id = Some(id)
            });
            view! { {product}{position()} }.into_any()
        }
        RuleType::Pin => view! { {position()}{condition(rule, attributes)} }.into_any(),
        RuleType::Boost => {
            let factor = number("Multiply the score by", rule.read_untracked().factor, move |it| {
                rule.write().factor = it
            });
            view! { {factor}{condition(rule, attributes)} }.into_any()
        }
        RuleType::Exclude => condition(rule, attributes),
        RuleType::Cap => {
            let by = Signal::derive(move || rule.read().by.clone().unwrap_or_default());
            let options = Signal::derive(move || {
                let known = attributes.get();
                let own = known.iter().map(|(name, _)| format!("attributes.{name}"));
                let mut keys: Vec<String> =
                    ["brand".to_owned(), "category".to_owned()].into_iter().chain(own).collect();
                keys.extend(Some(by.get()).filter(|by| !keys.contains(by)));
                let labelled =
                    |key: String| (key.clone(), key.trim_start_matches("attributes.").to_owned());
                keys.into_iter().map(labelled).collect::<Vec<_>>()
            });
            view! {
                <div class="side-fields">
                    {whole("At most", |rule| &mut rule.most)}
                    <Select label="With the same" options value=by on_choose=move |by| rule.write().by = Some(by) />
                    {whole("In the top", |rule| &mut rule.within)}
                </div>
            }
            .into_any()
        }
    }
}

fn boards_and_times(draft: Draft, rule: RwSignal<Rule>) -> AnyView {
    let Rule { from, until, on, .. } = rule.get_untracked();
    let category = Signal::derive(move || rule.read().on.category.clone().unwrap_or_default());
    let choose_category =
        move |path: String| rule.write().on.category = Some(path).filter(|it| !it.is_empty());
    let choose_audience = Callback::new(move |Audience { gender, age }| {
        rule.update(|rule| (rule.on.gender, rule.on.age) = (gender, age))
    });
    let audience = Signal::derive(move || rule.read().on.audience());
    view! {
        <div class="side-fields">
            {time("From", Signal::stored(from), move |time| rule.write().from = time)}
            {time("Until", Signal::stored(until), move |time| rule.write().until = time)}
        </div>
        <details open=!on.is_everywhere()>
            <summary>"Only on some boards"</summary>
            {one_value("Board’s category", "category", category, Some("Any board"), choose_category)}
            <div class="side-fields">
                {draft.overview.view(move |overview| audience_lists(overview, audience, choose_audience))}
            </div>
        </details>
    }
    .into_any()
}
