//! This machine's addresses, and the subnets that they are on.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket},
    sync::Arc,
};

use if_addrs::IfAddr;

use crate::policy::network::Interface;

/// Blocks. `None` if the interfaces can't be listed.
pub fn list_interfaces() -> Option<Arc<[Interface]>> {
    let convert = |found: &if_addrs::Interface| {
        let length = match &found.addr {
            IfAddr::V4(v4) => v4.prefixlen,
            IfAddr::V6(v6) => v6.prefixlen,
        };
        Interface::new(found.ip(), length, found.mac_addr().is_some_and(|mac| !mac.is_zero()))
    };
    Some(if_addrs::get_if_addrs().ok()?.iter().map(convert).collect())
}

/// The address that a connection to `destination` would start from. Nothing is sent.
pub fn find_source(destination: IpAddr) -> Option<IpAddr> {
    let any: IpAddr = if destination.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0)).ok()?;
    socket.connect((destination, 443)).ok()?;
    Some(socket.local_addr().ok()?.ip())
}
