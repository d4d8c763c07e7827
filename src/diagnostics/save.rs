//! The result of applying edits to a settings file, before it is written.

use std::{collections::HashSet, net::IpAddr};

use serde::Serialize;
use serde_json::Value;

use super::form::{Field, list_fields};
use crate::{
    config::{
        Diagnostic, Settings,
        keys::{ALLOW_HOSTS, Key},
        profile::{
            Patch,
            edit::{Edit, Merged, merge},
        },
        value::Entry,
    },
    messages::{LocalizedText, config as messages},
    policy::{entry::HostEntry, request::Rules},
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Save {
    /// The file's new text. `None` if there are errors or conflicts, or if nothing changes.
    pub text: Option<String>,
    pub errors: Vec<Diagnostic>,
    pub conflicts: Vec<Edit>,
    /// Warnings that the user must accept before the file is written.
    pub confirmations: Vec<LocalizedText>,
    /// Allowed entries that still match what the edits revoke.
    pub still_open: Vec<String>,
    /// Allowed entries for other ports of a revoked host.
    pub other_ports: Vec<String>,
    /// The normalized rows that the edits add.
    pub added: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    pub fields: Vec<Field>,
}

impl Save {
    /// `fake_addresses` are addresses that the proxy's DNS has returned.
    pub fn create(file: &Patch, stored: &Value, edits: &[Edit], fake_addresses: &[IpAddr]) -> Result<Self, String> {
        let Merged { config, errors, conflicts } = merge(stored, edits);
        let raw = Value::from(config.clone());
        let is_change = raw != *stored && !(stored.is_null() && config.is_empty());
        let can_write = is_change && errors.is_empty() && conflicts.is_empty();
        let settings = Settings::parse(&raw);
        let revoked_rows =
            edits.iter().filter(|edit| edit.key == ALLOW_HOSTS).flat_map(|edit| list_valid_rows(edit, &edit.from));
        let revoked: Vec<_> = revoked_rows.filter_map(|row| HostEntry::parse(&row).ok()).collect();
        let related = settings.rules.allow_hosts.iter().filter(|entry| revoked.iter().any(|it| entry.shares_host(it)));
        let (still_open, other_ports): (Vec<_>, _) =
            related.partition(|entry| revoked.iter().any(|it| entry.overlaps(it)));
        Ok(Self {
            text: can_write.then(|| file.with_config(&config)).transpose()?,
            errors,
            conflicts,
            confirmations: list_confirmations(&Settings::parse(stored).rules, &settings.rules, fake_addresses),
            still_open: still_open.iter().map(ToString::to_string).collect(),
            other_ports: other_ports.iter().map(ToString::to_string).collect(),
            added: edits.iter().flat_map(|edit| list_valid_rows(edit, &edit.to)).collect(),
            warnings: settings.security_warnings(),
            fields: list_fields(&raw),
        })
    }
}

fn list_confirmations(before: &Rules, after: &Rules, fake_addresses: &[IpAddr]) -> Vec<LocalizedText> {
    let wide = list_added(&before.allow_hosts, &after.allow_hosts).filter(|entry| entry.is_wide());
    let check_private = |entry: &HostEntry| match after.allow_hosts.iter().find(|allowed| allowed.overlaps(entry)) {
        _ if entry.matches_any(fake_addresses) => Some(messages::covers_fake_range(entry)),
        allowed => Some(messages::overridden_entry(entry, allowed?)),
    };
    let private = list_added(&before.private_hosts, &after.private_hosts).filter_map(check_private);
    wide.map(messages::wide_entry).chain(private).collect()
}

fn list_added<'a>(before: &[HostEntry], after: &'a [HostEntry]) -> impl Iterator<Item = &'a HostEntry> + use<'a> {
    let existing: HashSet<_> = before.iter().map(ToString::to_string).collect();
    after.iter().filter(move |entry| !existing.contains(&entry.to_string()))
}

fn list_valid_rows(edit: &Edit, typed: &[String]) -> impl Iterator<Item = String> + use<> {
    let rows = Key::find(&edit.key).map_or_default(|key| key.parse_rows(&typed.into()));
    rows.into_iter().filter(|row| row.error.is_none()).map(|row| row.text)
}
