//! The inputs of a status that only DSH, or the profile's files, can provide.

use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Setup {
    pub provider: Provider,
    /// The name of a proxy variable that holds a SOCKS URL.
    pub socks_variable: Option<String>,
    pub conflicting_plugins: Vec<String>,
    pub version_mismatch: Option<VersionMismatch>,
}

/// The fetch provider that DSH uses.
#[derive(Default, PartialEq, Deserialize)]
#[serde(tag = "kind")]
pub enum Provider {
    #[default]
    Guarded,
    /// The plugin or DSH's http provider is disabled.
    NotMounted,
    Other {
        id: String,
    },
    /// The command runs outside any profile.
    NoProfile,
}

#[derive(Deserialize)]
pub struct VersionMismatch {
    pub running: String,
    pub installed: String,
}

impl Provider {
    /// Whether DeepSeek's servers fetch the pages.
    pub fn is_remote(&self) -> bool {
        matches!(self, Self::Other { id } if id == "deepseek-fetch-api")
    }
}
