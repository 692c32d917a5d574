//! `backtest`: how much of the next day's sales a formula's top products captured.

use std::path::PathBuf;

use anyhow::{Result, bail};
use engine::{
    DEFAULT_RANKING,
    analysis::{Study, Trial},
};
use scoring::{Day, Formula, analysis::Outcome};
use serde_json::json;

use super::{
    Global,
    output::{print_json, print_table, read_formula},
};
use crate::selection::Selection;

#[derive(clap::Args)]
pub struct Arguments {
    /// A JSON file with the formula [default: the live one]
    #[arg(long, value_name = "FILE")]
    formula: Option<PathBuf>,
    /// The first day whose sales are judged
    #[arg(long, value_name = "DATE")]
    from: Option<Day>,
    /// The last day whose sales are judged
    #[arg(long, value_name = "DATE")]
    to: Option<Day>,
    /// Judge each day's own board at this hour (0 to 23) against the rest of that day
    #[arg(long, value_name = "HOUR")]
    at: Option<u8>,
    #[command(flatten)]
    judging: Judging,
}

/// What `backtest` and `tune` both take.
#[derive(clap::Args)]
pub struct Judging {
    /// orders or revenue
    #[arg(long, default_value = "orders")]
    outcome: Outcome,
    /// How many of the board's products are judged, at most 1000
    #[arg(long, default_value = "20")]
    top: usize,
    /// Which named ranking
    #[arg(long, default_value = DEFAULT_RANKING)]
    ranking: String,
    /// Only the products of this category
    #[arg(long)]
    category: Option<String>,
    /// Only events from female, male or other shoppers
    #[arg(long)]
    gender: Option<String>,
    /// Only events from an age band, such as 20s
    #[arg(long)]
    age: Option<String>,
    #[arg(long, default_value = "table")]
    pub format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
}

impl Judging {
    pub fn trial(&self) -> Trial {
        Trial { outcome: self.outcome, top: self.top, ..Trial::default() }
    }

    /// The chosen segment of the store, and the ranking's live formula.
    pub async fn open(&self, global: &Global) -> Result<(Study, Formula)> {
        let (category, gender, age) =
            (self.category.clone(), self.gender.clone(), self.age.clone());
        let segment = Selection { category, gender, age, ..Selection::default() }.segment()?;
        let engine = global.open().await?;
        let snapshot = engine.snapshot().await?;
        let live = snapshot.settings.live(&self.ranking)?.formula.clone();
        if snapshot.settings.is_generated() {
            eprintln!("This is generated data.");
        }
        Ok((engine.study(snapshot, segment).await?, live))
    }
}

pub async fn run(global: &Global, arguments: Arguments) -> Result<()> {
    let Arguments { formula, from, to, at, judging } = arguments;
    let draft = formula.as_deref().map(read_formula).transpose()?;
    let (study, live) = judging.open(global).await?;
    let trial = Trial { from, to, at, ..judging.trial() };
    let [backtest] = study.backtest([draft.unwrap_or(live)], trial).await?;
    let (capture, ndcg, days) = (backtest.capture(), backtest.ndcg(), backtest.days.len());
    if days == 0 {
        bail!(study.why_no_days(trial));
    }
    match judging.format {
        Format::Json => print_json(&json!({ "capture": capture, "ndcg": ndcg, "days": days })),
        Format::Table => {
            let (first, last) = (backtest.days[0].day, backtest.days[days - 1].day);
            eprintln!("The top {} against {} from {first} to {last}", trial.top, trial.outcome);
            let row = vec![format!("{capture:.5}"), format!("{ndcg:.5}"), days.to_string()];
            print_table(&[">capture", ">ndcg", ">days"], [row])
        }
    }
}
