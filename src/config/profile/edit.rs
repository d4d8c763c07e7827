//! Merges the user's edits into the stored config, which may have changed since they began.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    config::{
        Diagnostic, Settings, get_effective_value,
        host_list::join_split_rules,
        keys::{KEYS, Key},
        value::{Entry, Kind, TOO_LONG, is_computed},
    },
    policy::entry::{HostEntry, Pattern},
};

/// A change to one key, as rows. In a list of hosts, `from` is removed and `to` is added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Edit {
    pub key: String,
    pub from: Vec<String>,
    pub to: Vec<String>,
    /// Removes the key.
    #[serde(default)]
    pub resets: bool,
}

impl Edit {
    pub fn new(key: &str, from: Vec<String>, to: Vec<String>) -> Self {
        Self { key: key.into(), from, to, resets: false }
    }
}

#[derive(Default)]
pub struct Merged {
    pub config: Map<String, Value>,
    /// Only those that the edits introduce.
    pub errors: Vec<Diagnostic>,
    /// Edits of a value that has changed meanwhile, each with the current value as its `from`.
    pub conflicts: Vec<Edit>,
}

pub fn merge(stored: &Value, edits: &[Edit]) -> Merged {
    let mut merged = Merged { config: stored.as_object().cloned().unwrap_or_default(), ..Merged::default() };
    merged.config.retain(|name, _| Key::find(name).is_some() || edits.iter().all(|edit| edit.key != *name));
    // In the order of `KEYS`, because a default may depend on an earlier key.
    for key in KEYS {
        edits.iter().filter(|edit| edit.key == key.name).for_each(|edit| merged.apply(key, edit, stored));
    }
    let (before, after) = (Settings::parse(stored), Settings::parse(&merged.config.clone().into()));
    let is_new = |error: &&Diagnostic| !before.errors.contains(error) && !before.ambiguities.contains(error);
    merged.errors.extend(after.errors.iter().chain(&after.ambiguities).filter(is_new).cloned());
    for Edit { key, .. } in edits {
        if merged.config.get(key) != stored.get(key) {
            merged.remove_if_default(key, &after);
        }
    }
    merged
}

impl Merged {
    fn apply(&mut self, key: &Key, edit: &Edit, stored: &Value) {
        let current = get_effective_value(&self.config.clone().into(), key);
        let typed = to_value(key, &edit.to);
        let [now, from, to] = [&current, &to_value(key, &edit.from), &typed].map(|value| key.list_rows(value));
        // The user may have seen the key before another edit changed its default, or after.
        let was_seen = |rows: &[String]| rows == from || rows == edit.from;
        let has_changed = !was_seen(&now) && now != to && !was_seen(&key.list_rows(&get_effective_value(stored, key)));
        let is_relative = key.kind == Kind::Hosts && !edit.resets;

        if !edit.resets && is_computed(&current) {
            self.reject(key, &current);
        } else if to == [TOO_LONG] {
            self.reject(key, &typed);
        } else if has_changed && !is_relative {
            self.conflicts.push(Edit { from: now, ..edit.clone() });
        } else if edit.resets {
            self.config.shift_remove(key.name);
        } else {
            let value = match key.kind {
                Kind::Hosts => merge_list(key, &current, [from, edit.from.clone()].concat(), &to),
                Kind::Ranges => merge_list(key, &current, now.clone(), &to),
                Kind::Resolvers => reorder_list(key, &current, to),
                _ => normalize_if_valid(key, typed),
            };
            if key.list_rows(&value) != now {
                self.config.insert(key.name.into(), value);
            }
        }
    }

    fn reject(&mut self, key: &Key, value: &Value) {
        let errors = key.parse_rows(value).into_iter().filter_map(|row| row.error);
        self.errors.extend(errors.map(|error| Diagnostic::new(key.name, None, error.into_text())));
    }

    /// The key then follows future defaults. One that contains a comment stays.
    fn remove_if_default(&mut self, key: &str, expected: &Settings) {
        let mut without = self.config.clone();
        let has_comment = without.shift_remove(key).is_some_and(|value| value.to_string().contains('#'));
        let actual = Settings::parse(&without.clone().into());
        if !has_comment && actual.normalize() == expected.normalize() && actual.errors == expected.errors {
            self.config = without;
        }
    }
}

fn to_value(key: &Key, rows: &[String]) -> Value {
    match key.kind {
        Kind::Hosts | Kind::Ranges | Kind::Resolvers => rows.into(),
        _ => rows.first().filter(|row| !row.trim().is_empty()).cloned().into(),
    }
}

fn list_item_rows(key: &Key, item: &Value) -> Vec<String> {
    key.list_rows(&vec![item.clone()].into())
}

fn list_items(value: &Value) -> Vec<Value> {
    match value {
        Value::Array(items) => join_split_rules(items),
        Value::String(text) => text.lines().filter(|line| !line.trim().is_empty()).map(Value::from).collect(),
        other => vec![other.clone()],
    }
}

/// Items that lose no row stay as they are written.
fn merge_list(key: &Key, current: &Value, from: Vec<String>, to: &[String]) -> Value {
    let now = key.list_rows(current);
    // `127.0.0.1:3000` revokes `localhost:3000`, unless it is an entry itself.
    let denotes = |old: &String, row: &String| old == row || (is_same_localhost(old, row) && !now.contains(old));
    let is_removed = |row: &String| !to.contains(row) && from.iter().any(|old| denotes(old, row));
    let mut items = Vec::new();
    for item in list_items(current) {
        let rows = list_item_rows(key, &item);
        if rows.iter().any(is_removed) {
            let comment =
                item.as_str().and_then(|text| text.split_once(" #")).map_or_default(|(_, it)| format!(" #{it}"));
            let mut remaining: Vec<_> = rows.into_iter().filter(|row| !is_removed(row)).collect();
            remaining.iter_mut().take(1).for_each(|first| *first += &comment);
            items.extend(remaining.into_iter().map(Value::from));
        } else {
            items.push(item);
        }
    }
    items.extend(to.iter().filter(|row| !from.contains(row) && !now.contains(row)).cloned().map(Value::from));
    items.into()
}

fn reorder_list(key: &Key, current: &Value, to: Vec<String>) -> Value {
    let items = list_items(current);
    let find_original =
        |row: String| items.iter().find(|item| list_item_rows(key, item) == [&*row]).cloned().unwrap_or(row.into());
    to.into_iter().map(find_original).collect()
}

/// An invalid value stays as typed, so that its error quotes it.
fn normalize_if_valid(key: &Key, typed: Value) -> Value {
    let settings = Settings::parse(&Map::from_iter([(key.name.into(), typed.clone())]).into());
    if settings.errors.is_empty() { (key.normalize)(&settings.config) } else { typed }
}

fn is_same_localhost(a: &str, b: &str) -> bool {
    let get_localhost_ports = |row| match HostEntry::parse(row) {
        Ok(HostEntry { pattern: Pattern::Exact(host), ports }) if host.is_localhost() => Some(ports),
        _ => None,
    };
    get_localhost_ports(a).is_some_and(|ports| get_localhost_ports(b) == Some(ports))
}
