//! Reads events from JSON. A bad one is rejected with its reason, and spoils no other.

use std::borrow::Cow;

use compact_str::CompactString;
use jiff::{SignedDuration, Timestamp, civil};
use scoring::{Activity, AgeBand, Audience, Currency, EventType, Gender, Hour, SignalName};
use serde_json::value::RawValue;

use super::streams::Origin;
use crate::{
    catalog::{MAX_ID_BYTES, clean_product_id},
    clock::Zone,
    error::{Error, Result},
    ingest::{EventField, EventFields, Receipt, Rejection},
    log::{Effect, Engine, Event, OrderLink, Repeat, Shown, WHOLE_ORDER, id_hash},
    settings::Shop,
};

pub const MAX_BATCH_EVENTS: usize = 100_000;
/// Clocks differ a little; an event dated further ahead is a mistake.
const AHEAD: SignedDuration = SignedDuration::from_hours(1);

/// Checked events that wait for their commit.
#[derive(Debug, Clone)]
pub struct Batch {
    pub(super) events: Vec<NewEvent>,
    pub(crate) receipt: Receipt,
    pub(crate) origin: Option<Origin>,
    pub(super) zone: Zone,
    signals: Vec<SignalName>,
    latest_allowed: Timestamp,
}

#[derive(Debug, Clone)]
pub(crate) struct NewEvent {
    pub index: usize,
    /// Empty in the cancel of a whole order.
    pub product_id: CompactString,
    /// Of its price, until that is converted.
    pub currency: Option<Currency>,
    /// Its product is not yet known.
    pub event: Event,
    /// [`Event::identity`], once the product is known.
    pub identity: Option<[u8; 16]>,
}

impl Batch {
    pub fn new(engine: &Engine) -> Self {
        let latest_allowed = engine.clock.now() + AHEAD;
        Self {
            events: Vec::new(),
            receipt: Receipt::default(),
            origin: None,
            zone: engine.zone(),
            signals: engine.settings().shop.signals.clone(),
            latest_allowed,
        }
    }

    /// Reads a JSON array of events.
    pub fn from_json(engine: &Engine, json: &[u8]) -> Result<Self> {
        let events: Vec<&RawValue> = serde_json::from_slice(json).map_err(|error| {
            let hint = "send JSON Lines as application/x-ndjson";
            Error::invalid("body", format!("must be a JSON array of events ({error}); {hint}"))
        })?;
        let objects = events.into_iter().map(|event| event.get().as_bytes());
        Self::from_objects(engine, objects.collect(), None)
    }

    /// Reads one event a line. Empty lines do not count.
    pub fn from_json_lines(engine: &Engine, lines: &[u8]) -> Result<Self> {
        let lines = lines
            .split(|&byte| byte == b'\n')
            .map(<[u8]>::trim_ascii)
            .filter(|line| !line.is_empty());
        Self::from_objects(engine, lines.collect(), None)
    }

    /// With a `timestamp`, the events' own are passed over.
    pub(super) fn from_objects(
        engine: &Engine,
        objects: Vec<&[u8]>,
        timestamp: Option<&RawValue>,
    ) -> Result<Self> {
        check_count(objects.len(), MAX_BATCH_EVENTS)?;
        let mut batch = Self::new(engine);
        batch.events.reserve(objects.len());
        for (index, object) in objects.into_iter().enumerate() {
            match EventFields::read(object, &mut batch.receipt.unknown_fields) {
                _ if !object.starts_with(b"{") => {
                    batch.reject(index, "an event must be a JSON object".to_owned())
                }
                Ok(mut fields) => {
                    fields[EventField::Timestamp] = timestamp.or(fields[EventField::Timestamp]);
                    batch.push(index, &fields)
                }
                Err(error) => batch.reject(index, error.to_string()),
            }
        }
        Ok(batch)
    }

