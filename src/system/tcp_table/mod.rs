//! The machine's TCP table: the connections of all its programs that can still carry a request.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(target_os = "macos", all(test, unix)))]
pub(super) mod macos;
#[cfg(windows)]
mod windows;

use std::net::{IpAddr, SocketAddr};

#[cfg(target_os = "linux")]
pub(super) use self::linux::read_rows;
#[cfg(target_os = "macos")]
pub(super) use self::macos::read_rows;
#[cfg(windows)]
pub(super) use self::windows::read_rows;
use crate::policy::{
    address,
    connection::{Connection, TcpTable},
};

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
pub(super) fn read_rows() -> Option<TcpTable> {
    None
}

/// Go programs dial IPv4 through IPv6 sockets.
fn create_row(local: (IpAddr, u16), remote: (IpAddr, u16)) -> Connection {
    let end = |(ip, port)| SocketAddr::new(address::unmapped(ip), port);
    Connection { local: end(local), remote: end(remote) }
}
