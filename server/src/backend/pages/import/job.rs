//! One uploaded file on its way into the store. The work runs in a task of its own, so it does not
//! depend on any request; it waits there for the user's decisions.

use std::sync::Arc;

use app::pages::import::{Choices, Phase, Status, Step};
use engine::{Engine, Error, Result, Zone, compute};
use import::{Advice, Field, ImportError, Options, Preview, Progress, Shop, Source};
use parking_lot::Mutex;
use tokio::sync::mpsc;

use crate::problem::Problem;

pub struct Job {
    engine: Engine,
    source: Source,
    /// Steps are taken one at a time.
    turn: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

struct State {
    choices: Choices,
    /// `None` until the file is first previewed.
    phase: Option<Phase>,
    /// The attempt under way. One that has been cancelled is not here, and can change nothing.
    attempt: Option<Attempt>,
    /// The import that it became.
    number: Option<u32>,
}

struct Attempt {
    progress: Arc<Progress>,
    decisions: mpsc::Sender<Step>,
}

impl Job {
    pub fn new(engine: Engine, source: Source) -> Self {
        let choices =
            Choices { options: Options::default(), zone: engine.zone().name().to_owned() };
        let state = Mutex::new(State { choices, phase: None, attempt: None, number: None });
        Self { engine, source, turn: tokio::sync::Mutex::default(), state }
    }

    pub fn is_working(&self) -> bool {
        matches!(self.state.lock().phase, Some(Phase::Working(_) | Phase::Finishing))
    }

    /// Stops the attempt under way, unless it is already being committed.
    pub fn cancel(&self) {
        let mut state = self.state.lock();
        if !matches!(state.phase, Some(Phase::Finishing | Phase::Done(..))) {
            state.attempt.take().inspect(|attempt| attempt.progress.cancel());
            state.phase = None;
        }
    }

