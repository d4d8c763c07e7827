//! The state that evaluations share: the settings, their resolvers, and what is known of the network.

use std::{collections::HashMap, sync::Arc};

use crate::{
    cache::{Cache, LONG_TTL, SHORT_TTL},
    config::{Settings, resolver::Resolver},
    dns::{
        Resolvers,
        detection::Detector,
        reply::Classify,
        upstream::Upstream,
        wire::{NetworkTransport, proxy::Proxy},
    },
    policy::{
        facts::{Source, Tier},
        network::Network,
        observations::{MAX_PRIVATE_PEERS, Observation, Observations},
        request::Request,
        route::Preamble,
    },
    system::SystemInfo,
};

/// The HTTP proxy for each resolver origin that has one.
pub type Proxies = HashMap<String, Proxy>;

pub struct Context {
    pub settings: Arc<Settings>,
    pub proxies: Proxies,
    pub resolvers: Resolvers,
    pub system: Arc<SystemInfo>,
    pub detector: Arc<Detector>,
    pub observations: Arc<SharedObservations>,
}

impl Context {
    pub fn new(settings: Settings) -> Self {
        let (settings, proxies, detector) = (Arc::new(settings), Proxies::new(), Arc::default());
        let resolvers = create_resolvers(&settings, &proxies, &detector);
        Self { settings, proxies, resolvers, system: Arc::default(), detector, observations: Arc::default() }
    }

    /// Discards only the resolvers' cached answers and connections.
    pub fn reconfigure(&self, settings: Arc<Settings>, proxies: Proxies) -> Self {
        let resolvers = create_resolvers(&settings, &proxies, &self.detector);
        let (system, detector, observations) = (self.system.clone(), self.detector.clone(), self.observations.clone());
        Self { settings, proxies, resolvers, system, detector, observations }
    }

    /// Behind a proxy, connects to the resolvers and discovers NAT64, so that the first fetch waits for neither.
    pub async fn warm_up(&self) {
        if !self.settings.rules.trusts_proxy() && (!self.proxies.is_empty() || self.detector.has_fake_dns().await) {
            let _ = tokio::join!(self.resolvers.warm_up(), self.system.discover_nat64());
        }
    }
}

fn create_resolvers(settings: &Arc<Settings>, proxies: &Proxies, detector: &Arc<Detector>) -> Resolvers {
    let classify: Arc<Classify> = {
        let (settings, detector) = (settings.clone(), detector.clone());
        Arc::new(move |address| {
            let detection = &detector.detection();
            Network { rules: &settings.rules, port: None, detection, interfaces: &[] }.classify(address)
        })
    };
    let create_upstream = |tier, resolver: &Resolver| {
        // `NO_PROXY` may list either the resolver's name or its address.
        let routes: Option<Vec<_>> = resolver.origins().iter().map(|origin| proxies.get(origin)).collect();
        let proxy = routes.and_then(|routes| routes.first().copied().cloned());
        let source = Source { tier, label: resolver.to_string().into() };
        let can_be_hijacked = !resolver.protocol.is_encrypted();
        let transport = Arc::new(NetworkTransport { resolver: resolver.clone(), proxy });
        Upstream::new(source, transport, can_be_hijacked.then(|| classify.clone()))
    };
    let primary = settings.config.resolvers.iter().map(|resolver| create_upstream(Tier::Primary, resolver));
    let fallback = settings.config.fallback_resolvers.iter().map(|resolver| create_upstream(Tier::Fallback, resolver));
    Resolvers::new(primary.chain(fallback).collect())
}

/// Observations that save later requests a failed attempt. None of them makes a route less strict.
#[derive(Default)]
pub struct SharedObservations {
    /// Hostnames that the proxy resolves to a private address.
    private_names: Cache<String, ()>,
    /// Ports on which a sniffer is confirmed.
    sniffed_ports: Cache<Option<u16>, ()>,
    /// By `host:port`: what the server's last successful request needed.
    servers: Cache<String, Observations>,
}

impl SharedObservations {
    pub fn load(&self, request: &Request) -> Observations {
        let server = self.servers.get(&request.authority()).unwrap_or_default();
        let is_private = request.name().is_some_and(|name| self.private_names.get(&name.into()).is_some());
        Observations {
            name_peer_count: if is_private { MAX_PRIVATE_PEERS } else { 0 },
            is_sniffed: server.is_sniffed || self.sniffed_ports.get(&request.port).is_some(),
            http_preamble: server.http_preamble,
            requires_http1: server.requires_http1,
            ..Observations::default()
        }
    }

    pub fn store_event(&self, request: &Request, event: Observation, total: Observations) {
        match (event, request.name()) {
            (Observation::Sniffer { is_confirmed: true }, _) => self.sniffed_ports.insert(request.port, (), SHORT_TTL),
            (Observation::PrivatePeer, Some(name)) if total.resolves_to_private_peer() => {
                self.private_names.insert(name.into(), (), SHORT_TTL);
            }
            _ => {}
        }
    }

    /// For a request that got a response after a retry. A dead server leads to the same observations as a strict one.
    pub fn store_server(&self, request: &Request, total: Observations) {
        let depends_on_server = total.http_preamble != Preamble::None || total.requires_http1;
        self.servers.insert(request.authority(), total, if depends_on_server { LONG_TTL } else { SHORT_TTL });
    }
}
