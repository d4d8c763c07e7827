//! The tokio runtime.

use std::{
    io::Result,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, Runtime};

pub const BLOCKING_THREADS: usize = 128;

/// One for all guards in the process. It ends with the last of them, so upgrades leak no threads.
pub struct Worker {
    pub handle: Handle,
    runtime: Option<Runtime>,
}

impl Worker {
    pub fn shared() -> Result<Arc<Self>> {
        static SHARED: Mutex<Weak<Worker>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock();
        if let Some(worker) = shared.upgrade() {
            return Ok(worker);
        }
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads(1).max_blocking_threads(BLOCKING_THREADS);
        let runtime = builder.thread_name("fakeip-guard").enable_all().build()?;
        let worker = Arc::new(Self { handle: runtime.handle().clone(), runtime: Some(runtime) });
        *shared = Arc::downgrade(&worker);
        Ok(worker)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // A plain drop would block DSH on a hung `getaddrinfo`.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
