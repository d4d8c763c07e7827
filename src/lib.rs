//! The core of dsh-fakeip-guard: finds the real address behind a fake one, and decides where a request may connect.
//! Each module imports only those listed before it.

#![cfg_attr(
    test,
    allow(dead_code, reason = "test builds register no N-API exports, so what only those reach looks unused")
)]

mod cache;

mod worker;

mod policy;

mod messages;

mod config;

mod system;

mod dns;

mod evaluation;

mod diagnostics;

mod node;

#[cfg(test)]
mod tests;
