//! The problems of a status, each with its cause and its suggested actions.

use serde::Serialize;

use super::{
    setup::{Provider, Setup},
    snapshot::Snapshot,
};
use crate::{
    config::{
        Diagnostic, Settings,
        keys::{ALLOW_HOSTS, PRIVATE_HOSTS},
    },
    diagnostics::action::{Action, ActionKind},
    dns::reply::Failure,
    messages::{LocalizedText, excerpt, form::get_label, join, status as messages},
    policy::facts::Tier,
};

const MAX_ERRORS_PER_KIND: usize = 20;
const MAX_LISTED_HOSTS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Warn,
    Error,
}

#[derive(Serialize)]
pub struct Problem {
    pub level: Level,
    pub text: LocalizedText,
    pub actions: Vec<Action>,
}

/// A problem's effect on the headline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Note,
    Warning,
    PartlyOpen,
    FetchesFailed,
    BypassesProxy,
    BlocksPages,
}

#[derive(Default)]
pub struct Problems {
    pub all: Vec<Problem>,
    effects: Vec<Effect>,
}

impl Problems {
    pub fn has(&self, effect: Effect) -> bool {
        self.effects.contains(&effect)
    }

    pub fn add(&mut self, effect: Effect, text: LocalizedText, mut actions: Vec<Action>) {
        let level = match effect {
            Effect::Note => Level::Ok,
            Effect::Warning | Effect::PartlyOpen | Effect::FetchesFailed => Level::Warn,
            Effect::BypassesProxy | Effect::BlocksPages => Level::Error,
        };
        if actions.is_empty() {
            actions.push(Action::check_again());
        }
        self.effects.push(effect);
        self.all.push(Problem { level, text, actions });
    }

    pub fn check_dsh(&mut self, setup: &Setup) {
        match &setup.provider {
            Provider::Other { id } if !setup.provider.is_remote() => {
                let action = Action { label: messages::select_http(), kind: ActionKind::SelectHttp };
                self.add(Effect::Warning, messages::other_provider(excerpt(id)), vec![action]);
            }
            Provider::NotMounted => self.add(Effect::BlocksPages, messages::not_mounted(), Vec::new()),
            Provider::NoProfile => self.add(Effect::Note, messages::no_profile(), Vec::new()),
            _ => {}
        }
        if let Some(versions) = &setup.version_mismatch {
            let text = messages::outdated(excerpt(&versions.installed), excerpt(&versions.running));
            self.add(Effect::BlocksPages, text, Vec::new());
        }
        for name in &setup.conflicting_plugins {
            self.add(Effect::Warning, messages::conflicting_plugin(excerpt(name)), Vec::new());
        }
    }

    pub fn check_network(&mut self, settings: &Settings, setup: &Setup, snapshot: &Snapshot) {
        if !snapshot.has_interfaces {
            self.add(Effect::BlocksPages, messages::interfaces_unknown(), Vec::new());
        }
        if !snapshot.is_dns_working && snapshot.proxy.is_none() {
            self.add(Effect::BlocksPages, messages::system_dns_down(), Vec::new());
        }
        if let (Some(variable), None) = (&setup.socks_variable, &snapshot.proxy) {
            // Behind a TUN, fetches still reach the proxy.
            let effect = if snapshot.is_behind_proxy() { Effect::Note } else { Effect::BypassesProxy };
            self.add(effect, messages::socks_ignored(excerpt(variable)), Vec::new());
        }
        if let Some(entry) = settings.rules.private_hosts.iter().find(|it| it.matches_any(&snapshot.fake_addresses)) {
            self.add(Effect::BlocksPages, messages::fake_range_listed(entry), vec![Action::show_field(PRIVATE_HOSTS)]);
        }
        match &snapshot.proxy_failure {
            Some(Failure::Proxy(_)) => self.add(Effect::BlocksPages, messages::proxy_login(), Vec::new()),
            Some(failure) => {
                self.add(Effect::BlocksPages, messages::proxy_unreachable(describe_failure(failure)), Vec::new())
            }
            None if snapshot.is_behind_proxy() && !settings.rules.trusts_proxy() => {
                self.check_resolvers(settings, snapshot)
            }
            None => {}
        }
    }

