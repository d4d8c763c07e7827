//! The addon's exports. No other module imports napi. `native.d.ts` and `types/addon.d.ts` document them.

mod convert;

mod callbacks;

mod raw;
mod state;
mod step;

mod connection;
mod evaluation;

mod guard;

mod patch;

use std::rc::Rc;

use napi::{
    Either, Env, Error, Result, Unknown, ValueType,
    bindgen_prelude::{ClassInstance, FromNapiValue, ToNapiValue},
};
use napi_derive::napi;

use self::{
    convert::Data,
    evaluation::Evaluation,
    guard::Guard,
    state::{GuardState, ThreadState},
    step::RequestInit,
};
use crate::{
    config::Settings,
    diagnostics::{explanation::parse_urls, form::Validation, status::ModeQuestion},
    evaluation::Goal,
    messages::{LocalizedText, excerpt},
    policy::address::{self, Class},
};

#[napi]
pub const SOURCE_HASH: &str = match option_env!("FAKEIP_GUARD_SOURCE_HASH") {
    Some(hash) => hash,
    None => "unknown",
};

#[napi(catch_unwind)]
pub fn classify(env: &Env, address: String, config: Unknown) -> Result<&'static str> {
    let parsed = address::parse(&address).filter(|_| address.len() < 90);
    let parsed = parsed.ok_or_else(|| Error::from_reason(format!("\"{}\" is not an IP address", excerpt(&address))))?;
    let class = match config.get_type()? {
        ValueType::Undefined => Settings::defaults().rules.classify(parsed, None),
        _ => get_state(env, config)?.context().settings.rules.classify(parsed, None),
    };
    Ok(match class {
        Class::Public => "public",
        Class::Fake => "fake",
        Class::Blocked(_) => "blocked",
    })
}

#[napi(catch_unwind)]
pub fn recover<'env>(
    env: &'env Env,
    hostname: Unknown<'env>,
    config: Unknown<'env>,
    signal: Unknown<'env>,
) -> Result<Unknown<'env>> {
    let begin = || {
        let init = RequestInit { hostname: String::from_unknown(hostname)?, ..RequestInit::default() };
        Evaluation::new(env, get_state(env, config)?, init, Goal::Recover)
    };
    let evaluation = begin().map_or_else(|error| Either::B(error.reason.clone()), Either::A).into_unknown(env)?;
    ThreadState::get(env)?.callbacks.recover.borrow_back(env)?.call((evaluation, hostname, signal).into())
}

#[napi(catch_unwind)]
pub fn wrap_provider<'env>(
    env: &'env Env,
    provider: Unknown<'env>,
    config: Unknown<'env>,
    harness: Unknown<'env>,
) -> Result<Unknown<'env>> {
    let state = match ClassInstance::<Guard>::from_unknown(config) {
        Ok(guard) => guard.state()?,
        Err(_) => GuardState::new(raw::parse_strictly(config)?),
    };
    let guard = Guard::from_state(state).into_unknown(env)?;
    ThreadState::get(env)?.callbacks.wrap_provider.borrow_back(env)?.call((provider, guard, harness).into())
}

#[napi(catch_unwind)]
pub fn validate_config(config: Unknown) -> Result<Data<Validation>> {
    Ok(Data(Validation::from(&Settings::parse(&raw::copy_config(config)?))))
}

#[napi(catch_unwind)]
pub fn find_url_error(typed: String) -> Data<Option<LocalizedText>> {
    Data(parse_urls(&typed).err())
}

#[napi(catch_unwind)]
pub fn get_mode_question() -> Data<ModeQuestion> {
    Data(ModeQuestion::create())
}

/// `config` is a `Guard` or a plain object.
fn get_state(env: &Env, config: Unknown) -> Result<Rc<GuardState>> {
    match ClassInstance::<Guard>::from_unknown(config) {
        Ok(guard) => guard.state(),
        Err(_) => ThreadState::get(env)?.get_or_create_guard(raw::copy_config(config)?),
    }
}
