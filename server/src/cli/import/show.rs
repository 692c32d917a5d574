//! What `import` prints. Text from the file is quoted, so that it cannot steer the terminal.

use std::{pin::pin, time::Duration};

use anyhow::Result;
use import::{Advice, Contents, Preview, Progress, Report, Trial, counted, grouped};
use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::output::print_table;

/// Draws a bar on a terminal while `work` runs.
pub async fn progress<T>(name: &str, progress: &Progress, work: impl Future<Output = T>) -> T {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left");
    let bar = ProgressBar::new(1000).with_style(style.expect("the template is fixed"));
    bar.set_message(name.to_owned());
    let mut work = pin!(work);
    loop {
        match tokio::time::timeout(Duration::from_millis(100), &mut work).await {
            Ok(result) => {
                bar.finish_and_clear();
                return result;
            }
            Err(_) => bar.set_position(progress.thousandths().into()),
        }
    }
}

pub fn guesses(Contents { name, report, .. }: &Contents) {
    let columns: Vec<_> =
        report.columns.iter().map(|(field, column)| format!("{field}={column:?}")).collect();
    eprintln!("Reading {name} as {}: {}", report.kind.label(), columns.join(" "));
    let events = report
        .events
        .iter()
        .filter_map(|event| Some(format!("{:?}={}", event.name, event.meaning?)));
    match (report.event_type, events.collect::<Vec<_>>()) {
        (Some(event_type), _) => eprintln!("Every row is of the type {event_type}."),
        (None, events) if !events.is_empty() => eprintln!("Events: {}", events.join(" ")),
        _ => {}
    }
}

pub fn left_out(report: &Report) {
    if report.bad > 0 {
        eprintln!("{} skipped:", counted(report.bad, "bad row"));
    }
    for row in &report.bad_rows {
        eprintln!("  line {}: {}", row.line, row.reason);
    }
    if let more @ 1.. = report.bad - report.bad_rows.len() as u64 {
        eprintln!("  and {} more", grouped(more));
    }
    report.ignored_lines().iter().for_each(|line| eprintln!("{line}"));
}

pub fn rows(preview: &Preview) -> Result<()> {
    let headings: Vec<&str> =
        [">Line"].into_iter().chain(preview.headings.iter().map(String::as_str)).collect();
    let rows = preview.rows.iter().map(|row| {
        let cells = row.reading.clone().unwrap_or_else(|reason| vec![reason]);
        [vec![row.line.to_string()], cells].concat()
    });
    print_table(&headings, rows)
}

pub fn trial(trial: &Trial) -> Result<()> {
    println!("{}", trial.summary());
    let rank = |rank: Option<u32>| rank.map_or("-".to_owned(), |rank| rank.to_string());
    let rows = trial.rows.iter().cloned().map(|row| {
        vec![
            rank(row.after),
            rank(row.before),
            row.product.id,
            row.product.name.unwrap_or_default(),
        ]
    });
    print_table(&[">rank", ">now", "product", "name"], rows)
}

pub fn advice(advice: &Advice, number: u32) {
    eprintln!("{advice}");
    match advice {
        Advice::UnviewedOrders { name_column: Some(column), .. } => eprintln!(
            "  To use names as ids: ranking-lab imports undo {number}, then import with --map {}",
            shell_word(&format!("product_id={column}"))
        ),
        Advice::UnviewedOrders { .. } => {}
        Advice::Fees { products } => {
            let ids: Vec<_> = products.iter().map(|product| shell_word(&product.id)).collect();
            eprintln!("  To hide them: ranking-lab hide -- {}", ids.join(" "));
        }
        Advice::Carry { .. } => {
            eprintln!("  Try it in the Lab, or search further with: ranking-lab tune")
        }
    }
}

/// A word that is safe to paste into a shell.
fn shell_word(text: &str) -> String {
    if text.chars().all(|letter| letter.is_alphanumeric() || "_-.=".contains(letter)) {
        return text.to_owned();
    }
    format!("'{}'", text.replace(char::is_control, " ").replace('\'', r"'\''"))
}
