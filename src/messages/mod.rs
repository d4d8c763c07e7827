//! Every message of the addon, in English and Chinese. The model and programs receive the English text.

/// Formats an English and a Chinese string with the same arguments.
macro_rules! text {
    ($en:literal, $zh:literal $(, $argument:expr)* $(,)?) => {
        LocalizedText { en: format!($en $(, $argument)*), zh: format!($zh $(, $argument)*) }
    };
}

/// Declares one function per message. Its parameters are the placeholders.
macro_rules! messages {
    ($($name:ident($($parameter:ident),*) => $en:literal, $zh:literal;)*) => {$(
        pub fn $name($($parameter: impl $crate::messages::Argument),*) -> $crate::messages::LocalizedText {
            $crate::messages::LocalizedText {
                en: format!($en $(, $parameter = $parameter.localize().en)*),
                zh: format!($zh $(, $parameter = $parameter.localize().zh)*),
            }
        }
    )*};
}

pub mod config;
pub mod decision;
pub mod form;
pub mod refusal;
pub mod status;

use std::fmt::Display;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalizedText {
    pub en: String,
    pub zh: String,
}

/// A placeholder's value: another message, or text that is the same in both languages.
pub trait Argument {
    fn localize(&self) -> LocalizedText;
}

impl<T: Display> Argument for T {
    fn localize(&self) -> LocalizedText {
        text!("{self}", "{self}")
    }
}

impl Argument for LocalizedText {
    fn localize(&self) -> LocalizedText {
        self.clone()
    }
}

/// Truncates untrusted text to one line of a message, and escapes its control characters.
pub fn excerpt(text: &str) -> String {
    const MAX_CHARACTERS: usize = 256;
    let mut escaped = String::new();
    for (index, character) in text.chars().enumerate() {
        match character {
            _ if index == MAX_CHARACTERS => return escaped + "…",
            '"' | '\'' | '\\' => escaped.push(character),
            _ if character.is_whitespace() && !character.is_control() => escaped.push(' '),
            _ => escaped.extend(character.escape_debug()),
        }
    }
    escaped
}

pub fn join<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
