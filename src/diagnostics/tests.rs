use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{
    decision::{FetchResult, Record},
    explanation::parse_urls,
    form::list_fields,
    history::History,
    save::Save,
    status::{
        Status,
        problems::Level,
        setup::{Provider, Setup},
        snapshot::Snapshot,
    },
};
use crate::{
    config::{
        Settings,
        profile::{Patch, edit::Edit},
    },
    messages::status::timed_out,
    policy::{
        facts::{Source, Tier},
        need::Verdict,
        refusal::Refusal,
        request::Request,
        route::{PeerCheck, Preamble, Route, RouteReason, Target},
    },
    tests::parse_addresses,
};

fn create_record(url: &str, result: Option<FetchResult>) -> Record {
    let route = Route {
        target: Target::Name,
        reason: RouteReason::Pinned,
        verified: Vec::new(),
        preamble: Preamble::None,
        peer_check: PeerCheck::None,
        verifies_certificate: true,
    };
    Record {
        request: Request::from_url(&url.parse().unwrap()),
        verdict: if result.is_some() { Verdict::Connect(route) } else { Verdict::Refuse(Refusal::LocalName) },
        result,
        time: SystemTime::now(),
        id: 0,
        count: 1,
        duration_ms: 0.0,
        has_fake_target: false,
    }
}

fn create_failure(is_network_failure: bool) -> Option<FetchResult> {
    Some(FetchResult::Failure { cause: timed_out(), is_network_failure })
}

#[test]
fn history_merges_only_equal_results() {
    let mut history = History::default();
    for result in [create_failure(true), create_failure(true), Some(FetchResult::Response { status: 200 })] {
        history.add(create_record("https://a.com", result));
    }
    let decisions = history.list_decisions(&Settings::defaults().rules);
    let rows: Vec<_> = decisions.iter().map(|it| (it.count, it.result.as_ref().unwrap().en.as_str())).collect();
    assert_eq!(rows, [(1, "loaded (HTTP 200)"), (2, "did not load: no reply in time")]);
}

#[test]
fn a_crawl_does_not_evict_a_refused_private_host() {
    let mut history = History::default();
    history.add(create_record("http://路由.lan", None));
    for index in 0..300 {
        history.add(create_record(&format!("https://{index}.a.com"), Some(FetchResult::Response { status: 200 })));
    }
    let decisions = history.list_decisions(&Settings::defaults().rules);
    assert_eq!(decisions.len(), 101);
    assert!(decisions.iter().any(|decision| decision.label == "路由.lan:80"));
}

#[test]
fn an_outage_needs_network_failures_on_two_hosts_and_ends_with_any_response() {
    let mut history = History::default();
    for (host, result, expected) in [
        ("a.com", create_failure(true), false),
        ("a.com", create_failure(true), false),
        ("b.com", create_failure(true), true),
        ("nas.lan", None, true),
        ("c.com", create_failure(false), false),
    ] {
        history.add(create_record(&format!("https://{host}"), result));
        assert_eq!(history.outage_cause.is_some(), expected, "{host}");
    }
}

#[test]
fn a_bare_host_is_checked_on_both_schemes() {
    let parse = |typed| parse_urls(typed).map(|urls| Vec::from_iter(urls.iter().map(ToString::to_string)));
    assert_eq!(parse(" nas。lan/a ").unwrap(), ["https://nas.lan/a", "http://nas.lan/a"]);
    assert_eq!(parse("nas.lan:8080").unwrap(), ["https://nas.lan:8080/"]);
    assert_eq!(parse("http://nas.lan").unwrap(), ["http://nas.lan/"]);
    assert!(parse("http//nas.lan").unwrap_err().en.ends_with("should begin with http://"));
    assert!(parse("ftp://nas.lan").unwrap_err().en.ends_with("is not an http or https URL"));
}

