//! Gathers the facts that the policy needs for one request.

pub mod connection;
pub mod context;

use std::{net::IpAddr, sync::Arc, time::Duration};

use tokio::time::{Instant, timeout};

use self::context::Context;
use crate::{
    dns::{detection::PROBE_TIMEOUT, timing::HEDGE_DELAY, wire::proxy::Proxy},
    policy::{
        Policy,
        facts::{Facts, LookupResult, Path, ProbeStatus, ResolverFilter, Scope},
        host::Host,
        need::{Need, Verdict},
        observations::{Observation, Reaction},
        refusal::Refusal,
        request::Request,
        route::Route,
    },
    system::{
        interfaces,
        lookup::{self, Lookup, Search},
    },
};

/// Selects the policy function that an evaluation runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Fetch,
    Recover,
    Approval(Refusal),
}

pub enum Progress {
    /// A handshake on this route may start before the verdict.
    Early(Route),
    Done(Verdict),
}

#[derive(Clone, Debug)]
pub enum TraceEvent {
    System(Lookup),
    Resolver { result: LookupResult, is_cached: bool },
}

pub struct Evaluation {
    pub context: Arc<Context>,
    pub request: Request,
    pub started: Instant,
    pub trace: Vec<(TraceEvent, Duration)>,
    /// The last verdict of `Goal::Fetch`, and the time until it.
    pub verdict: Option<(Verdict, Duration)>,
    proxy: Option<Proxy>,
    facts: Facts,
    early_route: Option<Route>,
    was_retried: bool,
}

impl Evaluation {
    pub fn new(context: Arc<Context>, request: Request, proxy: Option<Proxy>) -> Self {
        let (detection, observations) = (context.detector.detection(), context.observations.load(&request));
        Self {
            context,
            request,
            started: Instant::now(),
            trace: Vec::new(),
            verdict: None,
            proxy,
            facts: Facts { detection, observations, ..Facts::default() },
            early_route: None,
            was_retried: false,
        }
    }

