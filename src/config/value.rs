//! Parses one config value as the type of its key.

use std::{collections::HashSet, fmt::Display};

use serde::Serialize;
use serde_json::Value;

use super::{
    host_list::join_split_rules,
    tokens::{self, TokenGroup},
};
use crate::{
    messages::{LocalizedText, config as messages, excerpt},
    policy::request::Mode,
};

pub const MAX_ENTRIES: usize = 4096;
/// For a whole list, comments included. Longer text is refused without being parsed.
pub const MAX_TEXT_BYTES: usize = 1 << 20;

/// The row that represents a list past those limits.
pub const TOO_LONG: &str = "…";
/// The key under which DSH's parser stores the source of a `!!js` value.
pub const COMPUTED: &str = "__jsExpr";

pub const MODES: [(Mode, &str); 4] =
    [(Mode::Auto, "auto"), (Mode::Hostname, "hostname"), (Mode::RealIp, "real-ip"), (Mode::TrustProxy, "trust-proxy")];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Hosts,
    Ranges,
    Resolvers,
    Mode,
    Switch,
    Limit,
    /// A key that is no setting.
    Unknown,
}

/// One entry of a list, or a scalar value.
#[derive(Clone, Debug)]
pub struct Row {
    /// Normalized, or as typed if it has an error.
    pub text: String,
    pub error: Option<EntryError>,
}

#[derive(Clone, Debug)]
pub enum EntryError {
    Invalid(LocalizedText),
    /// New input is refused, and a stored value still applies.
    Ambiguous(LocalizedText),
}

impl EntryError {
    pub fn into_text(self) -> LocalizedText {
        let (Self::Invalid(text) | Self::Ambiguous(text)) = self;
        text
    }
}

pub trait Setting: Sized {
    const KIND: Kind;

    fn strictest() -> Self;
    /// Stores the valid part of `value`.
    fn parse(&mut self, value: &Value) -> Vec<Row>;
    fn normalize(&self) -> Value;
    fn security_warning(&self) -> Option<LocalizedText> {
        None
    }
}

/// An item of a list.
pub trait Entry: Display + Sized {
    const KIND: Kind;
    /// Dropping an entry would make the guard more permissive.
    const IS_RESTRICTIVE: bool = false;

    fn parse(token: &str) -> Result<Self, LocalizedText>;
    /// Returns why the tokens of `group` may not be meant as separate entries.
    fn check_group(_group: &TokenGroup) -> Option<EntryError> {
        None
    }
    fn split_groups(text: &str) -> Vec<TokenGroup> {
        tokens::split_groups(text)
    }
    /// For a restrictive list: every entry that invalid or ambiguous text may mean.
    fn salvage(_text: &str) -> Vec<Self> {
        Vec::new()
    }
    fn security_warning(&self) -> Option<LocalizedText> {
        None
    }
}

impl<E: Entry> Setting for Vec<E> {
    const KIND: Kind = E::KIND;

    fn strictest() -> Self {
        Self::new()
    }

    fn parse(&mut self, value: &Value) -> Vec<Row> {
        let items = match value {
            Value::Array(items) => &join_split_rules(items),
            Value::String(_) => std::slice::from_ref(value),
            _ => {
                self.extend(E::salvage(&value.to_string()));
                return vec![create_invalid_row(value, messages::expected_list())];
            }
        };
        let too_long = vec![Row { text: TOO_LONG.into(), error: Some(EntryError::Invalid(messages::list_too_long())) }];
        if items.iter().filter_map(Value::as_str).map(str::len).sum::<usize>() > MAX_TEXT_BYTES {
            return too_long;
        }
        let groups: Vec<_> = items.iter().map(|item| item.as_str().map_or_default(E::split_groups)).collect();
        let token_count = groups.iter().flatten().map(|group| group.tokens.len()).sum::<usize>();
        let is_too_long = items.len().max(token_count) > MAX_ENTRIES;
        if is_too_long && !E::IS_RESTRICTIVE {
            return too_long;
        }
        let mut rows = Vec::new();
        for (item, groups) in items.iter().zip(groups) {
            // Null is a YAML dash with no value.
            if !item.is_string() && !item.is_null() {
                self.extend(E::salvage(&item.to_string()));
                rows.push(create_invalid_row(item, messages::expected_string()));
            }
            rows.extend(groups.iter().flat_map(|group| parse_group(group, self)));
        }
        let (mut seen_entries, mut seen_rows) = (HashSet::new(), HashSet::new());
        self.retain(|entry| seen_entries.insert(entry.to_string()));
        rows.retain(|row| seen_rows.insert(row.text.clone()));
        if is_too_long { too_long } else { rows }
    }

    fn normalize(&self) -> Value {
        self.iter().map(E::to_string).collect()
    }

    fn security_warning(&self) -> Option<LocalizedText> {
        self.iter().find_map(E::security_warning)
    }
}

