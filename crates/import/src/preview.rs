//! Shows the guesses for a file, and its first rows as they will be read.

use import_model::{Field, Kind, Options, Preview, PreviewColumn, SampleRow};

use crate::{
    ImportError, Progress, Shop, Source,
    error::shown,
    plan::{Plan, Sample},
    read::{
        meet, merged, read_whole,
        row::{Counts, Lack, Reader, Reading, Skip},
        statuses,
    },
    source::{Row, Rows},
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
    look(source, options, shop, progress, false)
}

/// The same, with what only the whole file shows: its report, and every event name and status.
pub fn survey(
    source: &Source,
    options: &Options,
    shop: &Shop,
    progress: &Progress,
) -> Result<Preview, ImportError> {
    look(source, options, shop, progress, true)
}

fn look(
    source: &Source,
    options: &Options,
    shop: &Shop,
    progress: &Progress,
    is_whole: bool,
) -> Result<Preview, ImportError> {
    let mut preview = Preview { sheets: source.sheets().to_vec(), ..Preview::default() };
    let result = Plan::guess(source, options, shop, progress).and_then(|(mut plan, sample)| {
        preview.kind = Some(plan.kind);
        preview.event_type = plan.event_type;
        preview.export = plan.known.map(|known| known.name.clone());
        preview.is_remembered = plan.is_remembered;
        preview.signals.clone_from(&plan.signals);
        preview.this_year = plan.date_without_year(&sample).map(|_| plan.this_year);
        preview.columns =
            (0..plan.names.len()).map(|column| describe(&plan, &sample, column)).collect();
        plan.complete(source, &sample, progress)?;
        let mut own_shop = plan.shop(shop);
        while let Some((line, currency)) = unknown_currency(&plan, &sample, &own_shop) {
            preview.questions.extend(meet(&mut own_shop, line, currency));
        }
        add_rows(&mut preview, &plan, &sample, &own_shop);
        if !preview.questions.is_empty() {
            // Their prices would be at par.
            preview.rows.clear();
        }
        if !is_whole {
            return Ok(());
        }
        let (contents, questions) = read_whole(&mut plan, &sample, source, shop, progress)?;
        let refusal = if questions.is_empty() { contents.check().err() } else { None };
        preview.refusal = refusal.map(|error| error.to_string());
        preview.questions = questions;
        preview.events.clone_from(&contents.report.events);
        preview.statuses.clone_from(&contents.report.statuses);
        preview.report = Some(contents.report);
        Ok(())
    });
    match result {
        Err(ImportError::Questions(questions)) => preview.questions = questions,
        Err(ImportError::Unreadable(reason)) if preview.kind.is_some() => {
            preview.refusal = Some(reason)
        }
        other => other?,
    }
    Ok(preview)
}

fn unknown_currency(plan: &Plan, sample: &Sample, shop: &Shop) -> Option<(u64, scoring::Currency)> {
    let (mut reader, mut scratch) = (Reader::new(plan, shop), Rows::default());
    sample.rows(plan).find_map(|row| match reader.read(plan.completed(row, &mut scratch)) {
        Err(Skip::Lacks(Lack::Currency(currency))) => Some((row.line, currency)),
        _ => None,
    })
}

fn describe(plan: &Plan, sample: &Sample, column: usize) -> PreviewColumn {
    let name = plan.names[column].clone();
    let mut examples = Vec::new();
    for cell in sample.cells(plan, column).take(50).map(shown) {
        if examples.len() < 3 && !examples.contains(&cell) {
            examples.push(cell);
        }
    }
    PreviewColumn {
        reference: plan.reference(column),
        attribute: plan
            .attributes
            .iter()
            .find(|(_, at)| **at == column)
            .map(|(name, _)| name.clone()),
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
    // These show in other cells, or in whether the row is left out.
    let folded_in =
        [Field::Time, Field::Discount, Field::FallbackId, Field::CancelledAt, Field::Test];
    fields.retain(|field| !folded_in.contains(field));
    fields.sort_unstable();
    fields.dedup();
    preview.headings = fields.iter().map(|field| field.label()).collect();

    let (mut reader, mut scratch) = (Reader::new(plan, shop), Rows::default());
    for row in sample.rows(plan) {
        let row = plan.completed(row, &mut scratch);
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
    preview.statuses = statuses::merged(reader.statuses().collect());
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
        Field::Price => text(
            activity
                .and_then(|activity| activity.price())
                .or(reading.price)
                .map(|price| (price * 1e4).round() / 1e4),
        ),
        Field::Quantity => text(activity.and_then(|activity| activity.quantity())),
        Field::Gender => text(bucket.and_then(|bucket| bucket.audience.gender)),
        Field::Age => text(bucket.and_then(|bucket| bucket.audience.age)),
        Field::Count | Field::Sales | Field::Total(_) => {
            text(values::number(cell, plan.marks.get(&column).copied()).ok())
        }
        Field::Available | Field::Published | Field::Hidden => {
            text(values::flag(cell).map(|flag| if flag { "yes" } else { "no" }))
        }
        Field::EventId | Field::UserId => shown(values::without_point_zero(cell)),
        _ => shown(values::unguarded(cell)),
    }
}