    fn check_resolvers(&mut self, settings: &Settings, snapshot: &Snapshot) {
        let is_up =
            |tier| snapshot.resolvers.iter().any(|(it, result)| it.tier == tier && matches!(result, Some(Ok(_))));
        let mut actions = vec![Action::show_field("resolvers")];
        let (effect, text) = if is_up(Tier::Primary) {
            return;
        } else if !settings.rules.has_resolvers {
            (Effect::BlocksPages, messages::no_valid_resolver())
        } else if is_up(Tier::Fallback) {
            (Effect::Warning, messages::with_resolver_advice(messages::using_fallback_resolvers()))
        } else if snapshot.has_real_dns {
            (Effect::Warning, messages::with_resolver_advice(messages::using_system_dns()))
        } else if settings.rules.allows_unverified_fallback() {
            actions.push(Action::set_value("fallbackToFakeIp", "true", "false", messages::refuse_unverified()));
            (Effect::PartlyOpen, messages::names_unverified())
        } else if snapshot.proxy.is_some() {
            actions.push(Action::show_field("fallbackToFakeIp"));
            (
                Effect::BlocksPages,
                messages::with_fallback_advice(messages::with_resolver_advice(messages::resolvers_down())),
            )
        } else {
            (Effect::BlocksPages, messages::with_resolver_advice(messages::resolvers_down()))
        };
        self.add(effect, text, actions);
    }

    pub fn check_settings(&mut self, settings: &Settings) {
        for text in settings.file_errors.iter().take(MAX_ERRORS_PER_KIND) {
            self.add(Effect::Warning, text.clone(), Vec::new());
        }
        for Diagnostic { key, text, .. } in settings.errors.iter().take(MAX_ERRORS_PER_KIND) {
            self.add(
                Effect::Warning,
                messages::setting_error(get_label(key), text.clone()),
                vec![Action::show_field(key)],
            );
        }
        for Diagnostic { key, text, .. } in settings.ambiguities.iter().take(MAX_ERRORS_PER_KIND) {
            let text = messages::setting_ambiguity(get_label(key), text.clone());
            self.add(Effect::Warning, text, vec![Action::show_field(key)]);
        }
        for Diagnostic { key, text, .. } in settings.security_warnings() {
            let text = messages::setting_warning(get_label(&key), text);
            match key.as_str() {
                ALLOW_HOSTS => self.list_allowed_hosts(settings),
                "mode" => {
                    let action = Action::set_value("mode", "trust-proxy", "auto", messages::switch_to_auto());
                    self.add(Effect::PartlyOpen, text, vec![action]);
                }
                _ => self.add(Effect::Warning, text, vec![Action::show_field(&key)]),
            }
        }
    }

    fn list_allowed_hosts(&mut self, settings: &Settings) {
        let hosts = &settings.rules.allow_hosts;
        let ellipsis = if hosts.len() > MAX_LISTED_HOSTS { ", …" } else { "" };
        let text = messages::allowed_hosts(join(hosts.iter().take(MAX_LISTED_HOSTS)) + ellipsis);
        let effect = if hosts.iter().any(|entry| entry.is_wide()) { Effect::PartlyOpen } else { Effect::Note };
        self.add(effect, text, vec![Action::show_field(ALLOW_HOSTS)]);
    }
}

pub fn describe_failure(failure: &Failure) -> LocalizedText {
    match failure {
        Failure::Timeout => messages::timed_out(),
        Failure::Connection(cause) => messages::connection_failed(cause),
        Failure::Proxy(status) => messages::proxy_status(status),
        Failure::Hijacked => messages::hijacked(),
        Failure::Dns(code) => messages::response_code(code),
        Failure::Unusable(cause) => messages::unusable_reply(cause),
    }
}
