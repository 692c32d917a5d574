//! Decides, before any row counts, what a file holds and how each column is written.

mod columns;
mod formats;
mod heads;
mod kind;
mod known;
mod money;
mod questions;
mod sample;

use std::collections::{BTreeMap, BTreeSet};

use engine::Zone;
use import_model::{
    DateOrder, DecimalMark, Discount, Field, Kind, Options, Question, listed, quoted,
};
use jiff::tz::TimeZone;
use scoring::{EventType, SignalName};

use self::known::KnownExport;
pub(crate) use self::{heads::Heads, sample::Sample};
use crate::{
    ImportError, Progress, Source,
    error::shown,
    names::{self, event_key},
    shop::Shop,
    values,
};

#[derive(Debug)]
pub(crate) struct Plan {
    /// The user's options over those of the last file with this header, with the sheet filled in.
    pub options: Options,
    pub is_remembered: bool,
    pub known: Option<&'static KnownExport>,
    pub kind: Kind,
    pub has_header: bool,
    /// The header's cells; the columns' numbers in a file without one.
    pub names: Vec<String>,
    /// Rows above this line are the title and the header.
    pub first_line: u64,
    pub columns: BTreeMap<Field, usize>,
    /// The fields whose column, or lack of one, the user or a known export has decided.
    pub settled: BTreeSet<Field>,
    pub discount: Option<Discount>,
    /// `None` for as long as no row is seen to need one.
    pub heads: Option<Heads>,
    /// The zone of times that name none, if it is not the shop's.
    pub zone: Option<TimeZone>,
    pub this_year: u16,
    /// The column of each attribute.
    pub attributes: BTreeMap<String, usize>,
    /// The shop's own, and any that an export brings with it.
    pub signals: Vec<SignalName>,
    /// What every row is, in a file of events without a type column.
    pub event_type: Option<EventType>,
    /// A format stays `None` for as long as no cell depends on it.
    pub date_order: Option<DateOrder>,
    pub marks: BTreeMap<usize, DecimalMark>,
    /// Whether the product id `12.0` is `12`. It is not in a column that also has `12.1`.
    pub ids_are_whole: bool,
    /// Whether the product id `1,001` is `1001`, as in a column that a spreadsheet has formatted.
    pub ids_are_grouped: bool,
    /// Whether midnight is an hour. It is not in a column of plain dates.
    pub has_hours: bool,
}

impl Plan {
    /// The best guess, which may still lack something: see [`Self::complete`].
    pub fn guess(
        source: &Source,
        options: &Options,
        shop: &Shop,
        progress: &Progress,
    ) -> Result<(Self, Sample), ImportError> {
        let sheets = source.sheets();
        match &options.sheet {
            Some(sheet) if !sheets.contains(sheet) => {
                return Err(ImportError::Unreadable(format!(
                    "there is no sheet {}; the file has {}",
                    quoted(sheet),
                    if sheets.is_empty() { "none".to_owned() } else { listed(sheets) }
                )));
            }
            None if !sheets.is_empty() => {}
            _ => return Self::guess_sheet(source, options.clone(), shop, progress),
        }
        let guess = |sheet: &String| {
            let options = Options { sheet: Some(sheet.clone()), ..options.clone() };
            Self::guess_sheet(source, options, shop, progress)
        };
        let (mut fitting, others): (Vec<_>, Vec<_>) = sheets.iter().map(guess).partition(|guess| {
            guess.as_ref().is_ok_and(|(plan, _)| plan.columns.contains_key(&Field::ProductId))
        });
        if fitting.len() > 1 {
            let sheets = fitting.into_iter().flatten().filter_map(|(plan, _)| plan.options.sheet);
            return Err(Question::Sheet { sheets: sheets.collect() }.into());
        }
        fitting.extend(others);
        fitting.sort_by_key(Result::is_err);
        fitting.swap_remove(0)
    }

