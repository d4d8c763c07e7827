//! The inputs of a decision that the caller provides: one request, and the user's rules.

use std::net::IpAddr;

use super::{
    address::{self, Class, FakeIpRanges, Reason},
    entry::HostEntry,
    host::Host,
    route::Target,
};

#[derive(Clone, Debug)]
pub struct Request {
    /// As the caller wrote it.
    pub hostname: String,
    /// `None` if `hostname` is invalid.
    pub host: Option<Host>,
    pub is_https: bool,
    /// `None` if the caller gave only a hostname.
    pub port: Option<u16>,
    /// The host of the HTTP proxy that the request goes through.
    pub proxy: Option<String>,
    /// Sending the request twice has no side effect.
    pub is_repeatable: bool,
    /// The target that the user approved for this host and port.
    pub approval: Option<Target>,
}

impl Request {
    /// Without a scheme, the stricter one applies: plain http.
    pub fn from_hostname(hostname: &str) -> Self {
        Self {
            hostname: hostname.into(),
            host: Host::parse(hostname),
            is_https: false,
            port: None,
            proxy: None,
            is_repeatable: true,
            approval: None,
        }
    }

    pub fn from_url(url: &url::Url) -> Self {
        let request = Self::from_hostname(url.host_str().unwrap_or_default());
        Self { is_https: url.scheme() == "https", port: url.port_or_known_default(), ..request }
    }

    pub fn with_method(self, method: &str, has_body: bool) -> Self {
        Self { is_repeatable: matches!(method, "GET" | "HEAD" | "OPTIONS") && !has_body, ..self }
    }

    pub fn name(&self) -> Option<&str> {
        if let Some(Host::Name(name)) = &self.host { Some(name) } else { None }
    }

    pub fn is_proxied(&self) -> bool {
        self.proxy.is_some()
    }

    /// `host:port`, which is also the narrowest `allowHosts` entry for the request.
    pub fn authority(&self) -> String {
        let host = self.host.as_ref().map_or_else(|| self.hostname.clone(), Host::to_string);
        self.port.map_or_else(|| host.clone(), |port| format!("{host}:{port}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Auto,
    Hostname,
    RealIp,
    TrustProxy,
}

/// The settings that decisions depend on.
#[derive(Clone, Debug)]
pub struct Rules {
    pub fake_ip_ranges: FakeIpRanges,
    pub mode: Mode,
    pub allow_hosts: Vec<HostEntry>,
    pub private_hosts: Vec<HostEntry>,
    /// `privateHosts` has an error, so any name may be one that the user meant to list.
    pub has_incomplete_private_hosts: bool,
    pub has_resolvers: bool,
    pub fallback_to_fake_ip: bool,
}

impl Rules {
    /// Uses only the settings. `privateHosts` takes precedence, because some LANs use a default fake-IP range.
    pub fn classify(&self, address: IpAddr, port: Option<u16>) -> Class {
        if self.is_listed_private(&Host::Literal(address::unmapped(address)), port) {
            return Class::Blocked(Reason::Listed);
        }
        self.fake_ip_ranges.classify(address)
    }

    pub fn is_listed_private(&self, host: &Host, port: Option<u16>) -> bool {
        self.private_hosts.iter().any(|entry| entry.blocks(host, port))
    }

    pub fn find_allow_entry(&self, request: &Request) -> Option<&HostEntry> {
        let host = request.host.as_ref()?;
        self.allow_hosts.iter().find(|entry| entry.allows(host, request.port))
    }

    /// Whether names go to the proxy with no verification.
    pub fn trusts_proxy(&self) -> bool {
        self.mode == Mode::TrustProxy && !self.has_incomplete_private_hosts
    }

    /// Whether names go to the proxy unverified while no resolver responds.
    pub fn allows_unverified_fallback(&self) -> bool {
        self.fallback_to_fake_ip && !self.has_incomplete_private_hosts
    }

    /// While `privateHosts` has an error, its previous entries still apply.
    pub fn inherit_private_hosts(&mut self, previous: &Self) {
        if self.has_incomplete_private_hosts {
            let current: std::collections::HashSet<_> = self.private_hosts.iter().map(ToString::to_string).collect();
            let missing = previous.private_hosts.iter().filter(|entry| !current.contains(&entry.to_string()));
            self.private_hosts.extend(missing.cloned());
        }
    }
}
