use std::{assert_matches, cell::RefCell, collections::HashMap, time::Duration};

use futures_util::FutureExt;
use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::{Value, json};

use super::{
    Policy,
    address::{self, Reason},
    connection::{self, Connection, HelloResult, SniProbe, TcpTable},
    facts::{Answer, Facts, LookupFailure, LookupResult, Machine, Path, ProbeStatus, ResolverFilter, Source, Tier},
    nat64::Prefixes,
    need::{Need, Verdict},
    network::{Detection, Interface, Network},
    observations::{MAX_PRIVATE_PEERS, Observation, Observations, Reaction},
    refusal::Refusal,
    request::{Request, Rules},
    route::{PeerCheck, Preamble, Route, RouteReason, Target},
};
use crate::{
    config::Settings,
    tests::{check_property, parse_addresses},
};

const TUN_ADDRESS: &str = "198.18.0.1";

fn create_request(url: &str) -> Request {
    Request::from_url(&url.parse().unwrap())
}

fn create_proxied_request(url: &str, proxy: &str) -> Request {
    Request { proxy: Some(proxy.into()), ..create_request(url) }
}

fn create_result(answer: Answer, tier: Tier) -> LookupResult {
    LookupResult { answer, source: Some(Source { tier, label: "test".into() }), ttl: Duration::ZERO }
}

fn create_machine(own_addresses: &str, is_under_search_domain: Option<bool>) -> Option<Machine> {
    let interfaces = parse_addresses(own_addresses).into_iter().map(|address| Interface::new(address, 32, false));
    Some(Machine { interfaces: Some(interfaces.collect()), is_under_search_domain })
}

fn create_facts(system_answer: &str, real_answer: &str) -> Facts {
    let answer = Answer::Addresses { addresses: parse_addresses(real_answer), complete: true };
    Facts {
        machine: create_machine("", Some(false)),
        probe_status: ProbeStatus::Answered,
        system_answer: Some(Ok(parse_addresses(system_answer))),
        result: Some(create_result(answer, Tier::Primary)),
        nat64: Some(Ok(Prefixes::default())),
        proxy_requires_login: Some(false),
        ..Facts::default()
    }
}

/// Every address has `path`.
fn decide_on_path(rules: &Rules, request: &Request, facts: &Facts, path: Path) -> Result<Verdict, Need> {
    let mut facts = facts.clone();
    loop {
        match (Policy { request, rules, facts: &facts }).decide() {
            Err(Need::Path(address)) => facts.paths.insert(address, path),
            outcome => return outcome,
        };
    }
}

fn decide_with(config: Value, request: &Request, facts: &Facts) -> Result<Verdict, Need> {
    decide_on_path(&Settings::parse(&config).rules, request, facts, Path::default())
}

fn decide(url: &str, facts: &Facts) -> Result<Verdict, Need> {
    decide_with(json!({}), &create_request(url), facts)
}

#[track_caller]
fn expect_route(outcome: Result<Verdict, Need>) -> Route {
    let Ok(Verdict::Connect(route)) = outcome else { panic!("expected a route, got {outcome:?}") };
    route
}

#[test]
fn only_hostname_mode_connects_to_the_system_answer_and_only_for_https_on_port_443() {
    for (system_answer, real_answer, by_name, pinned) in [
        (
            "fdfe:dcba:9876::a4 198.18.0.188",
            "2606:2800::1 8.8.8.8",
            "198.18.0.188 fdfe:dcba:9876::a4",
            "8.8.8.8 2606:2800::1",
        ),
        ("198.18.0.13 ::ffff:0:c612:d", "::ffff:8.8.8.8", "198.18.0.13", "8.8.8.8"),
        ("198.18.0.5 2a03:2880:f100::1", "8.8.8.8", "198.18.0.5 2a03:2880:f100::1", "8.8.8.8"),
        ("198.18.0.5 2001::1 0.0.0.0", "8.8.8.8 :: 2001::1", "198.18.0.5", "8.8.8.8"),
        ("28.0.0.9 9.9.9.9 fc00::5", "8.8.8.8", "9.9.9.9 fc00::5", "8.8.8.8"),
        ("172.64.128.7 2606:4700:cf1:4000::7", "8.8.8.8", "172.64.128.7 2606:4700:cf1:4000::7", "8.8.8.8"),
    ] {
        for mode in ["auto", "real-ip", "hostname"] {
            for url in ["https://a.com", "http://a.com", "https://a.com:8443", "http://a.com:443"] {
                let facts = create_facts(system_answer, real_answer);
                let route = expect_route(decide_with(json!({ "mode": mode }), &create_request(url), &facts));
                let expected = if (mode, url) == ("hostname", "https://a.com") { by_name } else { pinned };
                assert_eq!(route.target.addresses(), parse_addresses(expected), "{mode} {url} at {system_answer}");
            }
        }
    }
}

