//! The part of a rule's form that says which products it is about, and counts them.

use scoring::{Condition, Range, Rule, Texts, Wanted};

use super::{
    Matches, MatchesQuestion,
    pickers::{number, some_values},
};
use crate::prelude::*;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Part {
    Brand,
    Category,
    Product,
    Price,
    Release,
    InCatalog,
    Attribute { name: String, is_range: bool },
}

impl Part {
    const BUILT_IN: [Self; 6] =
        [Self::Brand, Self::Category, Self::Product, Self::Price, Self::Release, Self::InCatalog];

    /// Its name in a condition, and on the form.
    fn names(&self) -> (String, String) {
        let (field, label) = match self {
            Self::Brand => ("brand", "Brand"),
            Self::Category => ("category", "Category"),
            Self::Product => ("product_id", "Product"),
            Self::Price => ("price", "Price"),
            Self::Release => ("released_within_days", "Release date"),
            Self::InCatalog => ("in_catalog", "In the catalog"),
            Self::Attribute { name, .. } => return (format!("attributes.{name}"), name.clone()),
        };
        (field.to_owned(), label.to_owned())
    }

    fn of(condition: &Condition) -> Vec<Self> {
        let Condition {
            brand, category, product_id, price, released_within_days, in_catalog, ..
        } = condition;
        let given = [
            brand.is_some(),
            category.is_some(),
            product_id.is_some(),
            price.is_some(),
            released_within_days.is_some(),
            in_catalog.is_some(),
        ];
        let built_in = Self::BUILT_IN.into_iter().zip(given).filter(|it| it.1).map(|it| it.0);
        let attribute = |(name, wanted): (&String, &Wanted)| Self::Attribute {
            name: name.clone(),
            is_range: matches!(wanted, Wanted::Between(_)),
        };
        built_in.chain(condition.attributes.iter().map(attribute)).collect()
    }

    fn set_given(&self, condition: &mut Condition, is_given: bool) {
        match self {
            Self::Brand => condition.brand = is_given.then(Texts::default),
            Self::Category => condition.category = is_given.then(Texts::default),
            Self::Product => condition.product_id = is_given.then(Texts::default),
            Self::Price => condition.price = is_given.then(Range::default),
            Self::Release => condition.released_within_days = is_given.then_some(14),
            Self::InCatalog => condition.in_catalog = is_given.then_some(false),
            Self::Attribute { name, .. } if !is_given => _ = condition.attributes.remove(name),
            Self::Attribute { name, is_range } => {
                let wanted = if *is_range {
                    Wanted::Between(Range::default())
                } else {
                    Wanted::OneOf(Texts::default())
                };
                condition.attributes.insert(name.clone(), wanted);
            }
        }
    }

    fn texts<'a>(&self, condition: &'a mut Condition) -> Option<&'a mut Vec<String>> {
        let texts = match self {
            Self::Brand => condition.brand.as_mut(),
            Self::Category => condition.category.as_mut(),
            Self::Product => condition.product_id.as_mut(),
            Self::Attribute { name, .. } => match condition.attributes.get_mut(name)? {
                Wanted::OneOf(texts) => Some(texts),
                Wanted::Between(_) => None,
            },
            _ => None,
        };
        texts.map(|texts| &mut texts.0)
    }

    fn range<'a>(&self, condition: &'a mut Condition) -> Option<&'a mut Range> {
        let Self::Attribute { name, .. } = self else { return condition.price.as_mut() };
        match condition.attributes.get_mut(name)? {
            Wanted::Between(range) => Some(range),
            Wanted::OneOf(_) => None,
        }
    }
}

/// The condition of the rule that is being written.
#[derive(Clone, Copy)]
struct Edited(RwSignal<Rule>);

impl Edited {
    fn get(self) -> Condition {
        self.0.read().condition.clone().unwrap_or_default()
    }

    fn update(self, change: impl FnOnce(&mut Condition)) {
        self.0.write().condition.as_mut().map(change);
    }
}

