//! The guesses for a file, each of which can be corrected, and its first rows as they will be read.

use import_model::{
    DateOrder, DecimalMark, EventName, Field, Kind, Options, Preview, PreviewColumn, Question,
    SampleRow,
};
use scoring::EventType;

use super::{Choices, Job, Phase, Step};
use crate::{
    prelude::*,
    ui::format::{capitalised, count, sentence},
};

const ENCODINGS: [(&str, &str); 8] = [
    ("", "Unicode"),
    ("cp949", "Korean (CP949)"),
    ("windows-1252", "Western (Windows-1252)"),
    ("windows-1250", "Central European (Windows-1250)"),
    ("windows-1251", "Cyrillic (Windows-1251)"),
    ("shift_jis", "Japanese (Shift JIS)"),
    ("gbk", "Chinese, simplified (GBK)"),
    ("big5", "Chinese, traditional (Big5)"),
];

#[derive(Clone, Copy)]
struct Review {
    job: Job,
    /// Ahead of the server's copy while a correction is on its way.
    choices: RwSignal<Choices>,
    preview: Memo<Preview>,
}

impl Review {
    fn revise(self, change: impl FnOnce(&mut Options)) {
        self.choices.update(|choices| change(&mut choices.options));
        self.job.send(Step::Revise(Box::new(self.choices.get_untracked())));
    }

    fn option<T>(self, read: impl FnOnce(&Options) -> T) -> T {
        read(&self.choices.read().options)
    }
}

pub(super) fn review(job: Job, name: String, choices: Choices) -> AnyView {
    let parts = Memo::new(move |_| match job.status.read().phase.clone() {
        Phase::Review { preview, problem, zones } => (*preview, problem, zones),
        _ => Default::default(),
    });
    let preview = Memo::new(move |_| parts.read().0.clone());
    let review = Review { job, choices: RwSignal::new(choices), preview };
    let problem = move || {
        let question = preview
            .read()
            .question
            .as_ref()
            .map(|it| (Tone::Warning, format!("{it}. {}", remedy(it))));
        let (tone, text) = question.or_else(|| Some((Tone::Error, parts.read().1.clone()?)))?;
        Some(view! { <Notice tone>{sentence(&text)}</Notice> })
    };
    let is_blocked = move || {
        job.is_waiting() || preview.read().question.is_some() || preview.read().kind.is_none()
    };
    let zones = parts.read_untracked().2.clone();
    view! {
        <div class="import-review" aria-busy=move || job.is_waiting().to_string()>
            <Card title=name hint="Check how the file is read, and correct what is wrong." class="import-head">
                <div class="import-settings">{settings(review)}</div>
                <div class="import-actions">
                    {zone(review, zones)}
                    <a class="button" href="/import">"Choose another file"</a>
                    <button class="button primary" disabled=is_blocked on:click=move |_| job.send(Step::Start)>"Import"</button>
                </div>
            </Card>
            {problem}
            <div class="import-mapping" hidden=move || preview.read().columns.is_empty()>{columns(review)} {events(review)}</div>
            {move || rows(&preview.read())}
        </div>
    }
    .into_any()
}

fn remedy(question: &Question) -> &'static str {
    match question {
        Question::Encoding { .. } => "Choose the encoding above.",
        Question::Sheet { .. } => "Choose the sheet above.",
        Question::DateOrder { .. } => "Choose the order of dates above.",
        Question::DecimalMark { .. } => "Choose the decimal mark above.",
        Question::Rate { .. } => "Set the rate in Settings, then choose the file again.",
        Question::Column { .. } => "Say below which one it is.",
        Question::EventType => "Choose the event column below, or say above what every row is.",
        Question::EventNames { .. } => "Say below what they mean.",
    }
}

type Choice = (String, String);

fn choice(value: &str, text: &str) -> Choice {
    (value.to_owned(), capitalised(text))
}

fn event_types(otherwise: &str) -> Vec<Choice> {
    let scoring = EventType::BUILT_IN.into_iter().filter(|it| it.signal().is_some());
    [choice("", otherwise)]
        .into_iter()
        .chain(scoring.map(|it| choice(it.name(), it.name())))
        .collect()
}

