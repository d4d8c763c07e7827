//! System info: the system resolver, the interfaces, the search domains and the TCP table.

#[cfg(any(target_os = "macos", all(test, unix)))]
mod command;
pub mod interfaces;
pub mod lookup;
pub mod search_domains;
pub mod tcp_table;
#[cfg(test)]
mod tests;
mod threads;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use tokio::time::{Instant, timeout};

use self::{lookup::Search, search_domains::SearchDomains};
use crate::{
    cache::{Cache, SHORT_TTL},
    policy::{
        connection::TcpTable,
        facts::{LookupFailure, Machine},
        nat64::{self, Prefixes},
        network::Interface,
    },
};

/// For queries that the system answers without the network.
const LOCAL_TIMEOUT: Duration = Duration::from_secs(1);
/// Reading takes milliseconds on Windows, and microseconds elsewhere.
const SNAPSHOT_AGE: Duration = Duration::from_secs(if cfg!(windows) { 1 } else { 0 });

type Discovery = Result<Prefixes, LookupFailure>;

/// `None` is a value that could not be read.
#[derive(Clone, Default)]
struct Snapshot {
    interfaces: Option<Arc<[Interface]>>,
    search_domains: Option<String>,
}

/// None of this depends on the settings, so it outlives a change of them.
#[derive(Default)]
pub struct SystemInfo {
    snapshot: Cache<(), Snapshot>,
    search_domains: SearchDomains,
    nat64: Cache<(), Discovery>,
    table: Cache<(), Option<Arc<TcpTable>>>,
    is_table_readable: AtomicBool,
}

impl SystemInfo {
    pub async fn read_machine(&self, name: &str) -> Machine {
        let read = || Snapshot {
            interfaces: interfaces::list_interfaces(),
            search_domains: search_domains::read_configured(),
        };
        let load = || async move { (threads::run_local(read).await, SHORT_TTL) };
        let snapshot =
            self.snapshot.get_or_load_since((), get_instant_ago(SNAPSHOT_AGE), load).await.unwrap_or_default();
        let is_under_search_domain = self.search_domains.contain(snapshot.search_domains, name).await;
        Machine { interfaces: snapshot.interfaces, is_under_search_domain }
    }

    pub async fn discover_nat64(&self) -> Discovery {
        let discover = || async {
            let answer =
                timeout(LOCAL_TIMEOUT, lookup::look_up_internal(nat64::DISCOVERY_NAME, Search::AsWritten)).await;
            (answer.unwrap_or(Err(LookupFailure::Again)).map(|answer| Prefixes::discovered_in(&answer)), SHORT_TTL)
        };
        self.nat64.get_or_load((), discover).await.unwrap_or(Err(LookupFailure::Fail))
    }

    /// Returns a table whose read began at most `max_age` before this call. It is empty on a system that never shows
    /// one, and `None` if a read fails after an earlier one succeeded.
    pub async fn read_tcp_table(&self, max_age: Duration) -> Option<Arc<TcpTable>> {
        let load = || async { (threads::run_local(tcp_table::read_rows).await.map(Arc::new), SHORT_TTL) };
        let table = self.table.get_or_load_since((), get_instant_ago(max_age), load).await.flatten();
        let was_readable = self.is_table_readable.fetch_or(table.is_some(), Ordering::Relaxed);
        if was_readable { table } else { Some(table.unwrap_or_default()) }
    }
}

fn get_instant_ago(age: Duration) -> Instant {
    Instant::now().checked_sub(age).unwrap_or_else(Instant::now)
}
