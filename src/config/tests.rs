use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select, subsequence},
};
use serde_json::{Value, json};

use super::{Settings, keys::KEYS};
use crate::{
    config::profile::Patch,
    diagnostics::form::Validation,
    policy::{
        host::Host,
        request::{Mode, Rules},
    },
    tests::check_property,
};

fn normalize(key: &str, value: Value) -> Value {
    let validation = Validation::from(&Settings::parse(&json!({ key: value })));
    validation.config.unwrap_or_else(|| panic!("{:?}", validation.errors))[key].clone()
}

fn get_error(raw: Value) -> String {
    Settings::parse(&raw).require_valid().unwrap_err()
}

#[test]
fn the_defaults_are_normalized() {
    assert_eq!((Settings::defaults().errors.len(), Settings::defaults().ambiguities.len()), (0, 0));
    for key in KEYS {
        assert_eq!(Settings::defaults().normalize()[key.name], (key.get_default)());
        assert_eq!(normalize(key.name, json!(" # nothing")), (key.get_default)());
    }
}

#[test]
fn pasted_and_typed_ranges_are_normalized() {
    for typed in [
        json!(["198.18.0.1/16", "28.0.0.1/8"]),
        json!("198.18.0.0/16 28.0.0.0/8"),
        json!("\u{feff}  198.18.0.0/16 \r\n\r\n\t28.0.0.0/8\r\n"),
        json!("198.18.0.0/16,28.0.0.0/8,"),
        json!("１９８．１８。０。０／１６，\u{3000}28.0.0.0／8；"),
        json!("- '198.18.0.0/16' # mihomo, 10.0.0.0/8\n- \"28.0.0.0/8\"\n# 11.0.0.0/8"),
        json!("－ “198.18.0.0/16”、‘28.0.0.0/8’"),
        json!("['198.18.0.0/16', '28.0.0.0/8']"),
        json!("198.18.0.0 / 16\u{a0}28.0.0.0/ 8\u{200b}"),
        json!(["198.18.0.0/16", null, "", "28.0.0.0/8, 198.18.0.0/16"]),
    ] {
        assert_eq!(normalize("ipv4Ranges", typed.clone()), json!(["198.18.0.0/16", "28.0.0.0/8"]), "{typed}");
    }
    assert_eq!(
        normalize("allowCidrs", json!("FDFE：DCBA：9876：：1/64 198.18.0.1")),
        json!(["fdfe:dcba:9876::/64", "198.18.0.1/32"])
    );
    assert_eq!(normalize("ipv6Ranges", json!("[]")), json!([]));
}

#[test]
fn typed_words_and_numbers_are_normalized() {
    assert_eq!(normalize("mode", json!(" “Real－IP” # strict")), "real-ip");
    assert_eq!(normalize("log", json!("TRUE")), true);
    assert_eq!(normalize("timeoutMs", json!("３０，０００")), 30_000);
    assert_eq!(normalize("maxRedirects", json!(0)), 0);
    assert_eq!(normalize("maxRedirects", json!(" ")), Value::Null);
}

#[test]
fn resolvers_parse_in_every_documented_form() {
    for (typed, expected) in [
        ("223.5.5.5", "udp://223.5.5.5"),
        ("2400:3200::1", "udp://[2400:3200::1]"),
        ("[2400:3200::1]:5353", "udp://[2400:3200::1]:5353"),
        ("TCP://8.8.8.8:53/", "tcp://8.8.8.8"),
        ("tls://dns.google@8.8.8.8:8853", "tls://dns.google@8.8.8.8:8853"),
        ("HTTPS：／／DNS.GOOGLE/DNS-QUERY", "https://dns.google/dns-query"),
        ("https://1.1.1.1", "https://1.1.1.1/dns-query"),
        ("https://dns.google/dns-query#PROXY", "https://dns.google/dns-query"),
        ("https://one.one.one.one@[2606:4700::1111]/AbC", "https://one.one.one.one@[2606:4700::1111]/AbC"),
    ] {
        assert_eq!(normalize("resolvers", json!(typed)), json!([expected]));
    }
    assert_eq!(
        normalize("resolvers", json!("https://doh.pub/ 1.1.1.1")),
        json!(["https://doh.pub/dns-query", "udp://1.1.1.1"])
    );
}

