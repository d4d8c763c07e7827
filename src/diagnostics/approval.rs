//! The request to approve a refused host.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::decision::get_label;
use crate::{
    evaluation::{Evaluation, Goal},
    messages::{LocalizedText, join, refusal as messages},
    policy::{host::Host, need::Verdict, refusal::Refusal, route::Target},
};

#[derive(Serialize, Deserialize)]
pub struct ApprovalRequest {
    /// `host:port`
    pub target: String,
    /// `target`, with an internationalized name in Unicode.
    pub label: String,
    /// The key under which a denial applies to every port and every alias of localhost.
    pub host: String,
    /// Empty if the HTTP proxy receives the hostname.
    pub addresses: Vec<IpAddr>,
    pub location: LocalizedText,
}

impl ApprovalRequest {
    pub async fn create(evaluation: &mut Evaluation, refusal: Refusal) -> Option<Self> {
        if !evaluation.context.settings.config.ask_user {
            return None;
        }
        let Verdict::Connect(route) = evaluation.decide(Goal::Approval(refusal)).await else { return None };
        let (request, addresses) = (&evaluation.request, route.target.addresses());
        let host = request.host.as_ref()?;
        let location = match host {
            _ if !addresses.is_empty() && addresses.iter().all(IpAddr::is_loopback) => {
                messages::located_on_this_machine()
            }
            Host::Literal(_) => messages::located_at_literal(),
            _ if addresses.iter().all(|address| evaluation.policy().network().is_fake(*address)) => {
                messages::located_behind_proxy()
            }
            _ => messages::located_at(join(addresses)),
        };
        Some(Self {
            target: request.authority(),
            label: get_label(request),
            host: if host.is_localhost() { "localhost".into() } else { host.to_string() },
            addresses: addresses.to_vec(),
            location,
        })
    }

    pub fn into_target(self) -> Target {
        if self.addresses.is_empty() { Target::Name } else { Target::Addresses(self.addresses) }
    }
}
