//! Classifies an address on this machine's network, given its interfaces and the detected fake-IP ranges.

use std::{collections::BTreeSet, net::IpAddr};

use ipnet::IpNet;

use super::{
    address::{self, Class, Reason, get_enclosing_range},
    host::Host,
    nat64,
    request::Rules,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interface {
    pub address: IpAddr,
    pub subnet: IpNet,
    /// It has a hardware address, so it is neither a TUN nor loopback.
    pub is_physical: bool,
}

impl Interface {
    pub fn new(address: IpAddr, prefix_length: u8, is_physical: bool) -> Self {
        // Tunnels use shorter prefixes to capture all traffic. DHCPv6 assigns a /128 on a /64 link.
        let ipv4_length = if (8..32).contains(&prefix_length) { prefix_length } else { 32 };
        let ipv6_length = if (32..64).contains(&prefix_length) { prefix_length } else { 64 };
        Self { address, subnet: get_enclosing_range(address, ipv4_length, ipv6_length), is_physical }
    }
}

/// The result of fake-IP detection.
#[derive(Clone, Debug, Default)]
pub struct Detection {
    /// Fake addresses that the system's DNS returned for nonexistent names. Empty without fake-IP DNS.
    pub samples: Vec<IpAddr>,
}

impl Detection {
    /// Fake-IP DNS gives each name a distinct address from one range. Captive portals and ad servers repeat theirs.
    pub fn from_answers(answers: &[Vec<IpAddr>]) -> Self {
        let find_samples = |is_ipv4| {
            let samples: BTreeSet<_> = answers.iter().filter_map(|answer| get_only_address(answer, is_ipv4)).collect();
            let (&lowest, &highest) = samples.first().zip(samples.last())?;
            let is_fake = samples.len() == answers.len()
                && get_enclosing_range(lowest, 8, 32).contains(&highest)
                && address::find_forbidden_overlap(&get_enclosing_range(lowest, 16, 64)).is_none();
            is_fake.then_some([lowest, highest])
        };
        Self { samples: [true, false].into_iter().filter_map(find_samples).flatten().collect() }
    }
}

/// Fake-IP DNS returns one address per family.
fn get_only_address(answer: &[IpAddr], is_ipv4: bool) -> Option<IpAddr> {
    let usable = answer.iter().copied().map(address::unmapped).filter(|address| !address::is_bogon(*address));
    let mut family = usable.filter(|address| address.is_ipv4() == is_ipv4 && nat64::well_known(*address).is_none());
    family.next().filter(|first| family.all(|other| other == *first))
}

#[derive(Clone, Copy)]
pub struct Network<'a> {
    pub rules: &'a Rules,
    /// The URL's port, because an entry of `privateHosts` may be limited to some ports.
    pub port: Option<u16>,
    pub detection: &'a Detection,
    pub interfaces: &'a [Interface],
}

impl<'a> Network<'a> {
    pub fn classify(self, address: IpAddr) -> Class {
        let address = address::unmapped(address);
        let configured = self.rules.classify(address, self.port);
        let is_own = self.is_own(address);
        match configured {
            Class::Public | Class::Fake if is_own => Class::Blocked(Reason::OwnInterface),
            Class::Fake | Class::Blocked(Reason::Listed) => configured,
            _ if !is_own && self.is_detected(address) => Class::Fake,
            Class::Public if self.find_links(address).next().is_some() => Class::Blocked(Reason::Neighbour),
            _ => configured,
        }
    }

    pub fn is_fake(self, address: IpAddr) -> bool {
        self.classify(address) == Class::Fake
    }

    /// The ranges that the settings lack: each sample's /16 or /64, or the wider subnet of its TUN.
    pub fn detected_ranges(self) -> Vec<IpNet> {
        let get_range = |sample| {
            let enclosing = get_enclosing_range(sample, 16, 64);
            let mut subnets = self.find_links(sample).map(|interface| interface.subnet);
            subnets.find(|subnet| subnet.contains(&enclosing)).unwrap_or(enclosing)
        };
        IpNet::aggregate(&self.unlisted_samples().map(get_range).collect())
    }

    /// The bounds of a detected range in public address space are unknown, so its whole /8 or /16 may be fake.
    pub fn public_looking_ranges(self) -> impl Iterator<Item = IpNet> {
        let samples = self.unlisted_samples().filter(|sample| address::find_special_purpose(*sample).is_none());
        samples.map(|sample| get_enclosing_range(sample, 8, 16))
    }

    /// Whether fake-IP detection can change the class of `address`.
    pub fn is_detectable(self, address: IpAddr) -> bool {
        let address = address::unmapped(address);
        !self.rules.fake_ip_ranges.is_fake(address)
            && !address::is_bogon(address)
            && address::find_forbidden_overlap(&address.into()).is_none()
            && !self.find_links(address).any(|interface| interface.is_physical)
    }

    /// Whether a connection from `source` enters a TUN, and so may pass through a proxy on this machine.
    pub fn is_tun(self, source: IpAddr) -> bool {
        let is_source = |interface: &Interface| !interface.is_physical && interface.address == source;
        !source.is_loopback() && self.interfaces.iter().any(is_source)
    }

    pub fn is_this_machine(self, hostname: &str) -> bool {
        match Host::parse(hostname) {
            Some(Host::Literal(address)) => address.is_loopback() || address.is_unspecified() || self.is_own(address),
            host => host.is_some_and(|host| host.is_localhost()),
        }
    }

    /// Whether the physical interfaces have a routable IPv6 address and no routable IPv4 address.
    pub fn is_ipv6_only(self) -> bool {
        let physical = self.interfaces.iter().filter(|interface| interface.is_physical);
        let routable = physical.filter(|it| address::find_special_purpose(it.address) != Some(Reason::LinkLocal));
        routable.map(|interface| interface.address.is_ipv6()).reduce(|all, is_ipv6| all && is_ipv6) == Some(true)
    }

    fn is_own(self, address: IpAddr) -> bool {
        self.interfaces.iter().any(|interface| interface.address == address)
    }

    /// Only the proxy's own TUN may share a subnet with a detected range. Any other interface is a real network.
    fn is_detected(self, address: IpAddr) -> bool {
        let is_proxy_tun = |interface: &Interface| {
            !interface.is_physical && self.detection.samples.iter().any(|sample| interface.subnet.contains(sample))
        };
        self.unlisted_samples().next().is_some()
            && self.detected_ranges().iter().any(|range| range.contains(&address))
            && self.find_links(address).all(is_proxy_tun)
    }

    fn unlisted_samples(self) -> impl Iterator<Item = IpAddr> {
        self.detection.samples.iter().copied().filter(move |sample| self.is_detectable(*sample))
    }

    fn find_links(self, address: IpAddr) -> impl Iterator<Item = &'a Interface> {
        self.interfaces.iter().filter(move |interface| interface.subnet.contains(&address))
    }
}
