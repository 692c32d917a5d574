//! What `import` prints. Text from the file is quoted, so that it cannot steer the terminal.

use std::{pin::pin, time::Duration};

use anyhow::Result;
use import::{
    Advice, Contents, Preview, Progress, Report, Trial, counted, grouped, listed, quoted,
};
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
    let columns: Vec<_> = report
        .columns
        .iter()
        .map(|(field, column)| format!("{field}={}", quoted(column)))
        .collect();
    let kind = report.export.as_deref().unwrap_or(report.kind.label());
    eprintln!("Reading {name} as {kind}: {}", columns.join(" "));
    if report.is_remembered {
        eprintln!(
            "That is with the corrections made to the last file with this header; --fresh forgets them."
        );
    }
    if !report.unused.is_empty() {
        eprintln!("Not used: {}", listed(&report.unused));
    }
    for status in &report.statuses {
        let meaning = report.kind.status_label(status.counts != Some(false));
        eprintln!("Status {}, {}: {meaning}", quoted(&status.name), counted(status.rows, "row"));
    }
    let events = report
        .events
        .iter()
        .filter_map(|event| Some(format!("{}={}", quoted(&event.name), event.meaning?)));
    match (report.event_type, events.collect::<Vec<_>>()) {
        (Some(event_type), _) => eprintln!("Every row is of the type {event_type}."),
        (None, events) if !events.is_empty() => eprintln!("Events: {}", events.join(" ")),
        _ => {}
    }
}

pub fn outcome(report: &Report) {
    if report.bad > 0 {
        eprintln!("{} skipped:", counted(report.bad, "bad row"));
    }
    for row in &report.bad_rows {
        eprintln!("  line {}: {}", row.line, row.reason);
    }
    if let more @ 1.. = report.bad - report.bad_rows.len() as u64 {
        eprintln!("  and {} more", grouped(more));
    }
    report.notes().iter().for_each(|line| eprintln!("{line}"));
    eprintln!("{}.", report.headline(app::ui::format::money));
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
            match (row.product.name.unwrap_or_default(), row.old_name) {
                (name, Some(old)) => format!("{name} (now {old})"),
                (name, None) => name,
            },
        ]
    });
    print_table(&[">rank", ">now", "product", "name"], rows)
}

pub fn advice(advice: &Advice) {
    eprintln!("{advice}");
    match advice {
        Advice::UnviewedOrders { links: 1.., .. } => {
            eprintln!("  To link them as variants: ranking-lab imports link")
        }
        Advice::UnviewedOrders { .. } | Advice::IdCase { .. } | Advice::NoEvents => {}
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
pub fn shell_word(text: &str) -> String {
    if text.chars().all(|letter| letter.is_alphanumeric() || "_-.=".contains(letter)) {
        return text.to_owned();
    }
    format!("'{}'", text.replace(char::is_control, " ").replace('\'', r"'\''"))
}
