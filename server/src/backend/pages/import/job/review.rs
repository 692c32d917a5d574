//! The review of a file: its first rows at once, and its outcome when all of it has been read.

use std::{sync::Arc, time::Duration};

use app::pages::import::Phase;
use engine::compute;
use import::{ImportError, Options, Preview, Progress, Shop, Source};

use super::Job;
use crate::problem::Problem;

/// A file that is read within this is shown with its outcome from the start, so nothing jumps.
const PATIENCE: Duration = Duration::from_millis(400);

type Look = fn(&Source, &Options, &Shop, &Progress) -> Result<Preview, ImportError>;

impl Job {
    /// Leaves the job in its review. The whole file may still be being read.
    pub(super) async fn begin_review(self: Arc<Self>) {
        // A file is scanned by one reader at a time, so its first rows cannot wait for the survey.
        let first_rows = self.clone().review(import::preview, Arc::default(), None).await;
        let progress = Arc::<Progress>::default();
        {
            let mut state = self.state.lock();
            state.phase = Some(first_rows);
            state.survey = Some(progress.clone());
        }
        let survey = tokio::spawn(async move {
            let review = self.clone().review(import::survey, progress.clone(), None).await;
            let mut state = self.state.lock();
            if progress.check().is_ok() {
                state.survey = None;
                state.phase = Some(review);
            }
        });
        _ = tokio::time::timeout(PATIENCE, survey).await;
    }

    /// The review, with what stopped an attempt.
    pub(super) async fn review_after(
        self: Arc<Self>,
        error: ImportError,
        progress: Arc<Progress>,
    ) -> Phase {
        self.review(import::survey, progress, Some(error)).await
    }

    async fn review(
        self: Arc<Self>,
        look: Look,
        progress: Arc<Progress>,
        stopped_by: Option<ImportError>,
    ) -> Phase {
        compute(move || {
            let looked = self.settings().map_err(ImportError::from);
            let looked =
                looked.and_then(|(options, shop)| look(&self.source, &options, &shop, &progress));
            let (mut preview, error) = match looked {
                Ok(preview) => (preview, stopped_by),
                Err(error) => (
                    Preview { sheets: self.source.sheets().to_vec(), ..Preview::default() },
                    Some(error),
                ),
            };
            match error {
                Some(ImportError::Questions(questions)) => preview.questions = questions,
                Some(ImportError::Store(error)) => {
                    preview.refusal = Some(Problem::from(error).to_string())
                }
                Some(other) => preview.refusal = Some(other.to_string()),
                None => {}
            }
            let own = self.state.lock().choices.zone.clone();
            let mut zones: Vec<String> =
                jiff::tz::db().available().map(|name| name.to_string()).collect();
            zones.retain(|name| *name == own || name == "UTC" || is_place(name));
            Phase::Review { preview: Box::new(preview), zones, reading: None }
        })
        .await
    }
}

/// Whether a zone has a name like `Asia/Seoul`, and is not one of the old or technical ones.
fn is_place(zone: &str) -> bool {
    let regions = "Africa America Antarctica Asia Atlantic Australia Europe Indian Pacific";
    zone.split_once('/').is_some_and(|(region, _)| regions.split(' ').any(|known| known == region))
}
