//! What holds for the whole file: its kind, and how it writes dates, numbers and text.

use import_model::{DateOrder, DecimalMark, Field, Kind, Options, Preview};

use super::{Choice, Review, choice, mapping::event_types};
use crate::{pages::import::Phase, prelude::*};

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

fn select(
    review: Review,
    label: &str,
    options: Vec<Choice>,
    value: fn(&Options, &Preview) -> Option<String>,
    set: fn(&mut Options, String),
) -> AnyView {
    review.select(
        label.to_owned(),
        options,
        move |choices, preview| value(&choices.options, preview),
        move |value| review.revise(|options| set(options, value)),
    )
}

fn guessed(others: impl IntoIterator<Item = Choice>) -> Vec<Choice> {
    [choice("", "As the file shows")].into_iter().chain(others).collect()
}

fn as_written(names: impl IntoIterator<Item = String>) -> impl Iterator<Item = Choice> {
    names.into_iter().map(|name| (name.clone(), name))
}

fn zones(review: Review) -> Vec<String> {
    match &review.job.status.read_untracked().phase {
        Phase::Review { zones, .. } => zones.clone(),
        _ => Vec::new(),
    }
}

pub(super) fn settings(review: Review) -> AnyView {
    let preview = review.preview;
    let sheets = preview.read_untracked().sheets.clone();
    let is_catalog = move || preview.read().kind == Some(Kind::Catalog);
    let this_year = Memo::new(move |_| preview.read().this_year);
    let year = move || {
        let years = (0..30).filter_map(|back| Some((this_year.get()? - back).to_string()));
        let years: Vec<Choice> = as_written(years).collect();
        (!years.is_empty()).then(|| {
            select(
                review,
                "Year",
                guessed(years),
                |options, _| Some(options.year?.to_string()),
                |options, value| options.year = value.parse().ok(),
            )
        })
    };
    view! {
        <Card title="How the file is written">
            <div class="import-settings">
                {select(
                    review,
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
                        review,
                        "Every row is",
                        event_types(review, "As its event says"),
                        |_, preview| Some(preview.event_type?.to_string()),
                        |options, value| {
                            options.event_type = value.parse().ok();
                            options.columns.remove(&Field::Type);
                        },
                    )}
                </div>
                {select(
                    review,
                    "Dates",
                    guessed(DateOrder::ALL.map(|order| choice(order.name(), order.label()))),
                    |options, _| Some(options.date_order?.name().to_owned()),
                    |options, value| options.date_order = value.parse().ok(),
                )}
                {year}
                <div hidden=is_catalog>
                    {select(
                        review,
                        "File’s time zone",
                        guessed(as_written(zones(review))),
                        |options, _| options.file_timezone.clone(),
                        |options, value| options.file_timezone = Some(value).filter(|it| !it.is_empty()),
                    )}
                </div>
                {select(
                    review,
                    "Numbers",
                    guessed(DecimalMark::ALL.map(|mark| choice(mark.name(), mark.label()))),
                    |options, _| Some(options.decimal_mark?.name().to_owned()),
                    |options, value| options.decimal_mark = value.parse().ok(),
                )}
                {match sheets.is_empty() {
                    true => encoding(review, "Encoding"),
                    false => select(review, "Sheet", guessed(as_written(sheets)), |options, _| options.sheet.clone(), |options, value| {
                        *options = Options { sheet: Some(value).filter(|it| !it.is_empty()), ..Options::default() };
                    }),
                }}
                <For each=move || review.choices.read().options.rates.clone() key=|it| it.0 children=move |(currency, _)| {
                    let to = preview.read_untracked().report.as_ref().and_then(|it| it.outcome.currency);
                    rate(review, currency, to.unwrap_or(currency))
                } />
            </div>
        </Card>
    }
    .into_any()
}

pub(super) fn encoding(review: Review, label: &str) -> AnyView {
    select(
        review,
        label,
        ENCODINGS.map(|(value, text)| choice(value, text)).into(),
        |options, _| options.encoding.clone(),
        |options, value| {
            options.encoding = Some(value).filter(|it| !it.is_empty());
            options.columns.clear();
        },
    )
}

pub(super) fn rate(review: Review, currency: scoring::Currency, to: scoring::Currency) -> AnyView {
    let value = move || review.choices.read().options.rates.get(&currency).map(f64::to_string);
    let set = move |event| {
        let rate = event_target_value(&event).parse().ok();
        review.revise(|options| match rate {
            Some(rate) => _ = options.rates.insert(currency, rate),
            None => _ = options.rates.remove(&currency),
        });
    };
    let label = if to == currency {
        format!("Worth of 1 {currency}")
    } else {
        format!("1 {currency} in {to}")
    };
    view! {
        <label class="field">
            <span>{label}</span>
            <input type="number" min="0" step="any" prop:value=move || value().unwrap_or_default() on:change=set />
        </label>
    }
    .into_any()
}

pub(super) fn zone(review: Review) -> AnyView {
    if !review.job.status.read_untracked().can_choose_zone {
        let zone = move || review.choices.read().zone.clone();
        return view! { <p class="muted">"Days follow the shop’s time zone, "{zone}"."</p> }
            .into_any();
    }
    let select = review.select(
        "Shop’s time zone".to_owned(),
        as_written(zones(review)).collect(),
        |choices, _| Some(choices.zone.clone()),
        move |zone| {
            review.choices.update(|choices| choices.zone = zone);
            review.revise(|_| ());
        },
    );
    view! {
        <div class="import-zone">
            {select}
            <small>"It decides where each day ends, and stays while the store has data."</small>
        </div>
    }
    .into_any()
}
