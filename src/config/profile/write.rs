//! Edits a YAML text to have a new value. Unchanged parts keep their bytes. A list item's comments move or are removed
//! with it, and all other comments stay.

use std::ops::Range;

use serde_json::{Map, Value};

use super::yaml::{Document, Node, Shape};

/// `text` has LF line ends, and ends with one. Also returns the number of removed comments.
pub fn rewrite(text: &str, document: &Document, new: &Value) -> Result<(String, usize), String> {
    let mut editor = Editor { text, document, splices: Vec::new(), removed_comments: Vec::new() };
    match document.root.as_deref() {
        Some(root) if !root.children.is_empty() => editor.change_children(root, new, "the file")?,
        root => {
            // DSH's template holds `[]`, which would keep a new row on one line.
            if let Some(root) = root.filter(|root| root.is_flow) {
                editor.cut_lines(editor.get_lines(root.span.clone()), "");
            }
            editor.insert(text.len(), format_block(new, ""));
        }
    }
    let removed_comment_count = editor.removed_comments.len();
    Ok((editor.finish().ok_or("its layout can't be edited safely")?, removed_comment_count))
}

struct Editor<'a> {
    text: &'a str,
    document: &'a Document,
    splices: Vec<(Range<usize>, String)>,
    removed_comments: Vec<Range<usize>>,
}

/// An item of a list or an entry of a map, and what becomes of it.
struct Member {
    span: Range<usize>,
    is_kept: bool,
    /// In a list, the item's value.
    value: Value,
    /// New or moved members that precede it.
    preceded_by: Vec<Value>,
}