#[test]
fn local_names_and_private_literals_need_no_lookup() {
    let facts =
        Facts { machine: create_machine("", Some(false)), probe_status: ProbeStatus::Answered, ..Facts::default() };
    for host in [
        "nas",
        "NAS.",
        "a.local",
        "a.b.LAN.",
        "1.0.0.127.in-addr.arpa",
        "a.home",
        "a.test",
        "127.1",
        "[::ffff:0:10.0.0.1]",
        "28.0.0.9",
        "168.63.129.16",
        "172.64.128.7",
        "[2606:4700:cf1:1000::1]",
        "localhost..",
    ] {
        assert_matches!(decide(&format!("https://{host}/"), &facts), Ok(Verdict::Refuse(_)), "{host}");
    }
    for host in ["plan.com", "a.plan", "cats.net", "lan.com"] {
        assert_eq!(decide(&format!("https://{host}/"), &facts), Err(Need::SystemAnswer), "{host}");
    }
}

#[test]
fn a_tailnet_name_is_pinned_if_it_is_public_and_refused_in_the_users_own_tailnet() {
    let (request, facts) = (create_request("https://app.tail1.ts.net"), create_facts("198.18.0.5", "8.8.8.8"));
    let route = expect_route(decide_with(json!({ "mode": "hostname" }), &request, &facts));
    assert_eq!(route.reason, RouteReason::Pinned);
    let refused = Ok(Verdict::Refuse(Refusal::LocalName));
    assert_eq!(decide_with(json!({ "mode": "trust-proxy" }), &request, &facts), refused);
    assert_eq!(decide_with(json!({}), &request, &Facts { machine: create_machine("", Some(true)), ..facts }), refused);
}

#[test]
fn a_blocked_system_address_is_refused_without_querying_a_resolver() {
    let facts = Facts { result: None, ..create_facts("198.18.0.5 10.0.0.1", "") };
    let refusal = Refusal::Blocked([10, 0, 0, 1].into(), Reason::Private);
    assert_eq!(decide("https://a.com", &facts), Ok(Verdict::Refuse(refusal)));
}

#[test]
fn only_a_host_that_may_be_an_intranet_service_can_be_allowed() {
    let can_be_allowed = |system_answer| {
        let Ok(Verdict::Refuse(refusal)) = decide("http://a.com", &create_facts(system_answer, "")) else { panic!() };
        refusal.can_be_allowed(&create_request("http://a.com"))
    };
    for (system_answer, expected) in [
        ("10.0.0.1", true),
        ("169.254.1.2", true),
        ("169.254.169.254", false),
        ("169.254.170.2", false),
        ("0.0.0.0 ::", false),
    ] {
        assert_eq!(can_be_allowed(system_answer), expected, "{system_answer}");
    }
}

#[test]
fn nat64_prefixes_of_every_length_are_translated_both_ways() {
    // RFC 6052's examples for 192.0.2.33, under a public prefix.
    for (discovered, address) in [
        ("2a01:db8:c000:aa::", "2a01:db8:c000:221::"),
        ("2a01:db8:1c0:0:aa::", "2a01:db8:1c0:2:21::"),
        ("2a01:db8:122:c000:0:aa00::", "2a01:db8:122:c000:2:2100::"),
        ("2a01:db8:122:3c0:0:aa::", "2a01:db8:122:3c0:0:221::"),
        ("2a01:db8:122:344:c0:0:aa00::", "2a01:db8:122:344:c0:2:2100::"),
        ("2a01:db8:122:344::192.0.0.171", "2a01:db8:122:344::192.0.2.33"),
    ] {
        let prefixes = Prefixes::discovered_in(&parse_addresses(discovered));
        assert_eq!(Vec::from_iter(prefixes.translations(address.parse().unwrap())), parse_addresses("192.0.2.33"));
        assert_eq!(prefixes.synthesize([192, 0, 2, 33].into()), parse_addresses(address));
    }
}