fn create_status(config: Value, provider: Provider, is_resolver_up: bool) -> Status {
    let source = Source { tier: Tier::Primary, label: "test".into() };
    let snapshot = Snapshot {
        has_interfaces: true,
        is_dns_working: true,
        fake_addresses: parse_addresses("198.18.0.9"),
        resolvers: vec![(source, is_resolver_up.then_some(Ok(Duration::ZERO)))],
        ..Snapshot::default()
    };
    Status::create(&Settings::parse(&config), &Setup { provider, ..Setup::default() }, &snapshot, None)
}

#[test]
fn the_headline_states_the_protection_and_claims_nothing_about_unseen_pages() {
    for (config, is_resolver_up, level, headline) in [
        (json!({}), true, Level::Ok, "Protected."),
        (json!({}), false, Level::Error, "Protected, but pages can't load."),
        (json!({ "privateHosts": "198.18.0.0/15" }), true, Level::Error, "Protected, but pages can't load."),
        (json!({ "mode": "trust-proxy" }), true, Level::Warn, "Only partly protected."),
        (json!({ "allowHosts": "*.com" }), true, Level::Warn, "Only partly protected."),
        (
            json!({ "privateHost": "corp.com" }),
            true,
            Level::Error,
            "Only partly protected: Private hosts has an error.",
        ),
    ] {
        let status = create_status(config.clone(), Provider::Guarded, is_resolver_up);
        assert!(status.level == level && status.summary.en.starts_with(headline), "{config}: {}", status.summary.en);
    }
    for provider in [Provider::NotMounted, Provider::NoProfile, Provider::Other { id: "x".into() }] {
        assert!(!create_status(json!({}), provider, true).summary.en.starts_with("Protected"));
    }
}

#[test]
fn the_mode_question_is_asked_only_in_auto_behind_a_proxy() {
    assert!(create_status(json!({}), Provider::Guarded, true).question.is_some());
    assert!(create_status(json!({ "mode": "real-ip" }), Provider::Guarded, true).question.is_none());
    assert!(Status::create(Settings::defaults(), &Setup::default(), &Snapshot::default(), None).question.is_none());
}

fn preview_edit(stored: Value, key: &str, from: &str, to: &str) -> Save {
    let edit = Edit::new(key, vec![from.into()], vec![to.into()]);
    Save::create(&Patch::parse("", b"[]").unwrap(), &stored, &[edit], &parse_addresses("198.18.0.9")).unwrap()
}

#[test]
fn a_new_entry_that_is_wide_overridden_or_covers_the_fake_ips_needs_a_confirmation() {
    for (key, entry, expected) in [
        ("allowHosts", "*.com", Some("*.com opens very many hosts")),
        ("privateHosts", "corp.com", Some("stays open through the allowed host wiki.corp.com:443")),
        ("privateHosts", "198.18.0.0/15", Some("covers your proxy's fake IPs")),
        ("privateHosts", "28.0.0.0/8", None),
        ("privateHosts", "other.com", None),
    ] {
        let save = preview_edit(json!({ "allowHosts": ["wiki.corp.com:443", "*.cn"] }), key, "", entry);
        assert_eq!(save.confirmations.len(), usize::from(expected.is_some()), "{entry}");
        assert!(save.confirmations.iter().zip(expected).all(|(text, expected)| text.en.contains(expected)), "{entry}");
    }
}

#[test]
fn a_revocation_reports_the_entries_that_keep_the_host_open() {
    let stored = json!({ "allowHosts": ["nas.lan:80", "nas.lan:443", "*.lan", "other.com"] });
    let save = preview_edit(stored, "allowHosts", "nas.lan:80", "");
    assert_eq!((save.still_open, save.other_ports), (vec!["*.lan".to_owned()], vec!["nas.lan:443".to_owned()]));
}

#[test]
fn a_computed_value_is_no_error_in_the_form() {
    let fields = list_fields(&json!({ "timeoutMs": { "__jsExpr": "1000" } }));
    let field = fields.iter().find(|field| field.key == "timeoutMs").unwrap();
    assert_eq!((field.is_computed, field.errors.len(), field.rows[0].as_str()), (true, 0, "!!js 1000"));
}
