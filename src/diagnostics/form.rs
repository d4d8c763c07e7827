//! The settings as the form shows them, and as `validateConfig` reports them.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::{
    config::{
        Diagnostic, Settings, get_effective_value,
        keys::{KEYS, Key},
        value::{Kind, MODES, format_as_typed, is_computed},
    },
    messages::{
        LocalizedText,
        config::computed_value,
        form::{describe_mode, get_hint, get_label},
    },
};

#[derive(Serialize)]
pub struct Validation {
    pub config: Option<Map<String, Value>>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

impl From<&Settings> for Validation {
    fn from(settings: &Settings) -> Self {
        let errors = [settings.errors.clone(), settings.ambiguities.clone()].concat();
        Self { config: errors.is_empty().then(|| settings.normalize()), errors, warnings: settings.security_warnings() }
    }
}

#[derive(Serialize)]
pub struct Choice {
    pub value: &'static str,
    pub text: LocalizedText,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Field {
    pub key: String,
    pub kind: Kind,
    pub is_basic: bool,
    /// The whole value is a `!!js` expression, so the form can't edit it.
    pub is_computed: bool,
    pub label: LocalizedText,
    pub hint: LocalizedText,
    pub choices: Vec<Choice>,
    /// The stored value, invalid entries included, or else the default.
    pub rows: Vec<String>,
    /// `None` unless the key is stored, and so can be reset.
    pub default_rows: Option<Vec<String>>,
    pub errors: Vec<Diagnostic>,
}

/// Unknown keys come first.
pub fn list_fields(raw: &Value) -> Vec<Field> {
    let mut errors = Validation::from(&Settings::parse(raw)).errors;
    // DSH evaluates these. The status reports a result that is invalid.
    errors.retain(|error| error.text != computed_value());
    let create_field = |key: &str| Field {
        key: key.into(),
        kind: Kind::Unknown,
        is_basic: true,
        is_computed: is_computed(&raw[key]),
        label: get_label(key),
        hint: get_hint(key),
        choices: Vec::new(),
        rows: vec![format_as_typed(&raw[key])],
        default_rows: Some(Vec::new()),
        errors: errors.iter().filter(|error| error.key == key).cloned().collect(),
    };
    let create_choice = |(mode, value)| Choice { value, text: describe_mode(mode) };
    let known = KEYS.iter().map(|key| Field {
        kind: key.kind,
        is_basic: key.is_basic,
        choices: MODES.into_iter().filter(|_| key.kind == Kind::Mode).map(create_choice).collect(),
        rows: key.list_rows(&get_effective_value(raw, key)),
        default_rows: raw.get(key.name).map(|_| key.list_rows(&(key.get_default)())),
        ..create_field(key.name)
    });
    let unknown = raw.as_object().into_iter().flat_map(Map::keys).filter(|key| Key::find(key).is_none());
    unknown.map(|key| create_field(key)).chain(known).collect()
}
