//! Shows the guesses for a file, and its first rows as they will be read.

use import_model::{Field, Kind, Options, Preview, PreviewColumn, Question, SampleRow};

use crate::{
    ImportError, Progress, Shop, Source,
    error::shown,
    plan::{Plan, Sample},
    read::{
        merged,
        row::{Counts, Reader, Reading, Skip},
    },
    source::Row,
    values,
};

const SHOWN_ROWS: usize = 8;
/// Bad rows from further down that are shown as well.
const SHOWN_BAD_ROWS: usize = 3;

/// Reads the start of a file, and more only where that leaves a format open. This blocks.
pub fn preview(
    source: &Source,
    options: &Options,
    shop: &Shop,
    progress: &Progress,
) -> Result<Preview, ImportError> {
    let mut preview = Preview { sheets: source.sheets().to_vec(), ..Preview::default() };
    let result = Plan::guess(source, options, &shop.settings.signals, progress).and_then(
        |(mut plan, sample)| {
            (preview.kind, preview.event_type) = (Some(plan.kind), plan.event_type);
            preview.columns =
                (0..plan.names.len()).map(|column| describe(&plan, &sample, column)).collect();
            plan.complete(source, &sample, progress)?;
            let mut shop = shop.for_plan(&plan);
            while let Some((line, currency)) = unknown_currency(&plan, &sample, &shop) {
                shop.meet(line, currency)?;
            }
            add_rows(&mut preview, &plan, &sample, &shop);
            Ok(())
        },
    );
    match result {
        Err(ImportError::Question(question)) => preview.question = Some(question),
        other => other?,
    }
    if !preview.events.is_empty() && preview.events.iter().all(|event| event.meaning.is_none()) {
        let names = preview.events.iter().map(|event| event.name.clone()).collect();
        preview.question = Some(Question::EventNames { names });
    }
    Ok(preview)
}

fn unknown_currency(plan: &Plan, sample: &Sample, shop: &Shop) -> Option<(u64, scoring::Currency)> {
    let mut reader = Reader::new(plan, shop);
    sample.rows(plan).find_map(|row| match reader.read(row) {
        Err(Skip::Currency(currency)) => Some((row.line, currency)),
        _ => None,
    })
}

fn describe(plan: &Plan, sample: &Sample, column: usize) -> PreviewColumn {
    let name = plan.names[column].clone();
    let is_first = !name.is_empty() && !plan.names[..column].contains(&name);
    let mut examples = Vec::new();
    for cell in sample.cells(plan, column).take(50).map(shown) {
        if examples.len() < 3 && !examples.contains(&cell) {
            examples.push(cell);
        }
    }
    PreviewColumn {
        reference: if is_first { name.clone() } else { (column + 1).to_string() },
        field: plan.columns.iter().find(|(_, at)| **at == column).map(|(field, _)| *field),
        name,
        examples,
    }
}

fn add_rows(preview: &mut Preview, plan: &Plan, sample: &Sample, shop: &Shop) {
    let mut fields: Vec<Field> = plan.columns.keys().copied().collect();
    if plan.kind == Kind::Events {
        fields.push(Field::Type);
    }
    fields
        .iter_mut()
        .filter(|field| **field == Field::Amount)
        .for_each(|field| *field = Field::Price);
    fields.retain(|field| *field != Field::Time);
    fields.sort_unstable();
    fields.dedup();
    preview.headings = fields.iter().map(|field| field.label()).collect();

    let mut reader = Reader::new(plan, shop);
    for row in sample.rows(plan) {
        let is_wanted = preview.rows.len() < SHOWN_ROWS;
        let reading = match reader.read(row) {
            Ok(reading) if is_wanted => {
                Ok(fields.iter().map(|&field| value(plan, row, &reading, field)).collect())
            }
            Err(Skip::Ignored(why)) if is_wanted => Err(format!("Ignored: {}", why.reason())),
            Err(Skip::Bad(reason)) if preview.rows.len() < SHOWN_ROWS + SHOWN_BAD_ROWS => {
                Err(format!("Skipped: {reason}"))
            }
            _ => continue,
        };
        preview.rows.push(SampleRow { line: row.line, reading });
    }
    preview.events = merged(reader.events().collect());
}

fn value(plan: &Plan, row: Row, reading: &Reading, field: Field) -> String {
    fn text(value: Option<impl ToString>) -> String {
        value.map(|value| value.to_string()).unwrap_or_default()
    }
    let column = plan.column(field);
    let cell = row.get(column);
    let (bucket, activity) = match reading.counts {
        Counts::Event(engine::Circumstances { bucket, .. }, activity)
        | Counts::Events(bucket, activity, _) => (Some(bucket), Some(activity)),
        Counts::Totals(bucket) => (Some(bucket), None),
        Counts::Product { .. } => (None, None),
    };
    match field {
        Field::Timestamp => text(bucket.map(|bucket| match bucket.hour {
            Some(hour) => format!("{}, {hour:02}:00–{hour:02}:59", bucket.day),
            None => bucket.day.to_string(),
        })),
        Field::Type => text(activity.map(|activity| activity.kind())),
        Field::ProductId => reading.id.to_string(),
        Field::Price => text(reading.price),
        Field::Quantity => text(activity.and_then(|activity| activity.quantity())),
        Field::Gender => text(bucket.and_then(|bucket| bucket.audience.gender)),
        Field::Age => text(bucket.and_then(|bucket| bucket.audience.age)),
        Field::Count | Field::Sales | Field::Total(_) => {
            text(values::number(cell, plan.marks.get(&column).copied()).ok())
        }
        Field::Available | Field::Hidden => {
            text(values::flag(cell).map(|flag| if flag { "yes" } else { "no" }))
        }
        Field::EventId | Field::UserId => shown(values::without_point_zero(cell)),
        _ => shown(values::unguarded(cell)),
    }
}
