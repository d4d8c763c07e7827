//! Probes the network for a status.

use std::{net::IpAddr, time::Duration};

use futures_util::future::{OptionFuture, join_all};
use ipnet::IpNet;
use tokio::time::{Instant, timeout};

use crate::{
    dns::{
        detection::PROBE_TIMEOUT,
        reply::Failure,
        upstream::{HEALTH_CHECK_NAME, Upstream},
        wire::proxy::Proxy,
    },
    evaluation::context::Context,
    policy::{
        facts::{LookupFailure, ProbeStatus, Source},
        network::Network,
    },
    system::lookup::{self, Lookup, Search},
};

/// A resolver's latency or failure. `None` if no name is verified, so that it is not contacted.
pub type ResolverCheck = (Source, Option<Result<Duration, Failure>>);

#[derive(Default)]
pub struct Snapshot {
    pub proxy: Option<Proxy>,
    pub proxy_failure: Option<Failure>,
    pub has_interfaces: bool,
    /// The system's DNS resolves a public name.
    pub is_dns_working: bool,
    /// The system's DNS responds, with real addresses.
    pub has_real_dns: bool,
    pub fake_addresses: Vec<IpAddr>,
    /// The fake-IP ranges in use that the settings don't list.
    pub detected_ranges: Vec<IpNet>,
    pub resolvers: Vec<ResolverCheck>,
}

impl Snapshot {
    pub async fn probe(context: &Context, proxy: Option<Proxy>) -> Self {
        let (detector, rules) = (&context.detector, &context.settings.rules);
        let faked_name = detector.faked_name();
        let (probe_status, machine, public_answer, faked_answer) = tokio::join!(
            detector.probe(Instant::now()),
            context.system.read_machine(HEALTH_CHECK_NAME),
            look_up(HEALTH_CHECK_NAME),
            OptionFuture::from(faked_name.as_deref().map(look_up)),
        );
        let detection = if probe_status == ProbeStatus::Answered { detector.detection() } else { Default::default() };
        let interfaces = machine.interfaces.as_deref().unwrap_or_default();
        let network = Network { rules, port: None, detection: &detection, interfaces };

        let answers = public_answer.iter().chain(faked_answer.iter().flatten()).flatten();
        let mut fake_addresses: Vec<_> = detection.samples.iter().chain(answers).copied().collect();
        fake_addresses.retain(|address| network.is_fake(*address) || rules.fake_ip_ranges.is_fake(*address));
        let verifies_names = (proxy.is_some() || !fake_addresses.is_empty()) && !rules.trusts_proxy();
        let checks = context.resolvers.upstreams.iter().map(|upstream| check_resolver(upstream, verifies_names));
        let resolvers = join_all(checks).await;
        let has_answer = resolvers.iter().any(|(_, result)| matches!(result, Some(Ok(_))));
        Self {
            proxy_failure: OptionFuture::from(proxy.as_ref().map(|proxy| check_proxy(proxy, has_answer)))
                .await
                .flatten(),
            proxy,
            has_interfaces: machine.interfaces.is_some(),
            is_dns_working: public_answer.is_ok() || !detection.samples.is_empty(),
            has_real_dns: matches!(public_answer, Ok(_) | Err(LookupFailure::NotFound)) && fake_addresses.is_empty(),
            fake_addresses,
            detected_ranges: network.detected_ranges(),
            resolvers,
        }
    }

    pub fn is_behind_proxy(&self) -> bool {
        self.proxy.is_some() || !self.fake_addresses.is_empty()
    }
}

async fn look_up(name: &str) -> Lookup {
    timeout(PROBE_TIMEOUT, lookup::look_up_internal(name, Search::AbsoluteFirst))
        .await
        .unwrap_or(Err(LookupFailure::Again))
}

async fn check_resolver(upstream: &Upstream, is_needed: bool) -> ResolverCheck {
    if !is_needed {
        return (upstream.source.clone(), None);
    }
    let started = Instant::now();
    let result = timeout(PROBE_TIMEOUT, upstream.probe()).await.unwrap_or(Err(Failure::Timeout));
    (upstream.source.clone(), Some(result.map(|()| started.elapsed())))
}

async fn check_proxy(proxy: &Proxy, has_resolver_answered: bool) -> Option<Failure> {
    match timeout(PROBE_TIMEOUT, proxy.connect()).await.unwrap_or(Err(Failure::Timeout)) {
        Err(failure) => Some(failure),
        Ok(_) => (!has_resolver_answered && proxy.requires_login().await).then_some(Failure::Proxy(407)),
    }
}
