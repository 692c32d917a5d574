//! Reads the e-commerce events of Segment's tracking format.

use std::{borrow::Cow, sync::LazyLock};

use scoring::EventType;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::parse::check_count;
use crate::{
    error::{Error, Result},
    ingest::{Batch, MAX_BATCH_EVENTS, Mapping, MappingRules},
    log::Engine,
};

/// Where an event has its product, and where it has a list of them.
const ONE: &str = "properties";
const MANY: &str = "properties.products[]";

const EVENTS: [(&str, EventType, &str); 10] = [
    ("Product Viewed", EventType::View, ONE),
    ("Product Added", EventType::Cart, ONE),
    ("Product Removed", EventType::Uncart, ONE),
    ("Product Added to Wishlist", EventType::Like, ONE),
    ("Product Removed from Wishlist", EventType::Unlike, ONE),
    ("Product List Viewed", EventType::Impression, MANY),
    ("Product Clicked", EventType::Click, ONE),
    ("Order Completed", EventType::Order, MANY),
    ("Order Cancelled", EventType::Cancel, MANY),
    ("Order Refunded", EventType::Cancel, MANY),
];

static MAPPINGS: LazyLock<[(&str, Mapping); EVENTS.len()]> =
    LazyLock::new(|| EVENTS.map(|(name, kind, product)| (name, mapping(kind, product))));

fn mapping(kind: EventType, product: &str) -> Mapping {
    let fields = [
        ("event_id", "messageId"),
        ("timestamp", "timestamp or originalTimestamp or receivedAt"),
        ("user_id", "userId or anonymousId"),
        ("gender", "context.traits.gender"),
        ("age", "context.traits.age"),
        ("product_id", &format!("{product}.product_id or {product}.productId or {product}.sku")),
        ("price", &format!("{product}.price")),
        ("quantity", &format!("{product}.quantity")),
        ("currency", "properties.currency"),
        ("order_id", "properties.order_id or properties.orderId"),
        ("ranking", "properties.ranking or properties.list_id"),
        ("experiment", "properties.experiment"),
        ("arm", "properties.arm"),
    ];
    let rules = MappingRules {
        r#type: Some(kind.to_string()),
        fields: fields.map(|(field, path)| (field.to_owned(), path.to_owned())).into(),
        ..MappingRules::default()
    };
    Mapping::new(rules, &[]).expect("the rules above are sound")
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    batch: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
struct Head<'a> {
    /// `track`, `page`, `identify` and so on.
    r#type: Option<Cow<'a, str>>,
    event: Option<Cow<'a, str>>,
}

impl Batch {
    /// Reads one message, a list of them, or `{batch}`. An event's index is its message's. Also
    /// returns the name of each message that is about something else, and so is ignored.
    pub fn from_segment(engine: &Engine, json: &[u8]) -> Result<(Self, Vec<String>)> {
        let unreadable = |error| {
            Error::invalid(
                "body",
                format!("must be a Segment message, or a batch of them ({error})"),
            )
        };
        let whole: &RawValue = serde_json::from_slice(json).map_err(unreadable)?;
        let messages = match whole.get() {
            list if list.starts_with('[') => serde_json::from_str(list),
            one => serde_json::from_str(one).map(|it: Envelope| it.batch.unwrap_or(vec![whole])),
        };
        let messages: Vec<&RawValue> = messages.map_err(unreadable)?;
        let (mut batch, mut others) = (Self::new(engine), Vec::new());
        let now = engine.clock.now().as_millisecond();
        for (index, message) in messages.into_iter().enumerate() {
            let head = Some(message.get()).filter(|json| json.starts_with('{'));
            let Some(Ok(Head { r#type, event })) = head.map(serde_json::from_str) else {
                batch.reject(
                    index,
                    "a message must be a JSON object, with its event's name as text".to_owned(),
                );
                continue;
            };
            let name = r#type.filter(|kind| kind != "track").or(event).unwrap_or_default();
            match MAPPINGS.iter().find(|(known, _)| letters(known).eq(letters(&name))) {
                Some((_, mapping)) => {
                    mapping.read(&mut batch, index, message.get().as_bytes(), Some(now))
                }
                None => others.push(name.into_owned()),
            }
            let read = batch.len() + batch.receipt.rejected.len() + others.len();
            check_count(read, MAX_BATCH_EVENTS)?;
        }
        batch.receipt.ignored += others.len();
        Ok((batch, others))
    }
}

/// So that `product_viewed` is `Product Viewed`.
fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|it| !" _-".contains(*it)).map(|it| it.to_ascii_lowercase())
}
