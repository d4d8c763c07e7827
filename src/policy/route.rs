//! Where a request may connect, and the checks that keep a proxy from connecting elsewhere.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::{address, nat64};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub target: Target,
    pub reason: RouteReason,
    /// The public addresses that verification found.
    pub verified: Vec<IpAddr>,
    pub preamble: Preamble,
    pub peer_check: PeerCheck,
    /// Overrides `NODE_TLS_REJECT_UNAUTHORIZED=0`.
    pub verifies_certificate: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Addresses(Vec<IpAddr>),
    /// The HTTP proxy receives the URL's host.
    Name,
}

impl Target {
    pub fn addresses(&self) -> &[IpAddr] {
        match self {
            Self::Addresses(addresses) => addresses,
            Self::Name => &[],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum RouteReason {
    /// The host is in `allowHosts`.
    Allowed,
    /// The user approved the host in the chat.
    Approved,
    /// The URL's literal or the system's answer is a real public address.
    Direct,
    /// The name is verified, and the proxy resolves it.
    Hostname,
    /// The connection goes to the verified address.
    Pinned,
    /// The HTTP proxy accepts only names, and the system's DNS has no private address for this one.
    SystemDns,
    Unverified,
}

/// How a connection starts, so that a sniffing proxy can't replace its destination with the hostname.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Preamble {
    #[default]
    None,
    /// A parallel handshake with a nonexistent SNI shows whether the proxy connects to the sniffed name.
    SniProbe,
    /// Most servers ignore a leading CRLF, and sniffers fail to parse it.
    LeadingCrlf,
    /// An `OPTIONS` request whose Host header is the address. Sniffers read only the first request.
    OptionsProbe,
    /// One byte is sent, and the rest after the sniffer's timeout.
    DelayedWrite,
}

/// Whether the TCP table is searched for a private peer of a proxy on this machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PeerCheck {
    None,
    /// Not needed at decision time. A lookup that runs while the connection opens can make it necessary.
    IfRemapped,
    Always,
}

impl Route {
    /// The addresses that DSH's own check can classify correctly. Empty unless the route is direct.
    pub fn list_provider_check_addresses(&self) -> Vec<IpAddr> {
        if self.reason != RouteReason::Direct {
            return Vec::new();
        }
        let untranslated = self.target.addresses().iter().map(|&address| nat64::well_known(address).unwrap_or(address));
        untranslated.filter(|&address| address::find_special_purpose(address).is_none()).collect()
    }
}