pub fn condition(rule: RwSignal<Rule>, attributes: Signal<Arc<Vec<(String, bool)>>>) -> AnyView {
    let edited = Edited(rule);
    let parts = Memo::new(move |_| Part::of(&edited.get()));
    let unused = Memo::new(move |_| {
        let known = attributes.get();
        let own = known
            .iter()
            .map(|(name, is_number)| Part::Attribute { name: name.clone(), is_range: *is_number });
        let is_unused = |part: &Part| parts.read().iter().all(|used| used.names() != part.names());
        Part::BUILT_IN.into_iter().chain(own).filter(is_unused).collect::<Vec<_>>()
    });
    let offer = move |part: Part| {
        let label = format!("+ {}", part.names().1);
        view! { <button type="button" class="chip" on:click=move |_| edited.update(|it| part.set_given(it, true))>{label}</button> }
    };
    let matches = use_latest(Memo::new(move |_| MatchesQuestion(edited.get())));
    let count = move || {
        let Matches { products, off_the_boards } = (*matches.get()?)?;
        let all = format::counted(products as i64, "product matches", "products match");
        Some(match off_the_boards {
            0 => format!("{all}."),
            out => format!("{all}; sold out or hidden: {}.", format::count(out as i64)),
        })
    };
    view! {
        <section class="condition" aria-label="Which products">
            <h3>"Which products"</h3>
            <For each=move || parts.get() key=Clone::clone children=move |part| part_fields(edited, part) />
            <div class="chips" role="group" aria-label="Add a condition">
                <For each=move || unused.get() key=Clone::clone children=offer />
            </div>
            <p class="hint matches" role="status">{count}</p>
        </section>
    }
    .into_any()
}

fn part_fields(edited: Edited, part: Part) -> AnyView {
    let ((field, label), mut first) = (part.names(), untrack(|| edited.get()));
    let kept = StoredValue::new(part.clone());
    let fields = match part {
        Part::Release => {
            number("Within so many days", first.released_within_days.map(f64::from), move |days| {
                edited.update(|it| it.released_within_days = Some(days.unwrap_or(0.0) as u16))
            })
        }
        Part::InCatalog => view! {
            <Segmented
                label="In the catalog"
                options=vec!["No".to_owned(), "Yes".to_owned()]
                chosen=Signal::derive(move || edited.get().in_catalog.map(usize::from))
                on_choose=move |place: usize| edited.update(|it| it.in_catalog = Some(place == 1))
            />
        }
        .into_any(),
        Part::Price | Part::Attribute { is_range: true, .. } => {
            let mut range = part.range(&mut first).copied().unwrap_or_default();
            let mut end = move |label, end: fn(&mut Range) -> &mut Option<f64>| {
                number(label, *end(&mut range), move |typed| {
                    edited.update(|it| {
                        kept.get_value().range(it).into_iter().for_each(|it| *end(it) = typed)
                    })
                })
            };
            view! { <div class="side-fields">{end("At least", |it| &mut it.min)}{end("At most", |it| &mut it.max)}</div> }.into_any()
        }
        _ => {
            let chosen = Signal::derive(move || {
                kept.get_value().texts(&mut edited.get()).cloned().unwrap_or_default()
            });
            let toggle = move |value: String, is_on: bool| {
                edited.update(|condition| {
                    if let Some(texts) = kept.get_value().texts(condition) {
                        texts.retain(|known| *known != value);
                        texts.extend(is_on.then_some(value));
                    }
                })
            };
            some_values(&label, &field, chosen, toggle)
        }
    };
    let (name, removal) = (label.clone(), format!("Remove the condition on {label}"));
    view! {
        <div class="part" role="group" aria-label=format!("Condition on {name}")>
            <h4>{label}</h4>
            <button type="button" class="button quiet small" aria-label=removal on:click=move |_| edited.update(|it| kept.get_value().set_given(it, false))>"✕"</button>
            {fields}
        </div>
    }
    .into_any()
}
