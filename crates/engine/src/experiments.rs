//! Starting, serving and stopping A/B experiments.

mod counting;

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use scoring::{Audience, Formula, SignalName, experiment::Plan};
use store::{experiments, random_id};
use tokio::time::{Instant, sleep};

pub use self::counting::*;
use crate::{
    error::{Error, Result},
    log::Engine,
    publishing::{Publication, check_name},
    settings::{Action, Experiment, PublishedArm, Settings, collections},
    upkeep::Retention,
};

/// An experiment that nobody stops ends after this long, and with it the keeping of its users.
const LONGEST: SignedDuration = SignedDuration::from_hours(180 * 24);
const COUNT_EVERY: Duration = Duration::from_secs(5);
/// What Unleash calls the variant of a user who takes no part.
const NO_VARIANT: &str = "disabled";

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

    /// What stands for a user among the experiment's stored journeys.
    pub(crate) fn user_key(&self, user: &str) -> i64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(user.as_bytes(), self.id as u64) as i64
    }

    pub(crate) fn served(&self, arm: usize) -> ServedArm {
        let (plan, arm) = (&self.plan, &self.plan.arms[arm]);
        ServedArm {
            experiment: plan.name.clone(),
            arm: arm.name.clone(),
            formula: arm.formula.clone(),
        }
    }

    fn arm_named(&self, name: &str) -> Result<usize> {
        self.plan.arm_named(name).ok_or_else(|| {
            let names: Vec<&str> = self.plan.arms.iter().map(|arm| arm.name.as_str()).collect();
            let problem = format!("is not an arm of {}; use {}", self.plan.name, names.join(", "));
            Error::invalid("arm", problem)
        })
    }
}

impl Settings {
    pub fn experiment(&self, name: &str) -> Result<&Experiment> {
        let found = self.experiments.iter().find(|experiment| experiment.plan.name == name);
        found.ok_or_else(|| Error::NotFound(format!("There is no experiment {name:?}.")))
    }

    /// A ranking has one at most.
    pub fn running_experiment(&self, ranking: &str) -> Option<&Experiment> {
        self.experiments
            .iter()
            .take_while(|it| it.stopped_at.is_none())
            .find(|it| it.plan.ranking == ranking)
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

fn check(plan: &Plan, signals: &[SignalName]) -> Result<()> {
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
        (arm.formula.validate(signals))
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
        check(&plan, &self.settings().shop.signals)?;
        let plan = plan.with_unleash_weights();
        let mut write = self.write().await?;
        let base_version = write.settings.live(&plan.ranking)?.version;
        if let Some(other) = write.settings.running_experiment(&plan.ranking) {
            return Err(Error::Conflict(format!(
                "The experiment {} is running on this ranking. Stop it first.",
                other.plan.name
            )));
        }
        let name = plan.name.clone();
        if write.settings.experiment(&name).is_ok() {
            return Err(Error::Conflict(format!(
                "There has been an experiment called {name}. A new name also divides the users afresh."
            )));
        }
        let experiment = Experiment {
            id: random_id(),
            arm_order: plan.unleash_order(),
            plan,
            author: author.to_owned(),
            started_at,
            base_version,
            stopped_at: None,
            published: None,
        };
        write.put(author, collections::EXPERIMENTS, &name, &experiment);
        write.record(author, Action::StartExperiment { name });
        write.commit().await.map(|()| experiment)
    }

    /// Gives every user the live formula again. Stopping twice changes nothing.
    pub async fn stop_experiment(&self, author: &str, name: &str) -> Result<()> {
        let mut write = self.write().await?;
        let mut experiment = write.settings.experiment(name)?.clone();
        if experiment.stopped_at.replace(write.now).is_some() {
            return Ok(());
        }
        write.amend(collections::EXPERIMENTS, name, &experiment);
        write.record(author, Action::StopExperiment { name: name.to_owned() });
        write.commit().await
    }

    /// Stops an experiment and makes one arm's formula live, both or neither. Returns the version.
    pub async fn publish_arm(
        &self,
        author: &str,
        name: &str,
        arm: &str,
        base_version: u32,
    ) -> Result<u32> {
        let mut write = self.write().await?;
        let mut experiment = write.settings.experiment(name)?.clone();
        let publication = Publication {
            ranking: experiment.plan.ranking.clone(),
            formula: experiment.plan.arms[experiment.arm_named(arm)?].formula.clone(),
            base_version,
            note: format!("Arm {arm} of the experiment {name}"),
        };
        let version = publication.add_to(&mut write, author)?;
        experiment.published = Some(PublishedArm { arm: arm.to_owned(), version });
        experiment.stopped_at.get_or_insert(write.now);
        write.amend(collections::EXPERIMENTS, name, &experiment);
        write.record(author, Action::PublishArm { name: name.to_owned(), arm: arm.to_owned() });
        write.commit().await.map(|()| version)
    }

    /// Tends the experiments for at most half of the time, so that ingest keeps the rest.
    pub(crate) async fn keep_counting(&self, retention: &Retention) -> ! {
        loop {
            let started = Instant::now();
            if let Err(error) = self.tend_experiments(retention).await {
                tracing::warn!(error = %self.note_damage(error), "experiments were not counted, and will be tried again");
            }
            sleep(started.elapsed().max(COUNT_EVERY)).await;
        }
    }

    /// Counts the new events of every experiment, and forgets the users of those past their time.
    pub async fn tend_experiments(&self, retention: &Retention) -> Result<()> {
        let days = retention.experiment_data;
        let (settings, now) = (self.settings(), self.clock.now());
        let closed = experiments::closed(&mut self.store.connect().await?).await?;
        for experiment in settings.experiments.iter().filter(|it| !closed.contains(&it.id)) {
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
