//! Finds events in JSON of another shape: a shop's Kafka records, or Segment's messages.

use std::collections::BTreeMap;

use compact_str::CompactString;
use foldhash::HashMap;
use scoring::{EventType, SignalName};
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::ingest::{Batch, EventField, EventFields, identifier};

/// As in a `[topics.NAME]` section of the Kafka file.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MappingRules {
    /// What every record of the topic is.
    pub(super) r#type: Option<String>,
    /// Where each field is, such as `data.items[].productId`. The default is its own name.
    /// Of `userId or anonymousId`, the first that has a value counts.
    #[serde(default)]
    pub(super) fields: BTreeMap<String, String>,
    /// What the shop's type names mean: an event type, or `ignore`.
    #[serde(default)]
    pub(super) types: BTreeMap<String, String>,
}

pub struct Mapping {
    root: Node,
    implied_type: Option<Box<RawValue>>,
    /// `None` is to be ignored.
    types: HashMap<String, Option<Box<RawValue>>>,
    /// The path of the list of line items, if there is one.
    list: Option<String>,
}

/// A place in a record.
#[derive(Default)]
struct Node {
    /// The fields whose value this is, each with how many other places go before this one.
    fields: Vec<(EventField, u8)>,
    members: BTreeMap<CompactString, Node>,
    /// The place of each element, where this is the list of line items.
    elements: Option<Box<Node>>,
}

/// The fields that have been found so far, each with the rank of its place.
#[derive(Default)]
struct Found<'a> {
    fields: EventFields<'a>,
    ranks: [u8; EventField::ALL.len()],
}

pub(super) fn raw(value: impl serde::Serialize) -> Box<RawValue> {
    to_raw_value(&value).expect("a name or a number")
}

impl Mapping {
    pub fn new(mut rules: MappingRules, signals: &[SignalName]) -> Result<Self, String> {
        if rules.r#type.is_some() && (rules.fields.contains_key("type") || !rules.types.is_empty())
        {
            return Err(
                "give either a type for every record, or where the type is and what it means"
                    .to_owned(),
            );
        }
        let (mut root, mut list) = (Node::default(), None::<String>);
        for field in EventField::ALL {
            let name = field.name();
            let paths = rules.fields.remove(name).unwrap_or_else(|| name.to_owned());
            for (rank, path) in (0..u8::MAX).zip(paths.split(" or ")) {
                if let Some((before, after)) = path.split_once("[]")
                    && (after.contains("[]")
                        || list.get_or_insert_with(|| before.to_owned()) != before)
                {
                    return Err(format!(
                        "{path:?} names a second list; a record can have one list of line items"
                    ));
                }
                let mut node = &mut root;
                for step in path.split('.') {
                    let member = step.strip_suffix("[]");
                    if member != Some("") {
                        node = node.members.entry(member.unwrap_or(step).into()).or_default();
                    }
                    if member.is_some() {
                        node = node.elements.get_or_insert_default();
                    }
                }
                node.fields.push((field, rank));
            }
        }
        if let Some(unknown) = rules.fields.keys().next() {
            return Err(format!(
                "{unknown:?} is not a field; use {}",
                EventField::ALL.map(EventField::name).join(", ")
            ));
        }

        let mut types = HashMap::default();
        for (name, meaning) in rules.types {
            let kind =
                (meaning != "ignore").then(|| EventType::among(signals, &meaning)).transpose();
            types.insert(name, kind.map_err(|error| format!("{error} or ignore"))?.map(raw));
        }
        let implied = rules.r#type.map(|name| EventType::among(signals, &name)).transpose();
        Ok(Self { root, implied_type: implied.map_err(|it| it.to_string())?.map(raw), types, list })
    }

