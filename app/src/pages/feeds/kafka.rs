//! Kafka on the Feeds page: each topic's lag, and the records that could not be read.

use crate::prelude::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Kafka {
    pub group: String,
    /// What a consumer reports, or that none has for a while.
    pub problem: Option<String>,
    /// Each topic, with its records that are not yet stored.
    pub lags: Vec<(String, i64)>,
    /// How many events could not be read, ever, and the newest of them.
    pub unreadable: i64,
    pub dead_letters: Vec<DeadLetter>,
    /// How many records the broker deleted before they were read, ever.
    pub lost: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeadLetter {
    /// In shop time.
    pub time: String,
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
    pub reason: String,
    pub payload: String,
}

pub fn lag_card(kafka: Memo<Option<Kafka>>) -> AnyView {
    let row = |(topic, lag): (String, i64)| {
        view! { <div data-topic=topic.clone()><dt>{format::shortened(&topic, 28)}</dt><dd>{format::count(lag)}</dd></div> }
    };
    let card = move |Kafka { group, lags, lost, .. }| {
        let lost = (lost > 0).then(|| {
            let records = format::counted(lost, "record", "records");
            view! { <p class="hint">{records}" in all were deleted before they were read."</p> }
        });
        view! {
            <Card title="Kafka lag" hint=format!("Records that the group {group} has yet to store.")>
                <dl class="facts">{lags.into_iter().map(row).collect_view()}</dl>
                {lost}
            </Card>
        }
    };
    (move || kafka.get().map(card)).into_any()
}

pub fn dead_letters(kafka: Memo<Option<Kafka>>) -> AnyView {
    let shown = Memo::new(move |_| {
        let kafka = kafka.get().filter(|kafka| !kafka.dead_letters.is_empty());
        kafka.map(|kafka| (kafka.unreadable, kafka.dead_letters))
    });
    let row = |letter: DeadLetter| {
        let place = format!("partition {}, offset {}", letter.partition, letter.offset);
        view! {
            <tr>
                <td class="when">{letter.topic}<small>{place}</small><small>{letter.time}</small></td>
                <td class="words">{format::sentence(&letter.reason)}<small><code>{letter.payload}</code></small></td>
            </tr>
        }
    };
    let card = move |(count, letters): (i64, Vec<DeadLetter>)| {
        let events = format::counted(count, "event", "events");
        view! {
            <Card title="Dead letters" hint=format!("{events} from Kafka could not be read, and did not count. The newest come first.")>
                <Table label="Dead letters">
                    {table_head(&["Record", "What is wrong"])}
                    <tbody>{letters.into_iter().map(row).collect_view()}</tbody>
                </Table>
            </Card>
        }
    };
    (move || shown.get().map(card)).into_any()
}