    pub fn policy(&self) -> Policy<'_> {
        Policy { request: &self.request, rules: &self.context.settings.rules, facts: &self.facts }
    }

    /// Runs until there is a verdict, or a new early route.
    pub async fn advance(&mut self, goal: Goal) -> Progress {
        loop {
            let outcome = match goal {
                Goal::Fetch => self.policy().decide(),
                Goal::Recover => self.policy().recover(),
                Goal::Approval(refusal) => self.policy().find_approvable_route(refusal),
            };
            let need = match outcome {
                Ok(verdict) if goal == Goal::Fetch => {
                    self.verdict = Some((verdict.clone(), self.started.elapsed()));
                    return Progress::Done(verdict);
                }
                Ok(verdict) => return Progress::Done(verdict),
                Err(need) => need,
            };
            if self.read_cached(&need) {
                continue;
            }
            if let Some(early) = need.early_route().filter(|early| self.early_route.as_ref() != Some(early)) {
                return Progress::Early(self.early_route.insert(early.clone()).clone());
            }
            self.gather(need, goal).await;
        }
    }

    pub async fn decide(&mut self, goal: Goal) -> Verdict {
        loop {
            if let Progress::Done(verdict) = self.advance(goal).await {
                return verdict;
            }
        }
    }

    /// Records an event on the route of the last verdict.
    pub fn observe(&mut self, observation: Observation) -> Reaction {
        let Some((Verdict::Connect(route), _)) = &self.verdict else { return Reaction::Accept };
        let reaction = self.facts.observations.record(observation, &self.request, route);
        self.context.observations.store_event(&self.request, observation, self.facts.observations);
        self.was_retried |= reaction == Reaction::Retry;
        reaction
    }

    /// Lets later requests to the same server skip the attempts that failed.
    pub fn record_success(&self) {
        if self.was_retried {
            self.context.observations.store_server(&self.request, self.facts.observations);
        }
    }

    /// Returns whether the fact was available without waiting.
    fn read_cached(&mut self, need: &Need) -> bool {
        match need {
            Need::Detection { .. } if self.get_probe_status() != ProbeStatus::NotProbed => self.store_detection(),
            Need::Lookup { scope, .. } if let Some(result) = self.context.resolvers.get_cached(self.name(), scope) => {
                self.store_result(scope, result, None);
            }
            _ => return false,
        }
        true
    }

    async fn gather(&mut self, need: Need, goal: Goal) {
        let (started, context) = (Instant::now(), self.context.clone());
        match need {
            // The system's answer is needed next, so both are read concurrently.
            Need::Machine if goal == Goal::Fetch && !self.request.is_proxied() && self.request.name().is_some() => {
                let name = self.name().to_owned();
                let ((), machine) = tokio::join!(self.look_up_in_system(), context.system.read_machine(&name));
                self.facts.machine = Some(machine);
            }
            Need::Machine => self.facts.machine = Some(context.system.read_machine(self.name()).await),
            Need::SystemAnswer => self.look_up_in_system().await,
            Need::Detection { early } => self.wait_for_detection(early.is_some()).await,
            Need::Lookup { scope, .. } => {
                let result = context.resolvers.look_up(self.name(), &scope).await;
                self.store_result(&scope, result, Some(started.elapsed()));
            }
            Need::Nat64 => self.facts.nat64 = Some(context.system.discover_nat64().await),
            Need::Path(address) => {
                let path =
                    Path { source: interfaces::find_source(address), is_remappable: lookup::has_returned(address) };
                self.facts.paths.insert(address, path);
            }
            Need::ProxyLogin => {
                let requires_login = async { self.proxy.as_ref()?.requires_login().await.then_some(()) };
                self.facts.proxy_requires_login = Some(requires_login.await.is_some());
            }
        }
    }

    async fn look_up_in_system(&mut self) {
        let (started, name) = (Instant::now(), self.name().to_owned());
        // A trailing dot disables the search domains.
        let as_written = if self.request.hostname.ends_with('.') { format!("{name}.") } else { name.clone() };
        let search = if self.request.is_proxied() { Search::AbsoluteFirst } else { Search::AsWritten };
        let answer = lookup::look_up_url_host(as_written, search).await;
        self.trace.push((TraceEvent::System(answer.clone()), started.elapsed()));
        let addresses = || answer.iter().flatten().copied();
        if let Some(fake) = addresses().find(|address| self.context.settings.rules.fake_ip_ranges.is_fake(*address)) {
            self.context.detector.record_faked_name(&name, fake);
        }
        if addresses().any(|address| address.is_loopback() || address.is_unspecified()) {
            self.facts.is_in_hosts_file = lookup::is_in_hosts_file(name).await;
        }
        self.facts.system_answer = Some(answer);
    }

    /// An answer that looks public can be verified instead, so it waits only for a hedge delay.
    async fn wait_for_detection(&mut self, looks_public: bool) {
        let limit = match self.trace.last() {
            _ if !looks_public => PROBE_TIMEOUT,
            Some((_, lookup_time)) => HEDGE_DELAY + *lookup_time,
            // A literal needs no DNS, so a hung DNS delays it less.
            None => HEDGE_DELAY / 2,
        };
        timeout(limit, self.context.detector.probe_for(self.list_detectable(), self.started)).await.ok();
        self.store_detection();
    }

    /// The addresses that may belong to an unlisted fake-IP range.
    fn list_detectable(&self) -> Vec<IpAddr> {
        let answer = match (&self.request.host, &self.facts.system_answer) {
            (Some(Host::Literal(address)), _) => std::slice::from_ref(address),
            (_, Some(Ok(answer))) => answer,
            _ => &[],
        };
        let network = self.policy().network();
        answer.iter().copied().filter(|address| network.is_detectable(*address)).collect()
    }

    fn get_probe_status(&self) -> ProbeStatus {
        let statuses = self.list_detectable().into_iter().map(|address| self.context.detector.get_status(address));
        statuses.min().unwrap_or(ProbeStatus::Answered)
    }

    fn store_detection(&mut self) {
        self.facts.probe_status = self.get_probe_status().max(ProbeStatus::Unanswered);
        self.facts.detection = self.context.detector.detection();
    }

    fn store_result(&mut self, scope: &Scope, result: LookupResult, latency: Option<Duration>) {
        let event = TraceEvent::Resolver { result: result.clone(), is_cached: latency.is_none() };
        self.trace.push((event, latency.unwrap_or_default()));
        match scope.filter {
            ResolverFilter::PeersOf(_) => self.facts.second_result = Some(result),
            ResolverFilter::All | ResolverFilter::Primary => self.facts.result = Some(result),
        }
    }

    fn name(&self) -> &str {
        self.request.name().unwrap_or(&self.request.hostname)
    }
}
