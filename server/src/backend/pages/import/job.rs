//! One uploaded file on its way into the store. The work runs in a task of its own, so it does not
//! depend on any request; it waits there for the user's decisions.

mod review;

use std::sync::Arc;

use app::pages::import::{Choices, Phase, Status, Step};
use engine::{Engine, Error, Result, Zone, compute};
use import::{Advice, ImportError, Options, Progress, Shop, Source};
use parking_lot::Mutex;
use tokio::sync::mpsc;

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
    /// The reading of the whole file for the review, on the same terms.
    survey: Option<Arc<Progress>>,
    /// The import that it became.
    number: Option<u32>,
}

impl State {
    fn leave_phase(&mut self) {
        self.survey.take().inspect(|survey| survey.cancel());
        self.phase = None;
    }
}

struct Attempt {
    progress: Arc<Progress>,
    decisions: mpsc::Sender<Step>,
}

impl Job {
    pub fn new(engine: Engine, source: Source, browser_zone: Option<String>) -> Self {
        let zone =
            browser_zone.and_then(|name| Zone::named(&name).ok()).unwrap_or_else(|| engine.zone());
        let choices = Choices { options: Options::default(), zone: zone.name().to_owned() };
        let state =
            Mutex::new(State { choices, phase: None, attempt: None, survey: None, number: None });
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
            state.leave_phase();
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
                state.choices = *choices;
                state.leave_phase();
            }
            (Step::Start, Some(Phase::Review { .. })) => {
                let (progress, (decisions, waiting)) =
                    (Arc::<Progress>::default(), mpsc::channel(1));
                let mut state = self.state.lock();
                state.leave_phase();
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
            (Step::Hide(id), Some(Phase::Done(report, mut advice))) => {
                self.engine.hide(author, &id, true).await?;
                advice.retain_mut(|advice| {
                    let Advice::Fees { products } = advice else { return true };
                    products.retain(|product| product.id != id);
                    !products.is_empty()
                });
                self.state.lock().phase = Some(Phase::Done(report, advice));
            }
            (Step::LinkVariants, Some(Phase::Done(report, mut advice))) => {
                let Some((_, last)) = report.days else { return Ok(()) };
                import::link_variants(&self.engine, author, last).await.map_err(
                    |error| match error {
                        ImportError::Store(error) => error,
                        other => Error::Conflict(format!("Nothing was linked: {other}.")),
                    },
                )?;
                advice.retain(|advice| !matches!(advice, Advice::UnviewedOrders { .. }));
                self.state.lock().phase = Some(Phase::Done(report, advice));
            }
            _ => {}
        }
        Ok(())
    }

    pub async fn status(self: Arc<Self>) -> Result<Status> {
        let _turn = self.turn.lock().await;
        if self.state.lock().phase.is_none() {
            self.clone().begin_review().await;
        }

        let state = self.state.lock();
        let counts =
            |number| self.engine.settings().imports.iter().any(|import| import.number == number);
        if state.number.is_some_and(|number| !counts(number)) {
            return Err(Error::NotFound("This import has been undone.".to_owned()));
        }
        let mut phase = match (&state.phase, &state.attempt) {
            (Some(Phase::Working(Some(_))), Some(attempt)) => {
                Phase::Working(Some(attempt.progress.thousandths()))
            }
            (phase, _) => {
                phase.clone().ok_or(Error::Busy("This file was put aside; try again."))?
            }
        };
        if let Phase::Review { reading, .. } = &mut phase {
            *reading = state.survey.as_ref().map(|survey| survey.thousandths());
        }
        let (name, choices) = (self.source.name.clone(), state.choices.clone());
        Ok(Status { name, choices, can_choose_zone: self.engine.can_choose_zone(), phase })
    }

    /// The options, and the shop in the chosen zone while there is still a choice.
    fn settings(&self) -> Result<(Options, Shop)> {
        let (mut state, mut shop) = (self.state.lock(), Shop::of(&self.engine)?);
        if self.engine.can_choose_zone() {
            shop.zone = Zone::named(&state.choices.zone).unwrap_or(shop.zone);
        }
        state.choices.zone = shop.zone.name().to_owned();
        Ok((state.choices.options.clone(), shop))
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
            Err(error) => self.clone().review_after(error, progress.clone()).await,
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
        let (options, shop) = self.settings()?;
        let contents =
            compute(move || import::read(&job.source, &options, &shop, &reading)).await?;
        let snapshot = engine.exact_snapshot().await?;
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
        let mut staged = contents.stage(engine, author, choice).await?;
        staged.keep_zone();
        let report = staged.report.clone();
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
