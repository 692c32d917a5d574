//! Starting, serving and stopping A/B experiments. Each is a recorded document.

mod counting;

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use scoring::{Audience, Formula, experiment::Plan};
use serde::{Deserialize, Serialize};
use store::{experiments, random_id};
use tokio::time::{Instant, sleep};
use utoipa::ToSchema;

pub use self::counting::*;
use crate::{
    error::{Error, Result},
    log::Engine,
    publishing::{Publication, check_name},
    settings::{Action, Settings},
    upkeep::Retention,
};

/// By ranking, which has one at most and is what a storefront asks by.
const RUNNING: &str = "running experiments";
/// By name.
const STOPPED: &str = "stopped experiments";
/// An experiment that nobody stops ends after this long, and with it the keeping of its users.
const LONGEST: SignedDuration = SignedDuration::from_hours(180 * 24);
const COUNT_EVERY: Duration = Duration::from_secs(5);
/// What Unleash calls the variant of a user who takes no part.
const NO_VARIANT: &str = "disabled";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Experiment {
    pub id: i64,
    pub plan: Plan,
    /// The places of the plan's arms, in the order in which users are dealt to them.
    pub arm_order: Vec<usize>,
    pub author: String,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Timestamp,
    /// The ranking's live version at the start.
    pub base_version: u32,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub stopped_at: Option<Timestamp>,
    pub published: Option<PublishedArm>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PublishedArm {
    pub arm: String,
    pub version: u32,
}

/// One arm of a running experiment, as it is served.
#[derive(Debug, Clone, PartialEq)]
pub struct ServedArm {
    pub experiment: String,
    pub arm: String,
    pub formula: Formula,
}

/// What a request for a ranking says of who is asking.
#[derive(Debug, Clone, Copy, Default)]
pub struct Visitor<'a> {
    pub user: Option<&'a str>,
    pub shopper: Audience,
    /// The shop's own assignment, which goes before the hash.
    pub arm: Option<&'a str>,
    /// With this, any other experiment is passed over.
    pub experiment: Option<&'a str>,
}

impl Experiment {
    /// The place of a user's arm, or `None` if they take no part.
    pub fn assign(&self, user: &str, shopper: Audience) -> Option<usize> {
        self.plan.assign(&self.arm_order, user, shopper)
    }

    pub(crate) fn served(&self, arm: usize) -> ServedArm {
        let (plan, arm) = (&self.plan, &self.plan.arms[arm]);
        ServedArm { experiment: plan.name.clone(), arm: arm.name.clone(), formula: arm.formula }
    }

    fn arm_named(&self, name: &str) -> Result<usize> {
        self.plan.arm_named(name).ok_or_else(|| {
            let names: Vec<&str> = self.plan.arms.iter().map(|arm| arm.name.as_str()).collect();
            let problem = format!("is not an arm of {}; use {}", self.plan.name, names.join(", "));
            Error::invalid("arm", problem)
        })
    }

    /// The actions that record this experiment as stopped, at `now` unless it already is.
    fn stop(mut self, now: Timestamp) -> Vec<Action> {
        let ending = self
            .stopped_at
            .is_none()
            .then(|| Action::put(RUNNING, &self.plan.ranking, None::<&()>));
        self.stopped_at.get_or_insert(now);
        ending.into_iter().chain([Action::put(STOPPED, &self.plan.name, Some(&self))]).collect()
    }
}

impl Action {
    /// The experiment that this action started, stopped or published, as it then stood.
    pub fn experiment(&self) -> Option<Experiment> {
        match self {
            Self::Put { collection, body: Some(body), .. }
                if [RUNNING, STOPPED].contains(&&**collection) =>
            {
                Experiment::deserialize(body).ok()
            }
            _ => None,
        }
    }

    /// Whether it only frees a ranking for its next experiment, beside the action that stops one.
    pub fn is_bookkeeping(&self) -> bool {
        matches!(self, Self::Put { collection, body: None, .. } if collection == RUNNING)
    }
}

impl Settings {
    /// Those that run come first, then the newest.
    pub fn experiments(&self) -> Vec<Experiment> {
        let documents = self.documents(RUNNING).chain(self.documents(STOPPED));
        let mut all: Vec<Experiment> = documents.map(|(_, experiment, _)| experiment).collect();
        all.sort_by_key(|it| (it.stopped_at.is_some(), std::cmp::Reverse(it.started_at)));
        all
    }

    pub fn experiment(&self, name: &str) -> Result<Experiment> {
        let mut running =
            self.documents::<Experiment>(RUNNING).map(|(_, experiment, _)| experiment);
        (running.find(|experiment| experiment.plan.name == name))
            .or_else(|| Some(self.document(STOPPED, name)?.0))
            .ok_or_else(|| Error::NotFound(format!("There is no experiment {name:?}.")))
    }

    pub fn running_experiment(&self, ranking: &str) -> Option<Experiment> {
        Some(self.document(RUNNING, ranking)?.0)
    }

    /// The arm that a visitor sees, or `None` for the live formula.
    pub fn arm_for(&self, ranking: &str, visitor: Visitor) -> Result<Option<ServedArm>> {
        let Visitor { user, shopper, arm, experiment: wanted } = visitor;
        let running = user.or(arm).and_then(|_| self.running_experiment(ranking));
        let Some(running) = running.filter(|it| wanted.is_none_or(|name| name == it.plan.name))
        else {
            return Ok(None);
        };
        let place = match arm {
            Some(NO_VARIANT) => None,
            Some(name) => Some(running.arm_named(name)?),
            None => running.assign(user.unwrap_or_default(), shopper),
        };
        Ok(place.map(|place| running.served(place)))
    }
}

