//! The policy's output: a verdict, or the fact that it needs next.

use std::net::IpAddr;

use super::{
    facts::{LookupFailure, Scope},
    refusal::Refusal,
    route::Route,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Connect(Route),
    Refuse(Refusal),
    /// A network failure, not a refusal.
    LookupFailed(LookupFailure),
}

/// A missing fact. A handshake on the `early` route may start while it is read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    Machine,
    SystemAnswer,
    Detection { early: Option<Route> },
    Lookup { scope: Scope, early: Option<Route> },
    Nat64,
    Path(IpAddr),
    ProxyLogin,
}

impl Need {
    pub fn early_route(&self) -> Option<&Route> {
        match self {
            Self::Detection { early } | Self::Lookup { early, .. } => early.as_ref(),
            _ => None,
        }
    }
}

/// Why a rule returned no route.
pub(super) enum Stop {
    Need(Need),
    Refuse(Refusal),
    LookupFailed(LookupFailure),
}

impl From<Need> for Stop {
    fn from(need: Need) -> Self {
        Self::Need(need)
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refuse(refusal)
    }
}

pub(super) fn to_verdict(route: Result<Route, Stop>) -> Result<Verdict, Need> {
    match route {
        Ok(route) => Ok(Verdict::Connect(route)),
        Err(Stop::Refuse(refusal)) => Ok(Verdict::Refuse(refusal)),
        Err(Stop::LookupFailed(failure)) => Ok(Verdict::LookupFailed(failure)),
        Err(Stop::Need(need)) => Err(need),
    }
}