fn parse_group<E: Entry>(group: &TokenGroup, entries: &mut Vec<E>) -> Vec<Row> {
    let Some(error) = E::check_group(group) else {
        return group.tokens.iter().map(|token| parse_token(token, entries)).collect();
    };
    // What remains of `localhost 3000` would open every port, so the tokens apply together or not at all.
    let parsed = group.tokens.iter().map(|token| E::parse(token)).collect::<Result<Vec<_>, _>>();
    let quote = |cause| messages::about_entry(excerpt(&group.text), cause);
    let error = match (error, parsed) {
        (EntryError::Ambiguous(cause), Ok(parsed)) => {
            entries.extend(parsed);
            EntryError::Ambiguous(quote(cause))
        }
        (error, _) => EntryError::Invalid(quote(error.into_text())),
    };
    let text = tokens::normalize(&group.text);
    entries.extend(group.tokens.iter().chain([&text]).flat_map(|piece| E::salvage(piece)));
    vec![Row { text: group.text.clone(), error: Some(error) }]
}

fn parse_token<E: Entry>(token: &str, entries: &mut Vec<E>) -> Row {
    match E::parse(token) {
        Ok(entry) => Row { text: entries.push_mut(entry).to_string(), error: None },
        Err(cause) => {
            entries.extend(E::salvage(token));
            Row { text: token.into(), error: Some(EntryError::Invalid(messages::about_entry(excerpt(token), cause))) }
        }
    }
}

impl Setting for Mode {
    const KIND: Kind = Kind::Mode;

    fn strictest() -> Self {
        Self::RealIp
    }

    fn parse(&mut self, value: &Value) -> Vec<Row> {
        let known = MODES.into_iter().find(|(_, name)| get_single_token(value).as_deref() == Some(name));
        store_scalar(self, value, known.map(|(mode, _)| mode), messages::expected_mode())
    }

    fn normalize(&self) -> Value {
        MODES.into_iter().find(|(mode, _)| mode == self).map(|(_, name)| name).into()
    }

    fn security_warning(&self) -> Option<LocalizedText> {
        (*self == Self::TrustProxy).then(messages::proxy_trusted)
    }
}

impl Setting for bool {
    const KIND: Kind = Kind::Switch;

    fn strictest() -> Self {
        false
    }

    fn parse(&mut self, value: &Value) -> Vec<Row> {
        let parsed = match get_single_token(value).as_deref() {
            Some("true" | "yes" | "on") => Some(true),
            Some("false" | "no" | "off") => Some(false),
            _ => value.as_bool(),
        };
        store_scalar(self, value, parsed, messages::expected_boolean())
    }

    fn normalize(&self) -> Value {
        (*self).into()
    }
}

/// An integer, or `None` for the provider's own limit.
#[derive(Clone, Debug)]
pub struct Limit<const MIN: u32>(Option<u32>);

impl<const MIN: u32> Setting for Limit<MIN> {
    const KIND: Kind = Kind::Limit;

    fn strictest() -> Self {
        Self(None)
    }

    fn parse(&mut self, value: &Value) -> Vec<Row> {
        // Node's timers overflow past this.
        const MAX: u32 = i32::MAX as u32;
        let text = get_short_text(value);
        let number = match text.map(tokens::split_tokens).as_deref() {
            _ if value.is_null() => return Vec::new(),
            Some([first, thousands @ ..]) if thousands.iter().all(|group| group.len() == 3) => {
                // The tokenizer strips a leading dash as a list marker.
                let is_negative = text.is_some_and(|text| text.trim_start().starts_with(['-', '－', '−']));
                (first.clone() + &thousands.concat()).parse::<u32>().ok().filter(|_| !is_negative).map(f64::from)
            }
            _ => value.as_f64(),
        };
        let integer =
            number.filter(|number| number.fract() == 0.0 && (f64::from(MIN)..=f64::from(MAX)).contains(number));
        store_scalar(self, value, integer.map(|number| Self(Some(number as u32))), messages::expected_integer(MIN, MAX))
    }

    fn normalize(&self) -> Value {
        self.0.into()
    }
}

fn store_scalar<T: Setting>(setting: &mut T, value: &Value, parsed: Option<T>, expected: LocalizedText) -> Vec<Row> {
    let Some(parsed) = parsed else { return vec![create_invalid_row(value, expected)] };
    *setting = parsed;
    vec![Row { text: format_as_typed(&setting.normalize()), error: None }]
}

fn create_invalid_row(value: &Value, expected: LocalizedText) -> Row {
    Row { text: format_as_typed(value), error: Some(EntryError::Invalid(describe_mismatch(value, expected))) }
}

pub fn format_as_typed(value: &Value) -> String {
    match (value, &value[COMPUTED]) {
        (Value::String(text), _) => text.clone(),
        (_, Value::String(source)) => format!("!!js {source}"),
        _ => value.to_string(),
    }
}

pub fn is_computed(value: &Value) -> bool {
    value.get(COMPUTED).is_some()
}

fn get_short_text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| text.len() <= 1024)
}

fn get_single_token(value: &Value) -> Option<String> {
    let [token]: [String; 1] = tokens::split_tokens(get_short_text(value)?).try_into().ok()?;
    Some(token.to_lowercase())
}

pub fn describe_mismatch(value: &Value, expected: LocalizedText) -> LocalizedText {
    match value {
        _ if is_computed(value) => messages::computed_value(),
        Value::Object(_) => messages::unexpected_map(expected),
        _ => messages::wrong_value(excerpt(&value.to_string()), expected),
    }
}
