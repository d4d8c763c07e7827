//! `Guard`: live settings, with their DNS cache and their recent decisions. `native.d.ts` documents the public
//! methods, and `types/addon.d.ts` the rest.

use std::{cell::RefCell, net::IpAddr, rc::Rc};

use napi::{Env, Error, Result, Unknown, bindgen_prelude::Object};
use napi_derive::napi;
use serde_json::{Map, Value};

use super::{
    callbacks::ProxyFinder,
    connection::PeerWatch,
    convert::{Data, spawn_promise},
    evaluation::Evaluation,
    raw,
    state::GuardState,
    step::RequestInit,
};
use crate::{
    config::{Diagnostic, FileError, Settings},
    diagnostics::{
        decision::Decision,
        explanation::{Explanation, parse_urls},
        status::{Status, setup::Setup, snapshot::Snapshot},
    },
    evaluation::{
        self, Goal,
        connection::{self, Endpoint},
    },
    policy::{address, request::Request, route::PeerCheck},
    worker::Worker,
};

#[napi]
pub struct Guard {
    state: RefCell<Option<Rc<GuardState>>>,
}

impl Guard {
    pub fn from_state(state: Rc<GuardState>) -> Self {
        Self { state: RefCell::new(Some(state)) }
    }

    pub fn state(&self) -> Result<Rc<GuardState>> {
        self.state.borrow().clone().ok_or_else(|| Error::from_reason("the guard is closed"))
    }
}

#[napi]
impl Guard {
    #[napi(constructor, catch_unwind)]
    pub fn new(config: Unknown) -> Result<Self> {
        Ok(Self::from_state(GuardState::new(raw::parse_strictly(config)?)))
    }

    #[napi(catch_unwind)]
    pub fn configure(&self, config: Unknown) -> Result<()> {
        self.state()?.configure(raw::parse_strictly(config)?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn adopt(&self, config: Unknown, file_errors: Data<Vec<FileError>>) -> Result<Data<Vec<Diagnostic>>> {
        let settings = Settings::parse(&raw::copy_config(config)?).with_file_errors(file_errors.0);
        let errors = settings.errors.clone();
        self.state()?.configure(settings);
        Ok(Data(errors))
    }

    #[napi(catch_unwind)]
    pub fn settings(&self) -> Result<Map<String, Value>> {
        Ok(self.state()?.context().settings.normalize())
    }

    #[napi(catch_unwind)]
    pub fn get_limits(&self) -> Result<Map<String, Value>> {
        Ok(self.state()?.context().settings.limits())
    }

    #[napi(catch_unwind)]
    pub fn set_proxy_finder(&self, find_proxy: ProxyFinder) -> Result<()> {
        self.state()?.proxy_finder.replace(Some(Rc::new(find_proxy)));
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn recent(&self) -> Result<Data<Vec<Decision>>> {
        let state = self.state()?;
        Ok(Data(state.history.borrow().list_decisions(&state.context().settings.rules)))
    }

    #[napi(catch_unwind)]
    pub fn clear_outage(&self) -> Result<()> {
        self.state()?.history.borrow_mut().clear_outage();
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn explain<'env>(&self, env: &'env Env, url: String) -> Result<Object<'env>> {
        let start = || {
            let (state, mut checks) = (self.state()?, Vec::new());
            for url in parse_urls(&url).map_err(|cause| Error::from_reason(cause.en))? {
                let proxy = state.find_proxy(env, url.as_str())?;
                let request =
                    Request { proxy: proxy.as_ref().map(|it| it.hostname.clone()), ..Request::from_url(&url) };
                checks.push((url, evaluation::Evaluation::new(state.prepare_context(env)?, request, proxy)));
            }
            Ok(async { Ok(Data(Explanation::create(checks).await)) })
        };
        spawn_promise(env, start())
    }

    #[napi(catch_unwind)]
    pub fn status<'env>(&self, env: &'env Env, setup: Option<Data<Setup>>) -> Result<Object<'env>> {
        let start = || {
            let state = self.state()?;
            let proxy =
                state.find_proxy(env, "https://example.com/")?.or(state.find_proxy(env, "http://example.com/")?);
            let (context, setup) = (state.prepare_context(env)?, setup.map_or_default(|setup| setup.0));
            let outage_cause = state.history.borrow().outage_cause.clone();
            Ok(async move {
                let snapshot = Snapshot::probe(&context, proxy).await;
                Ok(Data(Status::create(&context.settings, &setup, &snapshot, outage_cause)))
            })
        };
        spawn_promise(env, start())
    }

    #[napi(catch_unwind)]
    pub fn begin(&self, env: &Env, request: Data<RequestInit>) -> Result<Evaluation> {
        Evaluation::new(env, self.state()?, request.0, Goal::Fetch)
    }

    #[napi(catch_unwind)]
    pub fn begin_recovery(&self, env: &Env, hostname: String, answer: Vec<String>) -> Result<Option<Evaluation>> {
        let state = self.state()?;
        let answer: Vec<IpAddr> = answer.iter().filter_map(|text| address::parse(text)).collect();
        let evaluation = evaluation::Evaluation::new(state.context(), Request::from_hostname(&hostname), None);
        let begin = || Evaluation::new(env, state, RequestInit { hostname, ..RequestInit::default() }, Goal::Recover);
        evaluation.policy().may_replace(&answer).then(begin).transpose()
    }

    #[napi(catch_unwind)]
    pub fn probe_sniffer<'env>(&self, env: &'env Env, endpoint: Data<Endpoint>) -> Result<Object<'env>> {
        spawn_promise(env, Ok(async { Ok(Data(connection::probe_sniffer(endpoint.0).await)) }))
    }

    #[napi(catch_unwind)]
    pub fn watch_peers<'env>(
        &self,
        env: &'env Env,
        endpoint: Data<Endpoint>,
        check: Data<PeerCheck>,
    ) -> Result<Object<'env>> {
        let start = self.state().map(|state| state.context()).map(|context| async move {
            let watch = connection::PeerWatch::start(&context, endpoint.0, check.0).await;
            Ok(PeerWatch::new(watch))
        });
        spawn_promise(env, start)
    }

    #[napi(catch_unwind)]
    pub fn warm_up(&self, env: &Env) -> Result<()> {
        let context = self.state()?.prepare_context(env)?;
        Worker::shared()?.handle.spawn(async move { context.warm_up().await });
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.state.take();
    }
}
