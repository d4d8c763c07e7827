//! What an IP address is: public, fake, or blocked for a reason.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::nat64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Public,
    Fake,
    Blocked(Reason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Unspecified,
    Loopback,
    Private,
    LinkLocal,
    Cgnat,
    Multicast,
    Reserved,
    OwnInterface,
    /// On the subnet of one of this machine's interfaces.
    Neighbour,
    CloudMetadata,
    /// In `privateHosts`.
    Listed,
    /// A fake address where only a real one is valid: in a URL, or in a trusted resolver's answer.
    FakeIpRange,
    Nat64,
}

/// Cloudflare WARP answers with these ranges for the hostnames that it routes, private ones included.
const WARP_RANGES: [IpNet; 2] = [
    IpNet::new_assert(IpAddr::V4(Ipv4Addr::new(172, 64, 128, 0)), 20),
    IpNet::new_assert(IpAddr::V6(Ipv6Addr::new(0x2606, 0x4700, 0xcf1, 0x4000, 0, 0, 0, 0)), 64),
];

/// The fake-IP ranges, as sorted blocks that don't overlap.
#[derive(Clone, Debug, Default)]
pub struct FakeIpRanges(Vec<(IpAddr, IpAddr)>);

impl FakeIpRanges {
    pub fn new(ranges: impl IntoIterator<Item = IpNet>) -> Self {
        let merged = IpNet::aggregate(&ranges.into_iter().chain(WARP_RANGES).collect());
        let mut blocks: Vec<_> = merged.iter().map(|net| (net.network(), net.broadcast())).collect();
        blocks.sort_unstable();
        Self(blocks)
    }

    pub fn classify(&self, address: IpAddr) -> Class {
        let address = unmapped(address);
        let candidate = self.0.get(self.0.partition_point(|(_, last)| *last < address));
        if candidate.is_some_and(|(first, _)| *first <= address) && address != Ipv4Addr::BROADCAST {
            return Class::Fake;
        }
        if nat64::well_known(address).is_some_and(|inside| self.is_fake(inside)) {
            return Class::Blocked(Reason::Nat64);
        }
        find_special_purpose(address).map_or(Class::Public, Class::Blocked)
    }

    pub fn is_fake(&self, address: IpAddr) -> bool {
        self.classify(address) == Class::Fake
    }
}

/// The IPv4 address inside `::ffff:a.b.c.d` or macOS's `::ffff:0:a.b.c.d`; any other address as it is.
pub fn unmapped(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(v6) if matches!(v6.to_bits() >> 32, 0xffff | 0xffff_0000) => {
            Ipv4Addr::from_bits(v6.to_bits() as u32).into()
        }
        _ => address,
    }
}

/// Reads an address as URLs and `getaddrinfo` print it: IPv6 may have brackets or a zone.
pub fn parse(text: &str) -> Option<IpAddr> {
    text.parse().ok().or_else(|| {
        let bare = text.strip_circumfix('[', ']').unwrap_or(text);
        bare.split('%').next()?.parse().ok().map(IpAddr::V6)
    })
}

/// An unroutable address that poisoned resolvers and misconfigured zones add to a valid answer.
pub fn is_bogon(address: IpAddr) -> bool {
    address.is_unspecified()
        || matches!(address, IpAddr::V6(v6) if v6.segments()[..2] == [0x2001, 0] || v6.is_unicast_link_local())
}

/// The metadata and credential endpoints of cloud providers. Podman's host, 169.254.1.2, is not among them.
pub fn is_cloud_metadata(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(v4) => {
            matches!(
                v4.octets(),
                [169, 254, 0 | 10 | 42 | 169 | 170 | 255, _]
                    | [168, 63, 129, 16]
                    | [100, 100, 100, 200]
                    | [192, 0, 0, 192]
            )
        }
        IpAddr::V6(v6) => matches!(
            v6.segments(),
            [0xfd00, 0xec2 | 0xc1 | 0x42, ..] | [0xfd20, 0xce, ..] | [0xfe80, .., 0xa9fe, 0xa9fe]
        ),
    }
}

