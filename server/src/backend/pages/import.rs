//! The Import page: uploads, and the steps that take each into the store.

mod job;
mod uploads;

use std::time::Duration;

use app::pages::import::{ImportStep, ImportsQuestion, Phase, Status, UndoImport, UploadQuestion};
use engine::{Error, Result, Role};
use import::Listed;

pub use self::uploads::routes;
use crate::backend::handlers::{Show, Site};

/// How often the progress of an import is shown.
const PROGRESS: Duration = Duration::from_millis(200);

pub async fn status(
    site: Site,
    UploadQuestion(id): UploadQuestion,
    show: Show<Status>,
) -> Result<Status> {
    if !site.caller.role.allows(Role::Editor) {
        return Err(Error::NotFound("Importing needs a key with the editor role.".to_owned()));
    }
    loop {
        let status = uploads::UPLOADS.find(&id)?.status().await?;
        if !matches!(
            status.phase,
            Phase::Review { reading: Some(_), .. } | Phase::Working(_) | Phase::Finishing
        ) {
            return Ok(status);
        }
        show(status);
        tokio::time::sleep(PROGRESS).await;
    }
}

pub async fn step(site: Site, ImportStep { upload, step }: ImportStep) -> Result<String> {
    uploads::UPLOADS.find(&upload)?.step(&site.caller.name, step).await?;
    Ok(String::new())
}

pub async fn list(site: Site, _: ImportsQuestion) -> Result<Vec<Listed>> {
    Ok(import::imports(&site.context.engine))
}

pub async fn undo(site: Site, UndoImport(number): UndoImport) -> Result<String> {
    site.context.engine.undo_import(&site.caller.name, number).await?;
    Ok(format!("Import {number} is undone."))
}