#[test]
fn allowed_hosts_match_only_their_hosts_and_ports() {
    let hosts = "LocalHost:3000 *.corp.com 10.1.0.0/16:80 [fd00::/8]:81 [::1]:82 fd12::1 例子.cn";
    let config = Settings::parse(&json!({ "allowHosts": hosts })).require_valid().unwrap().rules;
    let allows = |host, port| config.allow_hosts.iter().any(|entry| entry.allows(&Host::parse(host).unwrap(), port));
    for (host, port) in [
        ("localhost.", 3000),
        ("a.b.corp.com", 1),
        ("10.1.2.3", 80),
        ("[fd00::5]", 81),
        ("[::1]", 82),
        ("[fd12::1]", 9),
        ("xn--fsqu00a.cn", 9),
    ] {
        assert!(allows(host, Some(port)), "{host}:{port}");
    }
    for (host, port) in [
        ("localhost", 80),
        ("a.localhost", 3000),
        ("corp.com", 1),
        ("evilcorp.com", 1),
        ("10.1.2.3", 81),
        ("10.2.0.1", 80),
    ] {
        assert!(!allows(host, Some(port)), "{host}:{port}");
    }
    assert!(!allows("localhost", None));
}

#[test]
fn an_error_names_the_key_the_entry_and_the_cause() {
    for (raw, expected) in [
        (
            json!({ "ipv4Ranges": ["198.18.0.0/33"] }),
            "ipv4Ranges: \"198.18.0.0/33\" needs a prefix length from 0 to 32",
        ),
        (json!({ "ipv6Ranges": ":::::" }), "ipv6Ranges: \":::::\" is not an IP address"),
        (json!({ "ipv4Ranges": "0.0.0.0/0" }), "\"0.0.0.0/0\" overlaps 127.0.0.0/8"),
        (json!({ "allowCidrs": "::/0" }), "\"::/0\" overlaps ::1/128"),
        (json!({ "allowCidrs": "169.254.169.254" }), "(link-local)"),
        (json!({ "allowCidrs": "224.0.0.0/3" }), "(multicast)"),
        (json!({ "allowCidrs": "::ffff:127.0.0.1" }), "IPv4-mapped"),
        (json!({ "ipv4Ranges": "fc00::/18" }), "belongs in ipv6Ranges"),
        (json!({ "ipv4Ranges": [198] }), "198 is not a string"),
        (json!({ "ipv4Ranges": vec!["198.18.0.0/15"; 4097] }), "the limit is 4,096 entries"),
        (json!({ "ipv4Ranges": "198.18.0.0/15 ".repeat(4097) }), "the limit is 4,096 entries"),
        (json!({ "resolvers": [] }), "resolvers: needs at least one"),
        (json!({ "resolvers": "quic://dns.google" }), "is not a DNS server"),
        (json!({ "resolvers": "dns.google" }), "is not a DNS server"),
        (json!({ "resolvers": "8.8.8" }), "is not a DNS server"),
        (json!({ "resolvers": "tls://[2606:4700::1111]" }), "needs the name on its certificate"),
        (json!({ "allowHosts": "*" }), "\"*\" is not a name"),
        (json!({ "allowHosts": "localhost 3000" }), "\"localhost 3000\" has words that would each become a host"),
        (json!({ "allowHosts": "localhost:70000" }), "needs a port"),
        (json!({ "allowHosts": "localhost:3999-3000" }), "needs the lower port first"),
        (json!({ "allowHosts": "ftp://nas.lan/" }), "is not an http or https URL"),
        (json!({ "allowHosts": "nas.lan/photos" }), "put http:// or https:// in front"),
        (json!({ "allowHosts": "geosite:private" }), "is a proxy's rule set"),
        (json!({ "allowHosts": vec![" ".repeat(1 << 19); 3] }), "and 1 MiB"),
        (json!({ "ipv4Ranges": "198.18.0.0-198.19.255.255" }), "write it with a prefix length: 198.18.0.0/15"),
        (json!({ "timeoutMs": "-5" }), "timeoutMs: \"-5\" is not a whole number"),
        (json!({ "timeoutMs": 1.5 }), "1.5 is not a whole number"),
        (json!({ "timeoutMs": "30.000" }), "\"30.000\" is not a whole number"),
        (json!({ "log": 1 }), "log: 1 is not true or false"),
        (json!({ "ipv4ranges\n": [] }), "ipv4ranges\\n: is not a setting"),
    ] {
        assert!(get_error(raw.clone()).contains(expected), "{} lacks {expected}", get_error(raw));
    }
}