// These lists define each address's class, so the property does not depend on the classifier that it tests.
const PUBLIC: &str = "8.8.8.8 93.184.216.34 2606:2800::1 2a00:1098:2b::808:808 64:ff9b::808:808";
const FAKE: &str = "198.18.0.9 28.0.0.9 240.0.0.9 fc00::9 172.64.128.7";
const BOGONS: &str = "0.0.0.0 :: 2001::1 fe80::1";
const OWN: &str = "198.18.0.1 9.9.9.9";
const BLOCKED: &str = "127.0.0.1 10.0.0.1 169.254.169.254 100.64.0.1 255.255.255.255 ::1 fd12::1 168.63.129.16 \
    ::ffff:10.0.0.1 ::ffff:0:7f00:1 64:ff9b::a00:1 2002:a00:1::1 ::a00:1 2a00:1098:2b::a00:1";

fn generate_addresses() -> impl Strategy<Value = Vec<std::net::IpAddr>> {
    let group = select(&[PUBLIC, PUBLIC, PUBLIC, PUBLIC, PUBLIC, FAKE, FAKE, BLOCKED, BOGONS, OWN][..]);
    vec(group.prop_flat_map(|group| select(parse_addresses(group))), 1..3)
}

fn generate_answer() -> impl Strategy<Value = Answer> {
    prop_oneof![
        1 => select(vec![Answer::NoSuchName, Answer::NoAddress]),
        2 => any::<bool>().prop_map(|reachable| Answer::Unanswered { reachable }),
        8 => (generate_addresses(), prop::bool::weighted(0.8)).prop_map(|(addresses, complete)| Answer::Addresses { addresses, complete }),
    ]
}

prop_compose! {
    fn generate_observations()(
        name_peer_count in select(&[0, 0, 1, MAX_PRIVATE_PEERS][..]),
        address_peer_count in select(&[0, 0, 0, 0, 1, 2, MAX_PRIVATE_PEERS][..]),
        http_preamble in select(&[Preamble::None, Preamble::OptionsProbe, Preamble::DelayedWrite][..]),
        [is_sniffed, is_remappable, is_tunnel_refused] in prop::array::uniform(prop::bool::weighted(0.25)),
    ) -> Observations {
        let counts = Observations { name_peer_count, address_peer_count, ..Observations::default() };
        Observations { http_preamble, is_sniffed, is_remappable, is_tunnel_refused, ..counts }
    }
}

prop_compose! {
    fn generate_facts()(
        system_answer in generate_addresses(),
        (first, second) in (generate_answer(), generate_answer()),
        tier in select(&[Tier::Primary, Tier::Fallback][..]),
        is_under_search_domain in select(&[Some(false), Some(false), Some(false), Some(true), None][..]),
        observations in generate_observations(),
    ) -> Facts {
        Facts {
            system_answer: Some(Ok(system_answer)),
            machine: create_machine(OWN, is_under_search_domain),
            result: Some(create_result(first, tier)),
            second_result: Some(create_result(second, tier)),
            nat64: Some(Ok(Prefixes::discovered_in(&parse_addresses("2a00:1098:2b::c000:aa")))),
            observations,
            ..create_facts("", "")
        }
    }
}

fn is_in(group: &str, address: &std::net::IpAddr) -> bool {
    parse_addresses(group).contains(address)
}

fn is_all_public(addresses: &[std::net::IpAddr]) -> bool {
    addresses.iter().any(|it| is_in(PUBLIC, it)) && addresses.iter().all(|it| is_in(PUBLIC, it) || is_in(BOGONS, it))
}

/// Whether a resolver, or behind an HTTP proxy the system's DNS, has shown the name to be public in both families.
fn is_name_verified(request: &Request, facts: &Facts) -> bool {
    let [first, second] = [&facts.result, &facts.second_result].map(|result| &result.as_ref().unwrap().answer);
    let is_public =
        |answer: &Answer| matches!(answer, Answer::Addresses { addresses, complete: true } if is_all_public(addresses));
    let is_loopback = |it: &std::net::IpAddr| address::unmapped(*it).is_loopback() || it.is_unspecified();
    let can_be_overruled = !matches!(first, Answer::Addresses { addresses, .. } if !addresses.iter().any(is_loopback));
    let uses_system_dns =
        request.is_proxied() && (facts.observations.is_tunnel_refused || matches!(first, Answer::Unanswered { .. }));
    is_public(first)
        || (can_be_overruled && is_public(second))
        || (uses_system_dns && is_all_public(facts.system_answer.as_ref().unwrap().as_ref().unwrap()))
}

