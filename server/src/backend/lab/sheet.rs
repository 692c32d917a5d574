//! Why a product has its rank, and which formula is better: gathers the facts that `app` draws.

#[path = "compare.rs"]
mod comparing;
#[path = "why.rs"]
mod explaining;
#[path = "downloads.rs"]
mod files;
#[path = "backtest.rs"]
mod judging;
#[path = "saved.rs"]
mod saving;
#[path = "scale.rs"]
mod weighing;

use std::time::Duration;

use app::{
    Failure,
    answers::{
        AnswersBackend, Choice, Command, Holding, Question, Setting, Sheet, Show, Topic,
        WatchAnswers, WatchHolding,
        sheets::{self, Product, Reader},
    },
    lab::{LabUrl, Selection},
    ui::Tone,
};
use axum::{Router, routing::get};
use engine::{
    BoardSpec, Catalog, Engine, Error, Lab, Result, Role, Version, analysis::Study, compute,
};
use leptos::prelude::AnyView;
use parking_lot::Mutex;
use scoring::{Board, Formula, ProductKey, Signal};
use tokio::{sync::Semaphore, time::timeout};

use super::{Site, socket};
use crate::context::Context;

/// Backtests and scans of the log take turns of their own, so that no slider waits behind one.
static LONG_JOBS: Semaphore = Semaphore::const_new(2);
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// The area's sockets and plain routes.
pub fn routes() -> Router<Context> {
    Router::new()
        .merge(socket::route::<WatchAnswers, _, _>())
        .merge(socket::route::<WatchHolding, _, _>())
        .route("/ranking.csv", get(files::ranking))
        .route("/comparison.csv", get(files::comparison))
        .route("/saved-report", get(files::report))
}

#[async_trait::async_trait]
impl AnswersBackend for Site {
    async fn sheet(
        &self,
        Question { topic, query, .. }: Question,
        show: Show,
    ) -> Result<Sheet, Failure> {
        self.as_role(Role::Viewer, async {
            let case = &Case::open(self, LabUrl::parse(&query).0).await?;
            match topic {
                Topic::Compare => comparing::sheet(case).await,
                Topic::Scale => weighing::scale(case).await,
                Topic::Why => explaining::sheet(case, show).await,
                Topic::Carry => weighing::carry(case).await,
                Topic::Backtest => judging::backtest(case).await,
                Topic::Tune => judging::tune(case, show).await,
                Topic::Review => judging::review(case, show).await,
                Topic::Saved => Ok(saving::sheet(case).await),
            }
        })
        .await
    }

    async fn holding(&self, selection: Selection) -> Result<Holding, Failure> {
        self.as_role(Role::Viewer, async {
            let (engine, top) = (&self.context.engine, selection.top.min(*Selection::TOP.end()));
            let snapshot = engine.snapshot().await?;
            let spec = self.draft_spec(&snapshot, &selection)?;
            let work = async {
                let board = engine.board(&snapshot, &spec).await?;
                Ok(compute(move || weighing::holding(&board, top.into())).await)
            };
            self.context.lab.in_turn(work).await
        })
        .await
    }

    async fn obey(&self, command: Command) -> Result<(), Failure> {
        self.as_role(Role::Editor, saving::obey(self, command)).await
    }
}

/// One question, with the snapshot that all of its answer comes from.
struct Case<'a> {
    engine: &'a Engine,
    lab: &'a Lab,
    study: Study,
    /// The draft's board.
    spec: BoardSpec,
    live: Version,
    reader: Reader,
    /// The settings that were read, and what was wrong with them.
    choices: Mutex<(Vec<Choice>, Vec<String>)>,
}

impl<'a> Case<'a> {
    async fn open(site: &'a Site, url: LabUrl) -> Result<Self> {
        let (engine, lab) = (&site.context.engine, &*site.context.lab);
        let snapshot = engine.snapshot().await?;
        let spec = site.draft_spec(&snapshot, &url.selection)?;
        Ok(Self {
            engine,
            lab,
            live: snapshot.settings.live(&url.selection.ranking)?.clone(),
            study: engine.study(snapshot, spec.segment.clone()).await?,
            spec,
            reader: Reader { url, can_edit: site.caller.role.allows(Role::Editor) },
            choices: Mutex::default(),
        })
    }

