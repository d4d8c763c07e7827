//! Queries trusted resolvers for a name's real addresses. The policy validates the answers.

pub mod detection;
mod failover;
mod pool;
pub mod reply;
#[cfg(test)]
mod tests;
pub mod timing;
mod transport;
pub mod upstream;
pub mod wire;

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use tokio::sync::Semaphore;

use self::upstream::Upstream;
use crate::{
    cache::Cache,
    policy::facts::{Answer, LookupResult, Scope, Tier},
};

const MAX_NAMES_IN_FLIGHT: usize = 128;
const MAX_TTL: Duration = Duration::from_secs(300);

pub struct Resolvers {
    pub upstreams: Arc<[Arc<Upstream>]>,
    results: Cache<(Arc<str>, Scope), LookupResult>,
    permits: Arc<Semaphore>,
}

impl Resolvers {
    pub fn new(upstreams: Arc<[Arc<Upstream>]>) -> Self {
        Self { upstreams, results: Cache::default(), permits: Arc::new(Semaphore::new(MAX_NAMES_IN_FLIGHT)) }
    }

    pub fn get_cached(&self, name: &str, scope: &Scope) -> Option<LookupResult> {
        self.results.get(&(name.into(), scope.clone()))
    }

    pub async fn look_up(&self, name: &str, scope: &Scope) -> LookupResult {
        let name = Arc::<str>::from(name);
        let query = || {
            let (name, permits) = (name.clone(), self.permits.clone());
            let candidates = failover::Candidates::select(&self.upstreams, scope);
            async move {
                let result = candidates.query_with_permit(&name, &permits).await;
                let lifetime = get_cache_ttl(&result);
                (result, lifetime)
            }
        };
        let found = self.results.get_or_load((name.clone(), scope.clone()), query).await;
        found.unwrap_or_else(|| LookupResult::unanswered(true))
    }

    /// Connects to the primary tier, or detects that it is down and connects to the fallback tier.
    pub async fn warm_up(&self) {
        for tier in [Tier::Primary, Tier::Fallback] {
            let in_tier = self.upstreams.iter().filter(|upstream| upstream.source.tier == tier);
            if join_all(in_tier.map(|upstream| upstream.check())).await.contains(&true) {
                return;
            }
        }
    }
}

/// A better answer may soon replace one that is negative, partial, or from the fallback tier.
fn get_cache_ttl(result: &LookupResult) -> Duration {
    let is_primary = result.source.as_ref().is_some_and(|source| source.tier == Tier::Primary);
    let is_settled = is_primary && matches!(result.answer, Answer::Addresses { complete: true, .. });
    result.ttl.min(if is_settled { MAX_TTL } else { MAX_TTL / 10 })
}