#[test]
fn no_combination_of_mode_proxy_answers_and_observations_reaches_a_private_address() {
    let inputs = (
        select(&["auto", "hostname", "hostname", "real-ip"][..]),
        select(&["https://a.com", "https://a.com", "http://a.com", "https://a.com:8443"][..]),
        select(&[None, None, Some("127.0.0.1"), Some("proxy.lan")][..]),
        (any::<bool>(), any::<bool>()),
        generate_facts(),
    );
    let mut counts = HashMap::<String, u32>::new();
    let rules_by_mode = HashMap::from(
        ["auto", "hostname", "real-ip"].map(|mode| (mode, Settings::parse(&json!({ "mode": mode })).rules)),
    );
    check_property(20_000, inputs, |(mode, url, proxy, (uses_tun, is_remappable), facts)| {
        let (rules, request) =
            (&rules_by_mode[mode], Request { proxy: proxy.map(String::from), ..create_request(url) });
        let path = Path { source: uses_tun.then(|| TUN_ADDRESS.parse().unwrap()), is_remappable };
        let may_use_name = (mode, url) == ("hostname", "https://a.com")
            && facts.machine.as_ref().unwrap().is_under_search_domain == Some(false)
            && facts.observations.name_peer_count < MAX_PRIVATE_PEERS;
        let without_result = Facts { result: None, ..facts.clone() };
        if let Err(Need::Lookup { early: Some(early), .. }) = decide_on_path(rules, &request, &without_result, path) {
            assert!(may_use_name && early.target.addresses().iter().all(|it| is_in(PUBLIC, it) || is_in(FAKE, it)));
        }
        let Verdict::Connect(route) = decide_on_path(rules, &request, &facts, path).unwrap() else { return };
        *counts.entry(format!("{:?}", route.reason)).or_default() += 1;

        let is_proxy_local = proxy.map_or(uses_tun, |proxy| proxy == "127.0.0.1");
        let addresses = route.target.addresses();
        assert!(route.verifies_certificate && facts.observations.address_peer_count < MAX_PRIVATE_PEERS);
        match route.reason {
            RouteReason::Direct | RouteReason::Pinned => {
                assert!(!addresses.is_empty() && addresses.iter().all(|address| is_in(PUBLIC, address)));
                let may_skip_preamble = route.reason == RouteReason::Direct && request.is_https && mode != "real-ip";
                assert!(route.preamble != Preamble::None || may_skip_preamble);
                let is_mapped = is_remappable || facts.observations.is_remappable;
                assert!(!(is_proxy_local && is_mapped) || route.peer_check == PeerCheck::Always);
            }
            RouteReason::Hostname => {
                assert!(may_use_name && is_name_verified(&request, &facts));
                assert!(addresses.iter().all(|address| is_in(PUBLIC, address) || is_in(FAKE, address)));
                assert_eq!(route.peer_check == PeerCheck::Always, is_proxy_local);
            }
            RouteReason::SystemDns => {
                assert!(facts.observations.is_tunnel_refused && is_name_verified(&request, &facts))
            }
            other => panic!("unexpected route reason {other:?}"),
        }
    });
    assert!(counts.len() == 4 && counts.values().all(|count| *count > 100), "{counts:?}");
}

#[test]
fn fallback_to_fake_ip_applies_only_if_no_resolver_responds() {
    for (answer, expected) in [
        (Answer::Unanswered { reachable: false }, true),
        (Answer::Unanswered { reachable: true }, false),
        (Answer::NoSuchName, false),
    ] {
        let facts = Facts { result: Some(create_result(answer, Tier::Primary)), ..create_facts("198.18.0.5", "") };
        let verdict = decide_with(json!({ "fallbackToFakeIp": true }), &create_request("http://a.com"), &facts);
        assert_eq!(matches!(verdict, Ok(Verdict::Connect(_))), expected);
    }
}

