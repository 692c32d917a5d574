//! What each column, status and event name is read as.

use import_model::{EventName, Field, Kind, Preview, PreviewColumn, Question, StatusName};
use scoring::{EventType, Total};

use super::{Choice, Review, choice};
use crate::{
    prelude::*,
    ui::format::{count, counted},
};

/// Among the fields' names, for a column that becomes an attribute of its own name.
const ATTRIBUTE: &str = "attribute";

pub(super) fn event_types(review: Review, otherwise: &str) -> Vec<Choice> {
    let own = review.preview.read_untracked().signals.clone();
    let scoring = EventType::all(&own).filter(|it| it.signal().is_some());
    [choice("", otherwise)]
        .into_iter()
        .chain(scoring.map(|it| choice(it.name(), it.name())))
        .collect()
}

fn is_used(column: &PreviewColumn) -> bool {
    column.field.is_some() || column.attribute.is_some()
}

pub(super) fn columns(review: Review) -> AnyView {
    let preview = review.preview;
    let unused =
        Memo::new(move |_| preview.read().columns.iter().filter(|it| !is_used(it)).count());
    let is_open = RwSignal::new(false);
    // They open for a question about them, and never close by themselves.
    Effect::new(move || {
        let is_about_columns =
            |it: &Question| matches!(it, Question::Column { .. } | Question::EventType);
        if preview.read().questions.iter().any(is_about_columns) {
            is_open.set(true);
        }
    });
    let each = move || {
        preview.with(|it| {
            it.columns.iter().map(|column| (it.kind, column.clone())).collect::<Vec<_>>()
        })
    };
    let key = |(kind, column): &(Option<Kind>, PreviewColumn)| {
        (kind.map(Kind::name), column.reference.clone(), column.examples.clone())
    };
    let toggle = move || {
        let verb = if is_open.get() { "Hide" } else { "Show" };
        format!("{verb} {}", counted(unused.get() as i64, "unused column", "unused columns"))
    };
    view! {
        <Card title="Columns">
            <Table label="Columns">
                {table_head(&["In the file", "Read as", "Examples"])}
                <tbody><For each key children=move |(kind, column)| column_row(review, kind, column, is_open) /></tbody>
            </Table>
            <button class="button quiet import-unused" hidden=move || unused.get() == 0 aria-expanded=move || is_open.get().to_string() on:click=move |_| is_open.update(|it| *it = !*it)>
                {toggle}
            </button>
        </Card>
    }
    .into_any()
}

fn column_row(
    review: Review,
    kind: Option<Kind>,
    column: PreviewColumn,
    is_open: RwSignal<bool>,
) -> AnyView {
    let (preview, reference) = (review.preview, StoredValue::new(column.reference.clone()));
    let now = Memo::new(move |_| {
        preview.read().columns.iter().find(|it| it.reference == *reference.read_value()).cloned()
    });
    // The many totals that only `export` writes are listed only in its files.
    let is_usual = |field: &Field| match field {
        Field::Total(metric) => {
            metric.total == Total::Events && metric.signal != scoring::Signal::Order
        }
        field => *field != Field::Attributes,
    };
    let own = preview.read_untracked().signals.clone();
    let fields = Field::all(&own).filter(|field| {
        kind.is_none_or(|kind| field.belongs_in(kind))
            && (is_usual(field) || column.field == Some(*field))
    });
    let options = [choice("", "Not used")]
        .into_iter()
        .chain(fields.map(|field| choice(&field.name(), &field.label())))
        .chain([choice(ATTRIBUTE, "Product attribute")]);
    let on_choose = move |value: String| {
        let Some(old) = now.get_untracked() else { return };
        // So that the row does not vanish under the pointer.
        is_open.set(is_open.get_untracked() || value.is_empty());
        review.revise(|options| {
            options.columns.extend(old.field.map(|field| (field, String::new())));
            options.attributes.extend(old.attribute.map(|name| (name, String::new())));
            if value == ATTRIBUTE {
                options.attributes.insert(old.reference.clone(), old.reference);
            } else if let Ok(new) = value.parse() {
                options.columns.insert(new, old.reference);
                options.event_type.take_if(|_| new == Field::Type);
            }
        });
    };
    let value = move |_: &_, _: &Preview| {
        let now = now.get()?;
        now.field.map(Field::name).or(now.attribute.map(|_| ATTRIBUTE.to_owned()))
    };
    let select =
        review.select(format!("Column {}", column.reference), options.collect(), value, on_choose);
    view! {
        <tr hidden=move || !is_open.get() && !now.read().as_ref().is_some_and(is_used)>
            <th scope="row">{column.name}</th>
            <td>{select}</td>
            <td class="muted examples">{column.examples.join(" · ")}</td>
        </tr>
    }
    .into_any()
}

