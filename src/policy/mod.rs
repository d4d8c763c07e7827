//! Every security rule, as pure functions. Nothing here does I/O. Each module imports only those listed before it.

pub mod nat64;

pub mod address;

pub mod host;

pub mod entry;

pub mod route;

pub mod request;

pub mod network;

pub mod observations;

pub mod connection;

pub mod facts;

pub mod refusal;

pub mod need;

mod answers;

mod protection;

mod decide;

#[cfg(test)]
mod tests;

pub use self::answers::Policy;
