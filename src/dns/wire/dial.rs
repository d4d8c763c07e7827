//! Connects to a host at one of its addresses.

use std::net::IpAddr;

use futures_util::future::select_ok;
use tokio::{net::TcpStream, time::sleep};

use crate::{
    dns::{reply::Failure, timing::HEDGE_DELAY},
    policy::{address, host::Host},
    system::lookup::{self, Search},
};

pub async fn connect_tcp(address: IpAddr, port: u16) -> Result<TcpStream, Failure> {
    let stream = TcpStream::connect((address, port)).await.map_err(Failure::connection)?;
    stream.set_nodelay(true).map_err(Failure::connection)?;
    Ok(stream)
}

/// Races the host's addresses to the end of `open`, because behind a TUN an accepted connection proves nothing.
pub async fn connect_first<T, F>(host: &Host, search: Search, open: impl Fn(IpAddr) -> F) -> Result<T, Failure>
where
    F: Future<Output = Result<T, Failure>>,
{
    let mut addresses = match host {
        Host::Literal(address) => vec![*address],
        Host::Name(name) => lookup::look_up_internal(name, search)
            .await
            .map_err(|failure| Failure::connection(format!("getaddrinfo {} {name}", failure.code())))?,
    };
    addresses.iter_mut().for_each(|address| *address = address::unmapped(*address));
    addresses.sort_by_key(IpAddr::is_ipv6);
    let attempts = addresses.into_iter().zip(0..).map(|(address, index)| {
        let attempt = open(address);
        Box::pin(async move {
            if index > 0 {
                sleep(HEDGE_DELAY * index).await;
            }
            attempt.await
        })
    });
    Ok(select_ok(attempts.collect::<Vec<_>>()).await?.0)
}
