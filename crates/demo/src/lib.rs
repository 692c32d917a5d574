//! Generated shops and shoppers, for the demo and for benchmarks. Nothing in them is real.

mod departments;
mod pictures;
mod shop;
mod storefront;
mod traffic;

pub use self::{
    shop::{GeneratedShop, ShopPlan, Visit, generate},
    storefront::storefront_page,
    traffic::{open, send_traffic},
};
