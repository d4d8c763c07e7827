//! `Evaluation`: the protocol that drives one request across N-API. JavaScript calls `next` until there is a route,
//! reports each event on that route with `observe`, and calls `end` with the result.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use napi::{Env, Error, Result, bindgen_prelude::Object};
use napi_derive::napi;
use tokio::sync::{Mutex, watch};

use super::{
    convert::{Data, spawn_promise},
    state::GuardState,
    step::{RequestInit, Step},
};
use crate::{
    diagnostics::decision::{Decision, FetchResult, Record},
    evaluation::{self, Goal},
    policy::observations::{Observation, Reaction},
};

#[napi]
pub struct Evaluation {
    /// Taken at the end, so that the resolvers' connections don't stay open until garbage collection.
    active: RefCell<Option<Active>>,
    goal: Goal,
    can_ask: bool,
    has_ended: watch::Sender<bool>,
}

struct Active {
    state: Rc<GuardState>,
    inner: Arc<Mutex<evaluation::Evaluation>>,
}

impl Evaluation {
    pub fn new(env: &Env, state: Rc<GuardState>, init: RequestInit, goal: Goal) -> Result<Self> {
        let (can_ask, proxy) = (init.approvals.is_some(), init.proxy.clone());
        let inner = evaluation::Evaluation::new(state.prepare_context(env)?, init.into_request(), proxy);
        let active = RefCell::new(Some(Active { state, inner: Arc::new(Mutex::new(inner)) }));
        Ok(Self { active, goal, can_ask, has_ended: watch::Sender::new(false) })
    }

    fn get_inner(&self) -> Option<Arc<Mutex<evaluation::Evaluation>>> {
        self.active.borrow().as_ref().map(|active| active.inner.clone())
    }
}

#[napi]
impl Evaluation {
    #[napi(catch_unwind)]
    pub fn next<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        let (inner, goal, can_ask) = (self.get_inner(), self.goal, self.can_ask);
        let mut has_ended = self.has_ended.subscribe();
        let advance = async move { Some(Step::advance(&mut *inner?.lock().await, goal, can_ask).await) };
        let work = async move {
            tokio::select! {
                Some(step) = advance => Ok(Data(step)),
                _ = has_ended.wait_for(|has_ended| *has_ended) => Err(Error::from_reason("the evaluation has ended")),
            }
        };
        spawn_promise(env, Ok(work))
    }

    #[napi(catch_unwind)]
    pub fn observe(&self, observation: Data<Observation>) -> Result<Data<Reaction>> {
        let Some(inner) = self.get_inner() else { return Ok(Data(Reaction::Accept)) };
        let mut inner = inner.try_lock().map_err(|_| Error::from_reason("observe() was called during next()"))?;
        Ok(Data(inner.observe(observation.0)))
    }

    /// Cancels a pending `next`, and records nothing.
    #[napi(catch_unwind)]
    pub fn discard(&self) {
        self.has_ended.send_replace(true);
        self.active.take();
    }

    /// Like `discard`, but records the decision if there is one. Later calls do nothing.
    #[napi(catch_unwind)]
    pub fn end(&self, result: Data<Option<FetchResult>>) -> Option<Data<Decision>> {
        let Active { state, inner } = self.active.take()?;
        self.discard();
        let inner = inner.try_lock().ok()?;
        if matches!(
            result.0,
            Some(FetchResult::Response { .. } | FetchResult::Failure { is_network_failure: false, .. })
        ) {
            inner.record_success();
        }
        let mut history = state.history.borrow_mut();
        Some(Data(history.add(Record::create(&inner, result.0)?).to_decision(&inner.context.settings.rules)))
    }

    #[napi(catch_unwind, getter)]
    pub fn is_logged(&self) -> bool {
        self.active.borrow().as_ref().is_some_and(|active| active.state.context().settings.config.log)
    }
}