#[test]
fn pasted_urls_become_host_entries() {
    for (typed, expected) in [
        ("https://wiki.corp.com/", "wiki.corp.com:443"),
        ("HTTP://me:pw@LocalHost:3000/app?a=1,b#top", "localhost:3000"),
        ("http：//[::1]/", "[::1]:80"),
        ("localhost:3000/", "localhost:3000"),
        ("192.168.1.1:8080/24", "192.168.1.1:8080"),
        ("nas.lan/", "nas.lan"),
        ("localhost:3000-3999", "localhost:3000-3999"),
        ("10.0.0.0/8。", "10.0.0.0/8"),
    ] {
        assert_eq!(normalize("allowHosts", json!(typed)), json!([expected]));
    }
    assert_eq!(
        normalize("allowHosts", json!("http://a.lan/x,https://b.lan/\nnas\nprinter")),
        json!(["a.lan:80", "b.lan:443", "nas", "printer"])
    );
}

#[test]
fn a_pasted_list_yields_the_intended_hosts_or_an_error_that_quotes_it() {
    const ENTRIES: [(&str, &str); 14] = [
        ("nas", "nas"),
        ("router.lan", "router.lan"),
        ("localhost:3000", "localhost:3000"),
        ("*.corp.com", "*.corp.com"),
        ("10.0.0.0/8", "10.0.0.0/8"),
        ("[fd12::1]:8080", "[fd12::1]:8080"),
        ("http://a.lan/", "a.lan:80"),
        ("http://b.lan:81/app", "b.lan:81"),
        ("http://c.lan:9090/ui/#/proxies", "c.lan:9090"),
        ("https://d.lan#top", "d.lan:443"),
        ("e.lan:3000/api?fields=id,other.lan", "e.lan:3000"),
        ("https://f.lan/wiki/Paris,Texas;v=2", "f.lan:443"),
        ("https://g.lan/?to=http://other.lan/,http://more.lan/", "g.lan:443"),
        ("http://h.lan/文档，说明?q=1,2", "h.lan:80"),
    ];
    const SEPARATORS: [&str; 14] =
        [",", ", ", " , ", ";", "; ", "，", "， ", "；", "、", " ", "\t", "\n", "\r\n", " # a note, not.lan\n"];
    let mut accepted = 0;
    let lists = (subsequence(&ENTRIES[..], 1..5).prop_shuffle(), select(&SEPARATORS[..]));
    check_property(10_000, lists, |(chosen, separator)| {
        let typed = Vec::from_iter(chosen.iter().map(|(typed, _)| *typed)).join(separator);
        let expected: Vec<_> = chosen.iter().map(|(_, expected)| *expected).collect();
        let settings = Settings::parse(&json!({ "allowHosts": typed }));
        let Validation { config, errors, .. } = Validation::from(&settings);
        if let Some(config) = config {
            accepted += 1;
            assert_eq!(config["allowHosts"], json!(expected), "{typed}");
        }
        let is_expected = |entry: &_| expected.contains(&ToString::to_string(entry).as_str());
        assert!(settings.rules.allow_hosts.iter().all(is_expected), "{typed}");
        for error in errors {
            let quoted = error.text.en.split('"').nth(1).unwrap().replace("\\t", "\t");
            assert!(quoted.split_whitespace().all(|word| typed.contains(word)), "{typed}: {}", error.text.en);
        }
    });
    assert!(accepted > 3500, "only {accepted} lists were accepted");
    for (typed, expected) in [
        ("http://localhost:3000/app，router.lan，nas.lan", json!(["localhost:3000", "router.lan", "nas.lan"])),
        ("http://localhost:9090/ui/#/proxies, http://router.lan/", json!(["localhost:9090", "router.lan:80"])),
        ("http://localhost:3000/app\nnas", json!(["localhost:3000", "nas"])),
        (r#"["http://a.lan/x","b.lan"]"#, json!(["a.lan:80", "b.lan"])),
    ] {
        assert_eq!(normalize("allowHosts", json!(typed)), expected);
    }
}

#[test]
fn an_ambiguous_entry_is_an_error_to_validation_and_keeps_its_meaning_where_it_is_stored() {
    for (key, typed, meaning, cause) in [
        ("ipv4Ranges", "198.18.0.0 - 198.19.255.255", json!(["198.18.0.0/32", "198.19.255.255/32"]), "198.18.0.0/15"),
        ("ipv4Ranges", "198.18.0.0 255.254.0.0", json!(["198.18.0.0/32", "255.254.0.0/32"]), "198.18.0.0/15"),
        ("allowHosts", "192.168.7.0/2", json!(["192.0.0.0/2"]), "host bits set, so it reads as all of 192.0.0.0/2"),
        (
            "allowHosts",
            "localhost port:3000",
            json!(["localhost", "port:3000"]),
            "has words that would each become a host",
        ),
        (
            "allowHosts",
            "localhost:3000/api?fields=id,router.lan",
            json!(["localhost:3000"]),
            "one URL or several hosts",
        ),
        ("allowHosts", "nas.lan my home", json!(["nas.lan", "my", "home"]), "has words that would each become a host"),
        ("allowHosts", "192.168.1.1-20", json!(["192.168.1.1-20"]), "192.168.1.1/32, 192.168.1.2/31"),
        (
            "allowHosts",
            "192.168.1.10 - 192.168.1.20",
            json!(["192.168.1.10", "192.168.1.20"]),
            "does not read as a range",
        ),
    ] {
        let settings = Settings::parse(&json!({ key: [typed] })).require_valid().unwrap();
        assert_eq!(settings.normalize()[key], meaning);
        let Validation { config: None, errors, .. } = Validation::from(&settings) else { panic!("{typed}") };
        assert!(errors.len() == 1 && errors[0].text.en.contains(cause), "{errors:?}");
    }
}

#[test]
fn invalid_values_never_weaken_the_guard() {
    let raw = json!({ "mode": 1, "ipv4Ranges": ["28.0.0/8"], "resolvers": ["dns.mine"], "allowHosts": ["a.lan", "b.lan 80", "c.lan: 80", "?"], "fallbackToFakeIp": 2 });
    let Settings { rules, errors, config, .. } = Settings::parse(&raw);
    assert_eq!(
        (rules.mode, rules.has_resolvers, config.fallback_resolvers.len(), rules.fallback_to_fake_ip),
        (Mode::RealIp, false, 0, false)
    );
    assert_eq!((rules.allow_hosts.len(), errors.len()), (1, 7));
    assert!(rules.fake_ip_ranges.is_fake([28, 0, 0, 9].into()));
}

#[test]
fn only_entries_that_open_very_many_hosts_are_wide() {
    let wide = |hosts| {
        Settings::parse(&json!({ "allowHosts": hosts }))
            .rules
            .allow_hosts
            .iter()
            .filter(|entry| entry.is_wide())
            .count()
    };
    assert_eq!(wide("0.0.0.0/0 ::/0 128.0.0.0/1 192.0.0.0/8 *.com *.com.cn *.co.uk:443"), 7);
    assert_eq!(wide("10.0.0.0/8 172.16.0.0/12 100.64.0.0/10 fc00::/7 *.lan *.localhost *.corp.com"), 0);
}

/// Each splice removes a number of characters at an index, and inserts a text.
fn apply_splices(text: &str, splices: Vec<(Index, usize, String)>) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    for (index, removed_count, inserted) in splices {
        let start = index.index(characters.len() + 1);
        characters.splice(start..characters.len().min(start + removed_count), inserted.chars());
    }
    characters.into_iter().collect()
}

