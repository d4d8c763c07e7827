//! A decision and its result, for display. It holds the host and the port, never a path or a query.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::{action::Action, to_milliseconds};
use crate::{
    evaluation::Evaluation,
    messages::{LocalizedText, decision as messages, excerpt, join, refusal},
    policy::{
        facts::LookupFailure,
        host,
        need::Verdict,
        refusal::Refusal,
        request::{Request, Rules},
        route::{Route, RouteReason, Target},
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Allowed,
    Refused,
    Failed,
}

/// `native.d.ts` documents the fields.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    pub id: u32,
    pub target: String,
    pub label: String,
    pub outcome: Outcome,
    pub reason: Option<&'static str>,
    pub text: LocalizedText,
    pub result: Option<LocalizedText>,
    pub has_failed: bool,
    pub allow_entry: Option<String>,
    pub actions: Vec<Action>,
    pub count: u32,
    pub at: f64,
    pub ms: f64,
}

/// What the caller finally received.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum FetchResult {
    Response { status: u16 },
    Failure { cause: LocalizedText, is_network_failure: bool },
}

#[derive(Clone, Debug)]
pub struct Record {
    pub request: Request,
    pub verdict: Verdict,
    pub result: Option<FetchResult>,
    pub time: SystemTime,
    pub id: u32,
    pub count: u32,
    pub duration_ms: f64,
    /// The route's addresses are fake, so the proxy selects the real one.
    pub has_fake_target: bool,
}

impl Record {
    /// `None` if the evaluation has no verdict.
    pub fn create(evaluation: &Evaluation, result: Option<FetchResult>) -> Option<Self> {
        let (verdict, duration) = evaluation.verdict.clone()?;
        let is_fake = |address: &_| evaluation.policy().network().is_fake(*address);
        Some(Self {
            request: evaluation.request.clone(),
            result: result.filter(|_| matches!(verdict, Verdict::Connect(_))),
            time: SystemTime::now(),
            id: 0,
            count: 1,
            duration_ms: to_milliseconds(duration),
            has_fake_target: matches!(&verdict, Verdict::Connect(route) if route.target.addresses().iter().all(is_fake)),
            verdict,
        })
    }

    /// The actions apply to `rules`, which may have changed since the decision.
    pub fn to_decision(&self, rules: &Rules) -> Decision {
        let (outcome, refusal) = match self.verdict {
            Verdict::Connect(_) => (Outcome::Allowed, None),
            Verdict::Refuse(refusal) => (Outcome::Refused, Some(refusal)),
            Verdict::LookupFailed(_) => (Outcome::Failed, None),
        };
        let allow_entry = refusal.and_then(|refusal| get_allow_entry(refusal, &self.request));
        Decision {
            id: self.id,
            target: excerpt(&self.request.authority()),
            label: get_label(&self.request),
            outcome,
            reason: refusal.map(Refusal::reason),
            text: self.describe_verdict(),
            result: self.result.as_ref().map(describe_result),
            has_failed: matches!(self.result, Some(FetchResult::Failure { .. })),
            actions: self.list_actions(rules, refusal, allow_entry.is_some()),
            allow_entry,
            count: self.count,
            at: self.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as f64,
            ms: self.duration_ms,
        }
    }

    pub fn is_repeat_of(&self, earlier: &Self) -> bool {
        let is_same_verdict = || match (&self.verdict, &earlier.verdict) {
            (Verdict::Connect(ours), Verdict::Connect(theirs)) => ours.reason == theirs.reason,
            (ours, theirs) => ours == theirs,
        };
        (&self.request.hostname, self.request.port) == (&earlier.request.hostname, earlier.request.port)
            && self.result == earlier.result
            && is_same_verdict()
    }

    fn list_actions(&self, rules: &Rules, refusal: Option<Refusal>, can_be_allowed: bool) -> Vec<Action> {
        if let Some(entry) = rules.find_allow_entry(&self.request) {
            return vec![Action::revoke_hosts(vec![entry.to_string()])];
        }
        let keys: &[&str] = match refusal {
            _ if can_be_allowed => return vec![Action::allow_hosts(vec![get_label(&self.request)])],
            Some(Refusal::ResolversUnreachable) if self.request.is_proxied() => &["resolvers", "fallbackToFakeIp"],
            Some(Refusal::NoResolvers | Refusal::ResolversUnreachable | Refusal::Disputed) => &["resolvers"],
            Some(Refusal::Unpinnable) => &["fallbackToFakeIp"],
            _ => &[],
        };
        keys.iter().copied().map(Action::show_field).collect()
    }

    fn describe_verdict(&self) -> LocalizedText {
        let Route { target, reason, verified, .. } = match &self.verdict {
            Verdict::Connect(route) => route,
            Verdict::Refuse(cause) => return refusal::describe(*cause),
            Verdict::LookupFailed(failure) => return describe_lookup_failure(*failure),
        };
        let path = match target {
            Target::Name => messages::via_http_proxy(),
            _ if self.has_fake_target => messages::via_proxy(),
            Target::Addresses(addresses) => messages::via_addresses(join(addresses)),
        };
        match reason {
            RouteReason::Allowed => messages::allowed(path),
            RouteReason::Approved => messages::approved(path),
            RouteReason::Direct => messages::direct(path),
            RouteReason::Hostname => messages::by_hostname(join(verified)),
            RouteReason::Pinned => messages::pinned(join(verified)),
            RouteReason::SystemDns => messages::by_system_dns(path),
            RouteReason::Unverified => messages::unverified(path),
        }
    }
}

/// The narrowest `allowHosts` entry that opens a refused host.
pub fn get_allow_entry(refusal: Refusal, request: &Request) -> Option<String> {
    (request.port.is_some() && refusal.can_be_allowed(request)).then(|| request.authority())
}

/// `host:port`, with an internationalized name in Unicode.
pub fn get_label(request: &Request) -> String {
    let authority = request.authority();
    excerpt(&request.name().map_or(authority.clone(), |name| authority.replacen(name, &host::to_unicode(name), 1)))
}

fn describe_result(result: &FetchResult) -> LocalizedText {
    match result {
        FetchResult::Response { status: status @ (301..=303 | 307 | 308) } => messages::redirected(status),
        FetchResult::Response { status: status @ 400.. } => messages::error_status(status),
        FetchResult::Response { status } => messages::loaded(status),
        FetchResult::Failure { cause, .. } => messages::not_loaded(cause.clone()),
    }
}

pub fn describe_lookup_failure(failure: LookupFailure) -> LocalizedText {
    match failure {
        LookupFailure::NotFound | LookupFailure::NotFoundOrTimeout => messages::name_unknown(),
        LookupFailure::Again | LookupFailure::Fail => messages::system_dns_silent(),
    }
}
