//! `PeerWatch`: the check of one connection against the TCP table.

use std::sync::Arc;

use napi::{Env, Result, bindgen_prelude::Object};
use napi_derive::napi;

use super::convert::{Data, spawn_promise};
use crate::evaluation::connection;

#[napi]
pub struct PeerWatch {
    inner: Arc<connection::PeerWatch>,
}

impl PeerWatch {
    pub fn new(inner: connection::PeerWatch) -> Self {
        Self { inner: Arc::new(inner) }
    }
}

#[napi]
impl PeerWatch {
    /// Resolves to an observation if the connection must not be used.
    #[napi(catch_unwind)]
    pub fn finish<'env>(&self, env: &'env Env, own_port: u16) -> Result<Object<'env>> {
        let inner = self.inner.clone();
        spawn_promise(env, Ok(async move { Ok(Data(inner.finish(own_port).await)) }))
    }
}
