//! `rank`: prints a board from the store, with no server and no Redis.

use std::{
    io::{BufWriter, Write, stdout},
    num::NonZeroUsize,
    path::PathBuf,
};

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
    /// How many products, or `all` for the whole board with each product's popularity
    #[arg(long, default_value = "20", value_parser = read_top)]
    top: Top,
    /// [default: table, or csv with `--top all`]
    #[arg(long)]
    format: Option<Format>,
}

/// `None` is all.
#[derive(Clone, Copy)]
struct Top(Option<NonZeroUsize>);

fn read_top(text: &str) -> Result<Top, &'static str> {
    match text {
        "all" => Ok(Top(None)),
        number => number.parse().map(|top| Top(Some(top))).or(Err("use a number from 1, or all")),
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Csv,
    Json,
    Jsonl,
}

pub async fn run(global: &Global, arguments: Arguments) -> Result<()> {
    let draft = arguments.formula.as_deref().map(read_formula).transpose()?;
    let engine = global.open().await?;
    let snapshot = engine.snapshot().await?;
    let moment = arguments.selection.moment(engine.latest_hour(&snapshot))?;
    let segment = arguments.selection.segment()?;
    let query = BoardQuery { draft, segment, ..BoardQuery::live(&arguments.ranking, moment) };
    let (rankings, Top(top)) = (Rankings::from_store(engine), arguments.top);
    let page = match top {
        Some(top) => rankings.page(&query, 1, top.get()).await?,
        None => rankings.whole(&query).await?,
    };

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
    match arguments.format.unwrap_or(if top.is_some() { Format::Table } else { Format::Csv }) {
        Format::Json => print_json(&page),
        Format::Jsonl => {
            let mut out = BufWriter::new(stdout());
            for item in &page.items {
                writeln!(out, "{}", serde_json::to_string(item)?)?;
            }
            Ok(out.flush()?)
        }
        Format::Csv => Ok(stdout().write_all(&csv(page.items, top.is_none())?)?),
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

pub(super) fn score(score: f64) -> String {
    if score < 0.001 { format!("{score:.4e}") } else { format!("{score:.4}") }
}

fn csv(items: Vec<Item>, has_popularity: bool) -> Result<Vec<u8>> {
    const COLUMNS: &str =
        "rank previous_rank product_id score name brand category price image_url url";
    let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    csv.write_record(COLUMNS.split(' ').chain(has_popularity.then_some("popularity")))?;
    for item in items {
        // Every row has the same columns.
        let mut item = Item { pinned: false, ..item };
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
