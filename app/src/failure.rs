//! The error of every server function.

use leptos::server_fn::{
    codec::JsonEncoding,
    error::{FromServerFnError, ServerFnErrorErr},
};
use serde::{Deserialize, Serialize};

/// What went wrong, in words that the user may read. Internals are logged, never put in here.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// The router refuses a call with the API's problem JSON, which has another name for it.
    #[serde(alias = "detail")]
    pub message: String,
}

impl Failure {
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string() }
    }

    /// For a message that cannot be read, as after an upgrade of the server.
    pub fn unreadable() -> Self {
        Self::new("The page and the server disagree; reload it.")
    }
}

impl FromServerFnError for Failure {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(error: ServerFnErrorErr) -> Self {
        match error {
            // What cannot be read is a proxy's error page, sent in the server's place.
            ServerFnErrorErr::Request(_) | ServerFnErrorErr::Deserialization(_) => {
                Self::new("The server cannot be reached. Check the connection and try again.")
            }
            _ => Self::unreadable(),
        }
    }
}
