//! One entry of `resolvers` or `fallbackResolvers`.

use std::{fmt, net::IpAddr, sync::Arc};

use super::{
    range::{parse_port, split_port},
    value::{Entry, Kind},
};
use crate::{
    messages::{LocalizedText, config as messages},
    policy::{address, host::Host},
};

const DEFAULT_PATH: &str = "/dns-query";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolver {
    pub protocol: Protocol,
    /// Where to connect. A name is looked up by the system.
    pub server: Host,
    pub port: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Protocol {
    Udp,
    Tcp,
    Tls { name: Arc<str> },
    Https { name: Arc<str>, path: Arc<str> },
}

impl Protocol {
    pub fn is_encrypted(&self) -> bool {
        !matches!(self, Self::Udp | Self::Tcp)
    }

    fn scheme_and_port(&self) -> (&'static str, u16) {
        match self {
            Self::Udp => ("udp", 53),
            Self::Tcp => ("tcp", 53),
            Self::Tls { .. } => ("tls", 853),
            Self::Https { .. } => ("https", 443),
        }
    }
}

impl Resolver {
    /// The URLs under which proxy settings may list a DoH resolver: with its name, and with its address.
    pub fn origins(&self) -> Vec<String> {
        let Protocol::Https { name, .. } = &self.protocol else { return Vec::new() };
        [name.to_string(), self.server.to_string()].map(|host| format!("https://{host}:{}", self.port)).into()
    }
}

impl Entry for Resolver {
    const KIND: Kind = Kind::Resolvers;

    fn security_warning(&self) -> Option<LocalizedText> {
        (!self.protocol.is_encrypted()).then(|| messages::forgeable(self))
    }

    fn parse(entry: &str) -> Result<Self, LocalizedText> {
        let (scheme, rest) = entry.split_once("://").unwrap_or(("", entry));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (name, endpoint) = authority.split_once('@').map_or((None, authority), |(name, at)| (Some(name), at));
        let (server, given_port) = split_port(endpoint);
        let port = given_port.map(parse_port).transpose()?;
        let server = match Host::parse(server) {
            Some(literal @ Host::Literal(_)) if address::parse(server).is_some() => literal,
            Some(host @ Host::Name(_)) if name.is_none() && !scheme.is_empty() => host,
            _ => return Err(messages::invalid_resolver()),
        };
        let protocol = match scheme.to_ascii_lowercase().as_str() {
            "https" => Protocol::Https { name: get_certificate_name(name, &server)?, path: parse_query_path(path)? },
            _ if path.len() > 1 => return Err(messages::invalid_resolver()),
            "tls" => Protocol::Tls { name: get_certificate_name(name, &server)? },
            "tcp" if name.is_none() => Protocol::Tcp,
            "udp" | "" if name.is_none() => Protocol::Udp,
            _ => return Err(messages::invalid_resolver()),
        };
        Ok(Self { port: port.unwrap_or(protocol.scheme_and_port().1), protocol, server })
    }
}

fn get_certificate_name(name: Option<&str>, server: &Host) -> Result<Arc<str>, LocalizedText> {
    match name.map_or(Some(server.clone()), Host::parse).ok_or_else(messages::invalid_resolver)? {
        Host::Literal(IpAddr::V6(v6)) => Err(messages::certificate_name_missing(v6)),
        host => Ok(host.to_string().into()),
    }
}

fn parse_query_path(path: &str) -> Result<Arc<str>, LocalizedText> {
    // Other paths keep their case: they often hold an account's id.
    if path.len() <= 1 || path.eq_ignore_ascii_case(DEFAULT_PATH) {
        return Ok(DEFAULT_PATH.into());
    }
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~%?=&:@+".contains(&byte);
    if path.bytes().all(is_allowed) { Ok(path.into()) } else { Err(messages::invalid_resolver()) }
}

impl fmt::Display for Resolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, default_port) = self.protocol.scheme_and_port();
        let server = self.server.to_string();
        write!(f, "{scheme}://")?;
        if let Protocol::Tls { name } | Protocol::Https { name, .. } = &self.protocol
            && **name != server
        {
            write!(f, "{name}@")?;
        }
        f.write_str(&server)?;
        if self.port != default_port {
            write!(f, ":{}", self.port)?;
        }
        if let Protocol::Https { path, .. } = &self.protocol { f.write_str(path) } else { Ok(()) }
    }
}
