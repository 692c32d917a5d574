//! The changes that these tabs can make.

use leptos::{prelude::*, server_fn::codec::Json, task::spawn_local};
use serde::{Deserialize, Serialize};

use crate::Failure;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Command {
    Hide {
        id: String,
        hidden: bool,
    },
    /// `query` is the Lab's state, as in its address.
    SaveDraft {
        name: String,
        query: String,
    },
    SaveReport {
        name: String,
        query: String,
    },
    DeleteDraft {
        name: String,
    },
    DeleteReport {
        name: String,
    },
}

/// A refusal is an answer like any other; the outer error is a call that failed.
#[server(input = Json, prefix = "/fn/edit", endpoint = "answers-command")]
async fn obey(command: Command) -> Result<Result<(), Failure>, Failure> {
    Ok(crate::backend::backend()?.obey(command).await)
}

impl Command {
    /// Sends the command, after a question if it changes the shop or cannot be undone.
    pub(super) fn send(self, then: impl FnOnce(Result<(), Failure>) + 'static) {
        let question = match &self {
            Self::Hide { id, hidden: true } => Some(format!(
                "Hide product {id} from every ranking? Shoppers stop seeing it at once. You can show it again in the Why tab."
            )),
            Self::DeleteDraft { name } | Self::DeleteReport { name } => {
                Some(format!("Delete “{name}” for everyone?"))
            }
            _ => None,
        };
        if question.is_none_or(|question| window().confirm_with_message(&question) == Ok(true)) {
            spawn_local(async move { then(obey(self).await.flatten()) });
        }
    }
}

/// Hides a product from every ranking, if the user confirms it.
pub fn hide(id: String) {
    Command::Hide { id, hidden: true }.send(|result| {
        if let Err(failure) = result {
            drop(window().alert_with_message(&failure.message));
        }
    });
}
