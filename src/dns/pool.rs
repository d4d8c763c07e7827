//! The pooled connections to one resolver. One serves all names, until it is full.

use std::sync::Arc;

use futures_util::future::{BoxFuture, FutureExt, Shared};
use hickory_resolver::proto::op::{Message, Query};
use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::AbortHandle,
    time::timeout,
};

use super::{
    reply::Failure,
    timing::QUERY_TIMEOUT,
    transport::{Session, Transport},
};

/// Servers accept 100 streams and queue the rest, behind names that may hang. Each name needs two.
const NAMES_PER_CONNECTION: usize = 50;

pub struct Pool {
    transport: Arc<dyn Transport>,
    connections: Mutex<Vec<Arc<Connection>>>,
}

/// Capacity for one name on a connection.
pub struct Lease {
    connection: Arc<Connection>,
    /// An earlier query opened the connection, so it may have failed since.
    pub is_reused: bool,
    _permit: Option<OwnedSemaphorePermit>,
}

impl Pool {
    pub fn new(transport: Arc<dyn Transport>) -> Self {
        Self { transport, connections: Mutex::default() }
    }

    pub fn lease(&self) -> Lease {
        let mut connections = self.connections.lock();
        for connection in connections.iter() {
            if let Ok(capacity) = connection.capacity.clone().try_acquire_owned() {
                return Lease { connection: connection.clone(), is_reused: true, _permit: Some(capacity) };
            }
        }
        let connection = Arc::new(Connection::open(self.transport.clone()));
        connections.push(connection.clone());
        Lease { _permit: connection.capacity.clone().try_acquire_owned().ok(), connection, is_reused: false }
    }

    /// A lease on another connection than `dead`. A burst of callers shares one new connection.
    pub fn replace(&self, dead: &Lease) -> Lease {
        let mut connections = self.connections.lock();
        if connections.iter().any(|connection| Arc::ptr_eq(connection, &dead.connection)) {
            // The other connections have most likely failed too.
            connections.clear();
        }
        drop(connections);
        self.lease()
    }
}

impl Lease {
    pub fn is_open(&self) -> bool {
        self.connection.opening.is_finished()
    }

    pub async fn send(&self, query: Query) -> Result<Message, Failure> {
        self.connection.session.clone().await?.send(query).await
    }
}

type Opened = Result<Arc<dyn Session>, Failure>;

struct Connection {
    session: Shared<BoxFuture<'static, Opened>>,
    opening: AbortHandle,
    capacity: Arc<Semaphore>,
}

impl Connection {
    /// Opens in a task of its own, so that it completes even if another resolver answers first.
    fn open(transport: Arc<dyn Transport>) -> Self {
        let task = tokio::spawn(async move { timeout(QUERY_TIMEOUT, transport.connect()).await });
        let opening = task.abort_handle();
        let session = task.map(|ended| ended.ok().and_then(Result::ok).unwrap_or(Err(Failure::Timeout)));
        Self { session: session.boxed().shared(), opening, capacity: Arc::new(Semaphore::new(NAMES_PER_CONNECTION)) }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.opening.abort();
    }
}
