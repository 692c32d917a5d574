//! What stands between the public and the rankings: who is asking, and how much they may send.

mod address;
mod limits;
mod script;

use std::num::NonZeroU32;

use axum::http::{HeaderMap, header};

pub use self::{
    address::{Address, Peer},
    script::script,
};
use self::{
    address::{Proxies, parse_network},
    limits::Limits,
};

/// Patterns of the crawler list that also match these apps' browsers, in which people shop.
const APPS: [&str; 3] = ["Daum", "Viber", "WhatsApp"];

pub struct Storefront {
    pub proxies: Proxies,
    pub limits: Limits,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Storefront keys")]
pub struct StorefrontOptions {
    /// Addresses or networks, such as 10.0.0.0/8, whose X-Forwarded-For names the shopper's address
    #[arg(long, env = "RANKING_LAB_TRUSTED_PROXY", value_name = "NETWORK", value_delimiter = ',', value_parser = parse_network)]
    trusted_proxy: Vec<ipnet::IpNet>,
    /// Multiplies what one address may send, where many shoppers share one
    #[arg(
        long,
        env = "RANKING_LAB_STOREFRONT_LIMIT_FACTOR",
        value_name = "N",
        default_value = "1"
    )]
    storefront_limit_factor: NonZeroU32,
}

impl Storefront {
    pub fn new(options: &StorefrontOptions) -> Self {
        Self {
            proxies: Proxies::new(options.trusted_proxy.clone()),
            limits: Limits::new(options.storefront_limit_factor),
        }
    }
}

/// By the list alone: the crate's quick guess takes a Cubot phone for a bot.
pub fn is_crawler(headers: &HeaderMap) -> bool {
    let agent = headers.get(header::USER_AGENT).map(|it| it.as_bytes()).unwrap_or_default();
    iscrawl::crawler_info(&String::from_utf8_lossy(&agent[..agent.len().min(512)]))
        .is_some_and(|crawler| !APPS.contains(&crawler.pattern.as_str()))
}
