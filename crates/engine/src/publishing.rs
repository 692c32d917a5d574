//! What a merchandiser changes: formulas, hidden products, the catalog and saved documents.

use scoring::{Currency, Formula};
use serde::Serialize;
use store::{
    blocks::LIVE,
    catalog::{self, Layer, Level},
    documents::Record,
    history,
};

use crate::{
    catalog::{ProductPatch, clean_product_id, patch_rows},
    error::{Error, Result},
    log::{Engine, Write},
    settings::{Action, DEFAULT_RANKING, Published, Settings, collections},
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

#[derive(Debug, Clone)]
pub struct ProductUpdate {
    pub id: String,
    pub patch: ProductPatch,
    /// Of its price, if that is not the shop's.
    pub currency: Option<Currency>,
}

impl From<(String, ProductPatch)> for ProductUpdate {
    fn from((id, patch): (String, ProductPatch)) -> Self {
        Self { id, patch, currency: None }
    }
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
    /// Publishes this, if nobody else has published since `base_version`. Returns the version.
    pub(crate) fn add_to(self, write: &mut Write, author: &str) -> Result<u32> {
        let settings = write.settings.clone();
        let Self { ranking, formula, base_version, note } = self;
        settings.check_formula(&formula)?;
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
            _ => {
                let published = Published { formula: formula.clone(), note: note.clone() };
                write.put(
                    author,
                    collections::FORMULAS,
                    version_name(&ranking, base_version + 1),
                    &published,
                );
                write.record(author, Action::Publish { ranking, formula, note });
                Ok(base_version + 1)
            }
        }
    }
}

/// Sorts a ranking's versions in their order.
fn version_name(ranking: &str, version: u32) -> String {
    format!("{ranking}/{version:06}")
}

impl Engine {
    /// Makes a formula live. Returns its version.
    pub async fn publish(&self, author: &str, publication: Publication) -> Result<u32> {
        let mut write = self.write().await?;
        let version = publication.add_to(&mut write, author)?;
        write.commit().await.map(|()| version)
    }

    pub async fn remove_ranking(&self, author: &str, ranking: &str) -> Result<()> {
        if ranking == DEFAULT_RANKING {
            return Err(Error::invalid("ranking", "the default ranking cannot be removed"));
        }
        let mut write = self.write().await?;
        for version in 1..=write.settings.live(ranking)?.version {
            write.delete(collections::FORMULAS, version_name(ranking, version));
        }
        write.delete(collections::BOARDS, ranking);
        write.record(author, Action::RemoveRanking { ranking: ranking.to_owned() });
        write.commit().await
    }

    /// Takes a product off every board, or with `false` lets it back on.
    pub async fn hide(&self, author: &str, id: &str, hidden: bool) -> Result<()> {
        let (product_id, mut write) = (product_id(id)?.to_owned(), self.write().await?);
        if write.settings.hidden.contains_key(&product_id) == hidden {
            return Ok(());
        }
        if hidden {
            // With a key, a product can be hidden before its first event.
            write.keys([product_id.as_str()].into_iter());
            write.put(author, collections::HIDDEN, &product_id, &());
            write.record(author, Action::Hide { product_id });
        } else {
            write.delete(collections::HIDDEN, &product_id);
            write.record(author, Action::Show { product_id });
        }
        write.commit().await
    }

    /// Saves `body` under a name, or with `None` deletes it. No other commit comes between `check`
    /// and that.
    pub async fn save_document(
        &self,
        author: &str,
        (collection, name): (&str, &str),
        body: Option<&impl Serialize>,
        check: impl FnOnce(&Settings) -> Result<()>,
    ) -> Result<()> {
        let mut write = self.write().await?;
        check(&write.settings)?;
        let (collection, name) = (collection.to_owned(), name.to_owned());
        if let Some(body) = body {
            write.put(author, &collection, &name, body);
            write.record(author, Action::Save { collection, name });
        } else {
            write.delete(&collection, &name);
            write.record(author, Action::Delete { collection, name });
        }
        write.commit().await
    }

    /// What people did, newest first, apart from publishing the versions that rankings still have.
    pub async fn history(&self, skip: usize, count: usize) -> Result<Vec<(Record, Action)>> {
        let skip = skip.min(i32::MAX as usize) as i64;
        let entries = history::page(&mut self.store.connect().await?, skip, count as i64).await?;
        let read = |history::Entry { record, action, .. }| match serde_json::from_value(action) {
            Ok(action) => Ok((record, action)),
            Err(error) => {
                Err(Error::Damaged(format!("an entry of the history cannot be decoded: {error}")))
            }
        };
        entries.into_iter().map(read).collect()
    }

    /// Patches the catalog, all or nothing.
    pub async fn update_products(&self, products: Vec<impl Into<ProductUpdate>>) -> Result<()> {
        let mut products: Vec<ProductUpdate> = products.into_iter().map(Into::into).collect();
        let mut write = self.write().await?;
        let mut shop = write.settings.shop.clone();
        for (index, ProductUpdate { id, patch, currency }) in products.iter_mut().enumerate() {
            let mut check = || {
                if let Some((price, currency)) = patch.price.as_mut().zip(*currency) {
                    *price *=
                        shop.rate_for(currency).map_err(|it| Error::invalid("currency", it))?;
                }
                *id = product_id(id)?.to_owned();
                patch.validate()
            };
            check().map_err(|error| match error {
                Error::Invalid { field, problem } => {
                    Error::invalid(format!("[{index}].{field}"), problem)
                }
                other => other,
            })?;
        }
        write.set_shop("ingest", shop);
        let keys = write.keys(products.iter().map(|product| product.id.as_str()));
        let parents = products.iter().filter_map(|product| product.patch.parent_id.as_deref());
        write.keys(parents.filter(|id| !id.is_empty()));
        let patches: Vec<_> =
            keys.into_iter().zip(products.into_iter().map(|it| it.patch)).collect();
        let layer = Layer { position: write.position, source: LIVE, level: Level::Sets };
        catalog::add(write.sql(), patch_rows(layer, &patches)).await?;
        write.commit().await
    }
}
