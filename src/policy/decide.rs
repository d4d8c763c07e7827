//! The decision for one request: a pure function of the request, the rules and the facts.

use std::net::IpAddr;

use super::{
    address::{self, Class, Reason},
    answers::{Policy, sort_by_family},
    facts::{Answer, LookupFailure, ProbeStatus},
    host::{self, Host},
    need::{Need, Stop, Verdict, to_verdict},
    refusal::Refusal,
    request::Mode,
    route::{PeerCheck, Preamble, Route, RouteReason, Target},
};

impl<'a> Policy<'a> {
    /// Where the request may connect.
    pub fn decide(self) -> Result<Verdict, Need> {
        to_verdict(self.select_route())
    }

    /// Returns a route to the host's real public addresses, whatever the system's DNS says.
    pub fn recover(self) -> Result<Verdict, Need> {
        to_verdict(self.require_public_host().and_then(|host| match host {
            Host::Literal(address) => self.create_direct_route(&[*address]),
            Host::Name(_) => {
                let verified = self.confirm_addresses(self.lookup_result(None)?)?;
                self.create_route(Target::Addresses(verified), RouteReason::Pinned)
            }
        }))
    }

    /// Returns the route that the user may approve after `refusal`, or the refusal if there is none.
    pub fn find_approvable_route(self, refusal: Refusal) -> Result<Verdict, Need> {
        let target = self.find_approvable_target(refusal);
        to_verdict(target.and_then(|target| self.create_route(target, RouteReason::Approved)))
    }

    /// Whether `dns.lookup` should return real addresses in place of `answer`.
    pub fn may_replace(self, answer: &[IpAddr]) -> bool {
        let classes = || self.remove_bogons(answer).into_iter().map(|address| self.classify(address));
        self.rules.mode != Mode::TrustProxy
            && classes().any(|class| class == Class::Fake)
            && !classes().any(|class| matches!(class, Class::Blocked(_)))
            && self.request.name().is_some_and(|name| !host::is_local(name) && !host::is_tailnet(name))
            && !self.request.host.iter().any(|host| self.rules.allow_hosts.iter().any(|entry| entry.matches(host)))
    }

    /// Whether an HTTP proxy or a fake address shows that the request passes through a proxy.
    pub fn is_behind_proxy(self) -> bool {
        let mut answer = self.facts.system_answer.iter().flatten().flatten();
        self.request.is_proxied() || answer.any(|address| self.network().is_fake(*address))
    }

    /// Whether `hostname` mode gives the proxy this request's name. The certificate then stops an attacker's names.
    pub fn is_routable_by_name(self) -> bool {
        (self.request.is_https, self.request.port) == (true, Some(443))
            && !self.may_be_intranet()
            && !self.rules.has_incomplete_private_hosts
            && !self.facts.observations.resolves_to_private_peer()
    }

    fn routes_by_name(self) -> bool {
        self.rules.mode == Mode::Hostname && self.is_routable_by_name()
    }

    fn select_route(self) -> Result<Route, Stop> {
        if let Some(target) = &self.request.approval {
            return self.create_route(target.clone(), RouteReason::Approved);
        }
        if self.rules.find_allow_entry(self.request).is_some() {
            return self.create_allowed_route();
        }
        if let Host::Literal(address) = self.require_public_host()? {
            return self.create_literal_route(*address);
        }
        if self.request.is_proxied() {
            return self.create_proxy_route(Target::Name);
        }
        let answer = self.require_detection(self.system_answer()?)?;
        if self.may_be_fake(answer) {
            self.create_proxy_route(Target::Addresses(self.select_system_addresses(answer)?))
        } else {
            self.create_direct_route(answer)
        }
    }

    fn create_allowed_route(self) -> Result<Route, Stop> {
        let target = match self.get_loopback_addresses() {
            Some(loopback) => Target::Addresses(loopback),
            None if self.request.is_proxied() => Target::Name,
            None => Target::Addresses(sort_by_family(self.system_answer()?)),
        };
        self.create_route(target, RouteReason::Allowed)
    }

    /// RFC 6761: names under `localhost` are this machine, whatever a proxy's DNS says.
    fn get_loopback_addresses(self) -> Option<Vec<IpAddr>> {
        self.request.name().filter(|name| host::is_at_or_below(name, "localhost")).map(|_| host::LOOPBACK.to_vec())
    }

