//! What the importer is told ([`Options`]), asks ([`Question`]) and says ([`Preview`], [`Report`]).
//!
//! Plain data with no I/O, so that the page and the command line share it.

mod field;
pub mod limits;
mod options;
mod outcome;
mod question;
mod report;

pub use field::{Field, Kind};
pub use options::{DateOrder, DecimalMark, Options};
pub use outcome::{Advice, Listed, OnOverlap, Overlap, Product, Trial, TrialRow};
pub use question::Question;
pub use report::{BadRow, EventName, Ignored, Preview, PreviewColumn, Report, SampleRow};

/// `1234567` as `1,234,567`.
pub fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// `1 row`, `1,200 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}
