use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tokio::time::sleep;

use super::*;

const LOAD_TIME: Duration = Duration::from_millis(10);

/// Each load returns its sequence number.
fn load_next(loads: &AtomicU32, lifetime: Duration) -> impl Future<Output = (u32, Duration)> + use<> {
    let number = loads.fetch_add(1, Relaxed) + 1;
    sleep(LOAD_TIME).map(move |()| (number, lifetime))
}

#[tokio::test(start_paused = true)]
async fn callers_share_a_load_and_its_value_until_that_expires() {
    let (cache, loads) = (Cache::default(), AtomicU32::new(0));
    let load = || cache.get_or_load((), || load_next(&loads, SHORT_TTL));
    assert_eq!(tokio::join!(load(), load()), (Some(1), Some(1)));
    assert_eq!(load().await, Some(1));
    sleep(SHORT_TTL).await;
    assert_eq!(load().await, Some(2));
}

#[tokio::test(start_paused = true)]
async fn callers_that_need_a_newer_load_share_the_next() {
    let (cache, loads) = (Cache::default(), AtomicU32::new(0));
    let load = async |after| {
        sleep(Duration::from_millis(after)).await;
        cache.get_or_load_since((), Instant::now(), || load_next(&loads, LONG_TTL)).await
    };
    assert_eq!(tokio::join!(load(0), load(3), load(6)), (Some(1), Some(2), Some(2)));
    assert_eq!(load(1).await, Some(3));
}

#[tokio::test(start_paused = true)]
async fn a_load_that_panics_is_retried() {
    let cache = Cache::<(), u32>::default();
    assert_eq!(cache.get_or_load((), || async { panic!("on purpose") }).await, None);
    assert_eq!(cache.get_or_load((), || async { (1, LONG_TTL) }).await, Some(1));
}

#[test]
fn the_oldest_entry_is_evicted() {
    let cache = Cache::default();
    (0..=CAPACITY.get()).for_each(|key| cache.insert(key, (), LONG_TTL));
    assert_eq!((cache.get(&0), cache.get(&1)), (None, Some(())));
}