fn settings(review: Review) -> AnyView {
    let preview = review.preview;
    let select = move |label: &str,
                       options: Vec<Choice>,
                       value: fn(&Options, &Preview) -> Option<String>,
                       set: fn(&mut Options, String)| {
        let value = Signal::derive(move || {
            review.option(|options| value(options, &preview.read())).unwrap_or_default()
        });
        let on_choose = move |value| review.revise(|options| set(options, value));
        view! { <Select label options value on_choose /> }.into_any()
    };
    let guessed = |others: Vec<Choice>| [vec![choice("", "As the file shows")], others].concat();
    let sheets = preview
        .read_untracked()
        .sheets
        .iter()
        .map(|sheet| (sheet.clone(), sheet.clone()))
        .collect::<Vec<_>>();
    let has_sheets = !sheets.is_empty();
    view! {
        {select(
            "Holds",
            Kind::ALL.map(|kind| choice(kind.name(), kind.label())).into(),
            |_, preview| Some(preview.kind.unwrap_or(Kind::Events).name().to_owned()),
            |options, value| {
                options.kind = value.parse().ok();
                options.columns.retain(|field, _| options.kind.is_none_or(|kind| field.belongs_in(kind)));
            },
        )}
        <div hidden=move || preview.read().kind != Some(Kind::Events)>
            {select(
                "Every row is",
                event_types("As its event says"),
                |_, preview| Some(preview.event_type?.to_string()),
                |options, value| {
                    options.event_type = value.parse().ok();
                    options.columns.remove(&Field::Type);
                },
            )}
        </div>
        {select(
            "Dates",
            guessed(DateOrder::ALL.map(|order| choice(order.name(), order.label())).into()),
            |options, _| Some(options.date_order?.name().to_owned()),
            |options, value| options.date_order = value.parse().ok(),
        )}
        {select(
            "Numbers",
            guessed(DecimalMark::ALL.map(|mark| choice(mark.name(), mark.label())).into()),
            |options, _| Some(options.decimal_mark?.name().to_owned()),
            |options, value| options.decimal_mark = value.parse().ok(),
        )}
        {if has_sheets {
            select("Sheet", guessed(sheets), |options, _| options.sheet.clone(), |options, value| {
                *options = Options { sheet: Some(value).filter(|it| !it.is_empty()), ..Options::default() };
            })
        } else {
            select(
                "Encoding",
                ENCODINGS.map(|(value, text)| choice(value, text)).into(),
                |options, _| options.encoding.clone(),
                |options, value| {
                    options.encoding = Some(value).filter(|it| !it.is_empty());
                    options.columns.clear();
                },
            )
        }}
    }
    .into_any()
}

fn zone(review: Review, zones: Vec<String>) -> AnyView {
    let zone = Signal::derive(move || review.choices.read().zone.clone());
    if zones.is_empty() {
        return view! { <p class="muted">"Days follow the shop’s time zone, "{zone}"."</p> }
            .into_any();
    }
    let on_choose = move |zone| {
        review.choices.update(|choices| choices.zone = zone);
        review.revise(|_| ());
    };
    let options: Vec<Choice> = zones.into_iter().map(|zone| (zone.clone(), zone)).collect();
    view! {
        <div class="import-zone">
            <Select label="Shop’s time zone" options value=zone on_choose />
            <small>"It decides where each day ends, and cannot be changed later."</small>
        </div>
    }
    .into_any()
}

