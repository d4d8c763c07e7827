//! Our row in a profile's `cordis.patch.yml`, as text in and text out.

pub mod edit;
mod lint;
#[cfg(test)]
mod tests;
mod write;
mod yaml;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use self::{lint::Linter, yaml::Document};
use crate::{
    config::{FileError, value::MAX_TEXT_BYTES},
    messages::config as messages,
};

const ROW_ID: &str = "dsh-fakeip-guard";
const BOM: &str = "\u{feff}";

pub struct Patch {
    /// `None` if it is not UTF-8, and so can't be written back.
    original: Option<String>,
    /// With no byte order mark, and LF after every line.
    text: String,
    document: Document,
    value: Value,
    rows: Vec<Row>,
    pub errors: Vec<FileError>,
}

/// Any field may be computed by `!!js`, so none is taken for a string.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    id: Value,
    name: Value,
    disabled: Option<Value>,
    #[serde(deserialize_with = "deserialize_present")]
    config: Option<Value>,
    /// The JSON pointer to the row.
    #[serde(skip)]
    pointer: String,
}

/// `config:` with nothing after it still replaces an earlier row's.
fn deserialize_present<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(field).map(Some)
}

impl Row {
    fn collect(value: &Value, pointer: String) -> Vec<Self> {
        let inside = |(index, row)| Self::collect(row, format!("{pointer}/{index}"));
        match (value.as_array(), value.get("insert")) {
            (Some(rows), _) => rows.iter().enumerate().flat_map(inside).collect(),
            (_, Some(inserted)) => Self::collect(inserted, format!("{pointer}/insert")),
            _ => Vec::from_iter(Self::deserialize(value).ok().map(|row| Self { pointer, ..row })),
        }
    }

    /// DSH ignores a row that names another package.
    fn is_ours(&self) -> bool {
        self.id == ROW_ID && (self.name.is_null() || self.name == ROW_ID)
    }
}

impl Patch {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self, FileError> {
        if bytes.len() > MAX_TEXT_BYTES {
            return Err(FileError { text: messages::file_too_large(path), private_hosts: Some(json!([])) });
        }
        let mut text = decode(bytes).trim_start_matches(BOM).replace("\r\n", "\n");
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        let linter = Linter { path, text: &text };
        let document = Document::parse(&text).map_err(|error| linter.explain_syntax_error(error))?;
        let errors = document.root.as_deref().map_or_default(|root| linter.check_rows(root));
        let value = document.value();
        let rows = Row::collect(&value, String::new());
        Ok(Self { original: str::from_utf8(bytes).ok().map(String::from), text, document, value, rows, errors })
    }

    /// Our settings, or `None` if the file doesn't set them. A file that is no patch holds them alone.
    pub fn config(&self) -> Option<&Value> {
        let is_patch = match &self.value {
            Value::Array(rows) => rows.iter().all(Value::is_object),
            other => other.is_null() || other.get("id").is_some(),
        };
        if is_patch { self.find_config_row()?.config.as_ref() } else { Some(&self.value) }
    }

    pub fn is_disabled(&self) -> Option<bool> {
        let ours = self.rows.iter().filter(|row| row.is_ours());
        ours.filter_map(|row| row.disabled.as_ref()).next_back().map(|disabled| disabled == true)
    }

    /// A text setting of another row. Each patch replaces a row's whole config, so the last one counts.
    pub fn get_setting(&self, id: &str, key: &str) -> Option<&str> {
        self.rows.iter().filter(|row| row.id == id).filter_map(|row| row.config.as_ref()).next_back()?[key].as_str()
    }

    /// The ids and package names of all rows.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().flat_map(|row| [&row.id, &row.name]).filter_map(Value::as_str)
    }

    /// The file's text with this config. It is read back, so a layout that defeats the editor loses nothing.
    pub fn with_config(&self, config: &Map<String, Value>) -> Result<String, String> {
        let original = self.original.as_ref().ok_or("the file is not UTF-8")?;
        let expected = self.replace_config(config).ok_or("the file is no list of rows")?;
        let (edited, removed_comment_count) = write::rewrite(&self.text, &self.document, &expected)?;
        let comment_count = self.document.comments.len() - removed_comment_count;
        let is_correct = |after: Self| after.value == expected && after.document.comments.len() == comment_count;
        if !Self::parse("", edited.as_bytes()).is_ok_and(is_correct) {
            return Err("its layout can't be edited safely".into());
        }
        let mark = if original.starts_with(BOM) { BOM } else { "" };
        Ok(format!("{mark}{}", if original.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited }))
    }

    fn replace_config(&self, config: &Map<String, Value>) -> Option<Value> {
        let mut value = if self.value.is_null() { json!([]) } else { self.value.clone() };
        match self.find_config_row() {
            Some(row) => value.pointer_mut(&row.pointer)?["config"] = config.clone().into(),
            None if self.config().is_some() => return None,
            None => value.as_array_mut()?.push(json!({ "id": ROW_ID, "config": config })),
        }
        Some(value)
    }

    fn find_config_row(&self) -> Option<&Row> {
        self.rows.iter().rfind(|row| row.is_ours() && row.config.is_some())
    }
}

/// Windows PowerShell writes UTF-16.
fn decode(bytes: &[u8]) -> String {
    match bytes.strip_prefix(b"\xff\xfe") {
        Some(utf16) => String::from_utf16le_lossy(utf16),
        None => String::from_utf8_lossy(bytes).into(),
    }
}
