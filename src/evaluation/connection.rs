//! The I/O of the checks on one connection: SNI probes, and the TCP table before and after the proxy connects.

use std::{net::IpAddr, pin::pin, sync::Arc, time::Duration};

use serde::Deserialize;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    time::{Instant, timeout},
};

use super::context::Context;
use crate::{
    config::Settings,
    dns::{
        detection::Detector,
        reply::Failure,
        upstream::HEALTH_CHECK_NAME,
        wire::{
            dial::{connect_first, connect_tcp},
            proxy::Proxy,
            trust::{self, Stream},
        },
    },
    policy::{
        connection::{self, HelloResult, SniProbe, TcpTable},
        host::Host,
        network::Network,
        observations::Observation,
        route::PeerCheck,
    },
    system::{
        SystemInfo,
        lookup::{self, Search},
    },
};

const HELLO_TIMEOUT: Duration = Duration::from_millis(2500);
/// v2ray waits 200 ms for a hello. One that is sent later may pass a sniffer that would read the real one.
const MAX_HELLO_DELAY: Duration = Duration::from_millis(50);
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// Lets a burst share one read of the TCP table. An older baseline only makes more connections count as new.
const MAX_BASELINE_AGE: Duration = Duration::from_millis(50);

/// Where one connection goes.
#[derive(Clone, Deserialize)]
pub struct Endpoint {
    /// `None` if the HTTP proxy receives the hostname.
    pub address: Option<IpAddr>,
    pub port: u16,
    pub proxy: Option<Proxy>,
}

pub async fn probe_sniffer(Endpoint { address, port, proxy }: Endpoint) -> Option<Observation> {
    let (pinned, site) = (Host::Literal(address?), Host::Name(HEALTH_CHECK_NAME.into()));
    let unknown_name = format!("fakeip-probe-{:x}.example.com", fastrand::u64(..));
    connection::find_sniffer(|probe| {
        let (host, server_name) = match probe {
            SniProbe::UnknownName => (&pinned, unknown_name.as_str()),
            SniProbe::KnownName => (&pinned, HEALTH_CHECK_NAME),
            SniProbe::Control => (&site, HEALTH_CHECK_NAME),
        };
        let sending = send_hello(host, port, proxy.as_ref(), server_name);
        async {
            timeout(HELLO_TIMEOUT, sending)
                .await
                .map_or(HelloResult::TimedOut, |sent| sent.unwrap_or(HelloResult::Closed))
        }
    })
    .await
}

/// Reads only the first byte of the reply. A hello that this thread delayed is sent again on a new connection.
async fn send_hello(host: &Host, port: u16, proxy: Option<&Proxy>, server_name: &str) -> Result<HelloResult, Failure> {
    const ALERT: u8 = 21;
    const HANDSHAKE: u8 = 22;
    let hello = trust::create_client_hello(server_name)?;
    loop {
        let mut connecting = pin!(connect(host, port, proxy));
        // The connection was still pending in the previous round, which bounds how long the peer has waited.
        let mut polls = [Instant::now(); 2];
        let mut stream = loop {
            polls = [polls[1], Instant::now()];
            if let Ok(connected) = timeout(POLL_INTERVAL, &mut connecting).await {
                break connected?;
            }
        };
        stream.write_all(&hello).await.map_err(Failure::connection)?;
        stream.flush().await.map_err(Failure::connection)?;
        if polls[0].elapsed() < MAX_HELLO_DELAY {
            let record_type = stream.read_u8().await.map_err(Failure::connection)?;
            return Ok(if matches!(record_type, ALERT | HANDSHAKE) {
                HelloResult::Replied
            } else {
                HelloResult::Closed
            });
        }
    }
}

async fn connect(host: &Host, port: u16, proxy: Option<&Proxy>) -> Result<Box<dyn Stream>, Failure> {
    match proxy {
        Some(proxy) => proxy.open_tunnel(host, port).await,
        None => Ok(Box::new(connect_first(host, Search::AbsoluteFirst, |address| connect_tcp(address, port)).await?)),
    }
}

/// One peer check. It must be created before the connection is opened.
pub struct PeerWatch {
    endpoint: Endpoint,
    /// Read only for `PeerCheck::Always`.
    before: Option<Arc<TcpTable>>,
    settings: Arc<Settings>,
    system: Arc<SystemInfo>,
    detector: Arc<Detector>,
}

impl PeerWatch {
    pub async fn start(context: &Context, endpoint: Endpoint, check: PeerCheck) -> Self {
        let before = if check == PeerCheck::Always {
            Some(context.system.read_tcp_table(MAX_BASELINE_AGE).await.unwrap_or_default())
        } else {
            None
        };
        let (settings, system, detector) = (context.settings.clone(), context.system.clone(), context.detector.clone());
        Self { endpoint, before, settings, system, detector }
    }

    /// For `PeerCheck::Always`, the proxy must have connected by now.
    pub async fn finish(&self, own_port: u16) -> Option<Observation> {
        let Some(before) = &self.before else {
            return self.endpoint.address.is_some_and(lookup::may_have_returned).then_some(Observation::Remappable);
        };
        let (after, machine) = tokio::join!(self.system.read_tcp_table(Duration::ZERO), self.system.read_machine(""));
        let network = Network {
            rules: &self.settings.rules,
            port: Some(self.endpoint.port),
            detection: &self.detector.detection(),
            interfaces: machine.interfaces.as_deref().unwrap_or_default(),
        };
        connection::find_private_peer(network, before, after.as_deref(), own_port)
    }
}
