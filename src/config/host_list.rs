//! Splits a pasted list of hosts. A URL may contain commas and `#`, and a line may contain words that are no hosts.

use serde_json::Value;

use super::{
    range::{parse_range, split_port},
    tokens::{self, TokenGroup, normalize},
};

/// A URL that was copied from a browser contains none of these.
const FULL_WIDTH_SEPARATORS: [char; 3] = ['，', '；', '、'];
const SEPARATORS: [char; 3] = [',', ';', '|'];
/// The first segment of the rule types of Clash, Surge and Quantumult X.
const RULE_TYPES: [&str; 15] = [
    "domain", "host", "ip", "ip6", "src", "dst", "geoip", "geosite", "rule", "process", "url", "match", "and", "or",
    "not",
];
/// The last segment of the rule types that match a host.
const HOST_RULE_TYPES: [&str; 7] = ["DOMAIN", "HOST", "SUFFIX", "KEYWORD", "WILDCARD", "CIDR", "CIDR6"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum UrlPart {
    None,
    Path,
    Query,
}

pub fn split_groups(text: &str, is_entry: impl Fn(&str) -> bool) -> Vec<TokenGroup> {
    let split = |line: &str| {
        let groups = split_line(line, &is_entry);
        let tokens = groups.iter().flat_map(|group| group.tokens.clone()).collect();
        let whole = TokenGroup::new(tokens::split_lines(line).next().unwrap_or_default(), tokens);
        // A bare word is a host only on a line of its own. Where a token is invalid, that has its own error.
        let has_stray_word = groups.len() > 1
            && whole.tokens.iter().any(|token| is_bare_word(token))
            && whole.tokens.iter().all(|token| is_entry(token));
        if has_stray_word || is_rule_line(&whole) { vec![whole] } else { groups }
    };
    text.split(['\n', '\r']).flat_map(split).collect()
}

/// A token with no dot and no IPv6 colons, such as `DIRECT` or a note. It would parse as a single-label hostname.
pub fn is_bare_word(token: &str) -> bool {
    let host = split_port(token.split('/').next().unwrap_or_default()).0;
    !token.contains("://") && !host.contains(['.', ':']) && !host.eq_ignore_ascii_case("localhost")
}

/// Unlike other lines with bare words, a proxy's rule opens nothing even where it is already stored.
pub fn is_rule_line(TokenGroup { text, tokens }: &TokenGroup) -> bool {
    let [first, second, ..] = tokens.as_slice() else { return false };
    let starts_with_type = is_rule_type(first) && (*first == first.to_uppercase() || !is_bare_word(second));
    let has_policy = tokens[1..]
        .iter()
        .any(|token| matches!(token.split('-').next(), Some("REJECT" | "DIRECT")) && is_bare_word(token));
    (starts_with_type || has_policy) && normalize(text).contains(',')
}

/// Inside `[ ]`, YAML splits a rule at its commas. Returns `items` with the fields of each such rule joined again.
pub fn join_split_rules(items: &[Value]) -> Vec<Value> {
    let (mut joined, mut rest) = (Vec::new(), items);
    while let Some(first) = rest.first() {
        let fields: Vec<_> = rest.iter().take(4).map_while(Value::as_str).collect();
        let field_count = match fields[..] {
            [kind, ..] if !is_host_rule_type(kind) => 1,
            [_, _, _, "no-resolve"] => 4,
            [_, _, policy, ..] if is_bare_word(policy) && !is_host_rule_type(policy) => 3,
            [_, _, ..] => 2,
            _ => 1,
        };
        joined.push(if field_count == 1 { first.clone() } else { fields[..field_count].join(",").into() });
        rest = &rest[field_count..];
    }
    joined
}

fn is_host_rule_type(word: &str) -> bool {
    is_rule_type(word) && word.rsplit('-').next().is_some_and(|last| HOST_RULE_TYPES.contains(&last))
}

fn is_rule_type(word: &str) -> bool {
    is_bare_word(word)
        && RULE_TYPES.iter().any(|kind| word.split('-').next().is_some_and(|it| it.eq_ignore_ascii_case(kind)))
}

/// Whether a URL in `group` was cut at a separator that may have been part of its path.
pub fn has_unsplit_url(group: &TokenGroup) -> bool {
    normalize(&group.text).contains(SEPARATORS) && !group.tokens.iter().any(|token| token.contains(SEPARATORS))
}

/// Whether the text around a slash is an address and a prefix length.
pub fn is_range_start(before: &str, after: &str) -> bool {
    parse_range(before.trim_start_matches(['[', '-'])).is_ok() && after.starts_with(|c: char| c.is_ascii_digit())
}

fn split_line(line: &str, is_entry: &impl Fn(&str) -> bool) -> Vec<TokenGroup> {
    let (mut groups, mut unambiguous) = (Vec::new(), String::new());
    for word in line.split_inclusive(char::is_whitespace) {
        let (entries, is_ambiguous) = strip_url_tails(word, is_entry);
        if is_ambiguous {
            groups.extend(tokens::split_groups(&std::mem::take(&mut unambiguous)));
            groups.push(TokenGroup { text: word.trim().into(), tokens: tokens::split_tokens(&entries) });
        } else {
            unambiguous += &entries;
        }
        if entries.contains('#') {
            break;
        }
    }
    groups.extend(tokens::split_groups(&unambiguous));
    groups
}

/// Cuts each URL in `word` at its first separator or `#`. Also returns whether the removed text may have been a host.
fn strip_url_tails(word: &str, is_entry: &impl Fn(&str) -> bool) -> (String, bool) {
    let mut stripped = String::new();
    let mut is_ambiguous = false;
    let mut part = UrlPart::None;
    let mut follows_full_width = false;
    for typed in word.trim_end().split_inclusive(|c| SEPARATORS.contains(&c) || FULL_WIDTH_SEPARATORS.contains(&c)) {
        let piece = normalize(typed);
        let token = piece.trim_end_matches(SEPARATORS);
        let begins_entry = match part {
            UrlPart::None => true,
            _ if typed.starts_with(['"', '\'', '“', '‘']) => true,
            _ if follows_full_width => token.is_ascii() && token.contains(['.', ':']),
            UrlPart::Path => token.contains("://"),
            UrlPart::Query => false,
        };
        if begins_entry && !is_ambiguous {
            part = find_last_url_part(token);
            stripped += if part == UrlPart::None { &piece } else { token.split('#').next().unwrap_or_default() };
            if part != UrlPart::None && token.len() < piece.len() {
                stripped.push(',');
            }
        } else {
            let is_fragment_end = find_last_url_part(token) == UrlPart::None && token.contains('#');
            let parses_as_host = tokens::split_tokens(token).iter().any(|token| is_entry(token));
            is_ambiguous |= begins_entry || (parses_as_host && !is_fragment_end);
            part = part.max(if token.contains(['?', '#']) { UrlPart::Query } else { UrlPart::Path });
        }
        follows_full_width = typed.ends_with(FULL_WIDTH_SEPARATORS);
    }
    (stripped + " ", is_ambiguous)
}

fn find_last_url_part(token: &str) -> UrlPart {
    let after_scheme = token.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '#'])).map(|(_, rest)| rest);
    let rest = after_scheme.unwrap_or(token);
    let (host, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    match tail {
        "" | "/" => UrlPart::None,
        _ if after_scheme.is_none() && (is_range_start(host, &tail[1..]) || tail.starts_with('#')) => UrlPart::None,
        _ if tail.contains(['?', '#']) => UrlPart::Query,
        _ => UrlPart::Path,
    }
}
