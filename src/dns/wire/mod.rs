//! The real transports: DoH, directly or through an HTTP proxy, and DNS over TLS, TCP and UDP.

mod classic;
pub mod dial;
mod doh;
pub mod proxy;
pub mod trust;

use std::sync::Arc;

use futures_util::future::{BoxFuture, FutureExt};

use self::{dial::connect_first, doh::Endpoint, proxy::Proxy};
use super::{
    reply::Failure,
    transport::{Session, Transport},
};
use crate::{
    config::resolver::{Protocol, Resolver},
    system::lookup::Search,
};

pub struct NetworkTransport {
    pub resolver: Resolver,
    pub proxy: Option<Proxy>,
}

impl Transport for NetworkTransport {
    fn connect(&self) -> BoxFuture<'_, Result<Arc<dyn Session>, Failure>> {
        let Resolver { protocol, server, port } = &self.resolver;
        let Protocol::Https { name, path } = protocol.clone() else {
            return connect_first(server, Search::AbsoluteFirst, move |address| {
                classic::open(protocol.clone(), address, *port)
            })
            .boxed();
        };
        Endpoint { server: server.clone(), port: *port, name, path, proxy: self.proxy.clone() }.open().boxed()
    }
}
