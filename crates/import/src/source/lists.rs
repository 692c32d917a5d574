//! Which of a record's lists holds its products. An order also lists its taxes and its parcels.

use crate::names;

/// Between the values of a list that is kept in one cell.
pub(super) const SEPARATOR: &str = ", ";

/// The usual names of such a list, the surest first.
const NAMES: [&str; 11] = [
    "line_items",
    "lineItems",
    "items",
    "order_items",
    "orderItems",
    "lines",
    "products",
    "variants",
    "contents",
    "events",
    "orders",
];

/// How likely a list of objects with these keys is to hold products; 0 is best.
pub(super) fn rank(name: &str, keys: &mut dyn Iterator<Item = &str>) -> Option<usize> {
    match NAMES.iter().position(|known| *known == name) {
        Some(place) => Some(place),
        // These name their product, but are no more than a part of it.
        None if ["images", "options", "fulfillments", "refunds"].contains(&name) => None,
        None => keys
            .filter(|key| names::is_product_column(key))
            .map(|key| NAMES.len() + usize::from(key == "id"))
            .min(),
    }
}

/// The same for a list of plain values, such as `product_ids`.
pub(super) fn rank_of_values(name: &str) -> Option<usize> {
    let one = name.strip_suffix('s').unwrap_or(name);
    (one != "id" && names::is_product_column(one)).then_some(NAMES.len())
}