fn columns(review: Review) -> AnyView {
    let preview = review.preview;
    let row = move |(kind, PreviewColumn { name, reference, examples, .. }): (
        Option<Kind>,
        PreviewColumn,
    )| {
        let reference = StoredValue::new(reference);
        let field = Memo::new(move |_| {
            preview
                .read()
                .columns
                .iter()
                .find(|column| column.reference == *reference.read_value())?
                .field
        });
        // The many totals that only `export` writes are listed only in its files.
        let is_usual = |it: &Field| !matches!(it, Field::Total(metric) if metric.total != scoring::Total::Events || metric.signal == scoring::Signal::Order);
        let own = match field.get_untracked() {
            Some(Field::Total(metric)) => metric.signal.own(),
            _ => None,
        };
        let fields = Field::all(own.as_slice()).filter(|it| {
            kind.is_none_or(|kind| it.belongs_in(kind))
                && (is_usual(it) || field.get_untracked() == Some(*it))
        });
        let options = [choice("", "Not used")]
            .into_iter()
            .chain(fields.map(|it| choice(&it.name(), &it.label())));
        let on_choose = move |value: String| {
            review.revise(|options| {
                options.columns.extend(field.get_untracked().map(|old| (old, String::new())));
                if let Ok(new) = value.parse() {
                    options.columns.insert(new, reference.get_value());
                    options.event_type.take_if(|_| new == Field::Type);
                }
            });
        };
        let value =
            Signal::derive(move || field.get().map(|it| it.to_string()).unwrap_or_default());
        let label = format!("Column {}", reference.get_value());
        let select =
            view! { <Select label options={options.collect::<Vec<_>>()} value on_choose /> };
        view! { <tr><th scope="row">{name}</th><td>{select}</td><td class="muted examples">{examples.join(" · ")}</td></tr> }
    };
    let each = move || {
        preview.with(|it| {
            it.columns.iter().map(|column| (it.kind, column.clone())).collect::<Vec<_>>()
        })
    };
    let key = |(kind, column): &(Option<Kind>, PreviewColumn)| {
        (kind.map(Kind::name), column.reference.clone(), column.examples.clone())
    };
    view! {
        <Card title="Columns">
            <Table label="Columns">
                {table_head(&["In the file", "Read as", "Examples"])}
                <tbody><For each key children=row /></tbody>
            </Table>
        </Card>
    }
    .into_any()
}

fn events(review: Review) -> AnyView {
    let preview = review.preview;
    let row = move |EventName { name, rows, .. }: EventName| {
        let own = StoredValue::new(name.clone());
        let value = Signal::derive(move || {
            let meaning = preview
                .read()
                .events
                .iter()
                .find(|it| it.name == *own.read_value())
                .and_then(|it| it.meaning);
            meaning.map(|it| it.to_string()).unwrap_or_default()
        });
        let on_choose = move |value: String| {
            review.revise(|options| _ = options.events.insert(own.get_value(), value.parse().ok()))
        };
        let select = view! { <Select label=format!("Event {name}") options=event_types("Ignored") value on_choose /> };
        view! { <tr><th scope="row">{name}</th><td>{select}</td><td class="num">{count(rows as i64)}</td></tr> }
    };
    let has_events = Memo::new(move |_| !preview.read().events.is_empty());
    let card = move || {
        view! {
            <Card title="Events">
                <Table label="Events">
                    {table_head(&["In the file", "Read as", ">Rows seen"])}
                    <tbody><For each=move || preview.read().events.clone() key=|it| (it.name.clone(), it.rows) children=row /></tbody>
                </Table>
            </Card>
        }
    };
    (move || has_events.get().then(card)).into_any()
}

fn rows(preview: &Preview) -> Option<AnyView> {
    let (headings, rows) = (preview.headings.clone(), preview.rows.clone());
    let width = headings.len();
    let row = move |SampleRow { line, reading }| {
        let cells = match reading {
            Ok(cells) => {
                cells.into_iter().map(|cell| view! { <td>{cell}</td> }).collect_view().into_any()
            }
            Err(reason) => view! { <td class="left-out" colspan=width>{reason}</td> }.into_any(),
        };
        view! { <tr><th scope="row" class="num muted">{line}</th>{cells}</tr> }
    };
    (!rows.is_empty()).then(|| {
        view! {
            <Card title="The first rows, as they will be read" class="import-rows">
                <Table label="Sample rows">
                    <thead><tr><th class="num">"Line"</th>{headings.into_iter().map(|it| view! { <th>{it}</th> }).collect_view()}</tr></thead>
                    <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
                </Table>
            </Card>
        }
        .into_any()
    })
}
