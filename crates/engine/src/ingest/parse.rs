//! Reads events from JSON. A bad one is rejected with its reason, and spoils no other.

use std::borrow::Cow;

use compact_str::CompactString;
use jiff::{SignedDuration, Timestamp, civil};
use scoring::{Activity, AgeBand, Audience, EventType, Gender, Hour};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::streams::Origin;
use crate::{
    catalog::{MAX_ID_BYTES, clean_product_id},
    clock::Zone,
    error::{Error, Result},
    ingest::{Receipt, Rejection},
    log::{Effect, Engine, Event, Shown},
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
    latest_allowed: Timestamp,
}

#[derive(Debug, Clone)]
pub(crate) struct NewEvent {
    pub index: usize,
    pub product_id: CompactString,
    /// Its product is not yet known.
    pub event: Event,
    /// [`Event::identity`], once the product is known.
    pub identity: Option<[u8; 16]>,
}

/// The fields of one event, each still as it was written. Other fields are ignored.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct EventFields<'a> {
    #[serde(borrow)]
    pub event_id: Option<&'a RawValue>,
    pub r#type: Option<&'a RawValue>,
    pub product_id: Option<&'a RawValue>,
    pub timestamp: Option<&'a RawValue>,
    pub price: Option<&'a RawValue>,
    pub quantity: Option<&'a RawValue>,
    pub user_id: Option<&'a RawValue>,
    pub gender: Option<&'a RawValue>,
    pub age: Option<&'a RawValue>,
    pub experiment: Option<&'a RawValue>,
    pub arm: Option<&'a RawValue>,
}

impl Batch {
    pub fn new(engine: &Engine) -> Self {
        let latest_allowed = engine.clock.now() + AHEAD;
        Self {
            events: Vec::new(),
            receipt: Receipt::default(),
            origin: None,
            zone: engine.zone(),
            latest_allowed,
        }
    }

    /// Reads a JSON array of events.
    pub fn from_json(engine: &Engine, json: &[u8]) -> Result<Self> {
        let events: Vec<&RawValue> = serde_json::from_slice(json).map_err(|error| {
            let hint = "send JSON Lines as application/x-ndjson";
            Error::invalid("body", format!("must be a JSON array of events ({error}); {hint}"))
        })?;
        Self::from_objects(engine, events.into_iter().map(|event| event.get().as_bytes()).collect())
    }

    /// Reads one event a line. Empty lines do not count.
    pub fn from_json_lines(engine: &Engine, lines: &[u8]) -> Result<Self> {
        let lines = lines
            .split(|&byte| byte == b'\n')
            .map(<[u8]>::trim_ascii)
            .filter(|line| !line.is_empty());
        Self::from_objects(engine, lines.collect())
    }

    fn from_objects(engine: &Engine, objects: Vec<&[u8]>) -> Result<Self> {
        if objects.len() > MAX_BATCH_EVENTS {
            return Err(Error::invalid(
                "body",
                format!("holds more than {MAX_BATCH_EVENTS} events"),
            ));
        }
        let mut batch = Self::new(engine);
        batch.events.reserve(objects.len());
        for (index, object) in objects.into_iter().enumerate() {
            match serde_json::from_slice(object) {
                _ if !object.starts_with(b"{") => {
                    batch.reject(index, "an event must be a JSON object".to_owned())
                }
                Ok(fields) => batch.push(index, &fields),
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

    fn check(&self, index: usize, fields: &EventFields) -> Result<Option<NewEvent>, String> {
        let needed = |name, value| text(name, value)?.ok_or_else(|| format!("{name} is missing"));
        let kind: EventType =
            needed("type", fields.r#type)?.parse().map_err(|error| format!("type {error}"))?;
        let (at, hour) = self.time(&needed("timestamp", fields.timestamp)?)?;
        let product_id =
            identifier("product_id", fields.product_id)?.ok_or("product_id is missing")?;
        let (price, quantity) = if kind.is_sale() {
            (number("price", fields.price)?, number("quantity", fields.quantity)?)
        } else {
            (None, None)
        };
        let activity = Activity::new(kind, price, quantity).map_err(|error| error.to_string())?;
        let (Some(activity), Ok(Some(product_id))) = (activity, clean_product_id(&product_id))
        else {
            return Ok(None);
        };

        let named =
            |name, value| Ok::<_, String>(identifier(name, value)?.filter(|text| !text.is_empty()));
        let id = named("event_id", fields.event_id)?
            .map(|id| xxhash_rust::xxh3::xxh3_128(id.as_bytes()).to_be_bytes());
        let shown = match (named("experiment", fields.experiment)?, named("arm", fields.arm)?) {
            (None, None) => None,
            (experiment, arm) => Some((experiment.unwrap_or_default(), arm.unwrap_or_default())),
        };
        let audience = Audience {
            gender: text("gender", fields.gender)
                .ok()
                .flatten()
                .and_then(|text| Gender::recognise(&text)),
            age: text("age", fields.age).ok().flatten().and_then(|text| AgeBand::recognise(&text)),
        };
        let event = Event {
            product: 0,
            at: at.as_millisecond(),
            hour,
            activity,
            audience,
            user: named("user_id", fields.user_id)?.unwrap_or_default().into(),
            shown: shown.map(|(experiment, arm)| {
                Box::new(Shown { experiment: experiment.into(), arm: arm.into() })
            }),
            id,
            effect: Effect::Counts,
        };
        Ok(Some(NewEvent { index, product_id: product_id.into(), event, identity: None }))
    }

    fn time(&self, text: &str) -> Result<(Timestamp, Hour), String> {
        let (at, hour) = self.zone.read_time(text).ok_or_else(|| {
            format!("timestamp {:?} is not a time such as 2026-04-10T09:30:00+09:00, or seconds since 1970", short(text))
        })?;
        if at > self.latest_allowed {
            Err(format!("timestamp {} is more than an hour ahead", short(text)))
        } else if !hour.day().is_supported() {
            Err(format!("timestamp {} is before 1970", short(text)))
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
