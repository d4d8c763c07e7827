//! The two checks on an open connection: the TCP table and the SNI probe. Neither depends on latency, and the TCP
//! table can only deny.

use std::{collections::BTreeSet, net::SocketAddr};

use super::{address::Class, network::Network, observations::Observation};

/// A row of this machine's TCP table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Connection {
    pub local: SocketAddr,
    pub remote: SocketAddr,
}

pub type TcpTable = BTreeSet<Connection>;

/// Looks for a connection to a private address on the URL's port that appeared between the two tables. `own_port` is
/// the local port of the caller's socket, whose peer may be an HTTP proxy on the same port number. A failed read denies.
pub fn find_private_peer(
    network: Network,
    before: &TcpTable,
    after: Option<&TcpTable>,
    own_port: u16,
) -> Option<Observation> {
    let Some(after) = after else { return Some(Observation::PrivatePeer) };
    let is_private = |row: &Connection| {
        Some(row.remote.port()) == network.port && matches!(network.classify(row.remote.ip()), Class::Blocked(_))
    };
    let mut added = after.difference(before).filter(|row| row.local.port() != own_port);
    added.any(is_private).then_some(Observation::PrivatePeer)
}

/// The result of sending one TLS ClientHello.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HelloResult {
    /// A handshake record or an alert, which only a TLS server sends.
    Replied,
    Closed,
    TimedOut,
}

#[derive(Clone, Copy, Debug)]
pub enum SniProbe {
    /// To the pinned address, with a nonexistent SNI. A sniffer that overrides the destination can't connect.
    UnknownName,
    /// To the pinned address, with the SNI of a public site. Such a sniffer connects to that site.
    KnownName,
    /// To that site by name. It shows that the site is reachable through the proxy.
    Control,
}

/// Sends probes until they exclude a sniffer, in which case it returns `None`. Only probes to the pinned address can
/// do that, because a proxy may sniff some destinations and not others.
pub async fn find_sniffer<F: Future<Output = HelloResult>>(send: impl Fn(SniProbe) -> F) -> Option<Observation> {
    const UNCONFIRMED: Option<Observation> = Some(Observation::Sniffer { is_confirmed: false });
    match send(SniProbe::UnknownName).await {
        HelloResult::Replied => return None,
        HelloResult::TimedOut => return UNCONFIRMED,
        HelloResult::Closed => {}
    }
    match futures_util::future::join(send(SniProbe::KnownName), send(SniProbe::Control)).await {
        (HelloResult::Replied, _) => Some(Observation::Sniffer { is_confirmed: true }),
        // A sniffer would have reached the site, so it is the server that resets every SNI but its own.
        (HelloResult::Closed, HelloResult::Replied) => None,
        _ => UNCONFIRMED,
    }
}