    async fn board(&self, formula: Formula) -> Result<Board> {
        self.engine.board(&self.study.snapshot, &BoardSpec { formula, ..self.spec.clone() }).await
    }

    fn catalog(&self) -> &Catalog {
        &self.study.snapshot.catalog
    }

    fn top(&self) -> usize {
        self.reader.url.selection.top.into()
    }

    fn parameter(&self, name: &str) -> Option<&str> {
        self.reader.url.extra.get(name).map(String::as_str)
    }

    /// The signals that the shop has.
    fn signals(&self) -> Vec<Signal> {
        let events = self.study.snapshot.events_by_signal();
        Signal::ALL.into_iter().filter(|&signal| events[signal as usize] > 0).collect()
    }

    /// Offers a setting on the sheet, and gives the value of the option that the address chose.
    /// Options are a key, a label and a value; `usual` is the key of one of them.
    fn choose<T>(
        &self,
        setting: Setting,
        usual: &str,
        options: impl IntoIterator<Item = (String, String, T)>,
    ) -> T {
        let (options, mut values): (Vec<_>, Vec<T>) =
            options.into_iter().map(|(key, label, value)| ((key, label), value)).unzip();
        let (name, find) =
            (setting.names().0, |key: &str| options.iter().position(|option| option.0 == key));
        let wanted = self.parameter(name).unwrap_or(usual);
        let (choices, problems) = &mut *self.choices.lock();
        let place = find(wanted).or_else(|| {
            let wanted = app::ui::format::shortened(wanted, 40);
            problems.push(format!(
                "Part of this link was ignored: “{wanted}” is not one of the choices for {name}."
            ));
            find(usual)
        });
        choices.push(Choice { setting, options, usual: usual.to_owned() });
        values.swap_remove(place.expect("the usual choice is an option"))
    }

    /// A sheet of `sections`, under the settings that were offered.
    fn sheet(&self, sections: impl FnOnce(&Reader) -> Vec<AnyView>) -> Sheet {
        let (choices, problems) = self.choices.lock().clone();
        let problems = problems.into_iter().map(|problem| sheets::notice(Tone::Error, problem));
        let sections = sheets::render(|| problems.chain(sections(&self.reader)).collect());
        let now = self.engine.zone().tz().to_datetime(self.engine.clock.now());
        let as_of = now.strftime("%H:%M:%S").to_string();
        Sheet { choices, sections, is_partial: false, as_of }
    }

    /// The same, drawn off the async threads.
    async fn draw(&self, sections: impl FnOnce(&Reader) -> Vec<AnyView> + Send + 'static) -> Sheet {
        let (mut sheet, reader) = (self.sheet(|_| Vec::new()), self.reader.clone());
        sheet.sections.extend(compute(move || sheets::render(|| sections(&reader))).await);
        sheet
    }
}

/// A page can say that it ignored part of its address. What is saved cannot, so it is refused.
fn read_link(query: &str) -> Result<LabUrl> {
    let (url, mut problems) = LabUrl::parse(query);
    problems.pop().map_or(Ok(url), |problem| Err(Error::invalid("link", problem)))
}

async fn long_job<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let turn = timeout(LONGEST_WAIT, LONG_JOBS.acquire()).await;
    let _turn = turn
        .map_err(|_| Error::Busy("The Lab is busy with other backtests; try again in a moment."))?;
    work.await
}

fn product(catalog: &Catalog, key: ProductKey) -> Product {
    let details = catalog.details(key);
    let [name, brand, category] =
        [details.name, details.brand, details.category].map(|text| text.map(str::to_owned));
    Product { id: catalog.id(key), name, brand, category, price: details.price }
}
