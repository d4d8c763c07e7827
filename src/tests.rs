//! Helpers for the unit tests of all modules.

use std::{fmt::Debug, net::IpAddr};

use proptest::{
    strategy::Strategy,
    test_runner::{Config, RngSeed, TestRunner},
};

pub fn parse_addresses(text: &str) -> Vec<IpAddr> {
    text.split_whitespace().map(|address| address.parse().unwrap()).collect()
}

/// Calls `check` with `cases` values. The seed is fixed, and a failing value is shrunk.
pub fn check_property<T: Debug>(cases: u32, strategy: impl Strategy<Value = T>, check: impl FnMut(T)) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let check = std::cell::RefCell::new(check);
    let result = TestRunner::new(config).run(&strategy, |value| {
        check.borrow_mut()(value);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}