    fn guess_sheet(
        source: &Source,
        options: Options,
        shop: &Shop,
        progress: &Progress,
    ) -> Result<(Self, Sample), ImportError> {
        let sample = Sample::of(source, &options, progress)?;
        let (names, first_line, has_header) = sample.header(&options)?;
        let earlier = shop.mapping(&names).filter(|_| has_header && !options.is_fresh);
        let options = options.over(earlier.cloned().unwrap_or_default());
        let mut plan = Self {
            kind: Kind::Events,
            names,
            first_line,
            columns: BTreeMap::new(),
            attributes: BTreeMap::new(),
            is_remembered: earlier.is_some(),
            known: None,
            has_header,
            settled: BTreeSet::new(),
            discount: None,
            heads: None,
            zone: None,
            this_year: shop.today.date().year() as u16,
            signals: shop.settings.signals.clone(),
            event_type: options.event_type,
            date_order: options.date_order,
            marks: BTreeMap::new(),
            ids_are_whole: true,
            ids_are_grouped: false,
            has_hours: false,
            options,
        };
        if sample.rows(&plan).next().is_none() {
            return Err(ImportError::unreadable("the file has a header, but no rows below it"));
        }
        plan.assign_columns(&sample)?;
        plan.ids_are_whole = !sample.cells(&plan, plan.column(Field::ProductId)).any(|id| {
            let parts = id.split_once('.');
            parts.is_some_and(|(a, b)| values::is_digits(a) && values::is_digits(b) && b != "0")
        });
        let ids = || sample.cells(&plan, plan.column(Field::ProductId));
        let is_grouped = |id: &&str| values::ungrouped(id).is_some();
        let is_bare = |id: &&str| id.len() > 3 && values::is_digits(id);
        plan.ids_are_grouped = ids().filter(is_grouped).count() > ids().filter(is_bare).count();
        plan.has_hours =
            plan.kind == Kind::Events && sample.times(&plan).any(|time| time.seconds % 86_400 != 0);
        plan.zone = plan.own_zone(&sample)?;
        plan.heads = plan.heads_in(&sample);
        Ok((plan, sample))
    }

    /// Settles the formats, or asks for what is missing.
    pub fn complete(
        &mut self,
        source: &Source,
        sample: &Sample,
        progress: &Progress,
    ) -> Result<(), ImportError> {
        if let Some((currency, _)) =
            self.options.rates.iter().find(|(_, rate)| !(1e-9..=1e9).contains(*rate))
        {
            return Err(ImportError::Unreadable(format!(
                "the rate for {currency} must be a number above zero"
            )));
        }
        let mut questions = self.questions(sample);
        match self.settle_formats(source, sample, None, progress) {
            Err(ImportError::Questions(more)) => questions.extend(more),
            other => other?,
        }
        ImportError::ask(questions)
    }

    /// The zone that is named by the user, a header such as `Date (UTC)`, or a column of one zone.
    fn own_zone(&self, sample: &Sample) -> Result<Option<TimeZone>, ImportError> {
        if let Some(name) = &self.options.file_timezone {
            return Ok(Some(Zone::named(name).map_err(ImportError::unreadable)?.tz().clone()));
        }
        let names = [Field::Timestamp, Field::Time].map(|field| self.names.get(self.column(field)));
        let zone = |name: &str| match values::zone_offset(name) {
            Some(offset) => Some(TimeZone::fixed(jiff::tz::Offset::from_seconds(offset).ok()?)),
            None => name.contains('/').then(|| TimeZone::get(name).ok())?,
        };
        let in_column = || {
            let mut cells = sample.cells(self, self.named("time zone")?);
            let first = cells.next()?;
            cells.all(|cell| cell == first).then(|| zone(first))?
        };
        Ok(names.into_iter().flatten().find_map(|name| zone(names::unit(name))).or_else(in_column))
    }

    /// The shop as this file is read for it.
    pub fn shop(&self, shop: &Shop) -> Shop {
        let mut shop = shop.clone();
        shop.settings.rates.extend(self.options.rates.clone());
        shop.settings.signals.clone_from(&self.signals);
        shop
    }

    pub fn has(&self, field: &Field) -> bool {
        self.columns.contains_key(field)
    }

    /// Whether the file is one that `export` wrote, in which nothing is left to infer.
    pub fn is_complete(&self) -> bool {
        self.known.is_some_and(|known| known.is_complete)
    }

    /// Whether rows of a status count. `None` has to be asked.
    pub fn counts(&self, status: &str) -> Option<bool> {
        // A question shows, and its answer names, only the start of a long status.
        let key = |name: &str| event_key(&shown(name));
        let mut said =
            self.options.statuses.iter().chain(self.known.iter().flat_map(|it| &it.statuses));
        let said = said.find(|(name, _)| key(name) == key(status)).map(|(_, counts)| *counts);
        said.or_else(|| match self.kind {
            Kind::Catalog => names::is_on_sale(status),
            _ => names::is_sale(status),
        })
    }

    /// A field's column, or one past the end of every row.
    pub fn column(&self, field: Field) -> usize {
        self.columns.get(&field).copied().unwrap_or(usize::MAX)
    }

    fn has_totals(&self) -> bool {
        self.columns.keys().any(|field| matches!(field, Field::Total(_) | Field::Sales))
    }

    /// What an event name in the file means.
    pub fn meaning(&self, name: &str) -> Option<EventType> {
        let key = event_key(name);
        let chosen = self.options.events.iter().find(|(name, _)| event_key(name) == key);
        let own = || self.signals.iter().find(|it| event_key(it.name()) == key).copied();
        let usual = || own().map(EventType::Own).or_else(|| names::event_type(&key));
        let meaning = chosen.map_or_else(usual, |(_, meaning)| *meaning);
        meaning.filter(|meaning| meaning.signal().is_some())
    }
}
