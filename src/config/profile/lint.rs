//! Finds the errors in a settings file that would make DSH ignore our settings, each with its line and its fix.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{
    ROW_ID,
    yaml::{Node, SyntaxError},
};
use crate::{
    config::{
        FileError,
        keys::{Key, PRIVATE_HOSTS, is_similar},
        mentions_private_hosts, parse_private_hosts,
    },
    messages::{LocalizedText, config as messages, excerpt},
};

pub struct Linter<'a> {
    pub path: &'a str,
    pub text: &'a str,
}

impl Linter<'_> {
    pub fn explain_syntax_error(&self, SyntaxError { line, cause }: SyntaxError) -> FileError {
        let lines: Vec<_> = self.text.lines().collect();
        let current = lines.get(line.saturating_sub(1)).copied().unwrap_or_default();
        let empty_list =
            lines.iter().position(|line| line.split('#').next().is_some_and(|code| code.trim_end() == "[]"));
        let fix = match empty_list {
            Some(index) => messages::delete_empty_list(index + 1),
            None if current.contains('\t') => messages::replace_tabs(),
            None if current.contains("*.") || current.contains("]:") => messages::quote_entry(),
            None => messages::check_syntax(),
        };
        let text = messages::at_line(self.path, line, messages::invalid_yaml(cause, fix));
        FileError { text, private_hosts: Some(json!([])) }
    }

    pub fn check_rows(&self, root: &Node) -> Vec<FileError> {
        let rows = list_rows(root);
        rows.iter().flat_map(|row| self.check_row(row)).chain(self.check_replaced_configs(&rows)).collect()
    }

    fn check_row(&self, row: &Node) -> Vec<FileError> {
        let private_hosts = find_settings(row).into_iter().filter(|(key, _)| mentions_private_hosts(&key.as_key()));
        // An inserted row needs no id. A broken `id:` or a stray dash leaves ours with neither field.
        let identity = row.get("id").filter(|id| !id.value().is_null()).or_else(|| row.get("name"));
        if identity.is_some_and(|node| !is_similar(&node.as_key(), ROW_ID)) {
            // A lost line break merges our row into another.
            let is_merged = self.text.get(row.span.clone()).is_some_and(|text| text.contains(ROW_ID));
            let is_ours = |key: &Node| is_merged || (key.value() == PRIVATE_HOSTS && row.get("name").is_none());
            return private_hosts.filter(|(key, _)| is_ours(key)).map(|entry| self.report_misplaced(entry)).collect();
        }
        if let Some((field, node)) = find_mismatched_field(row) {
            let cause = messages::misspelt_row(field, excerpt(&node.as_key()));
            return vec![self.create_error(node, cause, private_hosts.map(|(_, value)| value.value()).next())];
        }
        let config = row.get("id").and(row.get("config"));
        let is_in_config = |key: &Node| config.is_some_and(|map| map.entries().any(|(it, _)| std::ptr::eq(it, key)));
        let misplaced = find_settings(row).into_iter().filter(|(key, _)| !is_in_config(key));
        misplaced.map(|entry| self.report_misplaced(entry)).collect()
    }

    /// DSH applies only the last config of an id, so a second row would drop the private hosts of the first.
    fn check_replaced_configs(&self, rows: &[&Node]) -> Vec<FileError> {
        let list_entries = |hosts: &Node| parse_private_hosts(&hosts.value()).map(|entry| entry.to_string());
        let ours = rows.iter().filter(|row| row.get("id").is_some() && find_mismatched_field(row).is_none());
        let mut configs = ours.filter_map(|row| Some((row, row.get("config")?.get(PRIVATE_HOSTS))));
        let Some((last_row, last_hosts)) = configs.next_back() else { return Vec::new() };
        let applied: HashSet<_> = last_hosts.into_iter().flat_map(list_entries).collect();
        let replaced = configs.filter_map(|(_, hosts)| hosts);
        let cause = messages::replaced_config(self.get_line(last_row));
        replaced
            .filter(|hosts| list_entries(hosts).any(|entry| !applied.contains(&entry)))
            .map(|hosts| self.create_error(hosts, cause.clone(), Some(hosts.value())))
            .collect()
    }

    fn report_misplaced(&self, (key, value): (&Node, &Node)) -> FileError {
        let private_hosts = mentions_private_hosts(&key.as_key()).then(|| value.value());
        self.create_error(key, messages::misplaced_key(excerpt(&key.as_key())), private_hosts)
    }

    fn create_error(&self, node: &Node, cause: LocalizedText, private_hosts: Option<Value>) -> FileError {
        FileError { text: messages::at_line(self.path, self.get_line(node), cause), private_hosts }
    }

    fn get_line(&self, node: &Node) -> usize {
        self.text[..node.span.start].matches('\n').count() + 1
    }
}

/// Includes the rows under `insert`.
fn list_rows(list: &Node) -> Vec<&Node> {
    list.items().flat_map(|row| row.get("insert").map_or(vec![row], list_rows)).collect()
}

/// Returns the `id` or `name` that keeps DSH from applying `row` to this plugin.
fn find_mismatched_field(row: &Node) -> Option<(&'static str, &Node)> {
    ["id", "name"].into_iter().find_map(|field| Some((field, row.get(field).filter(|node| node.value() != ROW_ID)?)))
}

/// Returns the map entries under `node`, at any depth, whose key is or resembles one of our settings.
fn find_settings(node: &Node) -> Vec<(&Node, &Node)> {
    let is_setting = |name: &str| Key::find_similar(name).is_some() || mentions_private_hosts(name);
    let own = node.entries().filter(|(key, _)| is_setting(&key.as_key()));
    own.chain(node.children.iter().flat_map(|child| find_settings(child))).collect()
}
