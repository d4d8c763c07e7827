//! Converts serde types and futures to their JavaScript counterparts.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use napi::{
    Env, Error, Result, Unknown,
    bindgen_prelude::{FromNapiValue, Object, ToNapiValue},
    sys::{napi_env, napi_value},
};
use serde::{Serialize, de::DeserializeOwned};

use crate::worker::Worker;

/// Plain data. `types/addon.d.ts` and `native.d.ts` declare its JavaScript shape.
pub struct Data<T>(pub T);

impl<T: Serialize> ToNapiValue for Data<T> {
    unsafe fn to_napi_value(env: napi_env, Self(data): Self) -> Result<napi_value> {
        // SAFETY: the caller passes a valid `env`.
        unsafe { Unknown::to_napi_value(env, Env::from_raw(env).to_js_value(&data)?) }
    }
}

impl<T: DeserializeOwned> FromNapiValue for Data<T> {
    unsafe fn from_napi_value(env: napi_env, value: napi_value) -> Result<Self> {
        // SAFETY: the caller passes a valid `env`, and a `value` that belongs to it.
        let value = unsafe { Unknown::from_napi_value(env, value) }?;
        Env::from_raw(env).from_js_value(value).map(Self)
    }
}

/// Runs `work` on the worker thread. An error in place of `work`, or a panic in it, rejects the promise.
pub fn spawn_promise<T, W>(env: &Env, work: Result<W>) -> Result<Object<'_>>
where
    T: ToNapiValue + Send + 'static,
    W: Future<Output = Result<T>> + Send + 'static,
{
    let (deferred, promise) = env.create_deferred::<T, Box<dyn FnOnce(Env) -> Result<T> + Send>>()?;
    match work.and_then(|work| Ok((work, Worker::shared()?))) {
        Ok((work, worker)) => drop(worker.handle.clone().spawn(async move {
            let result = AssertUnwindSafe(work).catch_unwind().await;
            deferred.resolve(Box::new(move |_| {
                drop(worker);
                result.unwrap_or_else(|_| Err(Error::from_reason("dsh-fakeip-guard panicked")))
            }));
        })),
        Err(error) => deferred.reject(error),
    }
    Ok(promise)
}
