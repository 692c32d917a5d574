//! One sender's events as they arrive: those that are taken, by type, and those dropped, by reason.

use crate::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Sender {
    Storefront,
    Segment,
}
question!("arrivals", Sender => Vec<Arrival>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Arrival {
    /// The type, or the reason for the drop.
    pub what: String,
    pub is_dropped: bool,
    /// What to do if these should have counted.
    pub advice: String,
    pub today: i64,
    pub in_week: i64,
    /// Of the last of them.
    pub age_seconds: u64,
    pub example: String,
}

pub fn table(sender: Sender) -> AnyView {
    let (label, waiting) = match sender {
        Sender::Storefront => (
            "Events from browsers",
            "Nothing in the last 7 days. Events appear here within seconds of a visit to a page with the storefront snippet, which is in Settings.",
        ),
        Sender::Segment => (
            "Events from Segment",
            "Nothing in the last 7 days. Point a webhook destination at /api/v1/events/segment, with an ingest key.",
        ),
    };
    use_live(Memo::new(move |_| sender)).view(move |arrivals| {
        let is_empty = move || arrivals.read().is_empty();
        view! {
            <p class="muted" hidden=move || !is_empty()>{waiting}</p>
            <Table label class:arrivals=true attr:hidden=is_empty>
                {table_head(&["Events", ">Today", ">7 days", "The last"])}
                <tbody>{move || arrivals.read().iter().cloned().map(row).collect_view()}</tbody>
            </Table>
        }
        .into_any()
    })
}

fn row(
    Arrival { what, is_dropped, advice, today, in_week, age_seconds, example }: Arrival,
) -> AnyView {
    let dropped = is_dropped.then(|| view! { <span class="down">"Dropped:"</span>" " });
    view! {
        <tr>
            <th scope="row">{dropped}{what}<small>{advice}</small></th>
            <td class="num">{format::count(today)}</td>
            <td class="num">{format::count(in_week)}</td>
            <td>{format!("{} ago", format::age(age_seconds))}<small>{example}</small></td>
        </tr>
    }
    .into_any()
}
