//! The Import page: uploads, and the steps that take each into the store.

#[path = "import/job.rs"]
mod job;
#[path = "import/uploads.rs"]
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

    async fn imports(&self) -> Result<Vec<Listed>, Failure> {
        self.as_role(Role::Viewer, async { Ok(import::listed(&self.context.engine)) }).await
    }

    async fn undo_import(&self, number: u32) -> Result<(), Failure> {
        let undo = self.context.engine.undo_import(&self.caller.name, number);
        self.as_role(Role::Editor, undo).await.map(drop)
    }
}
