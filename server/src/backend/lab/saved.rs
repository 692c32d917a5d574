//! Named drafts and saved reports, which are documents in the store.

use app::lab::{
    Selection,
    report::Report,
    saved::{self, Saved},
    saved_menu::DraftsQuestion,
    sheet::{Sheet, saving::Saving},
};
use engine::{Engine, Error, Record, Result, Settings};
use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::sheet::{self, Case, read_link};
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
    Collection { collection: sheet::DRAFTS, noun: "draft", most: 200, most_bytes: 64 << 10 };
const REPORTS: Collection =
    Collection { collection: "reports", noun: "report", most: 100, most_bytes: 256 << 10 };

/// A saved report with its byline.
pub fn report(engine: &Engine, name: &str) -> Result<Option<(Report, String)>> {
    let settings = engine.settings();
    let found = settings.document(REPORTS.collection, name)?;
    Ok(found.map(|(report, record)| (report, byline(engine, record))))
}

fn byline(engine: &Engine, record: &Record) -> String {
    format!("{}, {}", record.author, engine.zone().wall_clock(record.at))
}

pub async fn sheet(case: &Case<'_>) -> Result<Sheet> {
    let (drafts, reports) = (DRAFTS.newest_first(case.engine)?, REPORTS.newest_first(case.engine)?);
    Ok(case
        .draw(move |reader| vec![saved::drafts(reader, &drafts), saved::reports(reader, &reports)])
        .await)
}

pub async fn drafts(site: Site, _: DraftsQuestion) -> Result<Vec<(String, Selection)>> {
    let drafts = DRAFTS.newest_first(&site.context.engine)?;
    Ok(drafts.into_iter().map(|draft| (draft.name, draft.body)).collect())
}

pub async fn change(site: Site, saving: Saving) -> Result<String> {
    let site = &site;
    match saving {
        Saving::SaveDraft { name, query } => {
            let Case { spec, reader, .. } = Case::open(site, read_link(&query)?).await?;
            // Spelled out, so that it means the same after somebody publishes.
            DRAFTS
                .add(
                    site,
                    &name,
                    &Selection { formula: Some(spec.formula), ..reader.url.selection },
                )
                .await
        }
        Saving::SaveReport { name, report } => {
            let report = report.read().ok().filter(Report::is_whole);
            let report =
                report.ok_or_else(|| Error::invalid("report", "is not whole; reload it"))?;
            REPORTS.add(site, &name, &report).await
        }
        Saving::DeleteDraft { name, position } => DRAFTS.remove(site, &name, position).await,
        Saving::DeleteReport { name, position } => REPORTS.remove(site, &name, position).await,
    }
}

impl Collection {
    fn newest_first<T: DeserializeOwned>(&self, engine: &Engine) -> Result<Vec<Saved<T>>> {
        let settings = engine.settings();
        let mut documents = settings.documents(self.collection)?;
        documents.sort_by_key(|(.., record)| -record.position);
        let saved = |(name, body, record): (&str, T, &Record)| Saved {
            name: name.to_owned(),
            byline: byline(engine, record),
            position: record.position,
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
        Ok(format!("The {} “{name}” is saved.", self.noun))
    }

    async fn remove(&self, site: &Site, name: &str, position: i64) -> Result<String> {
        let Self { collection, noun, .. } = self;
        let is_the_listed = |settings: &Settings| match settings.record(collection, name) {
            Some(record) if record.position == position => Ok(()),
            Some(record) => Err(Error::Conflict(format!(
                "{} has since saved another {noun} as “{name}”. Nothing was deleted.",
                record.author
            ))),
            None => Err(Error::NotFound(format!("The {noun} “{name}” was deleted already."))),
        };
        let (engine, author) = (&site.context.engine, &site.caller.name);
        engine.save_document(author, (collection, name), None::<&()>, is_the_listed).await?;
        Ok(format!("The {noun} “{name}” is deleted."))
    }
}
