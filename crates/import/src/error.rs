//! Why a file was not imported. Every message is for the person who brought the file.

use import_model::{BadRow, Overlap, Question, Report, counted, grouped};

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    /// Never none.
    #[error("{}", .0.iter().map(Question::to_string).collect::<Vec<_>>().join("; "))]
    Questions(Vec<Question>),
    #[error("{0}")]
    Unreadable(String),
    /// With the number of rows in the file.
    #[error("{}", too_many_bad_rows(.0, *.1))]
    TooManyBadRows(Box<Report>, u64),
    #[error("{0}")]
    Overlap(Box<Overlap>),
    #[error(transparent)]
    Store(#[from] engine::Error),
    #[error("the import was cancelled")]
    Cancelled,
}

impl ImportError {
    pub(crate) fn overflow(day: scoring::Day) -> Self {
        Self::Unreadable(format!("a product's total for {day} would be too large to keep"))
    }

    pub(crate) fn ask(questions: Vec<Question>) -> Result<(), Self> {
        if questions.is_empty() { Ok(()) } else { Err(Self::Questions(questions)) }
    }

    pub(crate) fn unreadable(cause: impl ToString) -> Self {
        Self::Unreadable(cause.to_string())
    }
}

impl From<std::io::Error> for ImportError {
    fn from(error: std::io::Error) -> Self {
        Self::Unreadable(format!("the file cannot be read: {error}"))
    }
}

impl From<Question> for ImportError {
    fn from(question: Question) -> Self {
        Self::Questions(vec![question])
    }
}

fn too_many_bad_rows(report: &Report, rows: u64) -> String {
    let line = |BadRow { line, reason }: &BadRow| format!("\n  line {line}: {reason}");
    let lines: String = report.bad_rows.iter().take(10).map(line).collect();
    format!(
        "{} of {} cannot be read, which is over 5%:{lines}",
        grouped(report.bad),
        counted(rows, "row")
    )
}

/// The start of a cell, for a message.
pub(crate) fn shown(text: &str) -> String {
    text.chars().take(60).collect()
}
