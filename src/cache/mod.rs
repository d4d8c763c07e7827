//! An LRU cache with a TTL for each entry. Concurrent callers share one load.

use std::{hash::Hash, num::NonZeroUsize, sync::Arc, time::Duration};

use futures_util::future::{BoxFuture, FutureExt, Shared};
use lru::LruCache;
use parking_lot::Mutex;
use tokio::time::Instant;

const CAPACITY: NonZeroUsize = NonZeroUsize::new(16_384).unwrap();

/// For values that change when the machine joins another network.
pub const SHORT_TTL: Duration = Duration::from_secs(60);
/// For values that are harmless when stale.
pub const LONG_TTL: Duration = Duration::from_secs(3600);

/// Resolves to `None` if the load panicked.
type Load<V> = Shared<BoxFuture<'static, Option<V>>>;

enum Entry<V> {
    Loading { began: Instant, load: Load<V> },
    Ready { began: Instant, value: V, until: Instant },
}

pub struct Cache<K, V>(Arc<Mutex<LruCache<K, Entry<V>>>>);

impl<K: Hash + Eq, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(LruCache::sparse(CAPACITY))))
    }
}

impl<K, V> Cache<K, V>
where
    K: Clone + Hash + Eq + Send + 'static,
    V: Clone + Send + Sync + 'static,
{
    pub fn get(&self, key: &K) -> Option<V> {
        match self.0.lock().get(key)? {
            Entry::Ready { value, until, .. } if Instant::now() < *until => Some(value.clone()),
            _ => None,
        }
    }

    pub fn insert(&self, key: K, value: V, ttl: Duration) {
        self.put(key, Instant::now(), value, ttl);
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }

    /// `load` returns a value and its TTL. It runs in its own task, so a cancelled caller does not affect others.
    pub async fn get_or_load<F>(&self, key: K, load: impl FnOnce() -> F) -> Option<V>
    where
        F: Future<Output = (V, Duration)> + Send + 'static,
    {
        match self.get(&key) {
            Some(value) => Some(value),
            None => self.join_or_start(key, load).await,
        }
    }

    /// Like `get_or_load`, but accepts only a load that began after `since`.
    pub async fn get_or_load_since<F>(&self, key: K, since: Instant, load: impl FnOnce() -> F) -> Option<V>
    where
        F: Future<Output = (V, Duration)> + Send + 'static,
    {
        let earlier = match self.0.lock().peek(&key) {
            Some(Entry::Loading { began, load }) if *began < since => Some(load.clone()),
            Some(Entry::Ready { began, value, until }) if *began >= since && Instant::now() < *until => {
                return Some(value.clone());
            }
            _ => None,
        };
        if let Some(earlier) = earlier {
            earlier.await;
        }
        self.join_or_start(key, load).await
    }

    fn put(&self, key: K, began: Instant, value: V, ttl: Duration) {
        self.0.lock().put(key, Entry::Ready { began, value, until: Instant::now() + ttl });
    }

    fn join_or_start<F>(&self, key: K, load: impl FnOnce() -> F) -> Load<V>
    where
        F: Future<Output = (V, Duration)> + Send + 'static,
    {
        let mut entries = self.0.lock();
        if let Some(Entry::Loading { load, .. }) = entries.get(&key)
            && load.peek().is_none()
        {
            return load.clone();
        }
        let (cache, loading, loaded_key) = (Self(self.0.clone()), load(), key.clone());
        let began = Instant::now();
        let task = tokio::spawn(async move {
            let (value, ttl) = loading.await;
            cache.put(loaded_key, began, value.clone(), ttl);
            value
        });
        let load = task.map(Result::ok).boxed().shared();
        entries.put(key, Entry::Loading { began, load: load.clone() });
        load
    }
}

#[cfg(test)]
mod tests;
