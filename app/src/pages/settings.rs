//! The Settings page: one card for each thing that is set once for the whole shop.

pub mod boards;
pub mod keys;
pub mod redis;
pub mod storefront;

use crate::prelude::*;

pub fn page() -> AnyView {
    view! {
        <div class="page">
            <header class="page-head"><h1>"Settings"</h1></header>
            {keys::section()}
            {storefront::section()}
            {super::shop::section()}
            {boards::section()}
            {redis::section()}
        </div>
    }
    .into_any()
}
