//! The small recorded changes: publishing, hiding, the catalog and saved documents.

use scoring::Formula;
use serde::Serialize;
use store::blocks::LIVE;

use crate::{
    catalog::{ProductPatch, clean_product_id},
    error::{Error, Result},
    log::Engine,
    settings::{Action, DEFAULT_RANKING, Settings},
};

/// Each ranking keeps whole boards in Redis, so their number is limited.
pub const MAX_RANKINGS: usize = 16;
pub const MAX_NOTE_CHARS: usize = 500;

#[derive(Debug, Clone)]
pub struct Publication {
    pub ranking: String,
    pub formula: Formula,
    /// The version that the author saw as live; 0 to start a new ranking.
    pub base_version: u32,
    pub note: String,
}

/// Checks a name that becomes part of Redis keys and URLs.
pub fn check_name(field: &str, name: &str) -> Result<()> {
    let allowed =
        |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte);
    if (1..=40).contains(&name.len()) && name.bytes().all(allowed) {
        Ok(())
    } else {
        Err(Error::invalid(
            field,
            "must be 1 to 40 lower-case letters, digits, dashes or underscores",
        ))
    }
}

pub(crate) fn check_note(note: &str) -> Result<()> {
    if note.chars().count() > MAX_NOTE_CHARS {
        return Err(Error::invalid("note", format!("is longer than {MAX_NOTE_CHARS} characters")));
    }
    Ok(())
}

pub(crate) fn product_id(text: &str) -> Result<&str> {
    let id = clean_product_id(text).map_err(|error| Error::invalid("product_id", error))?;
    id.ok_or_else(|| Error::invalid("product_id", "is empty or a placeholder"))
}

impl Publication {
    /// The action that publishes this, if nobody else has published since `base_version`.
    pub fn action(self, settings: &Settings) -> Result<Action> {
        let Self { ranking, formula, base_version, note } = self;
        formula.validate()?;
        check_name("ranking", &ranking)?;
        check_note(&note)?;
        match settings.live(&ranking) {
            Ok(live) if live.version != base_version => Err(Error::Conflict(format!(
                "Version {} by {} is live, not version {base_version}. Nothing was changed; look at it, then publish again.",
                live.version, live.author
            ))),
            Err(_) if base_version != 0 => Err(Error::Conflict(format!(
                "There is no ranking {ranking:?} yet. To start it, publish with base_version 0."
            ))),
            Err(_) if settings.rankings.len() >= MAX_RANKINGS => Err(Error::invalid(
                "ranking",
                format!("a store serves at most {MAX_RANKINGS} rankings"),
            )),
            _ => Ok(Action::Publish { ranking, formula, note }),
        }
    }
}

impl Action {
    /// Saves `body` under a name, or with `None` deletes it.
    pub fn put(collection: &str, name: &str, body: Option<&impl Serialize>) -> Self {
        let body = body.map(|body| serde_json::to_value(body).expect("documents are plain data"));
        Self::Put { collection: collection.to_owned(), name: name.to_owned(), body }
    }
}

impl Engine {
    /// Records the actions that `decide` returns. No other commit comes between its view and them.
    pub async fn decide(
        &self,
        author: &str,
        decide: impl FnOnce(&Settings) -> Result<Vec<Action>>,
    ) -> Result<()> {
        let mut write = self.write().await?;
        let actions = decide(&write.settings)?;
        if actions.is_empty() {
            return Ok(());
        }
        for action in actions {
            if let Action::Hide { product_id } = &action {
                // With a key, a product can be hidden before its first event.
                write.keys([product_id.as_str()].into_iter());
            }
            write.record(author, action);
        }
        write.commit().await
    }

    /// Makes a formula live. Returns its version.
    pub async fn publish(&self, author: &str, publication: Publication) -> Result<u32> {
        let base_version = publication.base_version;
        self.decide(author, |settings| Ok(vec![publication.action(settings)?])).await?;
        Ok(base_version + 1)
    }

    pub async fn remove_ranking(&self, author: &str, ranking: &str) -> Result<()> {
        if ranking == DEFAULT_RANKING {
            return Err(Error::invalid("ranking", "the default ranking cannot be removed"));
        }
        let removal = Action::RemoveRanking { ranking: ranking.to_owned() };
        self.decide(author, |settings| settings.live(ranking).map(|_| vec![removal])).await
    }

    /// Takes a product off every board, or with `false` lets it back on.
    pub async fn hide(&self, author: &str, id: &str, hidden: bool) -> Result<()> {
        let product_id = product_id(id)?.to_owned();
        self.decide(author, |settings| {
            Ok(match (settings.hidden.contains_key(&product_id), hidden) {
                (false, true) => vec![Action::Hide { product_id }],
                (true, false) => vec![Action::Show { product_id }],
                _ => Vec::new(),
            })
        })
        .await
    }

    /// Patches the catalog, all or nothing.
    pub async fn update_products(&self, products: Vec<(String, ProductPatch)>) -> Result<()> {
        let mut ids = Vec::new();
        for (index, (id, patch)) in products.iter().enumerate() {
            ids.push(patch.validate().and(product_id(id)).map_err(|error| match error {
                Error::Invalid { field, problem } => {
                    Error::invalid(format!("[{index}].{field}"), problem)
                }
                other => other,
            })?);
        }
        let mut write = self.write().await?;
        let keys = write.keys(ids.into_iter());
        let patches: Vec<_> =
            keys.into_iter().zip(products.into_iter().map(|product| product.1)).collect();
        write.patch_catalog(LIVE, false, &patches).await?;
        write.commit().await
    }
}