impl Editor<'_> {
    fn change_children(&mut self, node: &Node, new: &Value, key: &str) -> Result<(), String> {
        self.ensure_unshared(node, key)?;
        match new {
            Value::Object(new) => self.change_map(node, new),
            Value::Array(new) => self.change_list(node, new, key),
            _ => Ok(()),
        }
    }

    fn change_map(&mut self, map: &Node, new: &Map<String, Value>) -> Result<(), String> {
        let mut added = new.clone();
        let mut members = Vec::new();
        for (key, value) in map.entries() {
            let name = key.as_key();
            let expected = added.shift_remove(&name);
            let span = key.span.start..value.span.end.max(key.span.end);
            match &expected {
                Some(expected) if *expected == value.value() => {}
                Some(expected) if can_change_in_place(value, expected) => {
                    self.change_children(value, expected, &name)?
                }
                Some(expected) => {
                    self.ensure_unshared(value, &name)?;
                    self.remove_item_comments(value);
                    self.replace_value(key.span.end..span.end, expected, map.is_flow);
                }
                None => {
                    self.ensure_unshared(value, &name)?;
                    self.remove_item_comments(value);
                }
            }
            members.push(Member { span, is_kept: expected.is_some(), value: Value::Null, preceded_by: Vec::new() });
        }
        let added: Vec<_> = added.into_iter().map(|entry| Map::from_iter([entry]).into()).collect();
        self.change_members(map, &members, &added);
        Ok(())
    }

    fn change_list(&mut self, list: &Node, new: &[Value], key: &str) -> Result<(), String> {
        let old: Vec<_> = list.children.iter().map(|item| item.value()).collect();
        let member = |item: &Node| Member {
            span: item.span.clone(),
            is_kept: false,
            value: item.value(),
            preceded_by: Vec::new(),
        };
        let mut members: Vec<_> = list.children.iter().map(|item| member(item)).collect();
        let (mut next, mut added) = (0, Vec::new());
        for expected in new {
            let is_same_row = |value: &Value| old.len() == new.len() && value.is_object() && expected.is_object();
            let Some(offset) = old[next..].iter().position(|value| value == expected || is_same_row(value)) else {
                added.push(expected.clone());
                continue;
            };
            let index = next + offset;
            if old[index] != *expected {
                self.change_children(&list.children[index], expected, key)?;
            }
            members[index].is_kept = true;
            members[index].preceded_by = std::mem::take(&mut added);
            next = index + 1;
        }
        for (item, _) in list.children.iter().zip(&members).filter(|(_, member)| !member.is_kept) {
            self.ensure_unshared(item, key)?;
        }
        self.change_members(list, &members, &added);
        Ok(())
    }

    fn change_members(&mut self, parent: &Node, members: &[Member], appended: &[Value]) {
        let is_list = matches!(parent.shape, Shape::List);
        match (parent.is_flow, is_list) {
            (true, _) => self.change_flow(members, appended, is_list),
            (false, true) => self.change_block_list(members, appended),
            (false, false) => self.change_block_map(members, appended),
        }
    }

    fn change_block_map(&mut self, members: &[Member], appended: &[Value]) {
        let Some((first, last)) = members.first().zip(members.last()) else { return };
        let indent = " ".repeat(self.get_column(first.span.start));
        for member in members.iter().filter(|member| !member.is_kept) {
            self.cut_lines(self.get_lines(member.span.clone()), &indent);
        }
        let added = appended.iter().map(|entry| format_block(entry, &indent)).collect();
        self.insert(self.get_lines(last.span.clone()).end, added);
    }

    fn change_block_list(&mut self, members: &[Member], appended: &[Value]) {
        let Some((first, last)) = members.first().zip(members.last()) else { return };
        let indent = " ".repeat(self.get_column(self.find_dash(first.span.start)));
        let mut cut: Vec<_> =
            members.iter().filter(|it| !it.is_kept).map(|it| (it, self.get_item_lines(&it.span))).collect();
        self.splices.extend(cut.iter().map(|(_, lines)| (lines.clone(), String::new())));
        let before_members = members.iter().map(|it| (self.get_item_lines(&it.span).start, it.preceded_by.as_slice()));
        let insertions: Vec<_> = before_members.chain([(self.get_lines(last.span.clone()).end, appended)]).collect();
        for (offset, value) in
            insertions.into_iter().flat_map(|(offset, values)| values.iter().map(move |it| (offset, it)))
        {
            let lines = match cut.iter().position(|(member, _)| member.value == *value) {
                Some(moved) => self.text[cut.remove(moved).1].into(),
                None => format_block(&vec![value.clone()].into(), &indent),
            };
            self.insert(offset, lines);
        }
        cut.into_iter().for_each(|(_, lines)| self.remove_comments(lines));
    }

    fn change_flow(&mut self, members: &[Member], appended: &[Value], is_list: bool) {
        let format_member = |value: &Value| match value.as_object().and_then(|entry| entry.iter().next()) {
            Some((key, value)) if !is_list => format!("{}: {value}", Value::from(key.as_str())),
            _ => value.to_string(),
        };
        // The last that stays, or where none does, the position of the first.
        let anchor = members.iter().rposition(|member| member.is_kept).unwrap_or(0);
        for (index, member) in members.iter().enumerate() {
            self.insert(
                member.span.start,
                member.preceded_by.iter().map(|value| format_member(value) + ", ").collect(),
            );
            if !member.is_kept {
                self.cut_inline(member.span.clone());
            }
            if index == anchor {
                let separators = std::iter::once(if member.is_kept { ", " } else { "" }).chain(std::iter::repeat(", "));
                let added =
                    separators.zip(appended).map(|(separator, value)| format!("{separator}{}", format_member(value)));
                self.insert(member.span.end, added.collect());
            }
            if let Some(next) = members.get(index + 1).filter(|_| index >= anchor || !member.is_kept) {
                self.cut_inline(member.span.end..next.span.start);
            }
        }
    }

    /// `range` runs from the end of the key to the end of its value.
    fn replace_value(&mut self, range: Range<usize>, new: &Value, is_flow: bool) {
        if is_flow {
            self.insert(range.start, format!(": {new}"));
            return self.cut_inline(range);
        }
        let (key_line, lines) = (self.get_lines(range.start..range.start), self.get_lines(range.clone()));
        let key_column = self.text[key_line.clone()].find(|c| c != ' ' && c != '-').unwrap_or_default();
        let indent = " ".repeat(key_column + 2);
        let comments: String = self.find_comments(key_line.clone()).map(|comment| format!(" {comment}")).collect();
        let (inline, below) = if has_children(new) {
            (String::new(), format_block(new, &indent))
        } else {
            (format!(" {new}"), String::new())
        };
        self.splices.push((range.start..key_line.end, format!(":{inline}{comments}\n")));
        self.cut_lines(key_line.end..lines.end, &indent);
        self.insert(lines.end, below);
    }

    fn insert(&mut self, offset: usize, text: String) {
        if !text.is_empty() {
            self.splices.push((offset..offset, text));
        }
    }

    fn cut_lines(&mut self, lines: Range<usize>, indent: &str) {
        let comments = self.find_comments(lines.clone()).map(|comment| format!("{indent}{comment}\n")).collect();
        self.splices.push((lines, comments));
    }

    fn cut_inline(&mut self, range: Range<usize>) {
        let indent = " ".repeat(self.get_column(range.end));
        let comments = self.find_comments(range.clone()).map(|comment| format!(" {comment}\n{indent}")).collect();
        self.splices.push((range, comments));
    }

    /// Returns the comments in `range` that have not been removed.
    fn find_comments(&self, range: Range<usize>) -> impl Iterator<Item = &str> {
        let inside = self.document.comments.iter().filter(move |comment| range.contains(&comment.start));
        inside.filter(|comment| !self.removed_comments.contains(comment)).map(|comment| &self.text[comment.clone()])
    }

    fn remove_comments(&mut self, range: Range<usize>) {
        let inside = self.document.comments.iter().filter(|comment| range.contains(&comment.start));
        self.removed_comments.extend(inside.cloned());
    }

    /// For a list that is replaced or removed as a whole.
    fn remove_item_comments(&mut self, list: &Node) {
        for item in list.items().filter(|_| !list.is_flow) {
            self.remove_comments(self.get_item_lines(&item.span));
        }
    }

    /// The lines of a block list's item, with the comments directly above it. A commented-out item is not one.
    fn get_item_lines(&self, item: &Range<usize>) -> Range<usize> {
        let mut lines = self.get_lines(self.find_dash(item.start)..item.end);
        for above in self.text[..lines.start].split_inclusive('\n').rev() {
            if above.trim_start().strip_prefix('#').is_none_or(|comment| comment.trim_start().starts_with('-')) {
                break;
            }
            lines.start -= above.len();
        }
        lines
    }

    /// The whole lines that a range touches, with the last line's end.
    fn get_lines(&self, range: Range<usize>) -> Range<usize> {
        let start = self.text[..range.start].rfind('\n').map_or(0, |offset| offset + 1);
        let end = self.text[range.end..].find('\n').map_or(self.text.len(), |offset| range.end + offset + 1);
        start..end
    }

    fn get_column(&self, offset: usize) -> usize {
        offset - self.get_lines(offset..offset).start
    }

    fn find_dash(&self, item: usize) -> usize {
        let dashes = self.text[..item].rmatch_indices('-').map(|(offset, _)| offset);
        let mut leading =
            dashes.filter(|&offset| self.text[offset - self.get_column(offset)..offset].trim().is_empty());
        leading.next().unwrap_or(item)
    }

    fn ensure_unshared(&self, node: &Node, key: &str) -> Result<(), String> {
        match self.document.shared_anchor(node) {
            Some(anchor) => {
                Err(format!("{key} holds the anchor &{anchor}, so a change would reach where that is used"))
            }
            None => Ok(()),
        }
    }

    /// `None` if two splices overlap.
    fn finish(mut self) -> Option<String> {
        self.splices.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut result, mut done) = (String::new(), 0);
        for (range, replacement) in self.splices {
            result += self.text.get(done..range.start)?;
            result += &replacement;
            done = range.end;
        }
        Some(result + self.text.get(done..)?)
    }
}

