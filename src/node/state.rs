//! The state of one JavaScript thread, and of each of its guards.

use std::{cell::RefCell, collections::VecDeque, rc::Rc, sync::Arc};

use napi::{Env, Error, Result};
use napi_derive::napi;
use serde_json::Value;

use super::callbacks::{Callbacks, ProxyFinder};
use crate::{
    config::{Settings, resolver::Resolver},
    diagnostics::history::History,
    dns::wire::{proxy::Proxy, trust},
    evaluation::context::{Context, Proxies},
    worker::Worker,
};

const MAX_CACHED_GUARDS: usize = 4;

pub struct ThreadState {
    pub callbacks: Callbacks,
    cached_guards: RefCell<VecDeque<(Value, Rc<GuardState>)>>,
}

#[napi(catch_unwind)]
pub fn bind(env: Env, callbacks: Callbacks) -> Result<()> {
    env.set_instance_data(Rc::new(ThreadState { callbacks, cached_guards: RefCell::default() }), (), |_| {})
}

impl ThreadState {
    pub fn get(env: &Env) -> Result<Rc<Self>> {
        env.get_instance_data::<Rc<Self>>()?
            .cloned()
            .ok_or_else(|| Error::from_reason("load the addon through native.js"))
    }

    /// Calls with equal configs share one DNS cache and its connections.
    pub fn get_or_create_guard(&self, config: Value) -> Result<Rc<GuardState>> {
        let mut guards = self.cached_guards.borrow_mut();
        if let Some((_, state)) = guards.iter().find(|(cached, _)| *cached == config) {
            return Ok(state.clone());
        }
        let state = GuardState::new(Settings::parse(&config).require_valid().map_err(Error::from_reason)?);
        guards.truncate(MAX_CACHED_GUARDS - 1);
        guards.push_front((config, state.clone()));
        Ok(state)
    }
}

/// A `Guard` shares this with its requests, so they can finish after `Guard.close()`.
pub struct GuardState {
    pub history: RefCell<History>,
    pub proxy_finder: RefCell<Option<Rc<ProxyFinder>>>,
    context: RefCell<Arc<Context>>,
    /// Held from the first use on, so that the resolvers' connections stay open.
    worker: RefCell<Option<Arc<Worker>>>,
}

impl GuardState {
    pub fn new(settings: Settings) -> Rc<Self> {
        let context = RefCell::new(Arc::new(Context::new(settings)));
        Rc::new(Self {
            context,
            history: RefCell::default(),
            proxy_finder: RefCell::default(),
            worker: RefCell::default(),
        })
    }

    pub fn context(&self) -> Arc<Context> {
        self.context.borrow().clone()
    }

    /// Running requests finish with the settings that they began with.
    pub fn configure(&self, mut settings: Settings) {
        let current = self.context();
        settings.inherit_private_hosts(&current.settings.rules);
        self.context.replace(Arc::new(current.reconfigure(Arc::new(settings), current.proxies.clone())));
    }

    /// Returns the context for work that may query the resolvers, with the current roots and proxies.
    pub fn prepare_context(&self, env: &Env) -> Result<Arc<Context>> {
        self.worker.replace(Some(Worker::shared()?));
        if let Some(pem) = ThreadState::get(env)?.callbacks.read_changed_roots.borrow_back(env)?.call(())? {
            trust::set_roots(pem.as_bytes());
        }
        let current = self.context();
        let resolvers = current.settings.config.resolvers.iter().chain(&current.settings.config.fallback_resolvers);
        let mut proxies = Proxies::new();
        for origin in resolvers.flat_map(Resolver::origins) {
            proxies.extend(self.find_proxy(env, &origin)?.map(|proxy| (origin, proxy)));
        }
        if proxies != current.proxies {
            self.context.replace(Arc::new(current.reconfigure(current.settings.clone(), proxies)));
        }
        Ok(self.context())
    }

    pub fn find_proxy(&self, env: &Env, url: &str) -> Result<Option<Proxy>> {
        let (own, thread) = (self.proxy_finder.borrow().clone(), ThreadState::get(env)?);
        Ok(own.as_deref().unwrap_or(&thread.callbacks.find_proxy).borrow_back(env)?.call(url.into())?.0)
    }
}