fn is_allowed(rules: &Rules, host: &str, port: u16) -> bool {
    rules.allow_hosts.iter().any(|entry| entry.allows(&Host::parse(host).unwrap(), Some(port)))
}

fn is_blocked(rules: &Rules, host: &str, port: u16) -> bool {
    rules.is_listed_private(&Host::parse(host).unwrap(), Some(port))
}

#[test]
fn clash_suffixes_mean_what_they_mean_in_clash() {
    for (entry, matches_domain) in [("+.corp.com", true), (".corp.com", false), ("*.corp.com", false)] {
        let rules =
            Settings::parse(&json!({ "allowHosts": entry, "privateHosts": entry })).require_valid().unwrap().rules;
        for (host, expected) in [("corp.com", matches_domain), ("a.b.corp.com", true), ("xcorp.com", false)] {
            assert_eq!([is_allowed(&rules, host, 80), is_blocked(&rules, host, 80)], [expected; 2], "{entry} {host}");
        }
    }
}

#[test]
fn a_private_name_covers_its_subdomains_and_a_private_url_every_port() {
    for entry in ["corp.com", "https://wiki.corp.com/start", "wiki.corp.com:8443/start"] {
        let rules = Settings::parse(&json!({ "privateHosts": entry })).require_valid().unwrap().rules;
        assert!(is_blocked(&rules, "wiki.corp.com", 80) && is_blocked(&rules, "a.wiki.corp.com", 443), "{entry}");
    }
    let rules = Settings::parse(&json!({ "privateHosts": "corp.com:8443" })).rules;
    assert!(is_blocked(&rules, "corp.com", 8443) && !is_blocked(&rules, "corp.com", 443));
}

