//! DNS over HTTPS (RFC 8484), on hyper. hickory's client can't use a proxy or HTTP/1.1, which TLS inspection needs.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::{BoxFuture, FutureExt};
use hickory_resolver::proto::op::{DnsRequest, DnsRequestOptions, Message, Query};
use http::{Request, Response, header};
use http_body_util::{BodyExt, Full, Limited};
use hyper::{
    body::Incoming,
    client::conn::{http1, http2},
};
use hyper_util::rt::{TokioExecutor, TokioIo};
use parking_lot::Mutex;

use super::{
    dial::{connect_first, connect_tcp},
    proxy::Proxy,
    trust::{self, Stream},
};
use crate::{
    dns::{reply::Failure, transport::Session},
    messages::excerpt,
    policy::host::Host,
    system::lookup::Search,
};

const MEDIA_TYPE: &str = "application/dns-message";
const MAX_MESSAGE_BYTES: usize = u16::MAX as usize;
const MAX_IDLE_CONNECTIONS: usize = 16;

pub type Body = Full<Bytes>;

pub struct Endpoint {
    pub server: Host,
    pub port: u16,
    pub name: Arc<str>,
    pub path: Arc<str>,
    pub proxy: Option<Proxy>,
}

enum Sender {
    Http2(http2::SendRequest<Body>),
    /// Each connection carries one query at a time. A query that finds no idle connection opens one.
    Http1(Mutex<Vec<http1::SendRequest<Body>>>),
}

struct Doh {
    endpoint: Endpoint,
    sender: Sender,
}

impl Endpoint {
    pub async fn open(self) -> Result<Arc<dyn Session>, Failure> {
        let (stream, is_http2) = self.connect(&["h2", "http/1.1"]).await?;
        let sender = if is_http2 {
            let opening = http2::handshake(TokioExecutor::new(), TokioIo::new(stream));
            let (sender, connection) = opening.await.map_err(Failure::connection)?;
            tokio::spawn(connection);
            Sender::Http2(sender)
        } else {
            Sender::Http1(Mutex::new(vec![start_http1(stream).await?]))
        };
        Ok(Arc::new(Doh { endpoint: self, sender }))
    }

    async fn connect(&self, protocols: &[&str]) -> Result<(Box<dyn Stream>, bool), Failure> {
        let secure = |stream: Box<dyn Stream>| trust::connect_tls(stream, &self.name, protocols);
        let tls = match &self.proxy {
            Some(proxy) => secure(proxy.open_tunnel(&self.server, self.port).await?).await?,
            None => {
                let open = |address| async move { secure(Box::new(connect_tcp(address, self.port).await?)).await };
                connect_first(&self.server, Search::AbsoluteFirst, open).await?
            }
        };
        let is_http2 = tls.get_ref().1.alpn_protocol() == Some(b"h2");
        Ok((Box::new(tls), is_http2))
    }

    fn authority(&self) -> String {
        if self.port == 443 { self.name.to_string() } else { format!("{}:{}", self.name, self.port) }
    }
}

/// Some proxies know headers only in title case.
pub async fn start_http1(stream: Box<dyn Stream>) -> Result<http1::SendRequest<Body>, Failure> {
    let (sender, connection) = http1::Builder::new()
        .title_case_headers(true)
        .handshake(TokioIo::new(stream))
        .await
        .map_err(Failure::connection)?;
    tokio::spawn(connection.with_upgrades());
    Ok(sender)
}

impl Session for Doh {
    fn send(&self, query: Query) -> BoxFuture<'_, Result<Message, Failure>> {
        self.post(query).boxed()
    }
}

impl Doh {
    async fn post(&self, query: Query) -> Result<Message, Failure> {
        let mut message = DnsRequest::from_query(query, DnsRequestOptions::default());
        message.metadata.id = 0;
        let body = Body::from(message.to_vec().map_err(create_unusable)?);
        let (authority, path) = (self.endpoint.authority(), &*self.endpoint.path);
        let request = Request::post(path).header(header::CONTENT_TYPE, MEDIA_TYPE).header(header::ACCEPT, MEDIA_TYPE);
        match &self.sender {
            Sender::Http2(sender) => {
                let request = request.uri(format!("https://{authority}{path}")).body(body).map_err(create_unusable)?;
                parse_response(sender.clone().send_request(request).await).await
            }
            Sender::Http1(idle) => {
                let request = request.header(header::HOST, authority).body(body).map_err(create_unusable)?;
                let mut sender = self.take_connection(idle).await?;
                let message = parse_response(sender.send_request(request).await).await?;
                let mut idle = idle.lock();
                idle.push(sender);
                idle.truncate(MAX_IDLE_CONNECTIONS);
                Ok(message)
            }
        }
    }

    async fn take_connection(
        &self,
        idle: &Mutex<Vec<http1::SendRequest<Body>>>,
    ) -> Result<http1::SendRequest<Body>, Failure> {
        loop {
            let Some(mut sender) = idle.lock().pop() else { break };
            if sender.ready().await.is_ok() {
                return Ok(sender);
            }
        }
        start_http1(self.endpoint.connect(&["http/1.1"]).await?.0).await
    }
}

/// The content type is ignored: a body that is not a DNS message fails to parse.
async fn parse_response(response: hyper::Result<Response<Incoming>>) -> Result<Message, Failure> {
    let response = response.map_err(Failure::connection)?;
    if !response.status().is_success() {
        return Err(create_unusable(format!("HTTP {}", response.status())));
    }
    let body = Limited::new(response.into_body(), MAX_MESSAGE_BYTES).collect().await.map_err(create_unusable)?;
    Message::from_vec(&body.to_bytes()).map_err(|_| create_unusable("it is no DNS message"))
}

fn create_unusable(cause: impl ToString) -> Failure {
    Failure::Unusable(excerpt(&cause.to_string()))
}
