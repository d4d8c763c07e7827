//! Whether the user is protected, as a pure function of the settings, DSH's set-up and a snapshot of the network.

pub mod problems;
pub mod setup;
pub mod snapshot;

use serde::Serialize;

use self::{
    problems::{Effect, Level, Problem, Problems, describe_failure},
    setup::{Provider, Setup},
    snapshot::{ResolverCheck, Snapshot},
};
use super::{action::Action, to_milliseconds};
use crate::{
    config::{Diagnostic, Settings, list_fake_ip_ranges},
    messages::{LocalizedText, excerpt, form::describe_mode, join, status as messages},
    policy::{address, facts::Tier, request::Mode},
};

/// `native.d.ts` documents the fields.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub level: Level,
    pub summary: LocalizedText,
    pub notes: Vec<LocalizedText>,
    pub problems: Vec<Problem>,
    pub question: Option<ModeQuestion>,
    pub fake_ip: bool,
    #[serde(rename = "learntPools")]
    pub detected_ranges: Vec<String>,
    pub resolvers: Vec<ResolverHealth>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct ResolverHealth {
    pub url: String,
    pub tier: Tier,
    pub up: Option<bool>,
    pub text: LocalizedText,
}

/// Chooses between `hostname` and `real-ip`.
#[derive(Serialize)]
pub struct ModeQuestion {
    pub text: LocalizedText,
    pub answers: [ModeAnswer; 2],
}

#[derive(Serialize)]
pub struct ModeAnswer {
    #[serde(flatten)]
    pub action: Action,
    pub description: LocalizedText,
}

impl ModeQuestion {
    pub fn create() -> Self {
        let create_answer = |mode, name, label| ModeAnswer {
            action: Action::set_value("mode", "auto", name, label),
            description: describe_mode(mode),
        };
        let no = create_answer(Mode::Hostname, "hostname", messages::answer_no());
        Self {
            text: messages::mode_question(),
            answers: [no, create_answer(Mode::RealIp, "real-ip", messages::answer_yes())],
        }
    }
}

impl Status {
    pub fn create(
        settings: &Settings,
        setup: &Setup,
        snapshot: &Snapshot,
        outage_cause: Option<LocalizedText>,
    ) -> Self {
        let mut problems = Problems::default();
        problems.check_dsh(setup);
        problems.check_network(settings, setup, snapshot);
        if let Some(cause) = outage_cause.filter(|_| !problems.has(Effect::BlocksPages)) {
            problems.add(Effect::FetchesFailed, messages::fetches_failed(cause), Vec::new());
        }
        problems.check_settings(settings);

        let level = match problems.all.iter().map(|problem| problem.level).max() {
            _ if setup.provider.is_remote() => Level::Ok,
            _ if settings.rules.has_incomplete_private_hosts => Level::Error,
            worst => worst.unwrap_or(Level::Ok),
        };
        let asks_mode =
            settings.rules.mode == Mode::Auto && snapshot.is_behind_proxy() && setup.provider == Provider::Guarded;
        Self {
            level,
            summary: select_headline(settings, setup, &problems),
            notes: list_notes(settings, snapshot),
            problems: problems.all,
            question: asks_mode.then(ModeQuestion::create),
            fake_ip: !snapshot.fake_addresses.is_empty(),
            detected_ranges: snapshot.detected_ranges.iter().map(ToString::to_string).collect(),
            resolvers: snapshot.resolvers.iter().map(describe_resolver).collect(),
            warnings: settings.security_warnings(),
        }
    }
}

fn select_headline(settings: &Settings, setup: &Setup, problems: &Problems) -> LocalizedText {
    let protection = match setup.provider {
        _ if setup.provider.is_remote() => return messages::remote_provider(),
        Provider::Other { .. } | Provider::NotMounted => return messages::unprotected(),
        Provider::NoProfile => messages::no_profile_headline(),
        _ if setup.version_mismatch.is_some() => return messages::outdated_headline(),
        _ if settings.rules.has_incomplete_private_hosts && settings.file_errors.is_empty() => {
            return messages::private_hosts_headline();
        }
        _ if settings.rules.has_incomplete_private_hosts => return messages::file_error_headline(),
        _ if problems.has(Effect::PartlyOpen) => messages::partly_protected(),
        Provider::Guarded => messages::protected(),
    };
    if problems.has(Effect::BlocksPages) {
        messages::but_pages_blocked(protection)
    } else if problems.has(Effect::BypassesProxy) {
        messages::but_proxy_bypassed(protection)
    } else if problems.has(Effect::FetchesFailed) {
        messages::but_fetches_failed(protection)
    } else {
        messages::plain_headline(protection)
    }
}

fn list_notes(settings: &Settings, snapshot: &Snapshot) -> Vec<LocalizedText> {
    let is_in_use =
        |range: &ipnet::IpNet| snapshot.fake_addresses.iter().any(|it| range.contains(&address::unmapped(*it)));
    let listed = join(list_fake_ip_ranges(&settings.config).filter(is_in_use));
    let routing = match settings.rules.mode {
        _ if !snapshot.is_behind_proxy() => snapshot.is_dns_working.then(messages::no_fake_ip),
        _ if settings.rules.trusts_proxy() => None,
        Mode::Hostname if !settings.rules.has_incomplete_private_hosts => Some(messages::routes_by_name()),
        _ => Some(messages::routes_by_address()),
    };
    let notes = [
        snapshot.proxy.as_ref().map(|proxy| messages::http_proxy(excerpt(&proxy.hostname), proxy.port)),
        (!listed.is_empty()).then(|| messages::fake_ip_ranges(&listed)),
        (!snapshot.detected_ranges.is_empty()).then(|| messages::detected_ranges(join(&snapshot.detected_ranges))),
        routing,
    ];
    notes.into_iter().flatten().collect()
}

fn describe_resolver((source, result): &ResolverCheck) -> ResolverHealth {
    let text = match result {
        Some(Ok(latency)) => messages::resolver_latency(to_milliseconds(*latency).ceil()),
        Some(Err(failure)) => describe_failure(failure),
        None => messages::resolver_unused(),
    };
    ResolverHealth { url: source.label.to_string(), tier: source.tier, up: result.as_ref().map(Result::is_ok), text }
}
