//! What the Plugins page, the log and the commands show.

pub mod action;

pub mod decision;

pub mod approval;
pub mod explanation;
pub mod form;
pub mod history;
pub mod save;
pub mod status;

#[cfg(test)]
mod tests;

use std::time::Duration;

/// Rounds to one decimal.
fn to_milliseconds(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 10_000.0).round() / 10.0
}
