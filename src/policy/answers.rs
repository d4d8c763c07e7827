//! Validates the answers of the system's DNS and of the resolvers.

use std::net::IpAddr;

use super::{
    address::{self, Class, Reason},
    facts::{Answer, Facts, LookupResult, Machine, ProbeStatus, ResolverFilter, Scope, Source, Tier},
    host::{self, Host},
    nat64,
    need::{Need, Stop},
    network::Network,
    refusal::Refusal,
    request::{Mode, Request, Rules},
    route::Route,
};

#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub request: &'a Request,
    pub rules: &'a Rules,
    pub facts: &'a Facts,
}

impl<'a> Policy<'a> {
    pub(super) fn machine(self) -> Result<&'a Machine, Need> {
        self.facts.machine.as_ref().ok_or(Need::Machine)
    }

    pub fn network(self) -> Network<'a> {
        let interfaces = self.facts.machine.as_ref().and_then(|machine| machine.interfaces.as_deref());
        let interfaces = interfaces.unwrap_or_default();
        Network { rules: self.rules, port: self.request.port, detection: &self.facts.detection, interfaces }
    }

    /// `None` if the search domains could not be read.
    pub(super) fn is_under_search_domain(self) -> Option<bool> {
        self.facts.machine.as_ref()?.is_under_search_domain
    }

    pub(super) fn is_tailnet(self) -> bool {
        self.request.name().is_some_and(host::is_tailnet)
    }

    pub(super) fn may_be_intranet(self) -> bool {
        self.is_under_search_domain() != Some(false) || self.is_tailnet()
    }

    pub(super) fn system_answer(self) -> Result<&'a [IpAddr], Stop> {
        if let Some(Host::Literal(address)) = &self.request.host {
            return Ok(std::slice::from_ref(address));
        }
        let answer = self.facts.system_answer.as_ref().ok_or(Need::SystemAnswer)?;
        answer.as_deref().map_err(|failure| Stop::LookupFailed(*failure))
    }

    /// A false positive costs only a verification.
    pub(super) fn may_be_fake(self, answer: &[IpAddr]) -> bool {
        let network = self.network();
        let range_may_look_public =
            self.facts.probe_status == ProbeStatus::Unanswered || network.public_looking_ranges().next().is_some();
        answer.iter().any(|address| match network.classify(*address) {
            Class::Public => range_may_look_public,
            class => class == Class::Fake,
        })
    }

    pub(super) fn validate_system_answer(self, answer: &[IpAddr]) -> Result<Vec<IpAddr>, Stop> {
        let mut addresses =
            self.require_public(answer, |address, reason| self.refuse_system_address(address, reason))?;
        if matches!(self.facts.nat64, Some(Err(_))) {
            addresses.retain(|address| address.is_ipv4() || nat64::well_known(*address).is_some());
        }
        if addresses.is_empty() { Err(Refusal::Nat64Unknown.into()) } else { Ok(addresses) }
    }

    /// For each family, returns its public addresses if it has any, else its fake addresses.
    pub(super) fn select_system_addresses(self, answer: &[IpAddr]) -> Result<Vec<IpAddr>, Stop> {
        self.discover_nat64(answer)?;
        let mut addresses = self.remove_bogons(answer);
        let mut has_public = [false; 2];
        for &address in &addresses {
            match self.classify(address) {
                Class::Blocked(reason) => return Err(self.refuse_system_address(address, reason).into()),
                Class::Public => has_public[usize::from(address.is_ipv6())] = true,
                Class::Fake => {}
            }
        }
        addresses
            .retain(|&address| self.classify(address) == Class::Public || !has_public[usize::from(address.is_ipv6())]);
        if addresses.is_empty() { Err(Refusal::NoAddress.into()) } else { Ok(addresses) }
    }

    fn refuse_system_address(self, address: IpAddr, reason: Reason) -> Refusal {
        if self.facts.is_in_hosts_file { Refusal::HostsFile(address) } else { Refusal::Blocked(address, reason) }
    }

    pub(super) fn lookup_result(self, early: Option<&Route>) -> Result<&'a LookupResult, Stop> {
        if !self.rules.has_resolvers {
            return Err(Refusal::NoResolvers.into());
        }
        let filter = if self.may_be_intranet() { ResolverFilter::Primary } else { ResolverFilter::All };
        let scope = Scope { filter, is_optional: self.request.is_proxied() };
        Ok(self.facts.result.as_ref().ok_or_else(|| Need::Lookup { scope, early: early.cloned() })?)
    }

    fn second_answer(self, first: &Source) -> Result<&'a Answer, Need> {
        let scope = Scope { filter: ResolverFilter::PeersOf(first.clone()), is_optional: true };
        Ok(&self.facts.second_result.as_ref().ok_or(Need::Lookup { scope, early: None })?.answer)
    }

    /// Returns the name's public addresses, and whether both families were answered.
    pub(super) fn verify_addresses(self, result: &LookupResult) -> Result<(Vec<IpAddr>, bool), Stop> {
        match (self.validate_answer(&result.answer), &result.source) {
            // Some sites return these only to resolvers that omit the client's subnet.
            (
                Err(Stop::Refuse(
                    refusal @ (Refusal::NoSuchName
                    | Refusal::NoAddress
                    | Refusal::DnsFilter
                    | Refusal::VerifiedBlocked(_, Reason::Loopback | Reason::Unspecified)),
                )),
                Some(source),
            ) => match self.validate_answer(self.second_answer(source)?) {
                Err(Stop::Refuse(_)) => Err(refusal.into()),
                second => second,
            },
            (first, _) => first,
        }
    }

    /// Returns the addresses to connect to. The fallback tier may be poisoned, so two of its resolvers must agree.
    pub(super) fn confirm_addresses(self, result: &LookupResult) -> Result<Vec<IpAddr>, Stop> {
        let (mut addresses, _) = self.verify_addresses(result)?;
        if let Some(source) = &result.source
            && source.tier == Tier::Fallback
            && matches!(self.rules.mode, Mode::Auto | Mode::Hostname)
            && let second @ (Answer::Addresses { .. } | Answer::NoSuchName | Answer::NoAddress) =
                self.second_answer(source)?
        {
            let ((first, _), (second, _)) = (self.validate_answer(&result.answer)?, self.validate_answer(second)?);
            addresses.retain(|address| first.contains(address) && second.contains(address));
        }
        if addresses.is_empty() { Err(Refusal::Disputed.into()) } else { Ok(addresses) }
    }

    fn validate_answer(self, answer: &Answer) -> Result<(Vec<IpAddr>, bool), Stop> {
        let refusal = match answer {
            Answer::Addresses { addresses, complete } => {
                return Ok((self.require_public(addresses, Refusal::VerifiedBlocked)?, *complete));
            }
            Answer::NoSuchName => Refusal::NoSuchName,
            Answer::NoAddress => Refusal::NoAddress,
            Answer::Unanswered { reachable: true } => Refusal::ResolversFailed,
            Answer::Unanswered { reachable: false } => self.refuse_unreachable(),
        };
        Err(refusal.into())
    }

    pub(super) fn refuse_unreachable(self) -> Refusal {
        match self.is_under_search_domain() {
            Some(true) => Refusal::PrimariesUnreachable,
            _ => Refusal::ResolversUnreachable,
        }
    }

    /// Returns the answer without its bogons, unless some address is not public.
    fn require_public(
        self,
        answer: &[IpAddr],
        refuse: impl Fn(IpAddr, Reason) -> Refusal,
    ) -> Result<Vec<IpAddr>, Stop> {
        if self.request.name().is_some() && !answer.is_empty() && answer.iter().all(IpAddr::is_unspecified) {
            return Err(Refusal::DnsFilter.into());
        }
        self.discover_nat64(answer)?;
        let usable = self.remove_bogons(answer);
        for &address in if usable.is_empty() { answer } else { &usable } {
            match self.classify(address) {
                Class::Public => {}
                Class::Fake => return Err(refuse(address, Reason::FakeIpRange).into()),
                Class::Blocked(reason) => return Err(refuse(address, reason).into()),
            }
        }
        if usable.is_empty() { Err(Refusal::NoAddress.into()) } else { Ok(usable) }
    }

    /// A failed discovery refuses nothing here, because it often fails behind fake-IP DNS.
    fn discover_nat64(self, answer: &[IpAddr]) -> Result<(), Need> {
        let may_be_translated = |address: IpAddr| {
            address.is_ipv6() && self.network().is_detectable(address) && nat64::well_known(address).is_none()
        };
        let is_needed =
            self.facts.nat64.is_none() && answer.iter().copied().map(address::unmapped).any(may_be_translated);
        if is_needed { Err(Need::Nat64) } else { Ok(()) }
    }

    /// On an IPv6-only network, IPv4 addresses are reachable only through NAT64.
    pub(super) fn add_nat64_addresses(self, addresses: &[IpAddr]) -> Result<Vec<IpAddr>, Need> {
        let mut all = addresses.to_vec();
        if self.network().is_ipv6_only() {
            let prefixes = self.facts.nat64.clone().ok_or(Need::Nat64)?.unwrap_or_default();
            for address in addresses {
                if let IpAddr::V4(v4) = address {
                    all.extend(prefixes.synthesize(*v4));
                }
            }
        }
        Ok(sort_by_family(&all))
    }

    fn translate(self, address: IpAddr) -> impl Iterator<Item = IpAddr> {
        let discovered = self.facts.nat64.iter().flatten().flat_map(move |prefixes| prefixes.translations(address));
        discovered.chain(nat64::well_known(address))
    }

    /// An address under a NAT64 prefix has the class of its embedded IPv4 address.
    pub(super) fn classify(self, address: IpAddr) -> Class {
        let network = self.network();
        let mut embedded = self.translate(address).map(|embedded| network.classify(embedded)).peekable();
        match network.classify(address) {
            class @ (Class::Fake | Class::Blocked(Reason::OwnInterface | Reason::Neighbour | Reason::Listed)) => class,
            class if embedded.peek().is_none() => class,
            _ if embedded.all(|class| class == Class::Public) => Class::Public,
            _ => Class::Blocked(Reason::Nat64),
        }
    }

    /// Also removes the unroutable addresses that DNS64 synthesizes from fake ones.
    pub(super) fn remove_bogons(self, addresses: &[IpAddr]) -> Vec<IpAddr> {
        let mut usable = sort_by_family(addresses);
        usable.retain(|&address| {
            !address::is_bogon(address) && !self.translate(address).any(|embedded| self.network().is_fake(embedded))
        });
        usable
    }
}

/// Returns the distinct addresses, IPv4 first.
pub(super) fn sort_by_family(addresses: &[IpAddr]) -> Vec<IpAddr> {
    let mut sorted = Vec::with_capacity(addresses.len());
    for address in addresses.iter().copied().map(address::unmapped) {
        if !sorted.contains(&address) {
            sorted.push(address);
        }
    }
    sorted.sort_by_key(IpAddr::is_ipv6);
    sorted
}
