//! Failover: the order in which resolvers are queried for one name, and when each starts.

use std::{net::IpAddr, pin::pin, sync::Arc, time::Duration};

use futures_util::{
    FutureExt, StreamExt,
    future::{join_all, select_all},
    stream::FuturesUnordered,
};
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep, sleep_until},
};

use super::{
    reply::Failure,
    timing::{FALLBACK_DELAY, HEDGE_DELAY, QUERY_TIMEOUT},
    upstream::Upstream,
};
use crate::policy::facts::{Answer, LookupResult, ResolverFilter, Scope, Tier};

/// The resolvers that may receive a name.
pub struct Candidates {
    upstreams: Vec<Arc<Upstream>>,
    is_optional: bool,
    timeout: Duration,
}

impl Candidates {
    pub fn select(upstreams: &[Arc<Upstream>], scope: &Scope) -> Self {
        let matches_filter = |upstream: &&Arc<Upstream>| match &scope.filter {
            ResolverFilter::All => true,
            ResolverFilter::Primary => upstream.source.tier == Tier::Primary,
            ResolverFilter::PeersOf(asked) => upstream.source.tier == asked.tier && upstream.source != *asked,
        };
        let is_needed = |upstream: &&Arc<Upstream>| !(scope.is_optional && upstream.is_unreachable());
        Self {
            upstreams: upstreams.iter().filter(matches_filter).filter(is_needed).cloned().collect(),
            is_optional: scope.is_optional,
            timeout: if matches!(scope.filter, ResolverFilter::PeersOf(_)) { FALLBACK_DELAY } else { QUERY_TIMEOUT },
        }
    }

    /// The timeout starts once a permit is acquired, so that a burst does not fail over.
    pub async fn query_with_permit(mut self, name: &str, permits: &Semaphore) -> LookupResult {
        if self.upstreams.is_empty() {
            return LookupResult::unanswered(false);
        }
        let permit = tokio::select! {
            biased;
            permit = permits.acquire() => permit,
            () = wait_until_all_unreachable(&self.upstreams) => return LookupResult::unanswered(true),
        };
        self.upstreams.iter().for_each(Upstream::check_if_due);
        self.upstreams.sort_by_cached_key(|upstream| !upstream.is_up());

        let mut querying = pin!(self.query_in_order(name));
        tokio::select! {
            result = &mut querying => return result,
            () = self.wait_for_other_reply() => drop(permit),
        }
        querying.await
    }

    async fn wait_for_other_reply(&self) {
        let started = Instant::now();
        sleep(HEDGE_DELAY).await;
        select_all(self.upstreams.iter().map(|upstream| upstream.wait_for_reply_after(started).boxed())).await;
    }

    async fn query_in_order(&self, name: &str) -> LookupResult {
        let started = Instant::now();
        let mut waiting = self.upstreams.iter().peekable();
        let mut running = FuturesUnordered::new();
        let mut pending: Vec<Arc<Upstream>> = Vec::new();
        let mut next_start = started;
        let mut has_response = false;
        let mut ipv6_only = None;
        while waiting.peek().is_some() || !pending.is_empty() {
            let next = waiting.peek().copied();
            tokio::select! {
                biased;
                Some((upstream, outcome)) = running.next() => {
                    match outcome {
                        // Many machines can't reach IPv6, so this answer is used only if no other resolver has a complete one.
                        Ok(result) if lacks_ipv4(&result) => ipv6_only = ipv6_only.or(Some(result)),
                        Ok(result) => return result,
                        Err(failure) => has_response |= Failure::is_response(&failure),
                    }
                    if pending.last().is_some_and(|latest| Arc::ptr_eq(latest, upstream)) {
                        next_start = Instant::now();
                    }
                    pending.retain(|other| !Arc::ptr_eq(other, upstream));
                }
                Some(next) = wait_until_due(next, next_start, &pending, started) => {
                    waiting.next();
                    // The previous resolver has not replied, so health-check this one.
                    if !pending.is_empty() {
                        next.check_if_silent_since(started);
                    }
                    running.push(next.query(name).map(move |outcome| (next, outcome)));
                    pending.push(next.clone());
                    next_start = Instant::now() + HEDGE_DELAY;
                }
                () = wait_until_all_unreachable(&pending), if self.is_optional && next.is_none() => break,
                () = sleep_until(started + self.timeout) => break,
            }
        }
        // A healthy resolver with a pending query is not unreachable: the name's owner can stall it.
        let is_reachable =
            has_response || pending.iter().any(|asked| asked.is_up()) || waiting.any(|next| next.is_up());
        match ipv6_only {
            Some(result) => LookupResult { ttl: Duration::ZERO, ..result },
            None => LookupResult::unanswered(is_reachable),
        }
    }
}

/// Returns `next` once it may be queried.
async fn wait_until_due<'a>(
    next: Option<&'a Arc<Upstream>>,
    earliest: Instant,
    pending: &[Arc<Upstream>],
    started: Instant,
) -> Option<&'a Arc<Upstream>> {
    let waits_for_primaries = next?.source.tier == Tier::Fallback;
    loop {
        let primaries = pending.iter().filter(|upstream| waits_for_primaries && upstream.source.tier == Tier::Primary);
        let silences = primaries.map(|upstream| upstream.last_reply().map_or(started, |reply| reply.max(started)));
        let due = silences.map(|began| began + FALLBACK_DELAY).fold(earliest, Instant::max);
        if due <= Instant::now() {
            return next;
        }
        sleep_until(due).await;
    }
}

async fn wait_until_all_unreachable(upstreams: &[Arc<Upstream>]) {
    join_all(upstreams.iter().map(|upstream| upstream.wait_until_unreachable())).await;
}

fn lacks_ipv4(result: &LookupResult) -> bool {
    matches!(&result.answer, Answer::Addresses { addresses, complete: false } if addresses.iter().all(IpAddr::is_ipv6))
}
