//! What every tab's answer starts from: the draft's board, and the makings of a sheet.

use app::{
    lab::{
        LabUrl, Selection,
        sheet::{self, Choice, Product, Reader, Sheet},
    },
    ui::Tone,
};
use engine::{
    BoardSpec, Catalog, Engine, Error, Lab, Result, Role, Segments, Snapshot, Version,
    analysis::Study, compute,
};
use leptos::prelude::AnyView;
use parking_lot::Mutex;
use scoring::{Board, Formula, ProductKey, Signal};

use crate::backend::handlers::Site;

/// The collection of documents that holds saved drafts.
pub const DRAFTS: &str = "drafts";

/// The draft's board, with what the selection leaves open taken from the store.
pub fn draft_spec(site: &Site, snapshot: &Snapshot, selection: &Selection) -> Result<BoardSpec> {
    let live = snapshot.settings.live(&selection.ranking)?;
    let (engine, signals) = (&site.context.engine, &snapshot.settings.shop.signals);
    let formula = selection.formula.as_ref().unwrap_or(&live.formula).clone().listing(signals);
    let moment = selection.moment(engine.latest_hour(snapshot));
    let spec = engine.spec(formula, moment, selection.segment.clone());
    Ok(BoardSpec { at: selection.as_of.unwrap_or(spec.at), ..spec })
}

/// One question, with the snapshot that all of its answer comes from.
pub struct Case<'a> {
    pub engine: &'a Engine,
    pub lab: &'a Lab,
    pub segments: &'a Segments,
    pub study: Study,
    /// The draft's board.
    pub spec: BoardSpec,
    pub live: Version,
    pub reader: Reader,
    /// The settings that were read, and what was wrong with them.
    choices: Mutex<(Vec<Choice>, Vec<String>)>,
}

impl<'a> Case<'a> {
    pub async fn open(site: &'a Site, url: LabUrl) -> Result<Self> {
        let (engine, lab) = (&site.context.engine, &*site.context.lab);
        let snapshot = engine.snapshot().await?;
        let spec = draft_spec(site, &snapshot, &url.selection)?;
        Ok(Self {
            engine,
            lab,
            segments: &site.context.segments,
            live: snapshot.settings.live(&url.selection.ranking)?.clone(),
            study: engine.study(snapshot, spec.segment.clone()).await?,
            spec,
            reader: Reader { url, can_edit: site.caller.role.allows(Role::Editor) },
            choices: Mutex::default(),
        })
    }

    pub async fn board(&self, formula: &Formula) -> Result<Board> {
        let formula = formula.clone().listing(&self.study.snapshot.settings.shop.signals);
        self.engine.board(&self.study.snapshot, &BoardSpec { formula, ..self.spec.clone() }).await
    }

    pub fn catalog(&self) -> &Catalog {
        &self.study.snapshot.catalog
    }

    pub fn top(&self) -> usize {
        self.reader.url.selection.top.into()
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.reader.url.extra.get(name).map(String::as_str)
    }

    /// The signals that the shop has.
    pub fn signals(&self) -> Vec<Signal> {
        let events = self.study.snapshot.events_by_signal();
        self.spec.formula.weights.signals().filter(|&signal| events[signal] > 0).collect()
    }

    /// Offers a parameter under its label, and gives the value of the option that the address chose.
    /// Options are a key, a label and a value; `usual` is the key of one of them.
    pub fn choose<T>(
        &self,
        (name, label): (&str, &str),
        usual: &str,
        options: impl IntoIterator<Item = (impl ToString, impl ToString, T)>,
    ) -> T {
        let (options, mut values): (Vec<_>, Vec<T>) = options
            .into_iter()
            .map(|(key, label, value)| ((key.to_string(), label.to_string()), value))
            .unzip();
        let find = |key: &str| options.iter().position(|option| option.0 == key);
        let wanted = self.parameter(name).unwrap_or(usual);
        let (choices, problems) = &mut *self.choices.lock();
        let place = find(wanted).or_else(|| {
            let wanted = app::ui::format::shortened(wanted, 40);
            problems.push(format!(
                "Part of this link was ignored: “{wanted}” is not one of the choices for {name}."
            ));
            find(usual)
        });
        choices.push(Choice {
            parameter: name.to_owned(),
            label: label.to_owned(),
            options,
            usual: usual.to_owned(),
        });
        values.swap_remove(place.expect("the usual choice is an option"))
    }

    /// A sheet of `sections`, under the settings that were offered.
    pub fn sheet(&self, sections: impl FnOnce(&Reader) -> Vec<AnyView>) -> Sheet {
        let (choices, problems) = self.choices.lock().clone();
        let problems = problems.into_iter().map(|problem| sheet::notice(Tone::Error, problem));
        let sections = sheet::render(|| problems.chain(sections(&self.reader)).collect());
        let now = self.engine.zone().tz().to_datetime(self.engine.clock.now());
        let as_of = now.strftime("%H:%M:%S").to_string();
        Sheet { choices, sections, facts: None, is_partial: false, as_of }
    }

    /// The same, drawn off the async threads.
    pub async fn draw(
        &self,
        sections: impl FnOnce(&Reader) -> Vec<AnyView> + Send + 'static,
    ) -> Sheet {
        let (mut sheet, reader) = (self.sheet(|_| Vec::new()), self.reader.clone());
        sheet.sections.extend(compute(move || sheet::render(|| sections(&reader))).await);
        sheet
    }
}

/// A page can say that it ignored part of its address. What is saved cannot, so it is refused.
pub fn read_link(query: &str) -> Result<LabUrl> {
    let (url, mut problems) = LabUrl::parse(query);
    problems.pop().map_or(Ok(url), |problem| Err(Error::invalid("link", problem)))
}

pub fn product(catalog: &Catalog, key: ProductKey) -> Product {
    let details = catalog.shown(key);
    let [name, brand, category] = [details.name, details.brand, details.category_paths().next()]
        .map(|text| text.map(str::to_owned));
    Product { id: catalog.id(key), name, brand, category, price: details.price }
}