fn check(plan: &Plan) -> Result<()> {
    let require = |holds: bool, field: &str, problem: &str| {
        holds.then_some(()).ok_or_else(|| Error::invalid(field, problem))
    };
    check_name("name", &plan.name)?;
    let arms = format!("must be from 2 to {} formulas", Plan::MAX_ARMS);
    require((2..=Plan::MAX_ARMS).contains(&plan.arms.len()), "arms", &arms)?;
    for (place, arm) in plan.arms.iter().enumerate() {
        let field = |name: &str| format!("arms[{place}].{name}");
        check_name(&field("name"), &arm.name)?;
        require(plan.arm_named(&arm.name) == Some(place), &field("name"), "is used twice")?;
        require(arm.name != NO_VARIANT, &field("name"), "is Unleash's word for no arm")?;
        require((1..=1000).contains(&arm.weight), &field("weight"), "must be from 1 to 1000")?;
        (arm.formula.validate())
            .map_err(|it| Error::invalid(field(&format!("formula.{}", it.field)), it.problem))?;
    }
    require((1..=100).contains(&plan.traffic), "traffic", "must be from 1 to 100 percent")?;
    require(
        (0.005..=1.0).contains(&plan.min_lift),
        "min_lift",
        "must be from 0.005 (0.5%) to 1 (100%)",
    )
}

impl Engine {
    pub async fn start_experiment(&self, author: &str, plan: Plan) -> Result<Experiment> {
        self.start_experiment_at(author, plan, self.clock.now()).await
    }

    /// Events count from `started_at` on, which lets generated shoppers have a past.
    pub async fn start_experiment_at(
        &self,
        author: &str,
        plan: Plan,
        started_at: Timestamp,
    ) -> Result<Experiment> {
        check(&plan)?;
        let plan = plan.with_unleash_weights();
        let (name, arm_order) = (plan.name.clone(), plan.unleash_order());
        self.decide(author, |settings| {
            let base_version = settings.live(&plan.ranking)?.version;
            if let Some(other) = settings.running_experiment(&plan.ranking) {
                return Err(Error::Conflict(format!(
                    "The experiment {} is running on this ranking. Stop it first.",
                    other.plan.name
                )));
            }
            if settings.experiment(&plan.name).is_ok() {
                return Err(Error::Conflict(format!(
                    "There has been an experiment called {}. A new name also divides the users afresh.",
                    plan.name
                )));
            }
            let (id, author) = (random_id(), author.to_owned());
            let experiment =
                Experiment { id, plan, arm_order, author, started_at, base_version, stopped_at: None, published: None };
            Ok(vec![Action::put(RUNNING, &experiment.plan.ranking, Some(&experiment))])
        })
        .await?;
        self.settings().experiment(&name)
    }

    /// Gives every user the live formula again. Stopping twice changes nothing.
    pub async fn stop_experiment(&self, author: &str, name: &str) -> Result<()> {
        self.decide(author, |settings| {
            let running = Some(settings.experiment(name)?).filter(|it| it.stopped_at.is_none());
            Ok(running.map_or_else(Vec::new, |it| it.stop(self.clock.now())))
        })
        .await
    }

    /// Stops an experiment and makes one arm's formula live, both or neither. Returns the version.
    pub async fn publish_arm(
        &self,
        author: &str,
        name: &str,
        arm: &str,
        base_version: u32,
    ) -> Result<u32> {
        self.decide(author, |settings| {
            let mut experiment = settings.experiment(name)?;
            let publication = Publication {
                ranking: experiment.plan.ranking.clone(),
                formula: experiment.plan.arms[experiment.arm_named(arm)?].formula,
                base_version,
                note: format!("Arm {arm} of the experiment {name}"),
            };
            let publish = publication.action(settings)?;
            experiment.published =
                Some(PublishedArm { arm: arm.to_owned(), version: base_version + 1 });
            Ok([publish].into_iter().chain(experiment.stop(self.clock.now())).collect())
        })
        .await?;
        Ok(base_version + 1)
    }

    /// Tends the experiments for at most half of the time, so that ingest keeps the rest.
    pub(crate) async fn keep_counting(&self, retention: &Retention) -> ! {
        loop {
            let started = Instant::now();
            if let Err(error) = self.tend_experiments(retention).await {
                tracing::warn!(%error, "experiments were not counted, and will be tried again");
            }
            sleep(started.elapsed().max(COUNT_EVERY)).await;
        }
    }

    /// Counts the new events of every experiment, and forgets the users of those past their time.
    pub async fn tend_experiments(&self, retention: &Retention) -> Result<()> {
        let days = retention.experiment_data;
        let (settings, now) = (self.settings(), self.clock.now());
        let closed = experiments::closed(&mut self.store.connect().await?).await?;
        for experiment in settings.experiments().into_iter().filter(|it| !closed.contains(&it.id)) {
            self.results(&experiment.plan.name).await?;
            let is_over = now.duration_since(experiment.started_at) > LONGEST
                || settings.live(&experiment.plan.ranking).is_err();
            match experiment.stopped_at {
                None if is_over => {
                    self.stop_experiment("Ranking Lab", &experiment.plan.name).await?
                }
                Some(at) if now.duration_since(at).as_hours() >= 24 * i64::from(days) => {
                    experiments::close(&self.store, experiment.id).await?
                }
                _ => {}
            }
        }
        Ok(experiments::forget_closed_users(&self.store).await?)
    }
}
