//! The functions that only JavaScript can provide.

use napi::{
    Unknown,
    bindgen_prelude::{FnArgs, FunctionRef},
};
use napi_derive::napi;

use super::convert::Data;
use crate::dns::wire::proxy::Proxy;

/// Returns the HTTP proxy for a URL.
pub type ProxyFinder = FunctionRef<String, Data<Option<Proxy>>>;

type Value = Unknown<'static>;

#[napi(object, object_to_js = false)]
pub struct Callbacks {
    /// `(provider, guard, harness) => Wrapped`
    pub wrap_provider: FunctionRef<FnArgs<(Value, Value, Value)>, Value>,
    /// `(evaluationOrError, hostname, signal) => Promise<Address[]>`
    pub recover: FunctionRef<FnArgs<(Value, Value, Value)>, Value>,
    /// Returns the certificates that Node trusts as PEM, unless they are the same as in the previous call.
    pub read_changed_roots: FunctionRef<(), Option<String>>,
    /// For a guard that has no finder of its own.
    pub find_proxy: ProxyFinder,
}
