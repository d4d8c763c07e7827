//! A tunnel through an HTTP proxy.

use http::{Request, header};
use hyper_util::rt::TokioIo;
use serde::Deserialize;
use tokio::time::timeout;

use super::{
    dial::{connect_first, connect_tcp},
    doh::{Body, start_http1},
    trust::{self, Stream},
};
use crate::{
    dns::{reply::Failure, timing::FALLBACK_DELAY, upstream::HEALTH_CHECK_NAME},
    policy::host::Host,
    system::lookup::Search,
};

/// An HTTP proxy.
#[derive(Clone, PartialEq, Eq, Deserialize)]
pub struct Proxy {
    pub hostname: String,
    pub port: u16,
    pub tls: bool,
    /// The value of `Proxy-Authorization`.
    pub authorization: Option<String>,
}

impl Proxy {
    /// A proxy that refuses one site may serve others, so only a 407 is a general failure.
    pub async fn requires_login(&self) -> bool {
        let opening =
            timeout(FALLBACK_DELAY, async { self.open_tunnel(&Host::Name(HEALTH_CHECK_NAME.into()), 443).await });
        matches!(opening.await, Ok(Err(Failure::Proxy(407))))
    }

    pub async fn open_tunnel(&self, host: &Host, port: u16) -> Result<Box<dyn Stream>, Failure> {
        let authority = format!("{host}:{port}");
        let mut request = Request::connect(&authority).header(header::HOST, &authority);
        if let Some(credentials) = &self.authorization {
            request = request.header(header::PROXY_AUTHORIZATION, credentials);
        }
        let request = request.body(Body::default()).map_err(Failure::connection)?;
        let mut sender = start_http1(self.connect().await?).await?;
        let response = sender.send_request(request).await.map_err(Failure::connection)?;
        if !response.status().is_success() {
            return Err(Failure::Proxy(response.status().as_u16()));
        }
        Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await.map_err(Failure::connection)?)))
    }

    pub async fn connect(&self) -> Result<Box<dyn Stream>, Failure> {
        let server =
            Host::parse(&self.hostname).ok_or_else(|| Failure::connection("the HTTP proxy has no valid host"))?;
        let stream =
            Box::new(connect_first(&server, Search::AsWritten, |address| connect_tcp(address, self.port)).await?);
        Ok(if self.tls { Box::new(trust::connect_tls(stream, &self.hostname, &["http/1.1"]).await?) } else { stream })
    }
}
