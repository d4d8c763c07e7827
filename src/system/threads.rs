//! Runs blocking calls. `getaddrinfo` can't be cancelled, so each kind of lookup has its own thread limit, and local
//! reads always find a free thread.

use std::{panic::resume_unwind, time::Duration};

use tokio::{sync::Semaphore, task::spawn_blocking, time::timeout};

use crate::worker::BLOCKING_THREADS;

const LOCAL_READ_THREADS: usize = 6;
const INTERNAL_LOOKUP_THREADS: usize = 18;
const STUCK_AFTER: Duration = Duration::from_millis(500);

static INTERNAL_LOOKUPS: Semaphore = Semaphore::const_new(INTERNAL_LOOKUP_THREADS);
static URL_LOOKUPS: Semaphore = Semaphore::const_new(BLOCKING_THREADS - LOCAL_READ_THREADS - INTERNAL_LOOKUP_THREADS);
/// URL lookups exceed this limit only while some are stuck.
static ACTIVE_URL_LOOKUPS: Semaphore = Semaphore::const_new(32);

/// For reads that don't touch the network. A panic in `work` propagates to the caller.
pub async fn run_local<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    spawn_blocking(work).await.unwrap_or_else(|failure| resume_unwind(Box::new(failure)))
}

/// For the names of probes, resolvers and the HTTP proxy. `None` if `work` panicked.
pub async fn run_internal_lookup<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let permit = INTERNAL_LOOKUPS.acquire().await.ok()?;
    spawn_blocking(move || (work(), permit).0).await.ok()
}

/// For the names in URLs, of which thousands may be pending. `None` if `work` panicked.
pub async fn run_url_lookup<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let active = ACTIVE_URL_LOOKUPS.acquire().await.ok()?;
    let permit = URL_LOOKUPS.acquire().await.ok()?;
    let mut call = spawn_blocking(move || (work(), permit).0);
    // A separate task holds `active`, so that a cancelled caller does not release it early.
    let waiting = tokio::spawn(async move {
        let early = timeout(STUCK_AFTER, &mut call).await;
        drop(active);
        match early {
            Ok(result) => result,
            Err(_) => call.await,
        }
    });
    waiting.await.ok()?.ok()
}
