//! A YAML document as DSH's parser reads it, with the position of each node and comment in the text.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    rc::Rc,
};

use granit_parser::{Event, Parser, ScalarStyle, StructureStyle, Tag};
use serde_json::{Value, json};

use crate::{
    config::value::{COMPUTED, MAX_TEXT_BYTES},
    messages::excerpt,
};

/// Aliases can make a small file expand to a huge or deep value.
const MAX_WEIGHT: usize = 8 * MAX_TEXT_BYTES;
const MAX_DEPTH: usize = 256;

#[derive(Default)]
pub struct Document {
    pub root: Option<Rc<Node>>,
    pub comments: Vec<Range<usize>>,
    anchors: HashMap<usize, Rc<Node>>,
    anchor_names: HashMap<usize, String>,
    aliased: HashSet<usize>,
}

pub struct SyntaxError {
    pub line: usize,
    pub cause: String,
}

pub struct Node {
    pub span: Range<usize>,
    pub shape: Shape,
    pub is_flow: bool,
    /// In a map, keys and values alternate.
    pub children: Vec<Rc<Node>>,
    anchor: usize,
    weight: usize,
    depth: usize,
}

pub enum Shape {
    Scalar(Value),
    Alias(Rc<Node>),
    List,
    Map,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        let mut document = Self::default();
        let mut open: Vec<Node> = Vec::new();
        for next in Parser::new_from_str_with_options(text, granit_parser::options! { emit_anchor_events: true }) {
            let (event, position) =
                next.map_err(|error| SyntaxError { line: error.marker().line(), cause: excerpt(&error.info()) })?;
            let at_line = |cause: &str| SyntaxError { line: position.start.line(), cause: excerpt(cause) };
            let span = position.byte_range().ok_or_else(|| at_line("no position"))?;
            let Some(node) = document.handle_event(event, span, text, &mut open).map_err(|cause| at_line(&cause))?
            else {
                continue;
            };
            if node.weight > MAX_WEIGHT || node.depth > MAX_DEPTH {
                return Err(at_line("aliases make the value too large"));
            }
            let node = Rc::new(node);
            document.anchors.insert(node.anchor, node.clone());
            match open.last_mut() {
                Some(parent) => parent.add_child(node),
                None if document.root.is_none() => document.root = Some(node),
                None => return Err(at_line("a second document")),
            }
        }
        Ok(document)
    }

    pub fn value(&self) -> Value {
        self.root.as_ref().map_or(Value::Null, |root| root.value())
    }

    /// The name of this node's anchor, if an alias refers to it.
    pub fn shared_anchor(&self, node: &Node) -> Option<&str> {
        self.anchor_names.get(&node.anchor).filter(|_| self.aliased.contains(&node.anchor)).map(String::as_str)
    }

    /// Returns the node that the event completes, if any.
    fn handle_event(
        &mut self,
        event: Event,
        span: Range<usize>,
        text: &str,
        open: &mut Vec<Node>,
    ) -> Result<Option<Node>, String> {
        match event {
            Event::Comment { .. } => self.comments.push(span),
            Event::Anchor { anchor_id, name, .. } => drop(self.anchor_names.insert(anchor_id, name.into())),
            Event::SequenceStart { style, anchor_id, .. } => open.push(Node::open(Shape::List, span, style, anchor_id)),
            Event::MappingStart { style, anchor_id, .. } => open.push(Node::open(Shape::Map, span, style, anchor_id)),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                return open.pop().map(|node| node.close(span.end)).transpose();
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let end = span.start + text.get(span.clone()).unwrap_or_default().trim_end().len();
                let shape = Shape::Scalar(parse_scalar(&value, style, tag.as_deref())?);
                return Ok(Some(Node { weight: 1 + value.len(), ..Node::new(shape, span.start..end, anchor_id) }));
            }
            Event::Alias { anchor_id, .. } => {
                let target = self.anchors.get(&anchor_id).ok_or("an alias inside its own anchor")?.clone();
                self.aliased.insert(anchor_id);
                let (weight, depth) = (target.weight, target.depth + 1);
                return Ok(Some(Node { weight, depth, ..Node::new(Shape::Alias(target), span, 0) }));
            }
            _ => {}
        }
        Ok(None)
    }
}

impl Node {
    fn new(shape: Shape, span: Range<usize>, anchor: usize) -> Self {
        Self { span, shape, is_flow: false, children: Vec::new(), anchor, weight: 1, depth: 0 }
    }

    fn open(shape: Shape, span: Range<usize>, style: StructureStyle, anchor: usize) -> Self {
        Self { is_flow: matches!(style, StructureStyle::Flow), ..Self::new(shape, span, anchor) }
    }

    fn add_child(&mut self, child: Rc<Self>) {
        self.weight += child.weight;
        self.depth = self.depth.max(child.depth + 1);
        self.span.end = self.span.end.max(child.span.end);
        self.children.push(child);
    }

    /// A block ends with its last child, though its end is noticed only at the next token.
    fn close(mut self, end: usize) -> Result<Self, String> {
        if self.is_flow {
            self.span.end = end;
        }
        let mut keys = HashSet::new();
        let repeated = self.entries().map(|(key, _)| key.as_key()).find(|key| !keys.insert(key.clone()));
        repeated.map_or(Ok(self), |key| Err(format!("the key {key} is repeated in the map that ends here")))
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Self, &Self)> {
        let children = if matches!(self.shape, Shape::Map) { &self.children[..] } else { &[] };
        children.as_chunks().0.iter().map(|[key, value]| (&**key, &**value))
    }

    pub fn items(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|_| matches!(self.shape, Shape::List)).map(|item| &**item)
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        self.entries().find(|(key, _)| key.as_key() == name).map(|(_, value)| value)
    }

    pub fn as_key(&self) -> String {
        match self.value() {
            Value::String(key) => key,
            other => other.to_string(),
        }
    }

    /// As in DSH, `<<` is a key like any other.
    pub fn value(&self) -> Value {
        match &self.shape {
            Shape::Scalar(value) => value.clone(),
            Shape::Alias(target) => target.value(),
            Shape::List => self.children.iter().map(|item| item.value()).collect(),
            Shape::Map => self.entries().map(|(key, value)| (key.as_key(), value.value())).collect(),
        }
    }
}

fn parse_scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, String> {
    let Some(tag) = tag else {
        return Ok(if matches!(style, ScalarStyle::Plain { .. }) { parse_plain(text) } else { text.into() });
    };
    match tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() {
        Some("js") => Ok(json!({ COMPUTED: text })),
        Some("str") => Ok(text.into()),
        Some("null" | "bool" | "int" | "float") => Ok(parse_plain(text)),
        _ => Err(format!("the unknown tag {}", tag.original())),
    }
}

fn parse_plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => parse_number(text).unwrap_or_else(|| text.into()),
    }
}

fn parse_number(text: &str) -> Option<Value> {
    let in_radix = |(prefix, radix)| i64::from_str_radix(text.strip_prefix(prefix)?, radix).ok();
    let whole = [("", 10), ("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(in_radix);
    whole.map(Value::from).or_else(|| text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from))
}
