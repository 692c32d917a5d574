//! The fields of an event, each still as it was written.

use std::{collections::BTreeSet, fmt, ops};

use serde::de::{DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

macro_rules! fields {
    ($($variant:ident = $name:literal,)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum EventField { $($variant),+ }

        impl EventField {
            pub const ALL: [Self; [$($name),+].len()] = [$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)+ _ => None }
            }
        }
    };
}

fields! {
    EventId = "event_id",
    Type = "type",
    Timestamp = "timestamp",
    ProductId = "product_id",
    Price = "price",
    Quantity = "quantity",
    Amount = "amount",
    Currency = "currency",
    OrderId = "order_id",
    OrderedAt = "ordered_at",
    UserId = "user_id",
    Gender = "gender",
    Age = "age",
    Experiment = "experiment",
    Arm = "arm",
    Ranking = "ranking",
}

const MOST_UNKNOWN: usize = 20;

#[derive(Debug, Clone, Copy, Default)]
pub struct EventFields<'a>([Option<&'a RawValue>; EventField::ALL.len()]);

impl<'a> EventFields<'a> {
    /// Reads a JSON object, and adds the names of its other fields to `unknown`.
    pub(super) fn read(json: &'a [u8], unknown: &mut BTreeSet<String>) -> serde_json::Result<Self> {
        let mut reader = serde_json::Deserializer::from_slice(json);
        let fields = reader.deserialize_map(Object(unknown))?;
        reader.end().map(|()| fields)
    }

    /// These, and where they have none, those of `other`.
    pub fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|field| self.0[field].or(other.0[field])))
    }
}

impl<'a> ops::Index<EventField> for EventFields<'a> {
    type Output = Option<&'a RawValue>;

    fn index(&self, field: EventField) -> &Self::Output {
        &self.0[field as usize]
    }
}

impl ops::IndexMut<EventField> for EventFields<'_> {
    fn index_mut(&mut self, field: EventField) -> &mut Self::Output {
        &mut self.0[field as usize]
    }
}

struct Object<'u>(&'u mut BTreeSet<String>);

impl<'a> Visitor<'a> for Object<'_> {
    type Value = EventFields<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON object")
    }

    fn visit_map<Map: MapAccess<'a>>(self, mut map: Map) -> Result<Self::Value, Map::Error> {
        let mut fields = EventFields::default();
        while let Some(field) = map.next_key_seed(Name(self.0))? {
            let value = map.next_value()?;
            field.into_iter().for_each(|field| fields[field] = value);
        }
        Ok(fields)
    }
}

struct Name<'u>(&'u mut BTreeSet<String>);

impl<'a> DeserializeSeed<'a> for Name<'_> {
    type Value = Option<EventField>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Name<'_> {
    type Value = Option<EventField>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a field's name")
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        let field = EventField::named(name);
        if field.is_none() && self.0.len() < MOST_UNKNOWN && !self.0.contains(name) {
            self.0.insert(name.chars().take(60).collect());
        }
        Ok(field)
    }
}
