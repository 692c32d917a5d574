//! What the importer is told ([`Options`]), asks ([`Question`]) and says ([`Preview`], [`Report`]).
//!
//! Plain data with no I/O, so that the page and the command line share it.

mod field;
pub mod limits;
mod options;
mod outcome;
mod question;
mod report;
mod words;

pub use field::{Field, Kind};
pub use options::{DateOrder, DecimalMark, Options};
pub use outcome::{Advice, Listed, OnOverlap, Overlap, Product, Trial, TrialRow};
pub use question::{Answer, Question};
pub use report::{
    BadRow, Discount, EventName, Ignored, Outcome, Preview, PreviewColumn, Report, SampleRow,
    StatusName,
};
pub use words::{counted, grouped, listed, quoted};
