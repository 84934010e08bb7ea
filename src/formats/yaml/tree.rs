//! A document's nodes, each knowing where in the text it stands.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use granit_parser::{
    ErrorKind, Event, Parser, ScalarStyle, ScanError, Span, StrInput, StructureStyle,
};
use serde_json::Value;

const DEEPEST: usize = 64;
/// Each takes far more memory than its text. 64 MiB of real contexts have half as many.
const MOST_EVENTS: usize = 4_000_000;
/// Aliases may make a document this many times larger than its text, plus a little.
const GREATEST_GROWTH: usize = 16;

pub(crate) struct Node {
    /// In bytes.
    pub(crate) span: Range<usize>,
    /// An alias may lead here, so a change would show in other places too.
    pub(super) is_shared: bool,
    pub(super) kind: Kind,
    /// Its size and depth with aliases expanded.
    weight: usize,
    depth: usize,
}

pub(super) enum Kind {
    Scalar {
        text: String,
        is_plain: bool,
    },
    Sequence {
        items: Vec<Rc<Node>>,
        is_flow: bool,
    },
    /// Keys and values take turns.
    Mapping {
        items: Vec<Rc<Node>>,
        is_flow: bool,
    },
}

/// The first document in `text`. The error gives the place and quotes nothing, as these files hold secrets.
pub(crate) fn parse(text: &str) -> Result<Rc<Node>, String> {
    documents(text).next().unwrap_or_else(|| parse("null"))
}

/// Each document in `text`. Read no further after an error.
pub(crate) fn documents(text: &str) -> impl Iterator<Item = Result<Rc<Node>, String>> {
    let mut events = Parser::new_from_str(text);
    std::iter::from_fn(move || next_document(text, &mut events).transpose())
}

fn next_document<'t>(
    text: &'t str,
    events: &mut Parser<'t, StrInput<'t>>,
) -> Result<Option<Rc<Node>>, String> {
    let mut anchors = HashMap::new();
    let mut open: Vec<(Node, usize)> = Vec::new();
    for (count, event) in events.enumerate() {
        let (event, span) = within_limits(count, event)?;
        let range = span.byte_range().unwrap_or_default();
        let inside_shared = open.last().is_some_and(|(parent, _)| parent.is_shared);
        let new = |kind, anchor: usize| Node {
            span: range.clone(),
            is_shared: inside_shared || anchor != 0,
            kind,
            weight: range.len() + 1,
            depth: 0,
        };
        let (node, anchor) = match event {
            Event::SequenceStart {
                style, anchor_id, ..
            }
            | Event::MappingStart {
                style, anchor_id, ..
            } if open.len() < DEEPEST => {
                let (items, is_flow) = (Vec::new(), matches!(style, StructureStyle::Flow));
                let is_mapping = matches!(event, Event::MappingStart { .. });
                let kind = if is_mapping {
                    Kind::Mapping { items, is_flow }
                } else {
                    Kind::Sequence { items, is_flow }
                };
                open.push((new(kind, anchor_id), anchor_id));
                continue;
            }
            Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                return Err(too_deep(&span.start));
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let (mut node, anchor) = open.pop().ok_or_else(|| place(&span.start))?;
                if node.is_flow() {
                    node.span.end = range.start + 1;
                }
                (Rc::new(node), anchor)
            }
            Event::Scalar {
                value,
                style,
                anchor_id,
                ..
            } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                let mut node = new(
                    Kind::Scalar {
                        text: value.into_owned(),
                        is_plain,
                    },
                    anchor_id,
                );
                node.span.end = range.start + node.source(text).trim_end().len();
                if matches!(style, ScalarStyle::Plain { implicit: true, .. }) {
                    // A value that is left out stands just after its key's colon.
                    let after_key = open
                        .last()
                        .map_or(0, |(parent, _)| parent.span.end + 1)
                        .min(text.len());
                    node.span = after_key..after_key;
                    node.kind = Kind::Scalar {
                        text: String::new(),
                        is_plain,
                    };
                }
                (Rc::new(node), anchor_id)
            }
            Event::Alias { anchor_id, .. } => (
                anchors
                    .get(&anchor_id)
                    .cloned()
                    .ok_or_else(|| place(&span.start))?,
                0,
            ),
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, Rc::clone(&node));
        }
        let Some((parent, _)) = open.last_mut() else {
            return Ok(Some(node));
        };
        // An alias ends where it stands, and not where its anchor does.
        let end = if node.span.end < parent.span.end {
            range.end
        } else {
            node.span.end
        };
        parent.adopt(node, end);
        if parent.weight > text.len() * GREATEST_GROWTH + (1 << 16) || parent.depth > DEEPEST {
            return Err(format!(
                "{}: aliases expand past the limit of {GREATEST_GROWTH} times the file",
                place(&span.start)
            ));
        }
    }
    Ok(None)
}