pub(super) fn statuses(review: Review) -> AnyView {
    let select = move |name: String| {
        let kind = review.preview.read_untracked().kind.unwrap_or(Kind::Events);
        let own = StoredValue::new(name.clone());
        let counts = move |preview: &Preview| {
            preview.statuses.iter().find(|it| it.name == *own.read_value())?.counts
        };
        let open =
            counts(&review.preview.read_untracked()).is_none().then(|| choice("", "Choose…"));
        let choices = [true, false].map(|it| choice(&it.to_string(), kind.status_label(it)));
        review.select(
            format!("Status {name}"),
            open.into_iter().chain(choices).collect(),
            move |_, preview| Some(counts(preview)?.to_string()),
            move |value| {
                review.revise(|options| {
                    options.statuses.extend(value.parse().map(|it| (own.get_value(), it)))
                })
            },
        )
    };
    let rows = |preview: &Preview| {
        preview.statuses.iter().map(|StatusName { name, rows, .. }| (name.clone(), *rows)).collect()
    };
    meanings(review, "Statuses", rows, select)
}

pub(super) fn events(review: Review) -> AnyView {
    let select = move |name: String| {
        let own = StoredValue::new(name.clone());
        review.select(
            format!("Event {name}"),
            event_types(review, "Ignored"),
            move |_, preview| {
                Some(
                    preview
                        .events
                        .iter()
                        .find(|it| it.name == *own.read_value())?
                        .meaning?
                        .to_string(),
                )
            },
            move |value| {
                review.revise(|options| {
                    _ = options.events.insert(own.get_value(), value.parse().ok())
                })
            },
        )
    };
    let rows = |preview: &Preview| {
        preview.events.iter().map(|EventName { name, rows, .. }| (name.clone(), *rows)).collect()
    };
    meanings(review, "Events", rows, select)
}

/// A table of the names in a column, each with its rows and a list of what it can mean.
fn meanings(
    review: Review,
    title: &'static str,
    names: fn(&Preview) -> Vec<(String, u64)>,
    select: impl Fn(String) -> AnyView + Copy + Send + Sync + 'static,
) -> AnyView {
    // While a large file is read again, the names from further down stay in their places.
    let names = Memo::new(move |last: Option<&Vec<(String, u64)>>| {
        let is_reading = matches!(
            review.job.status.read().phase,
            crate::pages::import::Phase::Review { reading: Some(_), .. }
        );
        let now = names(&review.preview.read());
        last.filter(|last| is_reading && !last.is_empty()).cloned().unwrap_or(now)
    });
    let row = move |(name, _): (String, u64)| {
        let own = name.clone();
        let rows = move || names.read().iter().find(|it| it.0 == own).map(|it| count(it.1 as i64));
        view! { <tr><th scope="row">{name.clone()}</th><td>{select(name)}</td><td class="num">{rows}</td></tr> }
    };
    let has_any = Memo::new(move |_| !names.read().is_empty());
    let card = move || {
        view! {
            <Card title>
                <Table label=title>
                    {table_head(&["In the file", "Read as", ">Rows"])}
                    <tbody><For each=move || names.get() key=|it| it.0.clone() children=row /></tbody>
                </Table>
            </Card>
        }
    };
    (move || has_any.get().then(card)).into_any()
}
