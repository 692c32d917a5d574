//! The kinds of alert. Each is a row of [`CHECKS`], and a function that lists what is wrong now.

use std::{collections::BTreeSet, time::Duration};

use futures::{FutureExt, future::BoxFuture};
use jiff::SignedDuration;
use scoring::{
    Moment,
    experiment::{Goal, Verdict},
};

use super::incidents::Finding;
use crate::{
    error::Result,
    experiments::Results,
    log::Engine,
    serving::{BoardQuery, Rankings},
};

pub(super) struct Watched {
    pub engine: Engine,
    pub rankings: Rankings,
}

type Found = Result<Vec<Finding>>;
type Find = for<'a> fn(&'a Watched) -> BoxFuture<'a, Found>;

pub(super) struct Check {
    pub kind: &'static str,
    pub find: Find,
    pub every: Duration,
    /// How long a finding must stay away before its incident is over.
    pub settle: SignedDuration,
    pub needs_store: bool,
}

impl Check {
    const fn new(kind: &'static str, find: Find) -> Self {
        Self {
            kind,
            find,
            every: Duration::from_secs(10),
            settle: SignedDuration::ZERO,
            needs_store: true,
        }
    }
}

pub(super) const CHECKS: &[Check] = &[
    Check {
        every: Duration::from_secs(1),
        settle: SignedDuration::from_secs(10),
        needs_store: false,
        ..Check::new("store_failing", |it| failing_store(it).boxed())
    },
    Check {
        settle: SignedDuration::from_mins(30),
        ..Check::new("disk_low", |it| low_disk(it).boxed())
    },
    Check::new("new_products", |it| many_new_products(it).boxed()),
    Check::new("feed_quiet", |it| quiet_feeds(it).boxed()),
    Check::new("board_empty", |it| empty_boards(it).boxed()),
    Check::new("pin_sold_out", |it| sold_out_pins(it).boxed()),
    Check {
        every: Duration::from_mins(10),
        settle: SignedDuration::from_mins(30),
        ..Check::new("suspect", |it| suspects(it).boxed())
    },
    // No experiment runs for longer, so a verdict that wavers is told once.
    Check {
        settle: SignedDuration::from_hours(180 * 24),
        ..Check::new("experiment_verdict", |it| verdicts(it).boxed())
    },
    Check {
        settle: SignedDuration::from_mins(30),
        ..Check::new("experiment_harm", |it| harms(it).boxed())
    },
];

async fn failing_store(Watched { engine, .. }: &Watched) -> Found {
    // A blip is no incident, and nor is the tail of one that the last holder of the lease told of.
    if engine.store_problem_anywhere().is_none() {
        return Ok(Vec::new());
    }
    tokio::time::sleep(Duration::from_secs(3)).await;
    let finding = |text| Finding {
        subject: "store".to_owned(),
        text,
        all_clear: Some("The store works again.".to_owned()),
    };
    Ok(Vec::from_iter(engine.store_problem_anywhere().map(finding)))
}

async fn low_disk(Watched { engine, .. }: &Watched) -> Found {
    let all_clear = Some("The store’s disk has room again.".to_owned());
    Ok(Vec::from_iter(engine.disk_warning().map(|text| Finding {
        subject: "disk".to_owned(),
        text,
        all_clear,
    })))
}

async fn many_new_products(Watched { engine, .. }: &Watched) -> Found {
    let all_clear = Some("Today’s events have not brought too many new product ids.".to_owned());
    let finding = |text| Finding { subject: "events".to_owned(), text, all_clear };
    Ok(Vec::from_iter(engine.new_products_warning().map(finding)))
}

async fn quiet_feeds(Watched { rankings, .. }: &Watched) -> Found {
    let quiet = rankings.health().await?.feeds.into_iter().filter(|feed| feed.is_quiet);
    let findings = quiet.map(|feed| {
        let (events, minutes) = (feed.signal.plural(), feed.age.unwrap_or_default().as_secs() / 60);
        Finding {
            subject: feed.signal.to_string(),
            text: format!("No {events} have arrived for {minutes} minutes, which is far longer than usual. Check what sends them."),
            all_clear: Some(format!("The feed of {events} is no longer quiet.")),
        }
    });
    Ok(findings.collect())
}

async fn empty_boards(Watched { engine, rankings }: &Watched) -> Found {
    let (snapshot, mut found) = (engine.snapshot().await?, Vec::new());
    // A shop that has yet to send anything has lost nothing.
    for ranking in snapshot.settings.rankings.keys().filter(|_| snapshot.days().is_some()) {
        // It is no fault if nothing is rising.
        if snapshot.settings.live(ranking)?.formula.is_rising() {
            continue;
        }
        let query = BoardQuery::live(ranking, Moment::of_day(engine.today()));
        found.extend((rankings.page(&query, 1, 1).await?.total == 0).then(|| Finding {
            subject: ranking.clone(),
            text: format!("Today’s board of the ranking “{ranking}” is empty."),
            all_clear: Some(format!("The ranking “{ranking}” is no longer empty.")),
        }));
    }
    Ok(found)
}