#[test]
fn an_error_in_private_hosts_pins_every_name_in_every_mode() {
    for mode in ["hostname", "trust-proxy"] {
        let config = json!({ "mode": mode, "privateHosts": ["?"] });
        let outcome = decide_with(config, &create_request("https://a.com"), &create_facts("198.18.0.5", "8.8.8.8"));
        assert_eq!(expect_route(outcome).reason, RouteReason::Pinned, "{mode}");
    }
}

#[test]
fn an_unreadable_fact_selects_the_stricter_branch() {
    let decide = |facts: &Facts| decide_with(json!({ "mode": "hostname" }), &create_request("https://a.com"), facts);
    let known = create_facts("198.18.0.5", "8.8.8.8");
    let machine = Some(Machine { interfaces: None, is_under_search_domain: Some(false) });
    assert_eq!(decide(&Facts { machine, ..known.clone() }), Ok(Verdict::Refuse(Refusal::InterfacesUnknown)));
    let no_domains = Facts { machine: create_machine("", None), ..known };
    assert_eq!(expect_route(decide(&no_domains)).reason, RouteReason::Pinned);
    let need = decide(&Facts { result: None, ..no_domains });
    assert_matches!(need, Err(Need::Lookup { scope, early: None }) if scope.filter == ResolverFilter::Primary);
}

#[test]
fn an_answer_is_verified_if_fake_ip_detection_has_failed() {
    let facts = Facts { probe_status: ProbeStatus::Unanswered, result: None, ..create_facts("44.0.0.9", "") };
    assert_matches!(decide("https://a.com", &facts), Err(Need::Lookup { .. }));
}

#[test]
fn a_private_range_takes_precedence_over_a_fake_ip_range() {
    let decide = |system_answer| {
        let facts = create_facts(system_answer, "8.8.8.8");
        decide_with(json!({ "privateHosts": "11.1.0.0/16" }), &create_request("https://a.com"), &facts)
    };
    assert_eq!(decide("11.1.2.3"), Ok(Verdict::Refuse(Refusal::Blocked([11, 1, 2, 3].into(), Reason::Listed))));
    assert_matches!(decide("11.2.2.3"), Ok(Verdict::Connect(_)));
}

#[test]
fn fake_ip_is_detected_only_if_each_name_gets_its_own_address() {
    let detect =
        |answers: &str| Detection::from_answers(&Vec::from_iter(answers.split(',').map(parse_addresses))).samples;
    assert_eq!(detect("44.0.0.2, 44.0.0.4, 44.0.0.3"), parse_addresses("44.0.0.2 44.0.0.4"));
    for ad_servers in ["10.1.0.1, 10.1.0.2, 10.1.0.1", "10.1.0.1 10.1.0.2, 10.1.0.3 10.1.0.4", "10.1.0.1, 44.0.0.1"] {
        assert_eq!(detect(ad_servers), parse_addresses(""), "{ad_servers}");
    }
}

#[test]
fn the_system_dns_fallback_needs_a_definite_no_such_name() {
    let decide = |failure| {
        let result = Some(LookupResult::unanswered(false));
        let facts = Facts { system_answer: Some(Err(failure)), result, ..create_facts("", "") };
        decide_with(json!({}), &create_proxied_request("http://a.com", "proxy.lan"), &facts)
    };
    assert_eq!(expect_route(decide(LookupFailure::NotFound)).target, Target::Name);
    assert_eq!(decide(LookupFailure::NotFoundOrTimeout), Ok(Verdict::Refuse(Refusal::ResolversUnreachable)));
}

