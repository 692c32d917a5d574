//! The TOML file that names the brokers and says how to read each topic.

use std::collections::BTreeMap;

use engine::{Error, Mapping, MappingRules, Result};
use rdkafka::ClientConfig;
use serde::Deserialize;

/// `RANKING_LAB_KAFKA_SASL_PASSWORD` sets `sasl.password`, which keeps secrets out of the file.
const VARIABLE_PREFIX: &str = "RANKING_LAB_KAFKA_";

const DEFAULTS: [(&str, &str); 5] = [
    ("group.id", "ranking-lab"),
    ("client.id", "ranking-lab"),
    ("fetch.wait.max.ms", "100"),
    ("fetch.queue.backoff.ms", "20"),
    ("reconnect.backoff.max.ms", "2000"),
];

/// Counting each record once rests on these.
const FIXED: [(&str, &str); 4] = [
    ("enable.auto.commit", "false"),
    ("auto.offset.reset", "earliest"),
    ("enable.partition.eof", "false"),
    ("statistics.interval.ms", "1000"),
];

/// Holds passwords, and so cannot be printed.
pub struct Config {
    pub(crate) client: ClientConfig,
    pub(crate) topics: BTreeMap<String, Mapping>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    client: toml::Table,
    topics: BTreeMap<String, MappingRules>,
}

pub(crate) fn invalid(problem: impl ToString) -> Error {
    Error::invalid("kafka", problem)
}

impl Config {
    pub fn new(
        text: &str,
        variables: &BTreeMap<String, String>,
        signals: &[scoring::SignalName],
    ) -> Result<Self> {
        // The library's own message quotes the line, which could be a password.
        let file: File = toml::from_str(text).map_err(|error| {
            let line = 1 + text
                .bytes()
                .take(error.span().map_or(0, |span| span.start))
                .filter(|&byte| byte == b'\n')
                .count();
            invalid(format!("line {line}: {}", error.message()))
        })?;
        let mut properties =
            BTreeMap::from(DEFAULTS.map(|(name, value)| (name.to_owned(), value.to_owned())));
        flatten("", file.client, &mut properties);
        properties.extend(
            variables.iter().filter_map(|(name, value)| Some((property(name)?, value.clone()))),
        );
        // The linked OpenSSL does not know where this system keeps its authorities.
        let authorities =
            ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().find_map(|name| variables.get(*name));
        if !properties.contains_key("ssl.ca.pem") {
            let location = authorities.map_or("probe", String::as_str);
            properties.entry("ssl.ca.location".to_owned()).or_insert(location.to_owned());
        }
        // In the newer protocol this is the broker's to set.
        if properties.get("group.protocol").is_none_or(|it| !it.eq_ignore_ascii_case("consumer")) {
            properties.entry("session.timeout.ms".to_owned()).or_insert("10000".to_owned());
        }
        for (name, value) in FIXED {
            if properties
                .insert(name.to_owned(), value.to_owned())
                .is_some_and(|given| given != value)
            {
                return Err(invalid(format!(
                    "{name} is always {value}, so that each record counts once"
                )));
            }
        }
        if !properties.contains_key("bootstrap.servers") {
            return Err(invalid("[client] needs bootstrap.servers"));
        }
        if file.topics.is_empty() {
            return Err(invalid("there is no [topics.NAME] section"));
        }

        let mut topics = BTreeMap::new();
        for (name, rules) in file.topics {
            if name.is_empty()
                || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
            {
                return Err(invalid(format!("{name:?} is not the name of a topic")));
            }
            let mapping = Mapping::new(rules, signals)
                .map_err(|problem| invalid(format!("topic {name}: {problem}")))?;
            topics.insert(name, mapping);
        }
        Ok(Self { client: properties.into_iter().collect(), topics })
    }
}

/// The property that a variable sets. Kubernetes gives a service called `ranking-lab-kafka…`
/// variables with the same prefix; no property is named as those are.
fn property(variable: &str) -> Option<String> {
    let name = variable.strip_prefix(VARIABLE_PREFIX)?.to_ascii_lowercase().replace('_', ".");
    let is_of_a_service =
        name.ends_with("service.host") || name.split('.').any(|part| part == "port");
    (!is_of_a_service).then_some(name)
}

/// TOML reads `sasl.username = …` as a table in a table; librdkafka wants the dotted name.
fn flatten(prefix: &str, table: toml::Table, properties: &mut BTreeMap<String, String>) {
    for (name, value) in table {
        let text = match value {
            toml::Value::Table(inner) => {
                flatten(&format!("{prefix}{name}."), inner, properties);
                continue;
            }
            toml::Value::String(text) => text,
            toml::Value::Integer(number) => number.to_string(),
            toml::Value::Float(number) => number.to_string(),
            toml::Value::Boolean(flag) => flag.to_string(),
            toml::Value::Datetime(time) => time.to_string(),
            toml::Value::Array(items) => {
                items.iter().filter_map(toml::Value::as_str).collect::<Vec<_>>().join(",")
            }
        };
        properties.insert(format!("{prefix}{name}"), text);
    }
}
