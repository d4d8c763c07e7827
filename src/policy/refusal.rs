//! Why a request is refused.

use std::net::IpAddr;

use super::{
    address::{self, Reason},
    host,
    request::Request,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    InvalidName,
    Credentials,
    LocalName,
    /// The name is in `privateHosts`.
    ListedPrivate,
    /// The URL's literal, or an address in the system's answer.
    Blocked(IpAddr, Reason),
    /// An address in a resolver's answer.
    VerifiedBlocked(IpAddr, Reason),
    HostsFile(IpAddr),
    /// The answer holds only 0.0.0.0 or `::`.
    DnsFilter,
    /// A proxy on this machine connects to a private address, whatever it is given.
    PrivatePeer,
    InterfacesUnknown,
    Nat64Unknown,
    NoSuchName,
    NoAddress,
    NoResolvers,
    ResolversFailed,
    ResolversUnreachable,
    /// The primary tier is unreachable, and the fallback tier may not receive this name.
    PrimariesUnreachable,
    /// The resolvers are unreachable because the HTTP proxy answers 407.
    ProxyLogin,
    /// The HTTP proxy accepts only names, and the system's DNS failed or returned a fake address.
    Unpinnable,
    /// The fallback resolvers share no address.
    Disputed,
}

impl Refusal {
    /// The public `reason` of the error. These values are stable.
    pub fn reason(self) -> &'static str {
        match self {
            Self::InvalidName | Self::Credentials => "invalid-url",
            Self::LocalName => "local-name",
            Self::ListedPrivate | Self::Blocked(_, Reason::Listed) | Self::VerifiedBlocked(_, Reason::Listed) => {
                "private-host"
            }
            Self::Blocked(..) | Self::VerifiedBlocked(..) | Self::HostsFile(_) | Self::PrivatePeer => "private-address",
            Self::DnsFilter => "dns-filtered",
            Self::NoSuchName | Self::NoAddress => "name-not-found",
            Self::ResolversFailed | Self::Disputed | Self::Nat64Unknown => "dns-failed",
            Self::NoResolvers | Self::ResolversUnreachable | Self::PrimariesUnreachable => "dns-unreachable",
            Self::ProxyLogin => "proxy-login-required",
            Self::InterfacesUnknown | Self::Unpinnable => "unverifiable",
        }
    }

    /// Whether the host may be an intranet host, which the user can be advised to allow.
    pub fn can_be_allowed(self, request: &Request) -> bool {
        let is_metadata = self.address().is_some_and(address::is_cloud_metadata)
            || request.name().is_some_and(host::is_cloud_metadata);
        // The real destination of these addresses is unknown.
        let is_opaque = matches!(
            self,
            Self::Blocked(_, Reason::Nat64 | Reason::FakeIpRange)
                | Self::VerifiedBlocked(_, Reason::Nat64 | Reason::FakeIpRange)
        );
        let has_no_public_answer =
            matches!(self, Self::NoSuchName | Self::NoAddress | Self::ResolversFailed | Self::PrimariesUnreachable);
        (self.is_private() || has_no_public_answer) && !is_metadata && !is_opaque
    }

    pub fn is_private(self) -> bool {
        self.address().is_some() || matches!(self, Self::LocalName | Self::ListedPrivate | Self::PrivatePeer)
    }

    pub fn address(self) -> Option<IpAddr> {
        match self {
            Self::Blocked(address, _) | Self::VerifiedBlocked(address, _) | Self::HostsFile(address) => Some(address),
            _ => None,
        }
    }
}