#[test]
fn a_rule_line_is_an_error_that_gives_the_entry_opens_nothing_and_still_blocks() {
    for (line, host, suggestion) in [
        ("- DOMAIN-SUFFIX,corp.com,DIRECT", "wiki.corp.com", "+.corp.com"),
        ("- DOMAIN,nas.corp.com,REJECT", "nas.corp.com", "nas.corp.com"),
        ("  - 'IP-CIDR,44.1.0.0/16,DIRECT,no-resolve'", "44.1.2.3", "44.1.0.0/16"),
        ("host-suffix, corp.com, direct", "wiki.corp.com", "+.corp.com"),
        ("DOMAIN，nas.corp.com，🚀 节点选择", "nas.corp.com", "nas.corp.com"),
        ("nas.corp.com,REJECT-DROP", "nas.corp.com", "nas.corp.com"),
    ] {
        let Settings { rules, errors, .. } = Settings::parse(&json!({ "allowHosts": [line], "privateHosts": [line] }));
        assert!(rules.allow_hosts.is_empty() && is_blocked(&rules, host, 80), "{line}");
        assert!(
            errors.len() == 2 && errors[0].text.en.ends_with(&format!("Type only the host: {suggestion}")),
            "{errors:?}"
        );
    }
}

#[test]
fn a_rule_that_yaml_split_at_its_commas_opens_nothing_and_leaves_the_other_entries() {
    for (rules_text, error_count) in [
        ("DOMAIN,nas.corp.com,REJECT", 1),
        ("DOMAIN-SUFFIX, corp.com, 🚀 节点选择", 1),
        ("DOMAIN,nas.corp.com", 1),
        ("DOMAIN,nas.corp.com, IP-CIDR,192.168.0.0/16,DIRECT,no-resolve", 2),
    ] {
        let text = format!("allowHosts: [a.lan, {rules_text}, b.lan]\nprivateHosts: [{rules_text}]");
        let Settings { rules, errors, .. } =
            Settings::parse(Patch::parse("", text.as_bytes()).unwrap().config().unwrap());
        assert_eq!(crate::messages::join(&rules.allow_hosts), "a.lan, b.lan", "{text}");
        assert!(is_blocked(&rules, "nas.corp.com", 80) && errors.len() == 2 * error_count, "{errors:?}");
    }
    // Earlier forms saved a rule's words in lower case, and hostnames may be in upper case.
    for stored in [["domain", "nas.corp.com", "direct"], ["HOST-01", "nas.corp.com", "PRINTER"]] {
        let settings = Settings::parse(&json!({ "allowHosts": stored })).require_valid().unwrap();
        assert_eq!(settings.rules.allow_hosts.len(), 3);
    }
}

#[test]
fn an_ambiguous_entry_blocks_under_every_reading_and_allows_under_the_narrowest() {
    for (entry, host) in [
        ("44.1.0.1 - 44.1.0.20", "44.1.0.7"),
        ("44.1.0.20～44.1.0.1", "44.1.0.7"),
        ("44.1.0.1-20", "44.1.0.7"),
        ("44.1.0.0 255.255.0.0", "44.1.2.3"),
        ("https://a.com/app,corp.com", "wiki.corp.com"),
    ] {
        let settings = Settings::parse(&json!({ "allowHosts": [entry], "privateHosts": [entry] }));
        assert!(is_blocked(&settings.rules, host, 443) && !is_allowed(&settings.rules, host, 443), "{entry}");
        assert!(!is_blocked(&settings.rules, "44.2.0.7", 443), "{entry}");
        assert_eq!(settings.errors.len() + settings.ambiguities.len(), 2, "{entry}");
    }
}

#[test]
fn an_error_in_private_hosts_keeps_its_entries() {
    let too_many: Vec<_> = (0..4097).map(|index| format!("h{index}.com")).chain(["corp.com".into()]).collect();
    for raw in [
        json!({ "privateHost": ["corp.com"] }),
        json!({ "privateHosts": too_many }),
        json!({ "privateHosts": ["?", "corp.com"] }),
        json!({ "privateHosts": [{ "corp.com": null }] }),
        json!({ "privateHosts": ["corp.com:99999"] }),
    ] {
        let rules = Settings::parse(&raw).rules;
        assert!(rules.has_incomplete_private_hosts && is_blocked(&rules, "wiki.corp.com", 80), "{raw:.80}");
    }
}

