use serde_json::{Map, Value, json};

use super::{
    Patch,
    edit::{Edit, merge},
};

fn parse_patch(text: &str) -> Patch {
    Patch::parse("", text.as_bytes()).unwrap()
}

fn create_edit(key: &str, from: &[&str], to: &[&str]) -> Edit {
    let rows = |rows: &[&str]| rows.iter().map(ToString::to_string).collect();
    Edit::new(key, rows(from), rows(to))
}

fn save_edits(text: &str, edits: &[Edit]) -> String {
    let file = parse_patch(text);
    let merged = merge(file.config().unwrap_or(&Value::Null), edits);
    assert!(merged.errors.is_empty() && merged.conflicts.is_empty(), "{:?} {:?}", merged.errors, merged.conflicts);
    file.with_config(&merged.config).unwrap_or_else(|cause| panic!("{cause}: {text}"))
}

#[test]
fn a_patch_returns_the_last_config_of_our_row() {
    let read = |text: &str| parse_patch(text).config().cloned();
    let text = "- id: dsh-fakeip-guard\n  config: { log: true }\n- id: other\n  disabled: !!js \"a ? b : c\"\n  config: { x: 1 }\n\
        - id: dsh-fakeip-guard\n  config:\n    mode: real-ip\n- id: dsh-fakeip-guard\n  disabled: false\n\
        - id: dsh-fakeip-guard\n  name: another\n  config: {}\n";
    assert_eq!(read(text), Some(json!({ "mode": "real-ip" })));
    assert_eq!(read("- insert:\n  - id: dsh-fakeip-guard\n    config: { log: true }"), Some(json!({ "log": true })));
    assert_eq!(read("\u{feff}{\r\n\t\"log\": true\r\n}"), Some(json!({ "log": true })));
    assert_eq!(read("# nothing\n[]\n"), None);
}

#[test]
fn a_save_keeps_what_the_user_did_not_touch() {
    let before = "# top\n- id: dsh-fakeip-guard # ours\n  config:\n    # why\n    allowHosts:\n      - a.lan # first\n      - bad!\n      - 7\n      - b.lan c.lan\n    colour: red\n    log: !!js \"1 > 2\"\n- id: z # last\n";
    let after = save_edits(
        before,
        &[create_edit("allowHosts", &["b.lan"], &["https://*.D.lan/x"]), create_edit("timeoutMs", &[], &["９,０００"])],
    );
    let expected = before
        .replace("- b.lan c.lan\n", "- \"c.lan\"\n      - \"*.d.lan:443\"\n")
        .replace("- id: z", "    timeoutMs: 9000\n- id: z");
    assert_eq!(after, expected);
    assert_eq!(
        save_edits(before, &[create_edit("colour", &["red"], &[]), create_edit("allowHosts", &["7", "bad!"], &[])]),
        before.replace("      - bad!\n      - 7\n", "").replace("    colour: red\n", "")
    );
}