pub fn overlaps(a: &IpNet, b: &IpNet) -> bool {
    a.contains(b) || b.contains(a)
}

/// The range of the given size around an address.
pub fn get_enclosing_range(address: IpAddr, ipv4_length: u8, ipv6_length: u8) -> IpNet {
    IpNet::new_assert(address, if address.is_ipv4() { ipv4_length } else { ipv6_length }).trunc()
}

/// Returns the range that `net` overlaps and that can never hold fake addresses.
pub fn find_forbidden_overlap(net: &IpNet) -> Option<(IpNet, Reason)> {
    const fn v4(first: u8, second: u8, length: u8) -> IpNet {
        IpNet::new_assert(IpAddr::V4(Ipv4Addr::new(first, second, 0, 0)), length)
    }
    const fn v6(bits: u128, length: u8) -> IpNet {
        IpNet::new_assert(IpAddr::V6(Ipv6Addr::from_bits(bits)), length)
    }
    const RANGES: [(IpNet, Reason); 8] = [
        (v4(127, 0, 8), Reason::Loopback),
        (v4(169, 254, 16), Reason::LinkLocal),
        (v4(0, 0, 8), Reason::Unspecified),
        (v4(224, 0, 4), Reason::Multicast),
        (v6(1, 128), Reason::Loopback),
        (v6(0xfe80 << 112, 10), Reason::LinkLocal),
        (v6(0, 128), Reason::Unspecified),
        (v6(0xff00 << 112, 8), Reason::Multicast),
    ];
    RANGES.into_iter().find(|(other, _)| overlaps(net, other))
}

/// Why an address is not globally reachable unicast, by the IANA special-purpose registries.
pub fn find_special_purpose(address: IpAddr) -> Option<Reason> {
    match address {
        _ if let Some(inside) = nat64::well_known(address) => find_special_purpose(inside).map(|_| Reason::Nat64),
        IpAddr::V4(v4) => classify_v4(v4),
        IpAddr::V6(v6) => classify_v6(v6),
    }
}

fn classify_v4(address: Ipv4Addr) -> Option<Reason> {
    Some(match address.octets() {
        [0, ..] => Reason::Unspecified,
        [127, ..] => Reason::Loopback,
        [10, ..] | [172, 16..=31, ..] | [192, 168, ..] => Reason::Private,
        [169, 254, ..] => Reason::LinkLocal,
        [168, 63, 129, 16] => Reason::CloudMetadata,
        [100, 64..=127, ..] => Reason::Cgnat,
        [224..=239, ..] => Reason::Multicast,
        [192, 0, 0 | 2, _] | [198, 51, 100, _] | [203, 0, 113, _] | [198, 18 | 19, ..] | [240..=255, ..] => {
            Reason::Reserved
        }
        // AS112, AMT and 6to4 anycast serve no pages, and DSH's own classifier refuses them.
        [192, 31, 196, _] | [192, 175, 48, _] | [192, 52, 193, _] | [192, 88, 99, _] => Reason::Reserved,
        _ => return None,
    })
}

fn classify_v6(address: Ipv6Addr) -> Option<Reason> {
    Some(match address.segments() {
        [0, 0, 0, 0, 0, 0, 0, 0] => Reason::Unspecified,
        [0, 0, 0, 0, 0, 0, 0, 1] => Reason::Loopback,
        // The second range is Cloudflare WARP's, for devices and private networks.
        [0xfc00..=0xfdff, ..] | [0x2606, 0x4700, 0xcf1, ..] => Reason::Private,
        [0xfe80..=0xfebf, ..] => Reason::LinkLocal,
        [0xff00..=0xffff, ..] => Reason::Multicast,
        [0x2001, ..0x200 | 0xdb8, ..] | [0x2002 | 0x3ffe, ..] | [0x3fff, ..0x1000, ..] => Reason::Reserved,
        [0x2620, 0x4f, 0x8000, ..] => Reason::Reserved,
        [0x2000..=0x3fff, ..] => return None,
        _ => Reason::Reserved,
    })
}
