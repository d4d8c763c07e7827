//! DNS over TLS, TCP and UDP, on hickory's connections.

use std::{net::IpAddr, sync::Arc};

use futures_util::future::{BoxFuture, FutureExt};
use hickory_resolver::{
    ConnectionProvider, PoolContext, TlsConfig,
    config::{ConnectionConfig, ResolverOpts},
    net::{
        runtime::TokioRuntimeProvider,
        xfer::{DnsExchange, DnsHandle, FirstAnswer},
    },
    proto::op::{DnsRequest, DnsRequestOptions, Message, Query},
};

use super::trust;
use crate::{
    config::resolver::Protocol,
    dns::{reply::Failure, timing::QUERY_TIMEOUT, transport::Session},
};

struct DnsSession {
    exchange: DnsExchange<TokioRuntimeProvider>,
    /// Owns the connection's background task.
    _provider: TokioRuntimeProvider,
    /// Where a truncated answer is asked again over TCP.
    udp_server: Option<(IpAddr, u16)>,
}

pub async fn open(protocol: Protocol, address: IpAddr, port: u16) -> Result<Arc<dyn Session>, Failure> {
    let mut config = match &protocol {
        Protocol::Udp => ConnectionConfig::udp(),
        Protocol::Tcp => ConnectionConfig::tcp(),
        Protocol::Tls { name } | Protocol::Https { name, .. } => ConnectionConfig::tls(name.clone()),
    };
    config.port = port;
    let mut options = ResolverOpts::default();
    options.timeout = QUERY_TIMEOUT;
    options.max_active_requests = 512;
    let context = PoolContext::new(options, TlsConfig { config: trust::client_config().map_err(Failure::connection)? });
    let provider = TokioRuntimeProvider::new();
    let exchange = provider.new_connection(address, &config, &context)?.await?;
    Ok(Arc::new(DnsSession {
        exchange,
        _provider: provider,
        udp_server: (protocol == Protocol::Udp).then_some((address, port)),
    }))
}

impl Session for DnsSession {
    fn send(&self, query: Query) -> BoxFuture<'_, Result<Message, Failure>> {
        async move {
            let request = DnsRequest::from_query(query.clone(), DnsRequestOptions::default());
            let response = self.exchange.send(request).first_answer().await?.into_message();
            let Some((address, port)) = self.udp_server.filter(|_| response.metadata.truncation) else {
                return Ok(response);
            };
            let over_tcp = async { open(Protocol::Tcp, address, port).await?.send(query).await };
            over_tcp.await.map_err(|failure| Failure::Unusable(format!("truncated, and over TCP: {:?}", failure)))
        }
        .boxed()
    }
}