    /// Refuses a host that is known to be private without a lookup.
    fn require_public_host(self) -> Result<&'a Host, Stop> {
        let (host, port) = (self.request.host.as_ref().ok_or(Refusal::InvalidName)?, self.request.port);
        let refusal = match host {
            Host::Name(name) if host::is_local(name) => Refusal::LocalName,
            Host::Name(_) if self.rules.is_listed_private(host, port) => Refusal::ListedPrivate,
            Host::Literal(address) if let Class::Blocked(reason) = self.rules.classify(*address, port) => {
                Refusal::Blocked(*address, reason)
            }
            _ if self.machine()?.interfaces.is_none() => Refusal::InterfacesUnknown,
            // MagicDNS makes the user's own tailnet a search domain.
            _ if self.is_tailnet() && self.is_under_search_domain() == Some(true) => Refusal::LocalName,
            _ => return Ok(host),
        };
        Err(refusal.into())
    }

    /// Returns `answer` once fake-IP detection has covered it, or has timed out.
    fn require_detection(self, answer: &[IpAddr]) -> Result<&[IpAddr], Stop> {
        if self.facts.probe_status != ProbeStatus::NotProbed {
            return Ok(answer);
        }
        let early = match self.create_direct_route(answer) {
            Err(Stop::Need(need)) => return Err(need.into()),
            route => route.ok().filter(|_| !self.request.is_proxied() && !self.may_be_fake(answer)),
        };
        // An OPTIONS probe is a request, so it waits for the verdict.
        Err(Need::Detection { early: early.filter(|route| route.preamble != Preamble::OptionsProbe) }.into())
    }

    fn create_literal_route(self, address: IpAddr) -> Result<Route, Stop> {
        let route = self.create_direct_route(self.require_detection(&[address])?)?;
        if self.network().public_looking_ranges().any(|range| range.contains(&address)) {
            return Err(Refusal::Blocked(address, Reason::FakeIpRange).into());
        }
        // Many HTTP proxies refuse a tunnel to port 80, and only a peer check needs one.
        let needs_no_tunnel = self.request.is_proxied() && route.peer_check != PeerCheck::Always;
        Ok(if needs_no_tunnel { Route { target: Target::Name, ..route } } else { route })
    }

    fn create_direct_route(self, answer: &[IpAddr]) -> Result<Route, Stop> {
        let verified = self.validate_system_answer(answer)?;
        Ok(Route { verified: verified.clone(), ..self.create_route(Target::Addresses(verified), RouteReason::Direct)? })
    }

    /// `by_name` is the target at which the proxy would resolve the name itself.
    fn create_proxy_route(self, by_name: Target) -> Result<Route, Stop> {
        if self.rules.trusts_proxy() {
            return self.create_unpinned_route(by_name, RouteReason::Unverified);
        }
        let early = self.routes_by_name().then(|| self.create_route(by_name.clone(), RouteReason::Hostname));
        let early = early.transpose()?;
        let result = self.lookup_result(early.as_ref())?;
        if result.answer == (Answer::Unanswered { reachable: false }) {
            if self.request.is_proxied() {
                return self.fall_back_to_system_dns(self.refuse_unreachable());
            }
            if self.rules.allows_unverified_fallback() {
                return self.create_unpinned_route(by_name, RouteReason::Unverified);
            }
        }
        match (self.verify_addresses(result)?, early) {
            // With one family unanswered, the proxy could select a private address of that family.
            ((verified, true), Some(by_name)) => Ok(Route { verified, ..by_name }),
            _ if self.facts.observations.is_tunnel_refused => self.fall_back_to_system_dns(Refusal::Unpinnable),
            _ => self.create_pinned_route(self.confirm_addresses(result)?),
        }
    }

    fn create_pinned_route(self, verified: Vec<IpAddr>) -> Result<Route, Stop> {
        let target = Target::Addresses(self.add_nat64_addresses(&verified)?);
        Ok(Route { verified, ..self.create_route(target, RouteReason::Pinned)? })
    }

    /// For an HTTP proxy that blocks the resolvers, or refuses a tunnel to an address.
    fn fall_back_to_system_dns(self, otherwise: Refusal) -> Result<Route, Stop> {
        let verified = match self.facts.system_answer.as_ref().ok_or(Need::SystemAnswer)? {
            Ok(answer) if !self.may_be_fake(self.require_detection(answer)?) => self.validate_system_answer(answer)?,
            // An intranet's DNS often has no public names, and only its proxy resolves them.
            Err(LookupFailure::NotFound) => return self.create_unpinned_route(Target::Name, RouteReason::SystemDns),
            _ if self.rules.allows_unverified_fallback() => {
                return self.create_unpinned_route(Target::Name, RouteReason::Unverified);
            }
            _ if self.facts.proxy_requires_login.ok_or(Need::ProxyLogin)? => return Err(Refusal::ProxyLogin.into()),
            _ => return Err(otherwise.into()),
        };
        let route = match self.facts.observations.is_tunnel_refused {
            true => self.create_unpinned_route(Target::Name, RouteReason::SystemDns)?,
            false if self.routes_by_name() => self.create_route(Target::Name, RouteReason::Hostname)?,
            false => return self.create_pinned_route(verified),
        };
        Ok(Route { verified, ..route })
    }

    /// For a name that the proxy resolves because no pinned route is available.
    fn create_unpinned_route(self, by_name: Target, reason: RouteReason) -> Result<Route, Stop> {
        match () {
            () if self.facts.observations.resolves_to_private_peer() => Err(Refusal::PrivatePeer.into()),
            () if self.is_tailnet() => Err(Refusal::LocalName.into()),
            () if self.rules.has_incomplete_private_hosts => Err(Refusal::Unpinnable.into()),
            () => self.create_route(by_name, reason),
        }
    }

    fn find_approvable_target(self, refusal: Refusal) -> Result<Target, Stop> {
        // Any other unknown name is usually a typo, and its owner could direct the proxy anywhere.
        let is_intranet =
            refusal.is_private() || self.is_tailnet() || self.machine()?.is_under_search_domain == Some(true);
        if !refusal.can_be_allowed(self.request) || !is_intranet || refusal == Refusal::PrivatePeer {
            return Err(refusal.into());
        }
        let only_proxy_resolves = refusal == Refusal::ListedPrivate || matches!(self.facts.system_answer, Some(Err(_)));
        let addresses = match (refusal.address(), self.get_loopback_addresses()) {
            (Some(address), _) => vec![address],
            (_, Some(loopback)) => loopback,
            _ if self.request.is_proxied() && only_proxy_resolves => return Ok(Target::Name),
            _ => sort_by_family(self.system_answer()?),
        };
        let is_filtered = self.request.name().is_some() && addresses.iter().any(IpAddr::is_unspecified);
        if is_filtered || addresses.iter().copied().any(address::is_cloud_metadata) {
            return Err(refusal.into());
        }
        Ok(Target::Addresses(addresses))
    }
}