#[test]
fn every_layout_can_be_edited_and_reset() {
    let configs = [
        "",
        " {}",
        " null",
        " real-ip",
        " { log: true }",
        " { allowHosts: [a.lan] } # c",
        "\n  log: true",
        "\n  allowHosts:",
        "\n  allowHosts: []",
        "\n  allowHosts: a.lan",
        "\n  allowHosts:\n  - a.lan",
        "\n  allowHosts:\n      - a.lan # c\n  log: true",
        "\n  allowHosts: |\n    a.lan # c\n    b.lan\n  log: true",
        "\n  allowHosts: [\n    a.lan,\n  ]",
        "\n    \"allowHosts\": ['a.lan']",
        "\n  allowHosts: [ # why\n    a.lan, # one\n    # old.lan,\n    b.lan # two\n  ] # end\n  log: true",
        "\n  allowHosts: # why\n    - # one\n      a.lan\n    -\n    # - old.lan\n    - &unused b.lan",
        " {\n  log: true, # why\n  allowHosts: [b.lan, a.lan] }",
    ];
    let rows = configs.map(|config| format!("- id: dsh-fakeip-guard\n  config:{}", config.replace('\n', "\n  ")));
    let without = [
        "",
        "# only a comment",
        "[]",
        "# c\n[] # d\n",
        "---\n[]\n",
        "- id: web",
        "[{\"id\":\"web\"}]",
        "- id: dsh-fakeip-guard\n  disabled: false\n",
    ];
    let framed = rows
        .iter()
        .flat_map(|row| [row.clone(), format!("\u{feff}- id: a\n{row}\n\n# c\n- id: b\n").replace('\n', "\r\n")]);
    for text in framed
        .chain(without.map(String::from))
        .chain([json!([{ "id": "dsh-fakeip-guard", "config": { "allowHosts": ["a.lan"] } }]).to_string()])
    {
        let added = save_edits(
            &text,
            &[
                create_edit("allowHosts", &[], &["*.x.lan", "[::1]:80"]),
                create_edit(
                    "resolvers",
                    &["https://cloudflare-dns.com@1.1.1.1/dns-query", "https://dns.google/dns-query"],
                    &["1.1.1.1"],
                ),
            ],
        );
        assert!(
            parse_patch(&added).config().unwrap()["allowHosts"]
                .as_array()
                .unwrap()
                .ends_with(&[json!("*.x.lan"), json!("[::1]:80")]),
            "{added}"
        );
        let emptied =
            save_edits(&added, &[create_edit("allowHosts", &["a.lan", "b.lan", "*.x.lan", "localhost:80"], &[])]);
        let left = parse_patch(&emptied).config().unwrap().get("allowHosts").cloned();
        assert_eq!(left, None, "{emptied}");
        let reset = parse_patch(&emptied).with_config(&Map::new()).unwrap_or_else(|cause| panic!("{cause}: {emptied}"));
        assert_eq!(parse_patch(&reset).config(), Some(&json!({})), "{reset}");
        // Only a comment on a removed entry is removed.
        let entry_comment_count =
            ["a.lan # c", "# one", "# two", "# old.lan", "# - old.lan"].map(|it| text.matches(it).count());
        let lost_count = text.matches('#').count() - reset.matches('#').count();
        assert!(lost_count <= entry_comment_count.iter().sum(), "{text}\nbecame\n{reset}");
    }
}

#[test]
fn edits_merge_with_changes_made_meanwhile_and_only_a_real_conflict_is_reported() {
    let stored = json!({ "allowHosts": ["theirs.lan"], "mode": "real-ip", "timeoutMs": 5 });
    let merged = merge(
        &stored,
        &[
            create_edit("allowHosts", &["revoked.lan"], &["revoked.lan", "mine.lan"]),
            create_edit("mode", &["auto"], &["real-ip"]),
        ],
    );
    assert_eq!((&merged.config["allowHosts"], merged.conflicts.len()), (&json!(["theirs.lan", "mine.lan"]), 0));
    let ranges = json!({ "ipv4Ranges": ["44.0.0.0/8"] });
    assert_eq!(merge(&ranges, &[create_edit("ipv4Ranges", &["198.18.0.0/15"], &["45.0.0.0/8"])]).conflicts.len(), 1);
    let conflicts = merge(&stored, &[create_edit("timeoutMs", &[], &["7"])]).conflicts;
    assert_eq!((&conflicts[0].from[0][..], &conflicts[0].to[0][..]), ("5", "7"));
    assert_eq!(merge(&stored, &conflicts).config["timeoutMs"], 7);
}

#[test]
fn a_computed_value_is_never_overwritten() {
    let file = parse_patch("- id: dsh-fakeip-guard\n  config:\n    allowHosts: !!js process.env.HOSTS");
    assert!(
        merge(file.config().unwrap(), &[create_edit("allowHosts", &[], &["a.lan"])]).errors[0].text.en.contains("!!js")
    );
}

