//! Selects the checks that hold a proxy to a route's target.

use std::net::IpAddr;

use super::{
    answers::Policy,
    facts::Path,
    need::{Need, Stop},
    observations::MAX_PRIVATE_PEERS,
    refusal::Refusal,
    request::Mode,
    route::{PeerCheck, Preamble, Route, RouteReason, Target},
};

impl Policy<'_> {
    pub(super) fn create_route(self, target: Target, reason: RouteReason) -> Result<Route, Stop> {
        if self.facts.observations.address_peer_count >= MAX_PRIVATE_PEERS {
            return Err(Refusal::PrivatePeer.into());
        }
        let peer_check = self.select_peer_check(&target, reason)?;
        let preamble = self.select_preamble(&target, reason, peer_check);
        // A proxy on a router is undetectable, so only a private host that is reached directly is exempt.
        let is_exempt = matches!(reason, RouteReason::Allowed | RouteReason::Approved)
            && !self.request.is_proxied()
            && !target.addresses().iter().any(|address| self.network().is_fake(*address));
        Ok(Route { target, reason, verified: Vec::new(), preamble, peer_check, verifies_certificate: !is_exempt })
    }

    /// The TCP table shows a proxy's connections only if the proxy runs on this machine.
    fn select_peer_check(self, target: &Target, reason: RouteReason) -> Result<PeerCheck, Need> {
        let is_by_name = match reason {
            RouteReason::Direct | RouteReason::Pinned => false,
            // Over plain http, no moment before the request proves that the proxy has connected.
            RouteReason::Hostname | RouteReason::SystemDns if self.request.is_https => true,
            _ => return Ok(PeerCheck::None),
        };
        let paths = target.addresses().iter().map(|address| self.get_path(*address)).collect::<Result<Vec<_>, _>>()?;
        let uses_tun = paths.iter().filter_map(|path| path.source).any(|source| self.network().is_tun(source));
        let is_proxy_local = match &self.request.proxy {
            Some(hostname) => self.network().is_this_machine(hostname),
            None => uses_tun,
        };
        // With an HTTP proxy and a TUN, other programs query the proxy's DNS for this name, and we do not.
        let is_remappable = self.facts.observations.is_remappable
            || paths.iter().any(|path| path.is_remappable)
            || (uses_tun && self.request.is_proxied());
        Ok(match is_proxy_local {
            false => PeerCheck::None,
            true if is_by_name || is_remappable => PeerCheck::Always,
            true => PeerCheck::IfRemapped,
        })
    }

    fn get_path(self, address: IpAddr) -> Result<Path, Need> {
        self.facts.paths.get(&address).copied().ok_or(Need::Path(address))
    }

    fn select_preamble(self, target: &Target, reason: RouteReason, peer_check: PeerCheck) -> Preamble {
        let observations = &self.facts.observations;
        let needs_address = matches!(reason, RouteReason::Direct | RouteReason::Pinned | RouteReason::Approved)
            && target.addresses().iter().any(|address| !address.is_loopback());
        // With a literal, a sniffer finds no name to resolve.
        let can_be_sniffed = needs_address && self.request.name().is_some();
        if self.request.is_https {
            // The last attempt after a private peer rules out a sniffer as its cause.
            let is_last_attempt = observations.address_peer_count == MAX_PRIVATE_PEERS - 1;
            let expects_proxy = self.rules.mode == Mode::RealIp || !self.facts.detection.samples.is_empty();
            return match reason {
                _ if !can_be_sniffed => Preamble::None,
                _ if is_last_attempt => Preamble::DelayedWrite,
                RouteReason::Direct if !expects_proxy => Preamble::None,
                _ if observations.is_sniffed => Preamble::DelayedWrite,
                _ => Preamble::SniProbe,
            };
        }
        let minimum = match peer_check {
            // The reply to the probe proves that the proxy has connected.
            PeerCheck::Always if needs_address => Preamble::OptionsProbe,
            _ if !can_be_sniffed => return Preamble::None,
            // A rejected CRLF shows only after the request was sent.
            _ if self.request.is_repeatable => Preamble::LeadingCrlf,
            _ => Preamble::OptionsProbe,
        };
        minimum.max(observations.http_preamble)
    }
}