    /// Adds a record's events to `batch`, or its reasons why not, under `index`.
    /// `sent_at` is the record's own time, in milliseconds.
    pub fn read(&self, batch: &mut Batch, index: usize, payload: &[u8], sent_at: Option<i64>) {
        let (mut found, mut items) = (Found::default(), Vec::new());
        // A Schema Registry serializer writes a zero and the schema's id first.
        let (payload, advice) = match payload {
            [0, _, _, _, _, rest @ ..] => {
                (rest, "; of Schema Registry's formats, only JSON is read")
            }
            _ => (payload, ""),
        };
        match serde_json::from_slice::<&RawValue>(payload) {
            Ok(json) if json.get().starts_with(['{', '[']) => {
                self.root.find(json, &mut found, &mut items)
            }
            Ok(_) => return batch.reject(index, "the record is not a JSON object".to_owned()),
            Err(error) => {
                return batch.reject(index, format!("the record is not JSON: {error}{advice}"));
            }
        }
        let mut record = found.fields;
        let Some(list) = &self.list else { return self.push(batch, index, record, sent_at) };
        if items.is_empty()
            && let Some(kind) = self.kind(record[EventField::Type])
        {
            let is_cancel = kind.is_some_and(|kind| kind.get() == "\"cancel\"");
            return match record[EventField::OrderId] {
                Some(_) if is_cancel => self.push(batch, index, record, sent_at),
                _ => batch.reject(index, format!("there are no line items in {list}")),
            };
        }
        for (line, item) in items.into_iter().enumerate() {
            // The lines of one order share its id, and are different events.
            let shared =
                record[EventField::EventId].filter(|_| item[EventField::EventId].is_none());
            let line_id = shared.and_then(|id| {
                let id = identifier("event_id", Some(id)).ok()?.filter(|id| !id.is_empty())?;
                Some(raw(format!("{id}#{line}")))
            });
            // An amount beside the list is the whole order's.
            record[EventField::Amount] = None;
            let mut found = item.or(record);
            found[EventField::EventId] = line_id.as_deref().or(found[EventField::EventId]);
            self.push(batch, index, found, sent_at);
        }
    }

    /// The event type that a record's own stands for, or `None` if the record is to be ignored.
    fn kind<'a>(&'a self, written: Option<&'a RawValue>) -> Option<Option<&'a RawValue>> {
        let name = identifier("type", written).ok().flatten();
        match name.and_then(|name| self.types.get(&*name)) {
            Some(meaning) => meaning.as_deref().map(Some),
            None => Some(self.implied_type.as_deref().or(written)),
        }
    }

    fn push(&self, batch: &mut Batch, index: usize, found: EventFields, sent_at: Option<i64>) {
        let Some(kind) = self.kind(found[EventField::Type]) else { return };
        let sent_at = sent_at.filter(|_| found[EventField::Timestamp].is_none()).map(raw);
        let mut implied = EventFields::default();
        (implied[EventField::Type], implied[EventField::Timestamp]) = (kind, sent_at.as_deref());
        batch.push(index, &implied.or(found));
    }
}

impl Node {
    /// Whatever is absent, null or of another shape is left unfound, for the event's check to name.
    fn find<'a>(
        &self,
        json: &'a RawValue,
        found: &mut Found<'a>,
        items: &mut Vec<EventFields<'a>>,
    ) {
        for &(field, rank) in self.fields.iter().filter(|_| json.get() != "null") {
            let rank = if json.get() == "\"\"" { u8::MAX } else { rank };
            if found.fields[field].is_none() || rank <= found.ranks[field as usize] {
                found.fields[field] = Some(json);
                found.ranks[field as usize] = rank;
            }
        }
        if !self.members.is_empty() {
            let members: HashMap<CompactString, &RawValue> =
                serde_json::from_str(json.get()).unwrap_or_default();
            for (name, value) in members {
                self.members.get(&name).into_iter().for_each(|node| node.find(value, found, items));
            }
        }
        if let Some(node) = &self.elements {
            for element in serde_json::from_str::<Vec<&RawValue>>(json.get()).unwrap_or_default() {
                let mut item = Found::default();
                node.find(element, &mut item, items);
                items.push(item.fields);
            }
        }
    }
}
