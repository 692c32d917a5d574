//! All that passes between a page and the server: who is signed in, questions, and changes.

use leptos::prelude::expect_context;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::Failure;

/// What a view wants to know. Any viewer may ask, so answering must change nothing.
pub trait Question: Message {
    /// Unique among questions.
    const NAME: &str;
    type Answer: Message;
}

/// What an editor wants done. The server answers with a sentence on what came of it.
pub trait Change: Message {
    /// Unique among changes.
    const NAME: &str;
}

/// Makes a type a [`Question`], with its name and the type of its answer.
macro_rules! question {
    ($name:literal, $question:ty => $answer:ty) => {
        impl $crate::backend::Question for $question {
            const NAME: &str = $name;
            type Answer = $answer;
        }
    };
}

/// Makes a type a [`Change`], with its name.
macro_rules! change {
    ($name:literal, $change:ty) => {
        impl $crate::backend::Change for $change {
            const NAME: &str = $name;
        }
    };
}

pub(crate) use {change, question};

pub trait Message:
    Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static
{
}

impl<T: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Message for T {}

/// The server, as one caller may use it during one request or socket.
#[cfg(feature = "ssr")]
#[async_trait::async_trait]
pub trait Backend: Send + Sync {
    fn session(&self) -> Session;
    /// Dropping the replies stops all work on them.
    fn answer(&self, asks: Fallible<Ask>) -> Fallible<Reply>;
    async fn change(&self, change: Envelope) -> Result<String, Failure>;
}

pub type Fallible<T> = futures::stream::BoxStream<'static, Result<T, Failure>>;

/// The backend of the current request. Call it before a server function's first `await`.
#[cfg(feature = "ssr")]
pub(crate) fn backend() -> Result<std::sync::Arc<dyn Backend>, Failure> {
    leptos::prelude::use_context()
        .ok_or_else(|| Failure::new("This request did not come through sign-in."))
}

/// Who is looking, and from which browser tab.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub name: String,
    /// Whether to offer changes. The server checks the role again on each one.
    pub can_edit: bool,
    /// New at each page load. It names this tab's scratch board.
    pub tab: String,
}

pub(crate) fn use_session() -> Session {
    expect_context()
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    /// Which of the page's views is asking.
    pub view: u32,
    /// Rises with each question of that view.
    pub number: u32,
    /// `None` once the view has left the page.
    pub question: Option<Envelope>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Alive,
    /// The session is over, or its key revoked. Nothing follows.
    SignedOut,
    Answer {
        view: u32,
        number: u32,
        result: Result<Json, Failure>,
    },
}

/// A question or a change, under its name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    pub name: String,
    pub body: Json,
}

impl Envelope {
    pub fn new(name: &str, body: &impl Message) -> Self {
        Self { name: name.to_owned(), body: Json::of(body) }
    }
}

/// A message whose type only its two ends know.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(Box<RawValue>);

impl Json {
    pub fn of(message: &impl Message) -> Self {
        Self(serde_json::value::to_raw_value(message).expect("a message is plain data"))
    }

    pub fn read<T: Message>(&self) -> Result<T, Failure> {
        serde_json::from_str(self.0.get()).map_err(|_| Failure::unreadable())
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}