/// A guard applies a corrupted file as DSH's plugin does. An entry whose own text changed counts as deleted.
#[test]
fn no_corruption_of_a_settings_file_opens_a_host_that_it_closed() {
    const FILE: &str = "- id: web\n  config: {}\n- id: dsh-fakeip-guard\n  config:\n    mode: hostname\n    allowHosts:\n      - nas.lan:80\n    privateHosts:\n      - corp.com\n      - 44.1.0.0/16\n    log: true\n";
    let insertions = select(
        &[
            "", "", " ", "  ", "\t", "\n", "-", "- ", ":", ": ", "\"", "'", "[", "]", "{", "*", "&", ",", "x", "!",
            "|", "，", "\0",
        ][..],
    );
    let splices = vec((any::<Index>(), select(&[0, 0, 1, 1, 2][..]), insertions.prop_map(String::from)), 1..3);
    let previous = Settings::parse(Patch::parse("", FILE.as_bytes()).unwrap().config().unwrap()).rules;
    let mut applied_count = 0;
    check_property(10_000, splices, |splices| {
        let text = apply_splices(FILE, splices);
        // A file that does not parse leaves the previous settings in place.
        let Ok(patch) = Patch::parse("", text.as_bytes()) else { return };
        let mut settings =
            Settings::parse(patch.config().unwrap_or(&Value::Null)).with_file_errors(patch.errors.clone());
        settings.inherit_private_hosts(&previous);
        let rules = settings.rules;
        applied_count += 1;
        for (entry, host) in [("corp.com", "wiki.corp.com"), ("44.1.0.0/16", "44.1.2.3")] {
            if text.split_whitespace().any(|word| word == entry) {
                assert!(
                    is_blocked(&rules, host, 443) && !is_allowed(&rules, host, 443),
                    "{host} is open with:\n{text}"
                );
            }
        }
    });
    assert!(applied_count > 2500, "only {applied_count} files parsed");
}

/// Mutates valid entries. Nothing may panic, and whatever is accepted must read back as the same config.
#[test]
fn fuzzed_settings_never_panic_and_survive_a_round_trip() {
    const SEEDS: [&str; 14] = [
        "http://localhost:3000-3999/a?b",
        "10.0.0.1 - 10.0.0.9",
        "198.18.0.1/16",
        "fdfe:dcba:9876::1/64",
        "https://a.com@1.1.1.1:8443/dns-query",
        "tls://dns.google",
        "[::1]:53",
        "*.corp.com:443",
        "10.0.0.0/8:80",
        "[fd00::/8]:81",
        "- 'localhost' # x",
        "real-ip",
        "30,000",
        "[{id: dsh-fakeip-guard, config: {log: &a [*a]}}]",
    ];
    let alphabet: Vec<char> =
        "0123456789afxX.:/@*[]#-_,;%?= \n\r\t\0'\"\\：。／１é例\u{200b}\u{202e}😀".chars().collect();
    let mut kinds = std::collections::HashSet::new();
    let keys: Vec<_> = KEYS.iter().filter(|key| kinds.insert(key.kind as u8)).map(|key| key.name.to_owned()).collect();
    let insertions =
        prop_oneof![1 => select(&SEEDS[..]).prop_map(String::from), 3 => select(alphabet).prop_map(String::from)];
    let inputs = (select(&SEEDS[..]), vec((any::<Index>(), select(&[0, 0, 0, 1, 5][..]), insertions), 0..4));
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(10_000, |rounds| rounds.parse().unwrap());
    let mut accepted = 0;
    check_property(rounds, inputs, |(seed, splices)| {
        let text = apply_splices(seed, splices);
        if let Ok(patch) = Patch::parse("", text.as_bytes()) {
            patch.with_config(json!({ "log": false }).as_object().unwrap()).ok();
        }
        Host::parse(&text);
        for key in &keys {
            let settings = Settings::parse(&json!({ key: text }));
            if let Some(once) = Validation::from(&settings).config {
                accepted += 1;
                let again = Settings::parse(&once.clone().into());
                assert_eq!((again.normalize(), again.errors), (once, Vec::new()), "{key}: {text:?}");
            }
        }
    });
    assert!(accepted > rounds / 4, "only {accepted} inputs were valid");
}
