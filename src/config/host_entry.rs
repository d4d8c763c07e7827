//! Parses one entry of `allowHosts` or `privateHosts`.

use std::{fmt, ops::RangeInclusive};

use ipnet::IpNet;
use url::Url;

use super::{
    host_list::{self, is_bare_word},
    range::{check_range_notation, list_implied_ranges, parse_port, parse_range, split_port},
    tokens::TokenGroup,
    value::{Entry, EntryError, Kind},
};
use crate::{
    messages::{LocalizedText, config as messages, join},
    policy::{
        entry::{HostEntry, Pattern},
        host::Host,
    },
};

impl Entry for HostEntry {
    const KIND: Kind = Kind::Hosts;

    fn parse(token: &str) -> Result<Self, LocalizedText> {
        if token.split_once("://").is_some_and(|(scheme, _)| !scheme.contains('/')) {
            return parse_url(token);
        }
        let (target, ports) = split_port(strip_path(token)?);
        if ports.is_some() && ["geosite", "geoip", "rule-set"].iter().any(|kind| target.eq_ignore_ascii_case(kind)) {
            return Err(messages::rule_set());
        }
        let pattern = if target.contains('/') { Pattern::Range(parse_range(target)?) } else { parse_pattern(target)? };
        Ok(Self { pattern, ports: ports.map(parse_port_range).transpose()? })
    }

    fn check_group(group: &TokenGroup) -> Option<EntryError> {
        let TokenGroup { text, tokens } = group;
        if host_list::is_rule_line(group) {
            return Some(EntryError::Invalid(suggest_entries(group)));
        }
        let ranges = tokens.iter().filter_map(|token| split_port(token).0.parse::<IpNet>().ok());
        let cause = match () {
            () if let Some(cause) = check_range_notation(text) => cause,
            () if tokens.len() > 1 && tokens.iter().any(|token| is_bare_word(token)) => suggest_entries(group),
            () if host_list::has_unsplit_url(group) => messages::url_or_list(),
            () => messages::host_bits(ranges.into_iter().find(|range| range.trunc() != *range)?.trunc()),
        };
        Some(EntryError::Ambiguous(cause))
    }

    fn split_groups(text: &str) -> Vec<TokenGroup> {
        host_list::split_groups(text, |token| Self::parse(token).is_ok())
    }

    fn security_warning(&self) -> Option<LocalizedText> {
        Some(messages::hosts_readable())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PrivateHost(pub HostEntry);

impl Entry for PrivateHost {
    const KIND: Kind = Kind::Hosts;
    const IS_RESTRICTIVE: bool = true;

    /// A URL blocks its host on every port.
    fn parse(token: &str) -> Result<Self, LocalizedText> {
        let entry = HostEntry::parse(token)?;
        let is_url = token.contains('/') && !matches!(entry.pattern, Pattern::Range(_));
        Ok(Self(if is_url { HostEntry { ports: None, ..entry } } else { entry }))
    }

    fn check_group(group: &TokenGroup) -> Option<EntryError> {
        HostEntry::check_group(group)
    }

    fn split_groups(text: &str) -> Vec<TokenGroup> {
        HostEntry::split_groups(text)
    }

    fn salvage(text: &str) -> Vec<Self> {
        let split = |keeps: &'static str| text.split(move |c: char| !c.is_alphanumeric() && !keeps.contains(c));
        let pieces =
            split(".-_:/").chain(split(".-_/")).chain(split(".-_")).map(|piece| piece.trim_matches(['.', '-']));
        let hosts = pieces.filter(|piece| !is_bare_word(piece)).filter_map(|piece| HostEntry::parse(piece).ok());
        let ranges = list_implied_ranges(text).into_iter().map(Pattern::Range);
        let patterns = hosts.map(|entry| entry.pattern).chain(ranges);
        patterns.map(|pattern| Self(HostEntry { pattern, ports: None })).collect()
    }
}

impl fmt::Display for PrivateHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Names the entries that a line with other words probably means.
fn suggest_entries(TokenGroup { text, tokens }: &TokenGroup) -> LocalizedText {
    let is_suffix_rule = tokens.iter().any(|token| is_bare_word(token) && token.to_lowercase().contains("suffix"));
    let hosts = tokens.iter().filter(|token| !is_bare_word(token)).filter_map(|token| HostEntry::parse(token).ok());
    let entries = join(hosts.map(|entry| if is_suffix_rule { entry.with_subdomains() } else { entry }));
    // In `localhost 3000`, the host alone would open every port.
    let port = text.rsplit([' ', ':']).next().and_then(|last| parse_port(last).ok());
    match port {
        _ if entries.is_empty() => messages::has_no_clear_host(),
        Some(port) if !entries.contains([':', ',']) => messages::has_other_words(format!("{entries}:{port}")),
        _ => messages::has_other_words(entries),
    }
}

fn parse_pattern(target: &str) -> Result<Pattern, LocalizedText> {
    let prefix = ["*.", "+.", "."].into_iter().find(|prefix| target.starts_with(prefix)).unwrap_or_default();
    match (prefix, Host::parse(&target[prefix.len()..])) {
        ("", Some(name @ Host::Name(_))) => Ok(Pattern::Exact(name)),
        // A URL parser reads `3000` and `10.1` as addresses; here they are typos.
        ("", Some(literal)) if parse_range(target).is_ok() => Ok(Pattern::Exact(literal)),
        ("+.", Some(Host::Name(name))) => Ok(Pattern::Domain(name)),
        (_, Some(Host::Name(name))) => Ok(Pattern::Subdomains(name)),
        _ => Err(messages::invalid_host()),
    }
}

/// A URL means its host and port.
fn parse_url(token: &str) -> Result<HostEntry, LocalizedText> {
    let url = Url::parse(token).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let authority = url.as_ref().and_then(|url| url.host_str().zip(url.port_or_known_default()));
    let (host, port) = authority.ok_or_else(messages::invalid_url)?;
    HostEntry::parse(&format!("{host}:{port}"))
}

/// `localhost:3000/app` and `nas.lan/` are URLs without a scheme. `10.0.0.0/8` is a range.
fn strip_path(token: &str) -> Result<&str, LocalizedText> {
    match token.split_once('/') {
        Some((start, path)) if host_list::is_range_start(start, path) => Ok(token),
        Some((start, path)) if path.is_empty() || split_port(start).1.is_some() => Ok(start),
        Some((start, _)) if Host::parse(start).is_some() => Err(messages::path_without_port()),
        _ => Ok(token),
    }
}

fn parse_port_range(text: &str) -> Result<RangeInclusive<u16>, LocalizedText> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let ports = parse_port(first)?..=parse_port(last)?;
    if ports.is_empty() { Err(messages::reversed_ports()) } else { Ok(ports) }
}