#[test]
fn the_default_fallbacks_can_be_kept_beside_custom_resolvers() {
    let defaults = ["https://dns.alidns.com@223.5.5.5/dns-query", "https://doh.pub/dns-query"];
    let primaries = ["https://cloudflare-dns.com@1.1.1.1/dns-query", "https://dns.google/dns-query"];
    let merged = merge(
        &json!({}),
        &[create_edit("resolvers", &primaries, &["1.1.1.1"]), create_edit("fallbackResolvers", &[], &defaults)],
    );
    assert_eq!(Value::from(merged.config), json!({ "resolvers": ["udp://1.1.1.1"], "fallbackResolvers": defaults }));
}

fn create_row(config: &str) -> String {
    format!("- id: dsh-fakeip-guard\n  config:\n{config}")
}

#[test]
fn an_edit_keeps_comments_with_their_entries() {
    let resolvers = ["udp://1.1.1.1", "udp://8.8.8.8"];
    for (before, edit, after) in [
        (
            "    allowHosts: # mine\n      # - old.lan\n      - a.lan # photos\n    log: true\n",
            create_edit("allowHosts", &["a.lan"], &[]),
            "    # mine\n    # - old.lan\n    log: true\n",
        ),
        (
            "    allowHosts:\n      # the NAS\n      - a.lan # photos\n      - b.lan\n",
            create_edit("allowHosts", &["a.lan"], &[]),
            "    allowHosts:\n      - b.lan\n",
        ),
        (
            "    resolvers:\n      # first\n      - 1.1.1.1 # one\n      - 8.8.8.8 # two\n",
            create_edit("resolvers", &resolvers, &[resolvers[1], resolvers[0]]),
            "    resolvers:\n      - 8.8.8.8 # two\n      # first\n      - 1.1.1.1 # one\n",
        ),
        ("    mode: real-ip # strict\n", create_edit("mode", &["real-ip"], &["auto"]), "    # strict\n"),
        (
            "    resolvers:\n      - 1.1.1.1 # one\n      - 8.8.8.8 # two\n",
            create_edit("resolvers", &resolvers, &["9.9.9.9", resolvers[0], resolvers[1]]),
            "    resolvers:\n      - \"udp://9.9.9.9\"\n      - 1.1.1.1 # one\n      - 8.8.8.8 # two\n",
        ),
        (
            "    allowHosts: [localhost:3000, '127.0.0.1:3000', c.lan] # dev\n",
            create_edit("allowHosts", &["127.0.0.1:3000"], &["d.lan"]),
            "    allowHosts: [localhost:3000, c.lan, \"d.lan\"] # dev\n",
        ),
    ] {
        assert_eq!(save_edits(&create_row(before), &[edit]).replace("config: {}", "config:"), create_row(after));
    }
}

#[test]
fn a_file_reads_as_dsh_reads_it() {
    let config = |text: &str| {
        Patch::parse("", create_row(text).as_bytes())
            .map(|patch| patch.config().cloned().unwrap())
            .map_err(|error| error.text.en)
    };
    assert_eq!(config("    <<: {allowHosts: [a.lan]}"), Ok(json!({ "<<": { "allowHosts": ["a.lan"] } })));
    assert_eq!(
        config("    a: [yes, 0x10, 1e3, ~, '1', nan]"),
        Ok(json!({ "a": ["yes", 16, 1000.0, null, "1", "nan"] }))
    );
    assert_eq!(config("    a: '!!js x'\n    b: !!js 1"), Ok(json!({ "a": "!!js x", "b": { "__jsExpr": "1" } })));
    assert!(config("    log: true\n    log: false").unwrap_err().contains("log is repeated"));
    let doubling: String = (0..40).map(|n| format!("    k{n}: &a{} [*a{n}, *a{n}]\n", n + 1)).collect();
    assert!(config(&format!("    k: &a0 x\n{doubling}")).unwrap_err().contains("too large"));
}

#[test]
fn an_anchor_that_is_used_elsewhere_is_named() {
    let file = parse_patch(&create_row("    allowHosts: &hosts [a.lan]\n- id: other\n  config: { list: *hosts }\n"));
    let merged = merge(file.config().unwrap(), &[create_edit("allowHosts", &[], &["b.lan"])]);
    assert!(file.with_config(&merged.config).unwrap_err().starts_with("allowHosts holds the anchor &hosts"));
}

