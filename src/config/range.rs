//! Address ranges and ports, as the list keys write them.

use std::{
    fmt,
    net::{IpAddr, Ipv6Addr},
};

use ipnet::{IpNet, IpSubnets, Ipv4Subnets, Ipv6Subnets};

use super::{
    tokens::TokenGroup,
    value::{Entry, EntryError, Kind},
};
use crate::{
    messages::{LocalizedText, config as messages, join, refusal::describe_address},
    policy::address::{self, Reason, overlaps},
};

/// `::ffff:0:0/96` and `::ffff:0:0:0/96`, whose addresses are classified as IPv4.
const MAPPED: [Ipv6Addr; 2] = [Ipv6Addr::from_bits(0xffff << 32), Ipv6Addr::from_bits(0xffff << 48)];

pub fn parse_range(entry: &str) -> Result<IpNet, LocalizedText> {
    let (address, length) = entry.split_once('/').map_or((entry, None), |(address, length)| (address, Some(length)));
    let address: IpAddr = address.parse().map_err(|_| messages::invalid_range())?;
    let single = IpNet::from(address);
    let Some(length) = length else { return Ok(single) };
    let range = length.parse().ok().and_then(|length| IpNet::new(address, length).ok());
    range.map(|range| range.trunc()).ok_or_else(|| messages::invalid_prefix_length(single.max_prefix_len()))
}

/// A fake-IP range of the IP version `FAMILY`, or of either if that is 0.
#[derive(Clone, Debug)]
pub struct FakeIpRange<const FAMILY: u8>(pub IpNet);

pub type Ipv4Range = FakeIpRange<4>;
pub type Ipv6Range = FakeIpRange<6>;
pub type AnyRange = FakeIpRange<0>;

impl<const FAMILY: u8> Entry for FakeIpRange<FAMILY> {
    const KIND: Kind = Kind::Ranges;

    fn parse(token: &str) -> Result<Self, LocalizedText> {
        let range = parse_range(token)?;
        if let Some((forbidden, reason)) = address::find_forbidden_overlap(&range) {
            return Err(messages::forbidden_overlap(forbidden, describe_address(reason)));
        }
        match (FAMILY, range) {
            _ if MAPPED.iter().any(|start| overlaps(&range, &IpNet::new_assert((*start).into(), 96))) => {
                Err(messages::mapped_range())
            }
            (4, IpNet::V6(_)) => Err(messages::belongs_in_ipv6()),
            (6, IpNet::V4(_)) => Err(messages::belongs_in_ipv4()),
            _ => Ok(Self(range)),
        }
    }

    fn check_group(group: &TokenGroup) -> Option<EntryError> {
        check_range_notation(&group.text).map(EntryError::Ambiguous)
    }

    fn security_warning(&self) -> Option<LocalizedText> {
        let first = self.0.network();
        let is_lan = matches!(address::find_special_purpose(first), Some(Reason::Private | Reason::Cgnat));
        (is_lan && first.is_ipv4()).then(|| messages::lan_as_fake(self.0))
    }
}

impl<const FAMILY: u8> fmt::Display for FakeIpRange<FAMILY> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// For text that implies ranges, returns a message with their CIDR notation.
pub fn check_range_notation(text: &str) -> Option<LocalizedText> {
    let ranges = list_implied_ranges(text);
    (!ranges.is_empty()).then(|| messages::range_notation(join(ranges.iter().take(8))))
}

/// Converts each `first - last`, `10.0.0.1-20` and `address mask` in `text`.
pub fn list_implied_ranges(text: &str) -> Vec<IpNet> {
    let spaced = text.replace(['-', '~', '到', '至'], " - ").replace(" to ", " - ");
    let words: Vec<_> = spaced.split_whitespace().collect();
    let convert_span = |words: &[&str]| {
        let [first, "-", last] = words else { return None };
        let replace_last_octet = || format!("{}.{last}", first.rsplit_once('.')?.0).parse().ok();
        let (first, last): (IpAddr, _) = (first.parse().ok()?, last.parse().ok().or_else(replace_last_octet)?);
        match (first.min(last), first.max(last)) {
            (IpAddr::V4(low), IpAddr::V4(high)) => Some(IpSubnets::from(Ipv4Subnets::new(low, high, 0))),
            (IpAddr::V6(low), IpAddr::V6(high)) => Some(IpSubnets::from(Ipv6Subnets::new(low, high, 0))),
            _ => None,
        }
    };
    let convert_mask = |words: &[&str]| {
        let range = IpNet::with_netmask(words[0].parse().ok()?, words[1].parse().ok()?).ok()?;
        (range.prefix_len() >= 8).then(|| range.trunc())
    };
    words.windows(3).filter_map(convert_span).flatten().chain(words.windows(2).filter_map(convert_mask)).collect()
}

/// Splits `name:80`, `[::1]:80` or `fd00::/8:80`. A bare IPv6 address has no port.
pub fn split_port(entry: &str) -> (&str, Option<&str>) {
    let (host, port) = match entry.rsplit_once(':') {
        Some((host, port)) if host.ends_with(']') || host.contains('/') || !host.contains(':') => (host, Some(port)),
        _ => (entry, None),
    };
    (host.strip_circumfix('[', ']').unwrap_or(host), port)
}

pub fn parse_port(text: &str) -> Result<u16, LocalizedText> {
    text.parse().ok().filter(|port| *port != 0).ok_or_else(messages::invalid_port)
}
