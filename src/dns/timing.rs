//! The four durations of verification.

use std::time::Duration;

/// How long a resolver, a connection, an address or the A query runs before an alternative is tried.
pub const HEDGE_DELAY: Duration = Duration::from_millis(600);
/// How long the primary tier may be silent before the fallback tier receives the name.
pub const FALLBACK_DELAY: Duration = Duration::from_millis(1500);
/// For one name, excluding its time in the queue.
pub const QUERY_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a resolver counts as down. The next query after that triggers a health check.
pub const DOWN_DURATION: Duration = Duration::from_secs(3);
