//! One resolver: its queries and its health.

use std::{pin::pin, sync::Arc};

use futures_util::future::{FutureExt, select};
use hickory_resolver::proto::{
    op::Query,
    rr::{Name, RecordType},
};
use parking_lot::Mutex;
use tokio::{
    sync::watch,
    task::AbortHandle,
    time::{Instant, sleep, timeout},
};

use super::{
    pool::{Lease, Pool},
    reply::{self, Classify, Failure, Reply},
    timing::{DOWN_DURATION, FALLBACK_DELAY, HEDGE_DELAY, QUERY_TIMEOUT},
    transport::Transport,
};
use crate::policy::facts::{LookupResult, Source};

/// Reserved by IANA and always resolvable, so a query for it reveals nothing about the user.
pub const HEALTH_CHECK_NAME: &str = "example.com";

#[derive(Clone, Copy, Default)]
struct Health {
    last_reply: Option<Instant>,
    /// Set by a check that fails, and cleared only by a reply.
    down_until: Option<Instant>,
    /// The failed check got a response, such as an HTTP error, so the resolver is down but reachable.
    responds: bool,
}

impl Health {
    fn is_down(&self) -> bool {
        self.down_until.is_some_and(|until| Instant::now() < until)
    }

    fn is_unreachable(&self) -> bool {
        self.is_down() && !self.responds
    }
}

pub struct Upstream {
    pub source: Source,
    /// Set if a proxy could answer instead of the resolver.
    classify: Option<Arc<Classify>>,
    pool: Pool,
    health: watch::Sender<Health>,
    background_check: Mutex<Option<AbortHandle>>,
}

impl Upstream {
    pub fn new(source: Source, transport: Arc<dyn Transport>, classify: Option<Arc<Classify>>) -> Arc<Self> {
        let health = watch::Sender::default();
        Arc::new(Self { source, classify, pool: Pool::new(transport), health, background_check: Mutex::default() })
    }

    /// After `DOWN_DURATION`, a resolver is neither up nor down until the next health check.
    pub(super) fn is_up(&self) -> bool {
        self.health.borrow().down_until.is_none()
    }

    pub(super) fn is_unreachable(&self) -> bool {
        self.health.borrow().is_unreachable()
    }

    pub(super) fn last_reply(&self) -> Option<Instant> {
        self.health.borrow().last_reply
    }

    pub(super) async fn wait_until_unreachable(&self) {
        self.health.subscribe().wait_for(Health::is_unreachable).await.ok();
    }

    pub(super) async fn wait_for_reply_after(&self, since: Instant) {
        self.health.subscribe().wait_for(|health| health.last_reply > Some(since)).await.ok();
    }

    /// A name's owner can make its query fail or hang, so that only starts a health check.
    pub(super) async fn query(self: &Arc<Self>, name: &str) -> Result<LookupResult, Failure> {
        let started = Instant::now();
        let mut querying = pin!(self.query_with_reconnect(name));
        let early = timeout(HEDGE_DELAY, &mut querying).await;
        if !matches!(early, Ok(Ok(_))) {
            self.check_if_silent_since(started);
        }
        match early {
            Ok(outcome) => outcome,
            Err(_) => querying.await,
        }
    }

    /// Queries `HEALTH_CHECK_NAME`.
    pub async fn probe(&self) -> Result<(), Failure> {
        timeout(QUERY_TIMEOUT, self.query_with_reconnect(HEALTH_CHECK_NAME)).await.map_err(|_| Failure::Timeout)??;
        Ok(())
    }

    /// Returns whether the resolver is up. A silent one is marked down when `FALLBACK_DELAY` expires.
    pub(super) async fn check(self: &Arc<Self>) -> bool {
        let (started, this) = (Instant::now(), self.clone());
        // A late reply still marks it up.
        let probing = tokio::spawn(async move { this.probe().await });
        let outcome = timeout(FALLBACK_DELAY - HEDGE_DELAY, probing).await;
        let is_up = self.last_reply() >= Some(started);
        if !is_up {
            let responds = matches!(outcome, Ok(Ok(Err(failure))) if failure.is_response());
            let down_until = Some(Instant::now() + DOWN_DURATION);
            self.health.send_modify(|health| *health = Health { down_until, responds, ..*health });
        }
        is_up
    }

    pub(super) fn check_if_due(self: &Arc<Self>) {
        if !self.is_up() && !self.health.borrow().is_down() {
            self.check_in_background();
        }
    }

    pub(super) fn check_if_silent_since(self: &Arc<Self>, since: Instant) {
        if self.last_reply() <= Some(since) {
            self.check_in_background();
        }
    }

    fn check_in_background(self: &Arc<Self>) {
        let mut running = self.background_check.lock();
        if running.as_ref().is_none_or(AbortHandle::is_finished) {
            let this = self.clone();
            *running = Some(tokio::spawn(async move { this.check().await }).abort_handle());
        }
    }

    /// A pooled connection may have been reset or black-holed, so it is replaced once.
    async fn query_with_reconnect(&self, name: &str) -> Result<LookupResult, Failure> {
        let started = Instant::now();
        let lease = self.pool.lease();
        let was_open = lease.is_open();
        let mut first = self.query_on(&lease, name).boxed();
        if !lease.is_reused {
            return first.await;
        }
        let second = async { self.query_on(&self.pool.replace(&lease), name).await }.boxed();
        let (outcome, other) = tokio::select! {
            biased;
            outcome = &mut first => (outcome, second),
            true = sleep(HEDGE_DELAY).map(|()| was_open && self.last_reply() <= Some(started)) => {
                select(first, second).await.into_inner()
            }
        };
        if matches!(outcome, Err(Failure::Connection(_) | Failure::Proxy(_) | Failure::Timeout)) {
            other.await
        } else {
            outcome
        }
    }

    async fn query_on(&self, lease: &Lease, name: &str) -> Result<LookupResult, Failure> {
        let labels = name.split('.').map(str::as_bytes);
        let name = Name::from_labels(labels).map_err(|error| Failure::Unusable(error.to_string()))?;
        let v4 = pin!(query_family(lease, Query::query(name.clone(), RecordType::A)));
        let v6 = pin!(query_family(lease, Query::query(name, RecordType::AAAA)));
        let (first, other) = select(v4, v6).await.factor_first();
        let second = match first.as_ref().ok().and_then(Reply::first_address) {
            Some(address) => {
                // Many machines can't reach IPv6, so the A query has a longer timeout.
                let grace = if address.is_ipv4() { HEDGE_DELAY } else { FALLBACK_DELAY };
                timeout(grace, other).await.unwrap_or(Err(Failure::Timeout))
            }
            None => other.await,
        };
        let outcome = reply::combine_replies([first, second], self.classify.as_deref());
        if matches!(outcome, Ok(_) | Err(Failure::Dns(_))) {
            self.health.send_replace(Health { last_reply: Some(Instant::now()), ..Health::default() });
        }
        outcome.map(|(answer, ttl)| LookupResult { answer, source: Some(self.source.clone()), ttl })
    }
}

async fn query_family(lease: &Lease, query: Query) -> Result<Reply, Failure> {
    Reply::parse(&query, &lease.send(query.clone()).await?)
}
