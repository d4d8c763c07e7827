//! The host part of a URL: a DNS name or an IP literal.

use std::{
    fmt,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    sync::Arc,
};

use super::address;

pub const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

const LOCAL_SUFFIXES: [&str; 12] = [
    "local",
    "localhost",
    "localdomain",
    "lan",
    "home",
    "corp",
    "intranet",
    "internal",
    "arpa",
    "test",
    "invalid",
    "example",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Host {
    /// Lower case ASCII, with no trailing dot.
    Name(Arc<str>),
    Literal(IpAddr),
}

impl Host {
    /// `localhost`, `127.0.0.1` and `[::1]`, which entries treat as one host.
    pub fn is_localhost(&self) -> bool {
        match self {
            Self::Name(name) => &**name == "localhost",
            Self::Literal(address) => LOOPBACK.contains(address),
        }
    }

    /// Reads a host as a URL parser does, so `0x7f.1` is a literal and `例子.cn` is punycode.
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > 1024 {
            return None;
        }
        if let Some(literal) = address::parse(text) {
            return Some(Self::Literal(address::unmapped(literal)));
        }
        match url::Host::parse(text).ok()? {
            url::Host::Ipv4(v4) => Some(Self::Literal(v4.into())),
            url::Host::Ipv6(v6) => Some(Self::Literal(address::unmapped(v6.into()))),
            url::Host::Domain(name) => {
                let name = name.trim_suffix('.');
                is_dns_name(name).then(|| Self::Name(name.into()))
            }
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Literal(IpAddr::V4(v4)) => write!(f, "{v4}"),
            Self::Literal(IpAddr::V6(v6)) => write!(f, "[{v6}]"),
        }
    }
}

/// URLs also admit `*`, `,` and quotes, which would change their meaning in an `allowHosts` entry.
fn is_dns_name(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    name.len() <= 253 && !name.starts_with('-') && name.split('.').all(is_label)
}

pub fn is_below(name: &str, domain: &str) -> bool {
    name.strip_suffix(domain).is_some_and(|rest| rest.ends_with('.'))
}

pub fn is_at_or_below(name: &str, domain: &str) -> bool {
    name == domain || is_below(name, domain)
}

pub fn is_local(name: &str) -> bool {
    !name.contains('.') || has_local_suffix(name)
}

pub fn has_local_suffix(name: &str) -> bool {
    LOCAL_SUFFIXES.iter().any(|suffix| is_at_or_below(name, suffix))
}

/// A Tailscale name: private inside its tailnet, and public only through Funnel.
pub fn is_tailnet(name: &str) -> bool {
    is_at_or_below(name, "ts.net")
}

/// The names that clouds give their metadata service. Behind a proxy, the address may not show.
pub fn is_cloud_metadata(name: &str) -> bool {
    matches!(name.split('.').next(), Some("metadata" | "instance-data"))
}

/// Decodes the punycode labels of a name that `Host::parse` accepted.
pub fn to_unicode(name: &str) -> String {
    if name.contains("xn--") { url::quirks::domain_to_unicode(name) } else { name.into() }
}
