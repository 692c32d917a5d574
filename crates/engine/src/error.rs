//! The engine's one error. The first four kinds are for users to read; the rest are for logs.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The request is wrong, and nothing was changed.
    #[error("{field}: {problem}")]
    Invalid { field: String, problem: String },
    #[error("{0}")]
    NotFound(String),
    /// The request was made for a state that has since changed.
    #[error("{0}")]
    Conflict(String),
    /// Too much is waiting; the same request may succeed in a moment.
    #[error("{0}")]
    Busy(&'static str),
    #[error("the store failed: {0}")]
    Store(String),
    #[error("the store is damaged: {0}")]
    Damaged(String),
}

impl Error {
    pub fn invalid(field: impl Into<String>, problem: impl ToString) -> Self {
        Self::Invalid { field: field.into(), problem: problem.to_string() }
    }
}

impl From<scoring::FormulaError> for Error {
    fn from(error: scoring::FormulaError) -> Self {
        Self::invalid(format!("formula.{}", error.field), error.problem)
    }
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::Refused(advice) => Self::Conflict(advice),
            store::Error::Unavailable(cause) => Self::Store(cause),
            store::Error::Damaged(cause) => Self::Damaged(cause),
        }
    }
}
