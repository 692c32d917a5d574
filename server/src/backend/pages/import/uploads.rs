//! Receives files, and keeps a few of them for a while. They have no name on disk, so none is left
//! behind however the server ends.

use std::{
    collections::HashMap,
    sync::{Arc, LazyLock},
    time::Duration,
};

use axum::{
    Router,
    body::Body,
    extract::Query,
    http::{HeaderMap, StatusCode, header::CONTENT_LENGTH},
    routing::post,
};
use engine::{Error, Role, compute};
use futures::StreamExt;
use import::{Source, limits};
use parking_lot::Mutex;
use tokio::{
    io::{AsyncWriteExt, BufWriter},
    sync::Semaphore,
    time::{Instant, sleep_until},
};

use super::job::Job;
use crate::{backend::handlers::Site, context::Context, problem::Problem};

/// How many files are kept, and how many more may be arriving.
const KEPT: usize = 4;
const KEPT_FOR: Duration = Duration::from_secs(60 * 60);

pub(super) struct Uploads {
    /// By id, each with the time at which it was last asked for.
    jobs: Mutex<HashMap<String, (Arc<Job>, Instant)>>,
    arriving: Semaphore,
}

pub(super) static UPLOADS: LazyLock<Uploads> =
    LazyLock::new(|| Uploads { jobs: Mutex::default(), arriving: Semaphore::new(KEPT) });

pub fn routes() -> Router<Context> {
    Router::new().route(app::pages::import::UPLOAD_PATH, post(receive))
}

#[derive(serde::Deserialize)]
struct Named {
    name: String,
    /// The browser's time zone.
    zone: Option<String>,
}

async fn receive(
    Site { context, caller }: Site,
    Query(Named { name, zone }): Query<Named>,
    headers: HeaderMap,
    body: Body,
) -> Result<String, Problem> {
    caller.require(Role::Editor)?;
    let too_large = || Problem::new(StatusCode::PAYLOAD_TOO_LARGE, limits::too_large_to_upload());
    let length = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    if length > Some(limits::UPLOAD_BYTES) {
        return Err(too_large());
    }
    let _arriving = UPLOADS.arriving.try_acquire().map_err(|_| busy())?;
    let unkept = |error: std::io::Error| {
        Problem::new(
            StatusCode::INSUFFICIENT_STORAGE,
            format!("The server cannot keep the file: {}.", error.kind()),
        )
    };
    let broke_off = || Problem::new(StatusCode::BAD_REQUEST, "The upload broke off.");
    let file = tokio::fs::File::from_std(tempfile::tempfile().map_err(unkept)?);
    let (mut file, mut size) = (BufWriter::with_capacity(1 << 20, file), 0);
    let mut parts = body.into_data_stream();
    while let Some(part) = parts.next().await {
        let part = part.map_err(|_| broke_off())?;
        size += part.len() as u64;
        if size > limits::UPLOAD_BYTES {
            return Err(too_large());
        }
        file.write_all(&part).await.map_err(unkept)?;
    }
    file.flush().await.map_err(unkept)?;
    let file = file.into_inner().into_std().await;
    let source = compute(move || Source::new(name, file)).await;
    let source = source.map_err(|error| Problem::new(StatusCode::UNPROCESSABLE_ENTITY, error))?;
    Ok(UPLOADS.keep(Job::new(context.engine.clone(), source, zone))?)
}

impl Uploads {
    pub(super) fn find(&self, id: &str) -> engine::Result<Arc<Job>> {
        let mut jobs = self.jobs.lock();
        let (job, asked_for) = jobs.get_mut(id).ok_or_else(|| {
            Error::NotFound("The server no longer has this file. Upload it again.".to_owned())
        })?;
        *asked_for = Instant::now();
        Ok(job.clone())
    }

    /// Makes room by forgetting the idle file that has been left alone longest.
    fn keep(&'static self, job: Job) -> engine::Result<String> {
        let mut jobs = self.jobs.lock();
        if jobs.len() >= KEPT {
            let idle = jobs.iter().filter(|(_, (job, _))| !job.is_working());
            let oldest =
                idle.min_by_key(|(_, (_, asked_for))| *asked_for).ok_or_else(busy)?.0.clone();
            jobs.remove(&oldest).inspect(|(job, _)| job.cancel());
        }
        let id = engine::random_token();
        jobs.insert(id.clone(), (Arc::new(job), Instant::now()));
        tokio::spawn(self.expire(id.clone()));
        Ok(id)
    }

    async fn expire(&'static self, id: String) {
        let end = || self.jobs.lock().get(&id).map(|(_, asked_for)| *asked_for + KEPT_FOR);
        while let Some(end) = end().filter(|&end| end > Instant::now()) {
            sleep_until(end).await;
        }
        self.jobs.lock().remove(&id).inspect(|(job, _)| job.cancel());
    }
}

fn busy() -> Error {
    Error::Busy("Other files are being imported. Try again when one of them is done.")
}
