//! Taking a product off every ranking, and putting it back.

use crate::prelude::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hide {
    pub product_id: String,
    /// False shows it again.
    pub hidden: bool,
}
change!("hide", Hide);

/// Rows move under the pointer, so the product is named once more before it goes.
pub fn hide(id: &str, title: &str) -> Action {
    Action::from(Hide { product_id: id.to_owned(), hidden: true }).confirmed(
        format!("Hide {}?", format::shortened(title, 80)),
        &format!("Product {id} leaves every ranking at once. You can show it again under Data."),
        "Hide it",
    )
}

pub fn show_again(id: &str) -> Action {
    Hide { product_id: id.to_owned(), hidden: false }.into()
}
