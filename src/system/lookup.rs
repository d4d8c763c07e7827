//! The system resolver. Its answers are never reused, because proxies recycle fake addresses.

use std::{
    net::IpAddr,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use dns_lookup::LookupErrorKind;
use futures_util::future::{BoxFuture, FutureExt, WeakShared};
use parking_lot::Mutex;

use super::threads;
use crate::{
    cache::Cache,
    policy::{address, facts::LookupFailure},
};

/// mihomo maps a returned address back to its name with no expiry, and holds fewer entries than this cache.
static RETURNED_ADDRESSES: LazyLock<Cache<IpAddr, ()>> = LazyLock::new(Cache::default);
const RETURNED_ADDRESS_TTL: Duration = Duration::from_hours(24 * 365);
static PENDING_LOOKUPS: AtomicUsize = AtomicUsize::new(0);

/// macOS reports a timeout or a SERVFAIL in the same way.
const NO_SUCH_NAME: LookupFailure =
    if cfg!(target_os = "macos") { LookupFailure::NotFoundOrTimeout } else { LookupFailure::NotFound };

pub type Lookup = Result<Vec<IpAddr>, LookupFailure>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    /// As Node would look the name up.
    AsWritten,
    /// With `ndots:5`, a wildcard search domain would otherwise match the name.
    AbsoluteFirst,
}

struct RunningLookup {
    query: (String, Search),
    began: Instant,
    answer: WeakShared<BoxFuture<'static, Lookup>>,
}

/// A burst of requests to one host shares a running lookup.
pub fn look_up_url_host(name: String, search: Search) -> impl Future<Output = Lookup> {
    /// An older lookup may be stuck on a DNS server that has since recovered.
    const MAX_SHARED_AGE: Duration = Duration::from_millis(100);
    static LATEST: Mutex<Option<RunningLookup>> = Mutex::new(None);
    let (query, mut latest) = ((name.clone(), search), LATEST.lock());
    let shareable = latest.as_ref().filter(|it| it.query == query && it.began.elapsed() < MAX_SHARED_AGE);
    shareable.and_then(|it| it.answer.upgrade()).filter(|answer| answer.peek().is_none()).unwrap_or_else(|| {
        let answer = look_up_and_record(name, search).boxed().shared();
        *latest = answer.downgrade().map(|answer| RunningLookup { query, began: Instant::now(), answer });
        answer
    })
}

async fn look_up_and_record(name: String, search: Search) -> Lookup {
    let work = move || {
        PENDING_LOOKUPS.fetch_add(1, SeqCst);
        let answer = search.look_up(&name);
        let addresses = answer.iter().flatten().copied().map(address::unmapped);
        for public in addresses.filter(|address| address::find_special_purpose(*address).is_none()) {
            RETURNED_ADDRESSES.insert(public, (), RETURNED_ADDRESS_TTL);
        }
        PENDING_LOOKUPS.fetch_sub(1, SeqCst);
        answer
    };
    threads::run_url_lookup(work).await.unwrap_or(Err(LookupFailure::Fail))
}

/// Whether a lookup of any URL's host has returned `address` to this process.
pub fn has_returned(address: IpAddr) -> bool {
    RETURNED_ADDRESSES.get(&address).is_some()
}

/// A pending lookup counts too: its A query may have been answered while its AAAA query hangs.
pub fn may_have_returned(address: IpAddr) -> bool {
    PENDING_LOOKUPS.load(SeqCst) > 0 || has_returned(address)
}

/// For the names of probes, resolvers and the HTTP proxy.
pub async fn look_up_internal(name: &str, search: Search) -> Lookup {
    let name = name.to_owned();
    threads::run_internal_lookup(move || search.look_up(&name)).await.unwrap_or(Err(LookupFailure::Fail))
}

/// Used only for the message of a refusal.
pub async fn is_in_hosts_file(name: String) -> bool {
    threads::run_url_lookup(move || has_hosts_entry(&name)).await.unwrap_or_default()
}

impl Search {
    fn look_up(self, name: &str) -> Lookup {
        // The hosts file matches no name with a trailing dot.
        if matches!(self, Self::AsWritten) || name.ends_with('.') || !name.contains('.') || has_hosts_entry(name) {
            return look_up(name);
        }
        match look_up(&format!("{name}.")) {
            Err(NO_SUCH_NAME) => look_up(name),
            found => found,
        }
    }
}

fn look_up(name: &str) -> Lookup {
    let found = dns_lookup::lookup_host(name).map(Vec::from_iter);
    let found = found.map_err(|error| match error.kind() {
        LookupErrorKind::NoName | LookupErrorKind::NoData => NO_SUCH_NAME,
        LookupErrorKind::Again => LookupFailure::Again,
        _ => LookupFailure::Fail,
    })?;
    if found.is_empty() { Err(NO_SUCH_NAME) } else { Ok(found) }
}

fn has_hosts_entry(name: &str) -> bool {
    let windows = std::env::var("SystemRoot").map(|root| root + r"\System32\drivers\etc\hosts");
    let file = std::fs::read(windows.as_deref().unwrap_or("/etc/hosts")).unwrap_or_default();
    String::from_utf8_lossy(&file).lines().any(|line| {
        line.split('#')
            .next()
            .unwrap_or_default()
            .split_whitespace()
            .skip(1)
            .any(|word| word.eq_ignore_ascii_case(name))
    })
}