    /// How many events passed their checks.
    pub fn len(&self) -> usize {
        self.events.len()
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Checks an event, and either keeps it or notes why not.
    pub fn push(&mut self, index: usize, fields: &EventFields) {
        match self.check(index, fields) {
            Ok(Some(event)) => self.events.push(event),
            Ok(None) => self.receipt.ignored += 1,
            Err(reason) => self.reject(index, reason),
        }
    }

    pub fn reject(&mut self, index: usize, reason: String) {
        self.receipt.rejected.push(Rejection { index, reason });
    }

    /// Puts every price in the shop's currency, or rejects its event.
    pub(super) fn convert_prices(&mut self, shop: &mut Shop) {
        let rejected = &mut self.receipt.rejected;
        self.events.retain_mut(|NewEvent { index, currency, event, .. }| {
            let Some((price, currency)) = event.activity.price().zip(currency.take()) else {
                return true;
            };
            let converted = match shop.rate_for(currency) {
                Ok(rate) => {
                    event.activity.at_price(Some(price * rate)).map_err(|it| it.to_string())
                }
                Err(no_rate) => Err(format!("{no_rate}; set one with PUT /api/v1/shop")),
            };
            match converted {
                Ok(activity) => event.activity = activity.unwrap_or(event.activity),
                Err(ref reason) => {
                    rejected.push(Rejection { index: *index, reason: reason.clone() })
                }
            }
            converted.is_ok()
        });
    }

    fn check(&self, index: usize, fields: &EventFields) -> Result<Option<NewEvent>, String> {
        use EventField as Field;
        let written = |field: Field| text(field.name(), fields[field]);
        let needed = |field| written(field)?.ok_or_else(|| format!("{} is missing", field.name()));
        let id =
            |field: Field| identifier(field.name(), fields[field]).map(Option::unwrap_or_default);
        let kind = EventType::among(&self.signals, &needed(Field::Type)?)
            .map_err(|error| format!("type {error}"))?;
        let (at, hour) = self.time(Field::Timestamp, &needed(Field::Timestamp)?)?;
        let (mut currency, mut link) = (None, OrderLink::default());
        let activity = if kind.is_sale() {
            let code = written(Field::Currency)?.filter(|code| !code.is_empty());
            currency =
                code.map(|code| code.parse()).transpose().map_err(|it| format!("currency {it}"))?;
            link.id = id_hash(&id(Field::OrderId)?);
            let number = |field: Field| number(field.name(), fields[field]);
            let quantity = number(Field::Quantity)?;
            let units = quantity.unwrap_or(1.0);
            // A cancel's total may have either sign.
            let is_cancel = kind == EventType::Cancel || units < 0.0;
            let amount = number(Field::Amount)?.map(|it| if is_cancel { it.abs() } else { it });
            let price = amount.filter(|_| units != 0.0).map(|amount| amount / units.abs());
            Activity::new(kind, price.or(number(Field::Price)?), quantity)
        } else {
            Activity::new(kind, None, None)
        };
        let activity = activity.map_err(|error| error.to_string())?;
        let is_cancel = activity.is_some_and(|it| it.kind() == EventType::Cancel);
        let product_id = id(Field::ProductId)?;
        let is_whole_order = is_cancel && link.id != 0 && product_id.is_empty();
        if fields[Field::ProductId].is_none() && !is_whole_order {
            return Err("product_id is missing".to_owned());
        }
        let product_id =
            clean_product_id(&product_id).ok().flatten().or(is_whole_order.then_some(""));
        let (Some(activity), Some(product_id)) = (activity, product_id) else { return Ok(None) };
        if is_cancel
            && !is_whole_order
            && let Some(placed) = written(Field::OrderedAt)?.filter(|text| !text.is_empty())
        {
            let (at, hour) = self.time(Field::OrderedAt, &placed)?;
            link.placed = Some((at.as_millisecond(), hour));
        }

        let (event_id, user) = (id(Field::EventId)?, id(Field::UserId)?);
        let (experiment, arm) = (id(Field::Experiment)?, id(Field::Arm)?);
        let is_on_a_shelf = matches!(kind, EventType::Impression | EventType::Click);
        let ranking = if is_on_a_shelf { id(Field::Ranking)? } else { Cow::default() };
        let audience = Audience {
            gender: written(Field::Gender).ok().flatten().and_then(|text| Gender::recognise(&text)),
            age: written(Field::Age).ok().flatten().and_then(|text| AgeBand::recognise(&text)),
        };
        let event = Event {
            product: WHOLE_ORDER,
            at: at.as_millisecond(),
            hour,
            activity,
            audience,
            repeat: (!user.is_empty() && kind.repeats().is_some()).then(Repeat::default),
            user: user.into(),
            shown: (!experiment.is_empty() || !arm.is_empty() || !ranking.is_empty()).then(|| {
                Box::new(Shown {
                    experiment: experiment.into(),
                    arm: arm.into(),
                    ranking: ranking.into(),
                })
            }),
            id: (!event_id.is_empty())
                .then(|| xxhash_rust::xxh3::xxh3_128(event_id.as_bytes()).to_be_bytes()),
            effect: Effect::Counts,
            order: (link != OrderLink::default()).then(|| Box::new(link)),
        };
        Ok(Some(NewEvent { index, product_id: product_id.into(), currency, event, identity: None }))
    }

    fn time(&self, field: EventField, text: &str) -> Result<(Timestamp, Hour), String> {
        let name = field.name();
        let (at, hour) = self.zone.read_time(text).ok_or_else(|| {
            format!("{name} {:?} is not a time such as 2026-04-10T09:30:00+09:00, or seconds since 1970", short(text))
        })?;
        if at > self.latest_allowed {
            Err(format!("{name} {} is more than an hour ahead", short(text)))
        } else if !hour.day().is_supported() {
            Err(format!("{name} {} is before 1970", short(text)))
        } else {
            Ok((at, hour))
        }
    }
}

impl Zone {
    /// Reads an ISO 8601 time, which without an offset is shop time, or a count of seconds,
    /// milliseconds, microseconds or nanoseconds since 1970, which from 1973 on cannot be confused.
    pub fn read_time(&self, text: &str) -> Option<(Timestamp, Hour)> {
        let at = if let Ok(count) = text.parse::<f64>() {
            let unit = [1.0, 1e3, 1e6, 1e9]
                .into_iter()
                .find(|unit| (1e8..1e11).contains(&(count / unit)))?;
            Timestamp::from_millisecond((count * (1e3 / unit)) as i64).ok()?
        } else if let Ok(at) = text.parse() {
            at
        } else {
            let written: civil::DateTime = text.parse().ok()?;
            return Some((self.tz().to_timestamp(written).ok()?, Hour::from_datetime(written)));
        };
        Some((at, self.hour_of(at)))
    }
}

pub(super) fn check_count(events: usize, most: usize) -> Result<()> {
    if events > most {
        return Err(Error::invalid("body", format!("holds more than {most} events")));
    }
    Ok(())
}

fn short(text: &str) -> String {
    text.chars().take(40).collect()
}

/// A string's text, or a number's digits exactly as written.
fn text<'a>(name: &str, value: Option<&'a RawValue>) -> Result<Option<Cow<'a, str>>, String> {
    let Some(json) = value.map(RawValue::get) else { return Ok(None) };
    match json.as_bytes() {
        [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => {
            Ok(Some(json[1..json.len() - 1].into()))
        }
        [b'"', ..] => serde_json::from_str(json)
            .map(|text| Some(Cow::Owned(text)))
            .map_err(|it| format!("{name}: {it}")),
        [b'-' | b'0'..=b'9', ..] => Ok(Some(json.into())),
        _ => Err(format!("{name} must be a string or a number")),
    }
}

/// An id, given as a string or an integer.
pub fn identifier<'a>(
    name: &str,
    value: Option<&'a RawValue>,
) -> Result<Option<Cow<'a, str>>, String> {
    match text(name, value)? {
        Some(id) if id.len() > MAX_ID_BYTES => {
            Err(format!("{name} is longer than {MAX_ID_BYTES} bytes"))
        }
        Some(id)
            if value.is_some_and(|json| !json.get().starts_with('"'))
                && id.contains(['.', 'e', 'E']) =>
        {
            Err(format!("{name} must be a string or an integer"))
        }
        id => Ok(id),
    }
}

fn number(name: &str, value: Option<&RawValue>) -> Result<Option<f64>, String> {
    let parse = |text: Cow<str>| {
        text.parse().map_err(|_| format!("{name} {:?} is not a number", short(&text)))
    };
    text(name, value)?.map(parse).transpose()
}
