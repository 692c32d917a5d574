//! The Import page: uploads, and the steps that take each into the store.

mod job;
mod uploads;

use app::{
    Failure,
    import::{ImportBackend, Status, Step},
};
use engine::Role;
use import::Listed;

pub use self::uploads::{Uploads, routes};
use super::Site;

#[async_trait::async_trait]
impl ImportBackend for Site {
    async fn import_step(&self, upload: String, step: Step) -> Result<Status, Failure> {
        self.as_role(Role::Editor, async {
            self.context.uploads.find(&upload)?.step(&self.caller.name, step).await
        })
        .await
    }

    async fn imports(&self, undo: Option<u32>) -> Result<Vec<Listed>, Failure> {
        let engine = &self.context.engine;
        self.as_role(if undo.is_some() { Role::Editor } else { Role::Viewer }, async {
            if let Some(number) = undo {
                engine.undo_import(&self.caller.name, number).await?;
            }
            Ok(import::listed(engine))
        })
        .await
    }
}
