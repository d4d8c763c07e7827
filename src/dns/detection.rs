//! Fake-IP detection: queries the system's DNS for names that don't exist.

use std::{collections::BTreeSet, net::IpAddr, sync::Arc, time::Duration};

use futures_util::future::try_join_all;
use ipnet::IpNet;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};

use crate::{
    cache::{Cache, LONG_TTL, SHORT_TTL},
    policy::{
        address,
        facts::{LookupFailure, ProbeStatus},
        network::Detection,
    },
    system::lookup::{self, Search},
};

pub const PROBE_TIMEOUT: Duration = Duration::from_secs(3);
/// With this many, an ISP's few ad servers repeat an address.
const NAMES_PER_PROBE: usize = 6;

#[derive(Default)]
pub struct Detector {
    detection: Mutex<Arc<Detection>>,
    /// Lets concurrent callers share one probe.
    running_probe: Cache<(), ProbeStatus>,
    /// By the range of an answer. An answer from a new range triggers a probe, because the proxy may have changed.
    statuses: Cache<IpNet, ProbeStatus>,
    /// A name that got an address from a configured range. A probe can't detect a proxy that fakes only some names.
    faked_name: Cache<(), (String, IpAddr)>,
}

impl Detector {
    pub fn detection(&self) -> Arc<Detection> {
        self.detection.lock().clone()
    }

    pub fn get_status(&self, address: IpAddr) -> ProbeStatus {
        self.statuses.get(&get_range(address)).unwrap_or_default()
    }

    pub fn record_faked_name(&self, name: &str, address: IpAddr) {
        self.faked_name.insert((), (name.into(), address), LONG_TTL);
    }

    pub fn faked_name(&self) -> Option<String> {
        self.faked_name.get(&()).map(|(name, _)| name)
    }

    pub fn list_fake_addresses(&self) -> Vec<IpAddr> {
        self.detection().samples.iter().copied().chain(self.faked_name.get(&()).map(|(_, address)| address)).collect()
    }

    /// Probes the DNS that returned `answer` to a lookup begun at `since`. It continues if the caller is cancelled.
    pub async fn probe_for(self: &Arc<Self>, answer: Vec<IpAddr>, since: Instant) {
        let this = self.clone();
        let task = tokio::spawn(async move {
            let status = this.probe(since).await;
            // Real DNS forwards a probe to the internet, so it is probed less often.
            let is_real = status == ProbeStatus::Answered && this.detection().samples.is_empty();
            for address in answer {
                this.statuses.insert(get_range(address), status, if is_real { LONG_TTL } else { SHORT_TTL });
            }
        });
        task.await.ok();
    }

    pub async fn has_fake_dns(self: &Arc<Self>) -> bool {
        // 0.0.0.0/16 is a sentinel key: at least one probe has run.
        let sentinel = IpAddr::from([0; 4]);
        if self.get_status(sentinel) == ProbeStatus::NotProbed {
            self.probe_for(vec![sentinel], Instant::now()).await;
        }
        !self.list_fake_addresses().is_empty()
    }

    /// Starts a probe, or joins one that began after `since`.
    pub async fn probe(self: &Arc<Self>, since: Instant) -> ProbeStatus {
        let this = self.clone();
        let load = || async move {
            let Ok(Some(detection)) = timeout(PROBE_TIMEOUT, query_random_names()).await else {
                return (ProbeStatus::Unanswered, Duration::ZERO);
            };
            this.store(detection);
            (ProbeStatus::Answered, Duration::ZERO)
        };
        self.running_probe.get_or_load_since((), since, load).await.unwrap_or(ProbeStatus::Unanswered)
    }

    fn store(&self, detection: Detection) {
        let list_ranges =
            |detection: &Detection| detection.samples.iter().copied().map(get_range).collect::<BTreeSet<_>>();
        let mut current = self.detection.lock();
        if list_ranges(&detection) != list_ranges(&current) {
            self.statuses.clear();
            self.faked_name.clear();
        }
        *current = Arc::new(detection);
    }
}

fn get_range(address: IpAddr) -> IpNet {
    address::get_enclosing_range(address::unmapped(address), 16, 32)
}

/// The names are random, so that no cache answers. `None` if the DNS failed.
async fn query_random_names() -> Option<Detection> {
    let nonce = fastrand::u64(..);
    let query = async |index| {
        lookup::look_up_internal(&format!("fakeip-probe-{nonce:x}-{index}.example.com."), Search::AsWritten).await
    };
    match try_join_all((0..NAMES_PER_PROBE).map(query)).await {
        Ok(answers) => Some(Detection::from_answers(&answers)),
        // `PROBE_TIMEOUT` expires before macOS reports a timeout as "no such name".
        Err(LookupFailure::NotFound | LookupFailure::NotFoundOrTimeout) => Some(Detection::default()),
        Err(_) => None,
    }
}
