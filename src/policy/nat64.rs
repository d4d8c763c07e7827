//! NAT64 prefixes (RFC 7050). Under one, an IPv6 address leads to the IPv4 address inside it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::Ipv6Net;

pub const DISCOVERY_NAME: &str = "ipv4only.arpa.";

const WELL_KNOWN: Ipv6Net = Ipv6Net::new_assert(Ipv6Addr::from_bits(0x64_ff9b << 96), 96);

#[derive(Clone, Debug, Default)]
pub struct Prefixes(Vec<Ipv6Net>);

impl Prefixes {
    /// Reads the prefixes out of the system's answer for [`DISCOVERY_NAME`].
    pub fn discovered_in(answer: &[IpAddr]) -> Self {
        let mut prefixes = Vec::new();
        for address in answer {
            let IpAddr::V6(address) = *address else { continue };
            for length in [32, 40, 48, 56, 64, 96] {
                if matches!(extract_ipv4(address, length).octets(), [192, 0, 0, 170 | 171]) {
                    prefixes.extend(Ipv6Net::new(address, length));
                }
            }
        }
        Self(prefixes)
    }

    /// Returns `address` under each prefix, or under `64:ff9b::/96` if none was discovered.
    pub fn synthesize(&self, address: Ipv4Addr) -> Vec<IpAddr> {
        let prefixes = if self.0.is_empty() { &[WELL_KNOWN][..] } else { &self.0 };
        let embed = |prefix: &Ipv6Net| {
            let mut octets = prefix.network().octets();
            for (index, octet) in list_octet_indices(prefix.prefix_len()).zip(address.octets()) {
                octets[index] = octet;
            }
            IpAddr::from(octets)
        };
        prefixes.iter().map(embed).collect()
    }

    pub fn translations(&self, address: IpAddr) -> impl Iterator<Item = IpAddr> {
        self.0.iter().filter_map(move |prefix| match address {
            IpAddr::V6(v6) if prefix.contains(&v6) => Some(extract_ipv4(v6, prefix.prefix_len()).into()),
            _ => None,
        })
    }
}

/// The IPv4 address inside one under `64:ff9b::/96`, which needs no discovery.
pub fn well_known(address: IpAddr) -> Option<IpAddr> {
    match address {
        IpAddr::V6(v6) if WELL_KNOWN.contains(&v6) => Some(extract_ipv4(v6, 96).into()),
        _ => None,
    }
}

fn extract_ipv4(address: Ipv6Addr, prefix_length: u8) -> Ipv4Addr {
    let octets = list_octet_indices(prefix_length).map(|index| address.octets()[index]);
    Ipv4Addr::from_bits(octets.fold(0, |bits, octet| bits << 8 | u32::from(octet)))
}

/// RFC 6052: the IPv4 address takes the four octets after the prefix, skipping octet 8.
fn list_octet_indices(prefix_length: u8) -> impl Iterator<Item = usize> {
    (usize::from(prefix_length / 8)..16).filter(|index| *index != 8).take(4)
}
