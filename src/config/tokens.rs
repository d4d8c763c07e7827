//! Splits pasted or typed text into normalized tokens.

/// Tokens that may belong together: by default, those that only whitespace separates.
pub struct TokenGroup {
    pub text: String,
    pub tokens: Vec<String>,
}

impl TokenGroup {
    pub fn new(text: &str, tokens: Vec<String>) -> Self {
        Self { text: text.trim_start_matches(|c: char| c == '-' || c.is_whitespace()).trim_end().into(), tokens }
    }
}

/// Converts full-width forms to ASCII, and removes quotes and invisible characters.
pub fn normalize(text: &str) -> String {
    text.chars().filter_map(normalize_character).collect()
}

fn normalize_character(character: char) -> Option<char> {
    match character {
        '＂' | '＇' | '"' | '\'' | '`' | '“' | '”' | '‘' | '’' | '「' | '」' => None,
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(character) - 0xfee0),
        '。' | '｡' => Some('.'),
        '、' => Some(','),
        '【' => Some('['),
        '】' => Some(']'),
        '–' | '—' | '−' => Some('-'),
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}' => None,
        _ => Some(character),
    }
}

/// Returns each line without its comment.
pub fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).map(|line| line.split('#').next().unwrap_or_default())
}

/// Whether `text` has only whitespace and comments. `[]` is an empty list, and not blank.
pub fn is_blank(text: &str) -> bool {
    split_lines(&normalize(text)).all(|line| line.trim().is_empty())
}

pub fn split_groups(text: &str) -> Vec<TokenGroup> {
    let mut groups = Vec::new();
    for line in split_lines(&normalize(text)) {
        for text in join_prefix_lengths(line).split([',', ';']) {
            let tokens = text.split_whitespace().map(strip_punctuation).filter(|token| !token.is_empty());
            groups.push(TokenGroup::new(text, tokens.map(String::from).collect()));
        }
    }
    groups.retain(|group| !group.tokens.is_empty());
    groups
}

pub fn split_tokens(text: &str) -> Vec<String> {
    split_groups(text).into_iter().flat_map(|group| group.tokens).collect()
}

/// `10.0.0.0 / 8` is one token. A slash that ends a URL joins nothing.
fn join_prefix_lengths(line: &str) -> String {
    let mut pieces = line.split('/');
    let mut joined = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let ends_token = |next: char| next.is_whitespace() || matches!(next, ',' | ';' | ']');
        let digits = piece.trim_start().split(ends_token).next().unwrap_or_default();
        let is_length = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        if is_length {
            joined.truncate(joined.trim_end().len());
        }
        joined.push('/');
        joined.push_str(if is_length { piece.trim_start() } else { piece });
    }
    joined
}

/// Strips a YAML dash, a sentence's full stop, and the brackets of a flow list, but not those of `[::1]:80`.
fn strip_punctuation(token: &str) -> &str {
    let token = token.trim_start_matches('-');
    let token =
        Some(token.trim_end_matches('.')).filter(|rest| rest.ends_with(|c: char| c.is_ascii_digit())).unwrap_or(token);
    let (open_count, close_count) = (token.matches('[').count(), token.matches(']').count());
    match (token.strip_prefix('['), token.strip_suffix(']')) {
        (Some(rest), _) if open_count > close_count => rest,
        (_, Some(rest)) if close_count > open_count => rest,
        (Some(rest), Some(_)) => rest.trim_suffix(']'),
        _ => token,
    }
}