#[test]
fn a_request_is_repeated_only_if_it_cannot_have_been_served() {
    let get = create_request("http://a.com");
    let post = get.clone().with_method("POST", true);
    let react = |request: &Request, observation| {
        let route = expect_route(decide_with(json!({}), request, &create_facts("8.8.8.8", "")));
        Observations::default().record(observation, request, &route)
    };
    let respond = |status, closes, is_reused| Observation::Response { status, closes, is_reused };
    let probe = |original, with_crlf, without_crlf| Observation::CrlfProbes { original, with_crlf, without_crlf };
    for (observation, expected) in [
        (respond(400, false, false), Reaction::ProbeCrlf),
        (respond(501, true, false), Reaction::ProbeCrlf),
        (respond(503, false, false), Reaction::Accept),
        (respond(404, true, false), Reaction::Accept),
        (respond(400, true, true), Reaction::Accept),
        (respond(421, false, true), Reaction::Retry),
        (Observation::Silence, Reaction::ProbeCrlf),
        (Observation::ConnectionLost { is_reused: false }, Reaction::ProbeCrlf),
        (Observation::ConnectionLost { is_reused: true }, Reaction::Retry),
        (probe(Some(400), Some(400), Some(200)), Reaction::Retry),
        (probe(None, None, Some(200)), Reaction::Retry),
        (probe(Some(400), Some(405), Some(405)), Reaction::Accept),
        (probe(Some(403), Some(403), Some(403)), Reaction::Accept),
        (probe(None, None, None), Reaction::Accept),
    ] {
        assert_eq!(react(&get, observation), expected, "{observation:?}");
        assert_eq!(react(&post, observation), Reaction::Accept, "{observation:?}");
    }
}

#[test]
fn repeated_private_peers_end_in_a_refusal() {
    let (request, config) = (create_proxied_request("https://a.com", "localhost"), json!({ "mode": "hostname" }));
    let (mut facts, mut routes) = (create_facts("", "8.8.8.8"), Vec::new());
    while let Ok(Verdict::Connect(route)) = decide_with(config.clone(), &request, &facts) {
        assert_eq!(facts.observations.record(Observation::PrivatePeer, &request, &route), Reaction::Retry);
        routes.push((route.reason, route.preamble));
    }
    let (by_name, probed) = ((RouteReason::Hostname, Preamble::None), (RouteReason::Pinned, Preamble::SniProbe));
    assert_eq!(routes, [by_name, by_name, by_name, probed, probed, (RouteReason::Pinned, Preamble::DelayedWrite)]);
    assert_eq!(decide_with(config, &request, &facts), Ok(Verdict::Refuse(Refusal::PrivatePeer)));
}

#[test]
fn sni_probes_distinguish_a_sniffer_from_a_server_that_resets_unknown_names() {
    use HelloResult::{Closed, Replied, TimedOut};
    for (results, expected, expected_probe_count) in [
        ([Replied, Closed, Closed], None, 1),
        ([Closed, Closed, Replied], None, 3),
        ([Closed, Replied, Replied], Some(true), 3),
        ([Closed, Closed, Closed], Some(false), 3),
        ([Closed, TimedOut, Replied], Some(false), 3),
        ([TimedOut, Closed, Replied], Some(false), 1),
    ] {
        let probe_count = RefCell::new(0);
        let send = |probe: SniProbe| {
            *probe_count.borrow_mut() += 1;
            std::future::ready(results[probe as usize])
        };
        let observation = connection::find_sniffer(send).now_or_never().unwrap();
        assert_eq!(observation, expected.map(|is_confirmed| Observation::Sniffer { is_confirmed }), "{results:?}");
        assert_eq!(probe_count.take(), expected_probe_count, "{results:?}");
    }
}

#[test]
fn the_tcp_table_denies_for_a_new_private_peer_on_the_urls_port_or_a_failed_read() {
    let create_table = |rows: &[(u16, &str)]| -> TcpTable {
        let create_row = |(port, remote): &(u16, &str)| Connection {
            local: ([192, 168, 1, 5], *port).into(),
            remote: remote.parse().unwrap(),
        };
        rows.iter().map(create_row).collect()
    };
    let network = Network {
        rules: &Settings::defaults().rules,
        port: Some(443),
        detection: &Detection::default(),
        interfaces: &[],
    };
    let (existing, own_port) = ((2, "10.0.0.1:443"), 1);
    let is_denied = |added: Option<(u16, &str)>| {
        let after = added.map(|row| create_table(&[existing, (9, "8.8.8.8:443"), row]));
        connection::find_private_peer(network, &create_table(&[existing]), after.as_ref(), own_port).is_some()
    };
    for (added, expected) in [
        (Some((3, "10.0.0.1:443")), true),
        (Some((3, "[::ffff:127.0.0.1]:443")), true),
        (None, true),
        (Some((3, "10.0.0.1:7890")), false),
        (Some((3, "198.18.0.9:443")), false),
        (Some((own_port, "127.0.0.1:443")), false),
    ] {
        assert_eq!(is_denied(added), expected, "{added:?}");
    }
}
