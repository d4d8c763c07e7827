//! One entry of `allowHosts` or `privateHosts`, and the hosts that it matches.

use std::{fmt, net::IpAddr, ops::RangeInclusive, sync::Arc};

use ipnet::IpNet;

use super::{
    address,
    host::{self, Host},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostEntry {
    pub pattern: Pattern,
    /// `None` matches every port.
    pub ports: Option<RangeInclusive<u16>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pattern {
    Exact(Host),
    /// `*.corp.com` or `.corp.com`.
    Subdomains(Arc<str>),
    /// `+.corp.com`: the domain and its subdomains.
    Domain(Arc<str>),
    Range(IpNet),
}

impl HostEntry {
    /// For `allowHosts`. An unknown port matches only an entry without ports.
    pub fn allows(&self, host: &Host, port: Option<u16>) -> bool {
        self.ports.as_ref().is_none_or(|ports| port.is_some_and(|port| ports.contains(&port))) && self.matches(host)
    }

    /// For `privateHosts`. An unknown port matches every entry.
    pub fn blocks(&self, host: &Host, port: Option<u16>) -> bool {
        if port.is_some() { self.allows(host, port) } else { self.matches(host) }
    }

    /// In `privateHosts`, a name also matches its subdomains.
    pub fn with_subdomains(&self) -> Self {
        match &self.pattern {
            Pattern::Exact(Host::Name(name)) => Self { pattern: Pattern::Domain(name.clone()), ..self.clone() },
            _ => self.clone(),
        }
    }

    pub fn matches(&self, host: &Host) -> bool {
        match (&self.pattern, host) {
            (Pattern::Exact(exact), _) => exact == host || (exact.is_localhost() && host.is_localhost()),
            (Pattern::Subdomains(domain), Host::Name(name)) => host::is_below(name, domain),
            (Pattern::Domain(domain), Host::Name(name)) => host::is_at_or_below(name, domain),
            (Pattern::Range(range), Host::Literal(address)) => range.contains(address),
            _ => false,
        }
    }

    pub fn matches_any(&self, addresses: &[IpAddr]) -> bool {
        addresses.iter().any(|address| self.matches(&Host::Literal(address::unmapped(*address))))
    }

    pub fn shares_host(&self, other: &Self) -> bool {
        use Pattern::{Domain, Exact, Range, Subdomains};
        match (&self.pattern, &other.pattern) {
            (_, Exact(host)) => self.matches(host),
            (Exact(host), _) => other.matches(host),
            (Subdomains(ours) | Domain(ours), Subdomains(theirs) | Domain(theirs)) => {
                host::is_at_or_below(ours, theirs) || host::is_below(theirs, ours)
            }
            (Range(ours), Range(theirs)) => address::overlaps(ours, theirs),
            _ => false,
        }
    }

    /// Whether both entries match some host on the same port.
    pub fn overlaps(&self, other: &Self) -> bool {
        let shares_port = match (&self.ports, &other.ports) {
            (Some(ours), Some(theirs)) => ours.start() <= theirs.end() && theirs.start() <= ours.end(),
            _ => true,
        };
        shares_port && self.shares_host(other)
    }

    /// Whether it matches far more than one network or one owner's names.
    pub fn is_wide(&self) -> bool {
        match &self.pattern {
            Pattern::Exact(_) => false,
            Pattern::Range(range) => {
                let is_one_block = address::find_special_purpose(range.network())
                    .is_some_and(|reason| address::find_special_purpose(range.broadcast()) == Some(reason));
                range.prefix_len() < 7 || (range.prefix_len() < 16 && !is_one_block)
            }
            Pattern::Subdomains(domain) | Pattern::Domain(domain) => match domain.split_once('.') {
                None => !host::has_local_suffix(domain),
                Some((kind, country)) => {
                    country.len() == 2 && ["com", "co", "net", "org", "gov", "edu", "ac"].contains(&kind)
                }
            },
        }
    }
}

/// Internationalized names are written in Unicode.
impl fmt::Display for HostEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.pattern {
            Pattern::Exact(Host::Name(name)) => f.write_str(&host::to_unicode(name)),
            Pattern::Exact(literal) => write!(f, "{literal}"),
            Pattern::Subdomains(domain) => write!(f, "*.{}", host::to_unicode(domain)),
            Pattern::Domain(domain) => write!(f, "+.{}", host::to_unicode(domain)),
            Pattern::Range(range) => write!(f, "{range}"),
        }?;
        match &self.ports {
            None => Ok(()),
            Some(ports) if ports.start() == ports.end() => write!(f, ":{}", ports.start()),
            Some(ports) => write!(f, ":{}-{}", ports.start(), ports.end()),
        }
    }
}
