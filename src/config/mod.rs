//! The plugin's settings, parsed into types. An error never makes them more permissive.

mod host_entry;
mod host_list;
pub mod keys;
pub mod profile;
mod range;
pub mod resolver;
#[cfg(test)]
mod tests;
pub mod tokens;
pub mod value;

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::keys::Config;
use self::{
    host_entry::PrivateHost,
    keys::{KEYS, Key, PRIVATE_HOSTS},
    value::{EntryError, Kind, Row, Setting},
};
use crate::{
    messages::{LocalizedText, config as messages, excerpt, join},
    policy::{address::FakeIpRanges, entry::HostEntry, request::Rules},
};

/// An error or a warning about one key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub key: String,
    /// The entry that it is about, as it was typed.
    pub entry: Option<String>,
    pub text: LocalizedText,
}

impl Diagnostic {
    pub fn new(key: &str, entry: Option<String>, text: LocalizedText) -> Self {
        Self { key: excerpt(key), entry, text }
    }
}

/// An error in a settings file that lies outside the config.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileError {
    pub text: LocalizedText,
    /// The entries of a `privateHosts` that the error makes DSH ignore. Empty if they are unreadable.
    pub private_hosts: Option<Value>,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub config: Config,
    pub rules: Rules,
    pub errors: Vec<Diagnostic>,
    /// Entries that apply, but may not mean what the user intended.
    pub ambiguities: Vec<Diagnostic>,
    pub file_errors: Vec<LocalizedText>,
    /// The hosts in the values of unknown keys.
    stray_hosts: Vec<HostEntry>,
}

impl Settings {
    pub fn defaults() -> &'static Self {
        static DEFAULTS: LazyLock<Settings> = LazyLock::new(|| Settings::parse(&Value::Null));
        &DEFAULTS
    }

    pub fn parse(raw: &Value) -> Self {
        let (mut config, mut errors, mut ambiguities) = (Config::strictest(), Vec::new(), Vec::new());
        let is_map = raw.is_object() || raw.is_null();
        if !is_map {
            errors.push(Diagnostic::new("config", None, value::describe_mismatch(raw, messages::expected_map())));
        }
        for key in KEYS {
            if key.name != PRIVATE_HOSTS && has_swallowed_private_hosts(&raw[key.name]) {
                errors.push(Diagnostic::new(key.name, None, messages::swallowed_key(PRIVATE_HOSTS)));
                continue;
            }
            for Row { text: entry, error } in (key.parse)(&mut config, &get_effective_value(raw, key)) {
                match error {
                    Some(EntryError::Invalid(text)) => errors.push(Diagnostic::new(key.name, Some(entry), text)),
                    Some(EntryError::Ambiguous(text)) => ambiguities.push(Diagnostic::new(key.name, Some(entry), text)),
                    None => {}
                }
            }
        }
        let unknown = raw.as_object().into_iter().flatten().filter(|(name, _)| Key::find(name).is_none());
        for (name, _) in unknown {
            let text = match Key::find_similar(name) {
                Some(key) => messages::misspelt_key(key.name),
                None => messages::unknown_key(join(KEYS.iter().map(|key| key.name))),
            };
            errors.push(Diagnostic::new(name, None, text));
        }
        if config.resolvers.is_empty() && is_set(raw, "resolvers") && !errors.iter().any(|it| it.key == "resolvers") {
            errors.push(Diagnostic::new("resolvers", None, messages::no_resolver()));
        }

        let mut rules = create_rules(&config, &errors);
        rules.has_incomplete_private_hosts |= !is_map;
        let mut settings =
            Self { config, rules, errors, ambiguities, file_errors: Vec::new(), stray_hosts: Vec::new() };
        for (name, value) in raw.as_object().into_iter().flatten().filter(|(name, _)| *name != PRIVATE_HOSTS) {
            if mentions_private_hosts(name) || has_swallowed_private_hosts(value) {
                settings.add_ignored_private_hosts(value);
            } else if Key::find(name).is_none() {
                settings.stray_hosts.extend(parse_private_hosts(value));
            }
        }
        settings
    }

    pub fn with_file_errors(mut self, errors: Vec<FileError>) -> Self {
        for FileError { text, private_hosts } in errors {
            self.file_errors.push(text);
            private_hosts.inspect(|entries| self.add_ignored_private_hosts(entries));
        }
        self
    }

    /// Entries under a misspelt or misplaced key still block their hosts.
    fn add_ignored_private_hosts(&mut self, entries: &Value) {
        self.rules.private_hosts.extend(parse_private_hosts(entries));
        self.rules.has_incomplete_private_hosts = true;
    }

    /// An error in these settings must not open a host that `previous` blocked.
    pub fn inherit_private_hosts(&mut self, previous: &Rules) {
        self.rules.has_incomplete_private_hosts |=
            self.stray_hosts.iter().any(|it| previous.private_hosts.contains(it));
        self.rules.inherit_private_hosts(previous);
    }

    /// For callers that must not run on part of a config.
    pub fn require_valid(self) -> Result<Self, String> {
        if self.errors.is_empty() {
            return Ok(self);
        }
        let causes: Vec<_> = self.errors.iter().map(|error| format!("{}: {}", error.key, error.text.en)).collect();
        Err(format!("invalid config: {}", causes.join("; ")))
    }

    /// Every key with its normalized value. Parsing the result yields the same config.
    pub fn normalize(&self) -> Map<String, Value> {
        KEYS.iter().map(|key| (key.name.to_owned(), (key.normalize)(&self.config))).collect()
    }

    /// The provider's limits that the user set.
    pub fn limits(&self) -> Map<String, Value> {
        let keys = KEYS.iter().filter(|key| key.kind == Kind::Limit);
        let limits = keys.map(|key| (key.name.to_owned(), (key.normalize)(&self.config)));
        limits.filter(|(_, limit)| !limit.is_null()).collect()
    }

    pub fn security_warnings(&self) -> Vec<Diagnostic> {
        let find_warning = |key: &Key| {
            let text = messages::security_warning((key.security_warning)(&self.config)?);
            Some(Diagnostic::new(key.name, None, text))
        };
        KEYS.iter().filter_map(find_warning).collect()
    }
}