async fn sold_out_pins(Watched { engine, .. }: &Watched) -> Found {
    let (snapshot, now, mut found) = (engine.snapshot().await?, engine.wall_time(), Vec::new());
    let (settings, catalog) = (&snapshot.settings, &snapshot.catalog);
    for ranking in settings.rankings.keys() {
        let arms = settings.running_experiment(ranking).into_iter().flat_map(|it| &it.plan.arms);
        let formulas = arms.map(|arm| &arm.formula).chain([&settings.live(ranking)?.formula]);
        let rules = formulas.flat_map(|formula| &formula.rules).filter(|rule| rule.holds_at(now));
        let pinned =
            rules.filter_map(|rule| Some(catalog.parent(catalog.key(rule.product_id.as_ref()?)?)));
        for product in BTreeSet::from_iter(pinned).into_iter().filter(|&it| catalog.is_excluded(it))
        {
            let id = catalog.id(product);
            let title = catalog.shown(product).name.unwrap_or(&id);
            // Somebody chose to hide it, and knows.
            found.extend((!settings.hidden.contains_key(&id)).then(|| Finding {
                subject: format!("{ranking}/{id}"),
                text: format!("“{title}” is pinned in the ranking “{ranking}” and has sold out, so its pin does nothing."),
                all_clear: Some(format!("“{title}” is back in stock, or no longer pinned in “{ranking}”.")),
            }));
        }
    }
    Ok(found)
}

async fn suspects(Watched { engine, .. }: &Watched) -> Found {
    let (snapshot, mut found) = (engine.exact_snapshot().await?, Vec::new());
    for ranking in snapshot.settings.rankings.keys() {
        let formula = snapshot.settings.live(ranking)?.formula.clone();
        let suspects = engine.suspects(snapshot.clone(), formula, Moment::of_day(engine.today()));
        found.extend(suspects.await?.items.into_iter().map(|suspect| {
            let title = suspect.name.as_ref().unwrap_or(&suspect.product_id);
            Finding {
                text: format!(
                    "“{title}” looks gamed: it is number {} in the ranking “{ranking}” with {} doubtful events. See Data, Suspects.",
                    suspect.rank, suspect.events
                ),
                all_clear: Some(format!("“{title}” no longer looks gamed.")),
                subject: suspect.product_id,
            }
        }));
    }
    Ok(found)
}

async fn verdicts(Watched { engine, .. }: &Watched) -> Found {
    let finding = |Results { experiment, analysis, .. }: Results| {
        let (name, goal) = (&experiment.plan.name, words(experiment.plan.metric));
        let winner = analysis.winner.unwrap_or_default();
        let (subject, verdict) = match analysis.verdict {
            Verdict::Winner | Verdict::ControlWins => {
                (winner.as_str(), format!("“{winner}” wins on {goal}"))
            }
            Verdict::NoGain => ("no gain", format!("no arm brings a gain in {goal} worth having")),
            Verdict::SampleRatioMismatch => {
                ("uneven split", "its split is uneven, so its results cannot be trusted".to_owned())
            }
            Verdict::Undecided | Verdict::TooEarly => return None,
        };
        let text = format!("The experiment “{name}” has a verdict: {verdict}.");
        Some(Finding { subject: format!("{name}/{subject}"), text, all_clear: None })
    };
    Ok(running(engine).await?.into_iter().filter_map(finding).collect())
}

async fn harms(Watched { engine, .. }: &Watched) -> Found {
    let mut found = Vec::new();
    for Results { experiment, analysis, .. } in running(engine).await? {
        for arm in analysis.arms.iter().filter(|_| analysis.verdict != Verdict::SampleRatioMismatch)
        {
            let is_harmed =
                |goal: &Goal| arm.outcome(*goal).lift.is_some_and(|lift| lift.high < 0.0);
            let harmed: Vec<_> = Goal::ALL.into_iter().filter(is_harmed).map(words).collect();
            let which =
                format!("The arm “{}” of the experiment “{}”", arm.name, experiment.plan.name);
            found.extend((!harmed.is_empty()).then(|| Finding {
                subject: format!("{}/{}", experiment.plan.name, arm.name),
                text: format!("{which} harms {}, beyond chance.", harmed.join(" and ")),
                all_clear: Some(format!("{which} has stopped, or no longer does harm.")),
            }));
        }
    }
    Ok(found)
}

async fn running(engine: &Engine) -> Result<Vec<Results>> {
    let (settings, mut all) = (engine.settings(), Vec::new());
    for experiment in settings.experiments.iter().filter(|it| it.stopped_at.is_none()) {
        all.push(engine.results(&experiment.plan.name).await?);
    }
    Ok(all)
}

fn words(goal: Goal) -> &'static str {
    match goal {
        Goal::ClickThrough => "click-through",
        Goal::Conversion => "conversion",
        Goal::Revenue => "revenue",
    }
}
