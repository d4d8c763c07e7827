//! What a request's connections have shown, and whether it may be sent again. Observations only accumulate, so
//! retries terminate.

use serde::{Deserialize, Serialize};

use super::{
    request::Request,
    route::{Preamble, Route, RouteReason},
};

/// A private peer may belong to another program, so it must appear on this many connections.
pub const MAX_PRIVATE_PEERS: u8 = 3;

/// One event on a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all_fields = "camelCase")]
pub enum Observation {
    /// The HTTP proxy answered CONNECT with an error status.
    TunnelRefused { status: u16 },
    /// The SNI probe did not exclude a sniffer. `is_confirmed` if it identified one.
    Sniffer { is_confirmed: bool },
    /// The TCP table gained a connection to a private address on the URL's port.
    PrivatePeer,
    /// The proxy may have mapped the address to a hostname while the connection opened.
    Remappable,
    /// The server did not keep the connection open after the OPTIONS probe.
    OptionsProbeFailed,
    /// A response with an error status. `is_reused` if the connection had served an earlier one.
    Response { status: u16, closes: bool, is_reused: bool },
    /// The connection failed before the response.
    ConnectionLost { is_reused: bool },
    /// The first request on a connection has had no response yet.
    Silence,
    /// The statuses of the request, and of OPTIONS probes with and without a leading CRLF. `None` is no response.
    CrlfProbes { original: Option<u16>, with_crlf: Option<u16>, without_crlf: Option<u16> },
    /// The server reset the stream with HTTP_1_1_REQUIRED.
    Http1Required,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Reaction {
    /// The response or the failure is final.
    Accept,
    /// Decide again, and use a new connection.
    Retry,
    /// Send both OPTIONS probes, and report `CrlfProbes`.
    ProbeCrlf,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Observations {
    /// Private peers on connections that gave the proxy the hostname.
    pub name_peer_count: u8,
    /// Private peers on connections that gave the proxy an address.
    pub address_peer_count: u8,
    pub is_sniffed: bool,
    pub is_remappable: bool,
    /// The cheapest preamble for plain http that the server has not rejected.
    pub http_preamble: Preamble,
    pub is_tunnel_refused: bool,
    pub requires_http1: bool,
    pub has_replaced_connection: bool,
}

impl Observations {
    pub fn record(&mut self, observation: Observation, request: &Request, route: &Route) -> Reaction {
        let sent_crlf = route.preamble == Preamble::LeadingCrlf;
        let may_replace_connection = !self.has_replaced_connection && request.is_repeatable;
        match observation {
            // Only a rule of the proxy counts. A site can cause a 502 or 504 by not responding.
            Observation::TunnelRefused { status: 403 | 405 | 501 }
                if route.reason == RouteReason::Pinned && !self.is_tunnel_refused =>
            {
                self.is_tunnel_refused = true;
            }
            Observation::Sniffer { .. } => self.is_sniffed = true,
            Observation::PrivatePeer => self.count_private_peer(request, route),
            Observation::Remappable => self.is_remappable = true,
            Observation::OptionsProbeFailed => self.http_preamble = Preamble::DelayedWrite,
            Observation::Http1Required if !self.requires_http1 => self.requires_http1 = true,
            Observation::ConnectionLost { is_reused: true }
            | Observation::Response { status: 421, is_reused: true, .. }
                if may_replace_connection =>
            {
                self.has_replaced_connection = true;
            }
            Observation::ConnectionLost { is_reused: false } | Observation::Silence if sent_crlf => {
                return Reaction::ProbeCrlf;
            }
            Observation::Response { status, closes, is_reused: false }
                if sent_crlf && may_be_parse_error(status, closes) =>
            {
                return Reaction::ProbeCrlf;
            }
            // A server that rejects the CRLF treats the probe like the request. A WAF treats both probes alike.
            Observation::CrlfProbes { original, with_crlf, without_crlf }
                if sent_crlf && with_crlf == original && (without_crlf != original || original == Some(400)) =>
            {
                self.http_preamble = self.http_preamble.max(Preamble::OptionsProbe);
            }
            _ => return Reaction::Accept,
        }
        Reaction::Retry
    }

    fn count_private_peer(&mut self, request: &Request, route: &Route) {
        match route.reason {
            RouteReason::Hostname | RouteReason::SystemDns => self.name_peer_count += 1,
            _ if request.is_https => self.address_peer_count += 1,
            // Each retry over plain http would send the private peer another OPTIONS probe.
            _ => self.address_peer_count = MAX_PRIVATE_PEERS,
        }
    }

    /// Whether the proxy resolves the hostname to a private address.
    pub fn resolves_to_private_peer(&self) -> bool {
        self.name_peer_count >= MAX_PRIVATE_PEERS
    }
}

/// A server that fails to parse a request answers 400, or closes the connection.
fn may_be_parse_error(status: u16, closes: bool) -> bool {
    let was_parsed = status < 400 || matches!(status, 401 | 404 | 410 | 429);
    status == 400 || (closes && !was_parsed)
}
