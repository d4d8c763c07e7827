//! How queries reach one resolver. All I/O lies behind these two traits.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use hickory_resolver::proto::op::{Message, Query};

use super::reply::Failure;

pub trait Transport: Send + Sync {
    fn connect(&self) -> BoxFuture<'_, Result<Arc<dyn Session>, Failure>>;
}

pub trait Session: Send + Sync {
    fn send(&self, query: Query) -> BoxFuture<'_, Result<Message, Failure>>;
}
