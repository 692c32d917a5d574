//! `export`: writes the totals and the catalog to a folder.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use import::counted;
use tempfile::NamedTempFile;

use super::Global;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder for totals.csv and catalog.csv
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
    #[arg(long, default_value = "csv")]
    format: Format,
    /// Split each day into its hours, which hour boards need
    #[arg(long)]
    hours: bool,
    /// Replace files of the same names
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Csv,
    Parquet,
}

pub async fn run(global: &Global, arguments: Arguments) -> Result<()> {
    let Arguments { folder, format, hours, force } = arguments;
    let (format, extension) = match format {
        Format::Csv => (import::Format::Csv, "csv"),
        Format::Parquet => (import::Format::Parquet, "parquet"),
    };
    let paths = ["totals", "catalog"].map(|name| folder.join(name).with_extension(extension));
    for path in &paths {
        ensure!(force || !path.exists(), "{} exists; pass --force to replace it", path.display());
    }
    let engine = global.open().await?;
    let snapshot = engine.snapshot().await?;

    // Under its own name, a file is whole.
    let draft = || std::fs::create_dir_all(&folder).and_then(|()| NamedTempFile::new_in(&folder));
    let draft = || draft().with_context(|| format!("cannot write to {}", folder.display()));
    let drafts = [draft()?, draft()?];
    let rows = [
        import::export_totals(&engine, &snapshot, hours, format, drafts[0].reopen()?).await?,
        import::export_catalog(&snapshot, format, drafts[1].reopen()?)?,
    ];
    ensure!(rows != [0, 0], "the store is empty");
    for ((draft, path), rows) in drafts.into_iter().zip(paths).zip(rows) {
        if rows > 0 {
            draft.as_file().sync_all()?;
            draft.persist(&path)?;
            println!("Wrote {}: {}.", path.display(), counted(rows, "row"));
        } else if path.exists() {
            std::fs::remove_file(path)?;
        }
    }
    eprintln!("The days are those of the time zone {}.", engine.zone().name());
    Ok(())
}
