//! The address that a shopper's request came from.

use std::{
    net::{IpAddr, Ipv6Addr, SocketAddr},
    sync::Once,
};

use axum::http::HeaderMap;
use ipnet::IpNet;

/// The other end of a request's connection.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

/// What limits apply to: an IPv4 address, or the /64 that one IPv6 customer has.
#[derive(Debug, Clone, Copy, PartialEq, Hash)]
pub struct Address(IpAddr);

pub struct Proxies {
    trusted: Vec<IpNet>,
    warning: Once,
}

pub fn parse_network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    (text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)))
        .map_err(|_| "must be an address, or a network such as 10.0.0.0/8")
}

impl Proxies {
    pub fn new(trusted: Vec<IpNet>) -> Self {
        Self { trusted, warning: Once::new() }
    }

    /// Each proxy adds its own peer on the right, so all to the left of the first stranger is
    /// whatever that stranger wrote.
    pub fn address(&self, Peer(peer): Peer, headers: &HeaderMap) -> Address {
        let lines = headers.get_all("x-forwarded-for").iter().rev();
        let mut hops =
            lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b',')).peekable();
        if self.trusted.is_empty() && hops.peek().is_some() {
            self.warning.call_once(|| {
                tracing::warn!("Storefront requests seem to come through a proxy at {peer}. Until --trusted-proxy names it, all shoppers share the limits of one address.");
            });
        }
        let mut address = peer.to_canonical();
        while self.trusted.iter().any(|network| network.contains(&address))
            && let Some(earlier) = hops.next().and_then(read_hop)
        {
            address = earlier.to_canonical();
        }
        Address(match address {
            IpAddr::V6(long) => Ipv6Addr::from_bits(long.to_bits() >> 64 << 64).into(),
            short => short,
        })
    }
}

/// Some proxies add the port.
fn read_hop(hop: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(hop).ok()?.trim();
    text.parse().or_else(|_| text.parse().map(|it: SocketAddr| it.ip())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_trusted_proxy_is_believed() {
        let proxies = Proxies::new(vec![parse_network("10.0.0.0/8").unwrap()]);
        for (peer, forwarded, expected) in [
            ("192.0.2.1", &["198.51.100.1"][..], "192.0.2.1"),
            ("10.0.0.1", &[], "10.0.0.1"),
            ("10.0.0.1", &["198.51.100.1, 192.0.2.1"], "192.0.2.1"),
            ("10.0.0.1", &["198.51.100.1", "192.0.2.1:4711, 10.0.0.2"], "192.0.2.1"),
            ("::ffff:10.0.0.1", &["192.0.2.1"], "192.0.2.1"),
            ("10.0.0.1", &["192.0.2.1, unknown"], "10.0.0.1"),
            ("10.0.0.1", &["2001:db8:1:2:3:4:5:6"], "2001:db8:1:2::"),
        ] {
            let mut headers = HeaderMap::new();
            for line in forwarded {
                headers.append("x-forwarded-for", line.parse().unwrap());
            }
            let found = proxies.address(Peer(peer.parse().unwrap()), &headers);
            assert_eq!(found, Address(expected.parse().unwrap()), "{peer} {forwarded:?}");
        }
    }
}
