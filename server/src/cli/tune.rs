//! `tune`: searches for a better formula on the earlier days, and judges it on the later ones.

use std::io::{Write, stdout};

use anyhow::Result;
use indicatif::ProgressBar;
use serde_json::json;

use super::{
    Global,
    backtest::{Format, Judging},
    output::{print_json, print_table},
};

pub async fn run(global: &Global, judging: Judging) -> Result<()> {
    let (study, live) = judging.open(global).await?;
    let bar = ProgressBar::new(100);
    let progress = |done: f64| bar.set_position((done * 100.0) as u64);
    let tuning = study.tune(live.clone(), judging.trial(), progress).await;
    bar.finish_and_clear();
    let tuning = tuning?;

    let ((from, to), gain) = (tuning.plan.holdout, tuning.gain());
    eprintln!("Judged on {} held-out days, from {from} to {to}.", tuning.live.days.len());
    for signal in
        tuning.formula.weights.signals().filter(|signal| !tuning.plan.tuned.contains(signal))
    {
        eprintln!("The {signal} weight was not tuned: too few days have {}.", signal.plural());
    }
    if tuning.is_better() {
        eprintln!(
            "The tuned formula is better. A backtest measures prediction; only an experiment measures cause."
        );
    } else {
        eprintln!(
            "No gain beyond noise was found, so nothing is recommended: keep the live formula."
        );
    }
    let (tuned, incumbent) = (tuning.tuned.capture(), tuning.live.capture());
    if judging.format == Format::Json {
        return print_json(&json!({
            "formula": tuning.formula,
            "holdout": { "tuned": tuned, "live": incumbent, "from": from, "to": to, "interval": gain.interval },
            "better": tuning.is_better(),
        }));
    }
    let interval = gain
        .interval
        .map_or("too few days".to_owned(), |(low, high)| format!("{low:+.4} to {high:+.4}"));
    let row = vec![
        format!("{tuned:.4}"),
        format!("{incumbent:.4}"),
        format!("{:+.4}", gain.mean),
        interval,
    ];
    print_table(&[">tuned", ">live", ">gain", "95% interval"], [row])?;
    if tuning.is_better() {
        writeln!(stdout(), "\n{}.\n", live.changes_to(&tuning.formula).join(".\n"))?;
        writeln!(stdout(), "{}", serde_json::to_string(&tuning.formula)?)?;
    }
    Ok(())
}
