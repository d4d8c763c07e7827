//! The input and the output of an `Evaluation`, in their JavaScript shapes.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use crate::{
    diagnostics::{approval::ApprovalRequest, decision::get_allow_entry},
    dns::wire::proxy::Proxy,
    evaluation::{Evaluation, Goal, Progress},
    messages::refusal::explain_to_caller,
    policy::{
        need::Verdict,
        refusal::Refusal,
        request::{Mode, Request},
        route::{self, PeerCheck, Preamble, RouteReason},
    },
};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestInit {
    pub hostname: String,
    pub port: Option<u16>,
    pub is_https: Option<bool>,
    pub proxy: Option<Proxy>,
    pub method: Option<String>,
    pub has_body: Option<bool>,
    /// What the user has approved. If it is present, a refusal includes the request for another approval.
    pub approvals: Option<Vec<ApprovalRequest>>,
}

impl RequestInit {
    pub fn into_request(self) -> Request {
        let request = Request {
            port: self.port,
            is_https: self.is_https == Some(true),
            proxy: self.proxy.map(|proxy| proxy.hostname),
            ..Request::from_hostname(&self.hostname)
        };
        let approval = self.approvals.into_iter().flatten().find(|approval| approval.target == request.authority());
        Request { approval: approval.map(ApprovalRequest::into_target), ..request }
            .with_method(self.method.as_deref().unwrap_or("GET"), self.has_body == Some(true))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    #[serde(flatten)]
    kind: StepKind,
    /// The request passes through a proxy, and the user has not chosen a mode.
    asks_mode: bool,
    /// If this step ends in a failure, `hostname` mode may avoid it.
    suggests_hostname_mode: bool,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all_fields = "camelCase")]
enum StepKind {
    /// More steps follow. A handshake on `route` may start meanwhile.
    Pending {
        route: Route,
    },
    Connect {
        route: Route,
    },
    Refuse {
        message: String,
        reason: &'static str,
        allow_entry: Option<String>,
        approval: Option<ApprovalRequest>,
    },
    LookupFailed {
        code: &'static str,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Route {
    /// Empty if the HTTP proxy receives the hostname.
    addresses: Vec<IpAddr>,
    reason: RouteReason,
    preamble: Preamble,
    peer_check: PeerCheck,
    verifies_certificate: bool,
    allows_http2: bool,
    provider_check_addresses: Vec<IpAddr>,
}

impl Step {
    pub async fn advance(evaluation: &mut Evaluation, goal: Goal, can_ask: bool) -> Self {
        let progress = evaluation.advance(goal).await;
        let needs_real_address = match &progress {
            Progress::Done(Verdict::Connect(route)) => route.reason == RouteReason::Pinned,
            Progress::Done(Verdict::Refuse(refusal)) => *refusal == Refusal::Disputed,
            _ => false,
        };
        let kind = match progress {
            Progress::Early(route) => StepKind::Pending { route: Route::new(&route, evaluation) },
            Progress::Done(Verdict::Connect(route)) => StepKind::Connect { route: Route::new(&route, evaluation) },
            Progress::Done(Verdict::LookupFailed(failure)) => StepKind::LookupFailed { code: failure.code() },
            Progress::Done(Verdict::Refuse(refusal)) => StepKind::Refuse {
                message: explain_to_caller(refusal, &evaluation.request.hostname),
                reason: refusal.reason(),
                allow_entry: get_allow_entry(refusal, &evaluation.request),
                approval: if can_ask { ApprovalRequest::create(evaluation, refusal).await } else { None },
            },
        };
        let (policy, config) = (evaluation.policy(), &evaluation.context.settings.config);
        Self {
            kind,
            asks_mode: config.mode == Mode::Auto && config.ask_user && policy.is_behind_proxy(),
            suggests_hostname_mode: needs_real_address && config.mode != Mode::Hostname && policy.is_routable_by_name(),
        }
    }
}

impl Route {
    fn new(route: &route::Route, evaluation: &Evaluation) -> Self {
        Self {
            addresses: route.target.addresses().to_vec(),
            reason: route.reason,
            preamble: route.preamble,
            peer_check: route.peer_check,
            verifies_certificate: route.verifies_certificate,
            allows_http2: !evaluation.policy().facts.observations.requires_http1,
            provider_check_addresses: route.list_provider_check_addresses(),
        }
    }
}
