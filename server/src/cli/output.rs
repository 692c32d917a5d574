//! What several commands read and print alike.

use std::{
    io::{Write, stdout},
    path::Path,
};

use anyhow::{Context, Result};
use comfy_table::{CellAlignment, Table, presets};
use scoring::Formula;
use serde::Serialize;

use crate::selection::from_json;

pub fn read_formula(path: &Path) -> Result<Formula> {
    let read = || -> Result<Formula> {
        let text = std::fs::read_to_string(path)?;
        let formula: Formula = from_json(text.trim_start_matches('\u{feff}').as_bytes())?;
        formula.check()?;
        Ok(formula)
    };
    read().with_context(|| format!("cannot use the formula in {}", path.display()))
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    Ok(writeln!(stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}

/// Prints a table. A heading that starts with `>` marks a column of figures.
pub fn print_table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_header(headings.iter().map(|heading| heading.trim_start_matches('>')));
    // Text from a shop's data must not be able to steer the terminal.
    table.add_rows(
        rows.into_iter().map(|row| row.into_iter().map(|cell| cell.replace(char::is_control, " "))),
    );
    for (column, heading) in table.column_iter_mut().zip(headings) {
        if heading.starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    Ok(writeln!(stdout(), "{}", table.trim_fmt())?)
}