fn within_limits(
    count: usize,
    event: Result<(Event<'_>, Span), ScanError>,
) -> Result<(Event<'_>, Span), String> {
    match event {
        Ok((_, span)) if count > MOST_EVENTS => Err(format!(
            "{}: it has more values than the limit of 4 million",
            place(&span.start)
        )),
        Ok(event) => Ok(event),
        Err(error) if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) => {
            Err(too_deep(error.marker()))
        }
        Err(error) => Err(place(error.marker())),
    }
}

fn too_deep(marker: &granit_parser::Marker) -> String {
    format!(
        "{}: nested deeper than the limit of {DEEPEST}",
        place(marker)
    )
}

fn place(marker: &granit_parser::Marker) -> String {
    format!("line {}, column {}", marker.line(), marker.col() + 1)
}

impl Node {
    fn adopt(&mut self, child: Rc<Self>, end: usize) {
        self.weight += child.weight;
        self.depth = self.depth.max(child.depth + 1);
        self.span.end = end;
        if let Kind::Sequence { items, .. } | Kind::Mapping { items, .. } = &mut self.kind {
            items.push(child);
        }
    }

    pub(super) fn is_flow(&self) -> bool {
        matches!(
            self.kind,
            Kind::Sequence { is_flow: true, .. } | Kind::Mapping { is_flow: true, .. }
        )
    }

    pub(crate) fn source<'t>(&self, text: &'t str) -> &'t str {
        text.get(self.span.clone()).unwrap_or_default()
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    /// Whether a reader with types would refuse it where it wants text.
    pub(crate) fn is_a_number_or_a_switch(&self) -> bool {
        matches!(&self.kind, Kind::Scalar { text, is_plain: true }
            if serde_json::from_str::<Value>(text).is_ok_and(|it| it.is_number() || it.is_boolean()))
    }

    pub(crate) fn items(&self) -> &[Rc<Self>] {
        match &self.kind {
            Kind::Sequence { items, .. } => items,
            _ => &[],
        }
    }

    pub(super) fn entries(&self) -> &[[Rc<Self>; 2]] {
        match &self.kind {
            Kind::Mapping { items, .. } => items.as_chunks().0,
            _ => &[],
        }
    }

    /// The mappings that `<<` merges into this one, the winning ones first.
    fn merged(&self) -> impl Iterator<Item = &Rc<Self>> {
        let merges = self
            .entries()
            .iter()
            .filter(|[key, _]| key.text() == Some("<<"));
        merges.flat_map(|[_, value]| value.items().iter().chain([value]))
    }

    pub(crate) fn get(&self, wanted: &str) -> Option<&Rc<Self>> {
        let own = self
            .entries()
            .iter()
            .rfind(|[key, _]| key.text() == Some(wanted));
        own.map(|[_, value]| value)
            .or_else(|| self.merged().find_map(|other| other.get(wanted)))
    }

    /// Its meaning. Numbers stay text, as everything that is read here wants them.
    pub(crate) fn to_json(&self) -> Value {
        match &self.kind {
            Kind::Scalar { text, is_plain } => match text.as_str() {
                "" | "~" | "null" | "Null" | "NULL" if *is_plain => Value::Null,
                "true" | "True" | "TRUE" if *is_plain => true.into(),
                "false" | "False" | "FALSE" if *is_plain => false.into(),
                text => text.into(),
            },
            Kind::Sequence { items, .. } => items.iter().map(|item| item.to_json()).collect(),
            Kind::Mapping { .. } => {
                let own = self
                    .entries()
                    .iter()
                    .filter_map(|[key, value]| Some((key.text()?, value)));
                let mut map: serde_json::Map<_, _> = own
                    .filter(|(key, _)| *key != "<<")
                    .map(|(key, value)| (key.to_owned(), value.to_json()))
                    .collect();
                for other in self.merged().filter(|other| !other.entries().is_empty()) {
                    for (key, value) in other.to_json().as_object().into_iter().flatten() {
                        map.entry(key).or_insert_with(|| value.clone());
                    }
                }
                map.into()
            }
        }
    }
}