    /// Takes a step, if it fits the phase: a second click or a second tab changes nothing.
    pub async fn step(self: Arc<Self>, author: &str, step: Step) -> Result<()> {
        let _turn = self.turn.lock().await;
        let phase = self.state.lock().phase.clone();
        match (step, phase) {
            (Step::Cancel, _) => self.cancel(),
            (Step::Revise(choices), None | Some(Phase::Review { .. })) => {
                Zone::named(&choices.zone)?;
                let mut state = self.state.lock();
                (state.choices, state.phase) = (*choices, None);
            }
            (Step::Start, Some(Phase::Review { .. })) => {
                let (progress, (decisions, waiting)) =
                    (Arc::<Progress>::default(), mpsc::channel(1));
                let mut state = self.state.lock();
                state.attempt = Some(Attempt { progress: progress.clone(), decisions });
                state.phase = Some(Phase::Working(Some(0)));
                tokio::spawn(self.clone().attempt(author.to_owned(), progress, waiting));
            }
            (step @ Step::Resolve(_), Some(Phase::Overlap(_)))
            | (step @ Step::Confirm, Some(Phase::Trial(..))) => {
                let mut state = self.state.lock();
                if state
                    .attempt
                    .as_ref()
                    .is_some_and(|attempt| attempt.decisions.try_send(step).is_ok())
                {
                    state.phase = Some(Phase::Working(None));
                }
            }
            (Step::HideFees, Some(Phase::Done(report, mut advice))) => {
                for fees in advice
                    .extract_if(.., |it| matches!(it, Advice::Fees { .. }))
                    .collect::<Vec<_>>()
                {
                    let Advice::Fees { products } = fees else { continue };
                    for product in products {
                        self.engine.hide(author, &product.id, true).await?;
                    }
                }
                self.state.lock().phase = Some(Phase::Done(report, advice));
            }
            (Step::UseNames, Some(Phase::Done(report, _))) => {
                let number = self.state.lock().number;
                if let Some((number, names)) = number.zip(report.columns.get(&Field::Name)) {
                    self.engine.undo_import(author, number).await?;
                    let mut state = self.state.lock();
                    state.choices.options.columns.insert(Field::ProductId, names.clone());
                    state.phase = None;
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub async fn status(self: Arc<Self>) -> Result<Status> {
        let _turn = self.turn.lock().await;
        if self.state.lock().phase.is_none() {
            let review = self.clone().review(None).await;
            self.state.lock().phase = Some(review);
        }

        let state = self.state.lock();
        let phase = match (&state.phase, &state.attempt) {
            (Some(Phase::Working(Some(_))), Some(attempt)) => {
                Phase::Working(Some(attempt.progress.thousandths()))
            }
            (phase, _) => {
                phase.clone().ok_or(Error::Busy("This file was put aside; try again."))?
            }
        };
        Ok(Status { name: self.source.name.clone(), choices: state.choices.clone(), phase })
    }

    /// The options, and the shop in the chosen zone while there is still a choice.
    fn settings(&self) -> (Options, Shop) {
        let (mut state, mut shop) = (self.state.lock(), Shop::of(&self.engine));
        if self.engine.can_choose_zone() {
            shop.zone = Zone::named(&state.choices.zone).unwrap_or(shop.zone);
        }
        state.choices.zone = shop.zone.name().to_owned();
        (state.choices.options.clone(), shop)
    }

    /// The review, with what stopped the last attempt.
    async fn review(self: Arc<Self>, stopped_by: Option<ImportError>) -> Phase {
        compute(move || {
            let (options, shop) = self.settings();
            let (mut preview, error) =
                match import::preview(&self.source, &options, &shop, &Progress::default()) {
                    Ok(preview) => (Box::new(preview), stopped_by),
                    Err(error) => (
                        Box::new(Preview {
                            sheets: self.source.sheets().to_vec(),
                            ..Preview::default()
                        }),
                        Some(error),
                    ),
                };
            let problem = match error {
                Some(ImportError::Question(question)) => {
                    preview.question.replace(question).and(None)
                }
                Some(ImportError::Store(error)) => Some(Problem::from(error).detail),
                other => other.map(|error| format!("Nothing was imported: {error}")),
            };
            let mut zones = Vec::new();
            if self.engine.can_choose_zone() {
                zones.extend(jiff::tz::db().available().map(|name| name.to_string()));
                zones.retain(|name| name == shop.zone.name() || name == "UTC" || is_place(name));
            }
            Phase::Review { preview, problem, zones }
        })
        .await
    }

    async fn attempt(
        self: Arc<Self>,
        author: String,
        progress: Arc<Progress>,
        decisions: mpsc::Receiver<Step>,
    ) {
        let phase = match self.import(&author, &progress, decisions).await {
            Ok(done) => done,
            Err(ImportError::Cancelled) => return,
            Err(error) => self.clone().review(Some(error)).await,
        };
        _ = self.enter(phase, &progress);
    }

    async fn import(
        self: &Arc<Self>,
        author: &str,
        progress: &Arc<Progress>,
        mut decisions: mpsc::Receiver<Step>,
    ) -> Result<Phase, ImportError> {
        let (engine, job, reading) = (&self.engine, self.clone(), progress.clone());
        let (options, shop) = self.settings();
        let contents =
            compute(move || import::read(&job.source, &options, &shop, &reading)).await?;
        let (report, snapshot) = (contents.report.clone(), engine.exact_snapshot().await?);
        if let Some(earlier) = contents.imported_as(&snapshot) {
            let problem =
                format!("This file is already imported, as {}. Nothing was changed.", earlier.name);
            return Err(Error::Conflict(problem).into());
        }
        let mut choice = None;
        if let Some(overlap) = contents.overlap(&snapshot) {
            self.enter(Phase::Overlap(overlap), progress)?;
            let Some(Step::Resolve(chosen)) = decisions.recv().await else {
                return Err(ImportError::Cancelled);
            };
            choice = Some(chosen);
        }
        self.enter(Phase::Working(None), progress)?;
        let staged = contents.stage(engine, author, choice).await?;
        if let Some(trial) = staged.trial().await? {
            self.enter(Phase::Trial(report.clone(), trial), progress)?;
            decisions.recv().await.ok_or(ImportError::Cancelled)?;
        }
        self.enter(Phase::Finishing, progress)?;
        let number = staged.commit().await?.number;
        self.state.lock().number = Some(number);
        let advice = import::advice(engine, &report).await;
        Ok(Phase::Done(report, advice))
    }

    /// Moves on, unless the attempt was cancelled. The lock makes that a clean either-or.
    fn enter(&self, phase: Phase, progress: &Progress) -> Result<(), ImportError> {
        let mut state = self.state.lock();
        progress.check()?;
        state.phase = Some(phase);
        Ok(())
    }
}

/// Whether a zone has a name like `Asia/Seoul`, and is not one of the old or technical ones.
fn is_place(zone: &str) -> bool {
    let regions = "Africa America Antarctica Asia Atlantic Australia Europe Indian Pacific";
    zone.split_once('/').is_some_and(|(region, _)| regions.split(' ').any(|known| known == region))
}