#[test]
fn editing_the_fallbacks_and_then_the_resolvers_is_no_conflict() {
    let field =
        |name| crate::diagnostics::form::list_fields(&json!({})).into_iter().find(|field| field.key == name).unwrap();
    let replace = |name, row: &str| Edit::new(name, field(name).rows, vec![row.into()]);
    let merged = merge(&json!({}), &[replace("fallbackResolvers", "9.9.9.9"), replace("resolvers", "1.1.1.1")]);
    assert_eq!(
        Value::from(merged.config),
        json!({ "resolvers": ["udp://1.1.1.1"], "fallbackResolvers": ["udp://9.9.9.9"] })
    );
}

#[test]
fn a_file_error_names_the_line_and_the_fix() {
    for (text, expected) in [
        (
            create_row("    log: true\n  privateHosts: [corp.com]\n"),
            "line 4: privateHosts is outside the plugin's config",
        ),
        ("- id: dsh-fake-ip-guard\n  config: {}\n".into(), "line 1: DSH ignores the row whose id is dsh-fake-ip-guard"),
        (format!("# fresh\n[]\n{}", create_row("    log: true\n")), "Delete the [] on line 2."),
        (create_row("    allowHosts:\n      - *.corp.lan\n"), "line 4: invalid YAML"),
        (create_row("    allowHosts:\n      - *.corp.lan\n"), "Put quotes around an entry"),
        (create_row("\tlog: true\n"), "Indent with spaces"),
    ] {
        let error = Patch::parse("file", text.as_bytes()).map_or_else(|error| error, |patch| patch.errors[0].clone());
        assert!(error.text.en.contains(expected), "{}", error.text.en);
    }
}

#[test]
fn the_rows_of_other_plugins_are_no_error() {
    for text in [
        "- id: other\n  config: { mode: x, log: true, privateChats: [] }\n",
        "- insert:\n    - name: other\n      config: { mode: x }\n",
        "- id: other\n  name: other\n  config: { privateHosts: [corp.com] }\n",
    ] {
        assert_eq!(parse_patch(text).errors, [], "{text}");
    }
}

#[test]
fn private_hosts_in_a_replaced_config_or_in_another_row_are_reported_and_kept() {
    let first = create_row("    privateHosts: [corp.com]\n");
    for (text, expected) in [
        (first.clone() + &create_row("    log: true\n"), "line 3: DSH ignores these private hosts"),
        (first.clone() + &create_row("    privateHosts: [b.com]\n"), "the row on line 4 replaces"),
        (first.clone() + &create_row(""), "the row on line 4 replaces"),
        (first.replace("dsh-fakeip-guard", "web-fetch-http"), "line 3: privateHosts is outside"),
    ] {
        let [error] = &parse_patch(&text).errors[..] else { panic!("expected one error for {text}") };
        assert!(error.text.en.contains(expected), "{}", error.text.en);
        assert_eq!(error.private_hosts, Some(json!(["corp.com"])));
    }
    assert_eq!(parse_patch(&(first + &create_row("    privateHosts: [b.com, CORP.com]\n"))).errors, []);
}

#[test]
fn a_rule_that_yaml_split_is_removed_as_one_entry() {
    let text = create_row("    allowHosts: [a.lan, DOMAIN,nas.corp.com,REJECT]\n");
    let saved = save_edits(&text, &[create_edit("allowHosts", &["DOMAIN,nas.corp.com,REJECT"], &[])]);
    assert_eq!(saved, create_row("    allowHosts: [a.lan]\n"));
    let extended = save_edits(&text, &[create_edit("allowHosts", &[], &["b.lan"])]);
    let expected = json!({ "allowHosts": ["a.lan", "DOMAIN,nas.corp.com,REJECT", "b.lan"] });
    assert_eq!(parse_patch(&extended).config(), Some(&expected));
}
