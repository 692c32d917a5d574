//! `rank`: prints a board from the store, with no server and no Redis.

use std::{io::Write, num::NonZeroUsize, path::PathBuf};

use anyhow::Result;
use engine::{BoardQuery, DEFAULT_RANKING, Item, Rankings};

use super::{
    Global,
    output::{print_json, print_table, read_formula},
};
use crate::selection::Selection;

#[derive(clap::Args)]
pub struct Arguments {
    /// Which named ranking
    #[arg(long, default_value = DEFAULT_RANKING)]
    ranking: String,
    #[command(flatten)]
    selection: Selection,
    /// A JSON file with the formula [default: the live one]
    #[arg(long, value_name = "FILE")]
    formula: Option<PathBuf>,
    /// How many products
    #[arg(long, default_value = "20")]
    top: NonZeroUsize,
    #[arg(long, default_value = "table")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Csv,
    Json,
}

pub async fn run(global: &Global, arguments: Arguments) -> Result<()> {
    let draft = arguments.formula.as_deref().map(read_formula).transpose()?;
    let engine = global.open().await?;
    let snapshot = engine.snapshot().await?;
    let moment = arguments.selection.moment(engine.latest_hour(&snapshot))?;
    let query = BoardQuery {
        ranking: arguments.ranking,
        draft,
        arm: None,
        moment,
        segment: arguments.selection.segment()?,
    };
    let page = Rankings::from_store(engine).page(&query, 1, arguments.top.get()).await?;

    match snapshot.days() {
        None => eprintln!(
            "The store is empty. Fill it with `ranking-lab import` or `ranking-lab generate`."
        ),
        Some((first, last)) if page.total == 0 => {
            eprintln!(
                "Nothing scores on {}. The store has data from {first} to {last}.",
                page.date
            );
        }
        Some(_) if snapshot.settings.is_generated() => eprintln!("This is generated data."),
        Some(_) => {}
    }
    match arguments.format {
        Format::Json => print_json(&page),
        Format::Csv => Ok(std::io::stdout().write_all(&csv(&page.items)?)?),
        Format::Table => {
            eprintln!("{} board of {}: {} products", page.period, page.date, page.total);
            let row = |item: Item| {
                let before = item.previous_rank.map_or("new".to_owned(), |rank| rank.to_string());
                vec![
                    item.rank.to_string(),
                    before,
                    item.product_id,
                    score(item.score),
                    item.name.unwrap_or_default(),
                ]
            };
            print_table(
                &[">rank", ">before", "product", ">score", "name"],
                page.items.into_iter().map(row),
            )
        }
    }
}

fn score(score: f64) -> String {
    if score < 0.001 { format!("{score:.4e}") } else { format!("{score:.4}") }
}

fn csv(items: &[Item]) -> Result<Vec<u8>> {
    let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    csv.write_record([
        "rank",
        "previous_rank",
        "product_id",
        "score",
        "name",
        "brand",
        "category",
        "price",
        "image_url",
        "url",
    ])?;
    for item in items {
        let mut item = item.clone();
        let texts = [
            &mut item.name,
            &mut item.brand,
            &mut item.category,
            &mut item.image_url,
            &mut item.url,
        ];
        for text in texts.into_iter().flatten().chain([&mut item.product_id]) {
            *text = import::csv_text(text).into_owned();
        }
        csv.serialize(item)?;
    }
    Ok(csv.into_inner()?)
}
