//! Named drafts and saved reports, which are documents in the store.

use app::lab::{
    Selection,
    report::Report,
    saved::{self, Saved},
    sheet::{Sheet, saving::Saving},
};
use engine::{Engine, Error, Record, Result, Settings};
use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::{
    report::finished_report,
    sheet::{self, Case, read_link},
};
use crate::backend::handlers::Site;

const MAX_NAME_CHARS: usize = 80;

/// One kind of document. Every process keeps them all in memory, so they are bounded.
struct Collection {
    collection: &'static str,
    noun: &'static str,
    most: usize,
    most_bytes: usize,
}

const DRAFTS: Collection =
    Collection { collection: sheet::DRAFTS, noun: "draft", most: 200, most_bytes: 4 << 10 };
const REPORTS: Collection =
    Collection { collection: "reports", noun: "report", most: 100, most_bytes: 256 << 10 };

/// A saved report with its byline.
pub fn report(engine: &Engine, name: &str) -> Result<(Report, String)> {
    let settings = engine.settings();
    let found = settings
        .document(REPORTS.collection, name)?
        .map(|(report, record)| (report, byline(engine, record)));
    found.ok_or_else(|| {
        Error::NotFound("There is no report with this name. It may have been deleted.".to_owned())
    })
}

fn byline(engine: &Engine, record: &Record) -> String {
    format!("{}, {}", record.author, engine.zone().wall_clock(record.at))
}

pub async fn sheet(case: &Case<'_>) -> Result<Sheet> {
    let (drafts, reports) = (DRAFTS.newest_first(case)?, REPORTS.newest_first(case)?);
    Ok(case
        .draw(move |reader| vec![saved::drafts(reader, &drafts), saved::reports(reader, &reports)])
        .await)
}

pub async fn change(site: Site, saving: Saving) -> Result<String> {
    let site = &site;
    let open = async |query: &str| Case::open(site, read_link(query)?).await;
    match saving {
        Saving::SaveDraft { name, query } => {
            let Case { spec, reader, .. } = open(&query).await?;
            // Spelled out, so that it means the same after somebody publishes.
            DRAFTS
                .add(
                    site,
                    &name,
                    &Selection { formula: Some(spec.formula), ..reader.url.selection },
                )
                .await
        }
        Saving::SaveReport { name, query } => {
            REPORTS.check(&site.context.engine.settings(), name.trim())?;
            REPORTS.add(site, &name, &finished_report(&open(&query).await?).await?).await
        }
        Saving::DeleteDraft { name } => DRAFTS.remove(site, &name).await,
        Saving::DeleteReport { name } => REPORTS.remove(site, &name).await,
    }
}

impl Collection {
    fn newest_first<T: DeserializeOwned>(&self, case: &Case<'_>) -> Result<Vec<Saved<T>>> {
        let mut documents = case.study.snapshot.settings.documents(self.collection)?;
        documents.sort_by_key(|(.., record)| -record.position);
        let saved = |(name, body, record): (&str, T, &Record)| Saved {
            name: name.to_owned(),
            byline: byline(case.engine, record),
            body,
        };
        Ok(documents.into_iter().map(saved).collect())
    }

    /// Whether something new can be saved under `name`. Nothing is ever overwritten.
    fn check(&self, settings: &Settings, name: &str) -> Result<()> {
        let Self { collection, noun, most, .. } = self;
        if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control)
        {
            Err(Error::invalid(
                "name",
                format!("must be one line of 1 to {MAX_NAME_CHARS} characters"),
            ))
        } else if settings.record(collection, name).is_some() {
            Err(Error::Conflict(format!(
                "There is a {noun} called “{name}” already. Choose another name, or delete that one first."
            )))
        } else if settings.documents::<IgnoredAny>(collection)?.len() >= *most {
            Err(Error::Conflict(format!(
                "A store keeps at most {most} {collection}. Delete one first."
            )))
        } else {
            Ok(())
        }
    }

    async fn add(&self, site: &Site, name: &str, body: &(impl Serialize + Sync)) -> Result<String> {
        if serde_json::to_vec(body).is_ok_and(|json| json.len() > self.most_bytes) {
            return Err(Error::invalid(
                self.noun,
                format!("is larger than {} kB", self.most_bytes >> 10),
            ));
        }
        let (name, engine) = (name.trim(), &site.context.engine);
        let check = |settings: &Settings| self.check(settings, name);
        engine.save_document(&site.caller.name, (self.collection, name), Some(body), check).await?;
        Ok(String::new())
    }

    async fn remove(&self, site: &Site, name: &str) -> Result<String> {
        let (engine, document) = (&site.context.engine, (self.collection, name));
        if engine.settings().record(self.collection, name).is_some() {
            engine.save_document(&site.caller.name, document, None::<&()>, |_| Ok(())).await?;
        }
        Ok(format!("The {} “{name}” is deleted.", self.noun))
    }
}