fn can_change_in_place(node: &Node, new: &Value) -> bool {
    let is_same_shape = matches!((&node.shape, new), (Shape::Map, Value::Object(_)) | (Shape::List, Value::Array(_)));
    is_same_shape && has_children(new) && !node.children.is_empty()
}

fn has_children(value: &Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty()) || value.as_object().is_some_and(|map| !map.is_empty())
}

/// A list or map as lines. Strings are written as JSON, which YAML reads, so `*.corp.com` is no alias.
fn format_block(value: &Value, indent: &str) -> String {
    let deeper = format!("{indent}  ");
    let item = |item: &Value| match item.is_object() && has_children(item) {
        true => format!("{indent}- {}", format_block(item, &deeper).trim_start()),
        false => format!("{indent}- {item}\n"),
    };
    let entry = |(key, value): (&String, &Value)| {
        let is_word = key.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let name = if is_word { key.clone() } else { Value::from(key.as_str()).to_string() };
        match value {
            Value::String(id) if key == "id" => format!("{indent}id: {id}\n"),
            _ if has_children(value) => format!("{indent}{name}:\n{}", format_block(value, &deeper)),
            _ => format!("{indent}{name}: {value}\n"),
        }
    };
    match value {
        Value::Array(items) => items.iter().map(item).collect(),
        Value::Object(map) => map.iter().map(entry).collect(),
        _ => String::new(),
    }
}
