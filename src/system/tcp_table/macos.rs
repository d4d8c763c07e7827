//! Through `netstat`, which sees the connections of a proxy that runs as root.

use std::net::{IpAddr, Ipv6Addr};

use super::{TcpTable, create_row};
use crate::{policy::address, system::command};

pub fn read_rows() -> Option<TcpTable> {
    // `-l` and `-W` keep IPv6 addresses whole.
    Some(parse_netstat(&command::read_output("/usr/sbin/netstat", &["-anlW", "-p", "tcp"])?))
}

pub fn parse_netstat(output: &str) -> TcpTable {
    let parse = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [protocol, _, _, local, remote, "ESTABLISHED" | "CLOSE_WAIT", ..] if protocol.starts_with("tcp") => {
            Some(create_row(parse_endpoint(local)?, parse_endpoint(remote)?))
        }
        _ => None,
    };
    output.lines().filter_map(parse).collect()
}

/// A truncated address parses as `::`, which is not public.
fn parse_endpoint(text: &str) -> Option<(IpAddr, u16)> {
    let (address, port) = text.rsplit_once('.')?;
    Some((address::parse(address).unwrap_or(Ipv6Addr::UNSPECIFIED.into()), port.parse().ok()?))
}
