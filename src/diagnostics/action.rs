//! Suggested actions, which the page shows as buttons.

use serde::Serialize;

use crate::{
    config::{keys::ALLOW_HOSTS, profile::edit::Edit},
    messages::{LocalizedText, decision as messages, form::get_label, join},
};

#[derive(Clone, Debug, Serialize)]
pub struct Action {
    pub label: LocalizedText,
    #[serde(flatten)]
    pub kind: ActionKind,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind")]
pub enum ActionKind {
    Save { edit: Edit, confirmation: Option<LocalizedText> },
    ShowField { key: String },
    CheckAgain,
    SelectHttp,
}

impl Action {
    pub fn allow_hosts(entries: Vec<String>) -> Self {
        let list = join(&entries);
        let edit = Edit::new(ALLOW_HOSTS, Vec::new(), entries);
        let kind = ActionKind::Save { edit, confirmation: Some(messages::confirm_allow(&list)) };
        Self { label: messages::allow(&list), kind }
    }

    pub fn revoke_hosts(entries: Vec<String>) -> Self {
        let list = join(&entries);
        let edit = Edit::new(ALLOW_HOSTS, entries, Vec::new());
        let kind = ActionKind::Save { edit, confirmation: Some(messages::confirm_remove(&list)) };
        Self { label: messages::remove(&list), kind }
    }

    pub fn set_value(key: &str, from: &str, to: &str, label: LocalizedText) -> Self {
        let edit = Edit::new(key, vec![from.into()], vec![to.into()]);
        Self { label, kind: ActionKind::Save { edit, confirmation: None } }
    }

    pub fn show_field(key: &str) -> Self {
        Self { label: messages::edit(get_label(key)), kind: ActionKind::ShowField { key: key.into() } }
    }

    pub fn check_again() -> Self {
        Self { label: messages::check_again(), kind: ActionKind::CheckAgain }
    }
}