fn parse_private_hosts(value: &Value) -> impl Iterator<Item = HostEntry> + use<> {
    let mut entries = Vec::<PrivateHost>::new();
    entries.parse(value);
    entries.into_iter().map(|private| private.0.with_subdomains())
}

/// Whether a word of `text` is the key `privateHosts`, or a typo of it.
pub fn mentions_private_hosts(text: &str) -> bool {
    let mut words = tokens::split_lines(text).flat_map(|line| line.split_whitespace().chain([line]));
    words.any(|word| (9..20).contains(&word.len()) && !word.contains('.') && keys::is_similar(word, PRIVATE_HOSTS))
}

/// A lost line break or colon makes YAML read `privateHosts` and its entries as part of the previous value.
fn has_swallowed_private_hosts(value: &Value) -> bool {
    match value {
        Value::String(text) => text.len() <= value::MAX_TEXT_BYTES && mentions_private_hosts(text),
        Value::Array(items) => items.iter().any(has_swallowed_private_hosts),
        Value::Object(map) => {
            map.iter().any(|(name, value)| mentions_private_hosts(name) || has_swallowed_private_hosts(value))
        }
        _ => false,
    }
}

/// A key that is absent or blank has its default.
fn is_set(raw: &Value, key: &str) -> bool {
    match &raw[key] {
        Value::Null => false,
        Value::String(text) => text.len() > value::MAX_TEXT_BYTES || !tokens::is_blank(text),
        _ => true,
    }
}

/// The user's value, else the default. A key that the user misspelt gets its strictest value instead.
pub fn get_effective_value(raw: &Value, key: &Key) -> Value {
    let is_misspelt = |name: &str| match raw.as_object() {
        Some(map) => map
            .keys()
            .any(|typed| Key::find(typed).is_none() && Key::find_similar(typed).is_some_and(|key| key.name == name)),
        None => !raw.is_null(),
    };
    // A user who chose resolvers does not expect others to receive their names.
    let is_displaced = key.name == "fallbackResolvers" && (is_set(raw, "resolvers") || is_misspelt("resolvers"));
    match is_set(raw, key.name) {
        true => raw[key.name].clone(),
        false if key.kind != Kind::Ranges && (is_displaced || is_misspelt(key.name)) => {
            (key.normalize)(&Config::strictest())
        }
        false => (key.get_default)(),
    }
}

fn create_rules(config: &Config, errors: &[Diagnostic]) -> Rules {
    let mut ranges: Vec<_> = list_fake_ip_ranges(config).collect();
    // A list of ranges replaces the defaults. With an entry dropped, fake addresses could be taken for public ones.
    if errors.iter().any(|error| Key::find(&error.key).is_some_and(|key| key.kind == Kind::Ranges)) {
        ranges.extend(list_fake_ip_ranges(&Settings::defaults().config));
    }
    Rules {
        fake_ip_ranges: FakeIpRanges::new(ranges),
        mode: config.mode,
        allow_hosts: config.allow_hosts.clone(),
        private_hosts: config.private_hosts.iter().map(|private| private.0.with_subdomains()).collect(),
        has_incomplete_private_hosts: errors.iter().any(|error| error.key == PRIVATE_HOSTS),
        has_resolvers: !config.resolvers.is_empty(),
        fallback_to_fake_ip: config.fallback_to_fake_ip,
    }
}

pub fn list_fake_ip_ranges(config: &Config) -> impl Iterator<Item = ipnet::IpNet> {
    let by_family =
        config.ipv4_ranges.iter().map(|range| range.0).chain(config.ipv6_ranges.iter().map(|range| range.0));
    by_family.chain(config.allow_cidrs.iter().map(|range| range.0))
}
