//! Checks a URL: decides as a fetch would, and sends nothing to the site.

use std::time::Duration;

use futures_util::future::join_all;
use serde::Serialize;
use tokio::time::timeout;
use url::Url;

use super::{
    action::{Action, ActionKind},
    decision::{Decision, Outcome, Record, describe_lookup_failure},
    to_milliseconds,
};
use crate::{
    config::tokens,
    evaluation::{Evaluation, Goal, TraceEvent},
    messages::{LocalizedText, decision as messages, excerpt, join},
    policy::{
        facts::{Answer, LookupFailure, LookupResult},
        need::Verdict,
        network::Network,
        refusal::Refusal,
    },
};

const MAX_URL_LENGTH: usize = 2048;
/// Without a proxy to answer it, the system's DNS retries for 20 s or more.
const CHECK_TIMEOUT: Duration = Duration::from_secs(8);

#[derive(Serialize)]
pub struct TimedStep {
    pub text: LocalizedText,
    pub ms: f64,
}

#[derive(Serialize)]
pub struct Explanation {
    pub steps: Vec<TimedStep>,
    pub decision: Decision,
    pub other: Option<Decision>,
}

/// Returns the URL that a user typed, or for a bare host its https and http URLs.
pub fn parse_urls(typed: &str) -> Result<Vec<Url>, LocalizedText> {
    let typed = typed.trim();
    if typed.len() > MAX_URL_LENGTH {
        return Err(messages::url_too_long());
    }
    let text = tokens::normalize(typed);
    if let Some(scheme) = find_mistyped_scheme(&text) {
        return Err(messages::mistyped_scheme(excerpt(typed), scheme));
    }
    let has_scheme = text.split(['?', '#']).next().is_some_and(|start| start.contains("://"));
    let prefixes: &[&str] = if has_scheme { &[""] } else { &["https://", "http://"] };
    let parse =
        |prefix| Url::parse(&format!("{prefix}{text}")).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let urls: Option<Vec<_>> = prefixes.iter().map(parse).collect();
    let mut urls = urls.ok_or_else(|| messages::invalid_url(excerpt(typed)))?;
    urls.dedup_by_key(|url| url.port_or_known_default());
    Ok(urls)
}

/// Matches `http//host` and `https:/host`, which would otherwise parse as the host `http` or `https`.
fn find_mistyped_scheme(text: &str) -> Option<&'static str> {
    let text = text.to_ascii_lowercase();
    ["https", "http"].into_iter().find(|scheme| {
        let rest = text.strip_prefix(scheme).unwrap_or_default();
        rest.trim_start_matches([':', ';']).starts_with(['/', '\\']) && !rest.starts_with("://")
    })
}

impl Explanation {
    /// `None` if `checks` is empty.
    pub async fn create(checks: Vec<(Url, Evaluation)>) -> Option<Self> {
        let mut results: Vec<_> = join_all(checks.into_iter().map(run_check)).await.into_iter().flatten().collect();
        // If either scheme is open, that is the verdict.
        results.sort_by_key(|result| result.decision.outcome != Outcome::Allowed);
        let mut results = results.into_iter();
        let mut explanation = results.next()?;
        explanation.other = results.next().map(|result| result.decision);
        if let Some(other) = &mut explanation.other
            && other.outcome == explanation.decision.outcome
        {
            merge_actions(&mut explanation.decision.actions, std::mem::take(&mut other.actions));
        }
        Some(explanation)
    }
}

async fn run_check((url, mut evaluation): (Url, Evaluation)) -> Option<Explanation> {
    let verdict = if url.username().is_empty() && url.password().is_none() {
        let deciding = timeout(CHECK_TIMEOUT, evaluation.decide(Goal::Fetch));
        deciding.await.unwrap_or(Verdict::LookupFailed(LookupFailure::Again))
    } else {
        Verdict::Refuse(Refusal::Credentials)
    };
    evaluation.verdict = Some((verdict, evaluation.started.elapsed()));
    let network = evaluation.policy().network();
    let to_step =
        |(event, duration): &_| TimedStep { text: describe_event(event, network), ms: to_milliseconds(*duration) };
    Some(Explanation {
        steps: evaluation.trace.iter().map(to_step).collect(),
        decision: Record::create(&evaluation, None)?.to_decision(&evaluation.context.settings.rules),
        other: None,
    })
}

/// One button then allows or revokes a bare host on both ports.
fn merge_actions(actions: &mut Vec<Action>, others: Vec<Action>) {
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    for action in others.iter().chain(actions.iter()) {
        if let ActionKind::Save { edit, .. } = &action.kind {
            added.extend(edit.to.clone());
            removed.extend(edit.from.clone());
        }
    }
    removed.dedup();
    if !added.is_empty() {
        *actions = vec![Action::allow_hosts(added)];
    } else if !removed.is_empty() {
        *actions = vec![Action::revoke_hosts(removed)];
    }
}

fn describe_event(event: &TraceEvent, network: Network) -> LocalizedText {
    match event {
        TraceEvent::System(Ok(addresses)) => {
            let mark = |address: &_| if network.is_fake(*address) { " (fake-IP)" } else { "" };
            messages::system_answer(join(addresses.iter().map(|address| format!("{address}{}", mark(address)))))
        }
        TraceEvent::System(Err(failure)) => messages::system_answer(describe_lookup_failure(*failure)),
        TraceEvent::Resolver { result: LookupResult { source: None, .. }, .. } => messages::no_resolver_answer(),
        TraceEvent::Resolver { result: LookupResult { answer, source: Some(source), .. }, is_cached } => {
            let text = match answer {
                Answer::Addresses { addresses, complete: true } => {
                    messages::resolver_answer(&source.label, join(addresses))
                }
                Answer::Addresses { addresses, .. } => {
                    messages::resolver_answer(&source.label, messages::partial(join(addresses)))
                }
                Answer::NoSuchName => messages::resolver_answer(&source.label, messages::no_such_name()),
                Answer::NoAddress | Answer::Unanswered { .. } => {
                    messages::resolver_answer(&source.label, messages::no_address())
                }
            };
            if *is_cached { messages::cached(text) } else { text }
        }
    }
}
