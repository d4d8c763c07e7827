//! The inputs of a decision that need I/O. A fact that is `None` has not been read yet.

use std::{collections::BTreeMap, net::IpAddr, sync::Arc, time::Duration};

use serde::Serialize;

use super::{
    nat64::Prefixes,
    network::{Detection, Interface},
    observations::Observations,
};

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub machine: Option<Machine>,
    pub system_answer: Option<Result<Vec<IpAddr>, LookupFailure>>,
    /// The system's answer came from the hosts file.
    pub is_in_hosts_file: bool,
    pub detection: Arc<Detection>,
    pub probe_status: ProbeStatus,
    pub result: Option<LookupResult>,
    /// From another resolver of the same tier.
    pub second_result: Option<LookupResult>,
    pub nat64: Option<Result<Prefixes, LookupFailure>>,
    pub paths: BTreeMap<IpAddr, Path>,
    pub proxy_requires_login: Option<bool>,
    pub observations: Observations,
}

/// Whether fake-IP detection is recent enough to show that the system's answer is real.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProbeStatus {
    #[default]
    NotProbed,
    /// The probe failed or timed out.
    Unanswered,
    Answered,
}

/// Here `None` is a fact that could not be read, and selects the stricter branch.
#[derive(Clone, Debug)]
pub struct Machine {
    pub interfaces: Option<Arc<[Interface]>>,
    pub is_under_search_domain: Option<bool>,
}

/// How this machine reaches one address.
#[derive(Clone, Copy, Debug, Default)]
pub struct Path {
    pub source: Option<IpAddr>,
    /// The system's DNS may have returned the address. mihomo then connects to the queried name instead.
    pub is_remappable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookupFailure {
    NotFound,
    /// "No such name" from a system that reports a timeout in the same way, as macOS does.
    NotFoundOrTimeout,
    Again,
    Fail,
}

impl LookupFailure {
    /// Node's error code.
    pub fn code(self) -> &'static str {
        match self {
            Self::NotFound | Self::NotFoundOrTimeout => "ENOTFOUND",
            Self::Again => "EAI_AGAIN",
            Self::Fail => "EAI_FAIL",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Primary,
    Fallback,
}

/// One of the configured resolvers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub tier: Tier,
    pub label: Arc<str>,
}

/// The resolvers that may receive the name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ResolverFilter {
    All,
    Primary,
    /// The other resolvers of this one's tier.
    PeersOf(Source),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub filter: ResolverFilter,
    /// The policy can continue without an answer, so resolvers that are down are skipped.
    pub is_optional: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// `complete` is false if the query for one family failed.
    Addresses {
        addresses: Vec<IpAddr>,
        complete: bool,
    },
    NoSuchName,
    NoAddress,
    /// `reachable` is false if no resolver responded at all.
    Unanswered {
        reachable: bool,
    },
}

#[derive(Clone, Debug)]
pub struct LookupResult {
    pub answer: Answer,
    pub source: Option<Source>,
    pub ttl: Duration,
}

impl LookupResult {
    pub fn unanswered(reachable: bool) -> Self {
        Self { answer: Answer::Unanswered { reachable }, source: None, ttl: Duration::ZERO }
    }
}
