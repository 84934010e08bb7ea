//! From the parser's events to nodes.

use std::cell::Cell;
use std::collections::HashMap;
use std::iter::Peekable;
use std::ops::Range;
use std::rc::Rc;

use granit_parser::{
    ErrorKind, Event, Marker, Options, Parser, ScalarStyle, Span, StrInput, StructureStyle, Tag,
};
use kubecred_core::Size;

use super::tree::{Anchor, Kind, Node};
use crate::formats::json::decode_base64;

const DEEPEST: usize = 64;
/// Aliases may multiply the number of values by this, after the first few.
const GREATEST_GROWTH: usize = 16;
const FEW_VALUES: usize = 50_000;

/// The first document in `text`. The error gives the place and quotes nothing, as these files hold secrets.
pub(crate) fn parse(text: &str) -> Result<Rc<Node>, String> {
    documents(text).next().unwrap_or_else(|| parse("null"))
}

/// Each document in `text`. Read no further after an error.
pub(crate) fn documents(text: &str) -> impl Iterator<Item = Result<Rc<Node>, String>> {
    let mut options = Options::default();
    options.emit_anchor_events = true;
    // As in kubectl.
    options.block_scalar_eof_without_line_feed = true;
    let mut reader = Reader {
        text,
        events: Parser::new_from_str_with_options(text, options).peekable(),
        anchored: HashMap::new(),
        done: 0,
        written: 0,
        expanded: Size::default(),
        deepest: 0,
    };
    std::iter::from_fn(move || reader.node(0).transpose())
}

struct Reader<'t> {
    text: &'t str,
    events: Peekable<Parser<'t, StrInput<'t>>>,
    /// By the parser's id: the node, its size, and how many levels it has below it.
    anchored: HashMap<usize, (Rc<Node>, Size, usize)>,
    /// Where the last thing that was read ends.
    done: usize,
    written: usize,
    /// Of all documents so far. Every reader follows aliases, so each counts as what it stands for.
    expanded: Size,
    /// The greatest depth within the node that is being read.
    deepest: usize,
}

impl<'t> Reader<'t> {
    /// `None` at the end of a collection, or of the text.
    fn node(&mut self, depth: usize) -> Result<Option<Rc<Node>>, String> {
        let Some((event, span)) = self.next_start()? else {
            return Ok(None);
        };
        let at = |problem| format!("{}: {problem}", place(&span.start));
        let anchor = self.anchor();
        let tag = span.tag_start.and_then(|it| it.byte_offset());
        let tag = tag.map(|start| start..self.end_of_word(start));
        let properties = || anchor.iter().chain(&tag);
        let start = properties().map(|it| it.start).min();
        self.done = properties().fold(self.done, |end, it| end.max(it.end));

        let (size_before, deepest_before) = (self.expanded, self.deepest);
        self.count(&event, depth).map_err(at)?;
        let (kind, content) = self.content(&event, &span, depth)?;
        let mut node = Node {
            span: start.unwrap_or(content.start)..content.end,
            has_links: anchor.is_some(),
            is_irregular: false,
            anchor: anchor.map(|span| {
                let aliases = Cell::new(0);
                Box::new(Anchor { span, aliases })
            }),
            kind,
        };
        self.done = node.span.end;
        self.inspect(&mut node).map_err(at)?;

        let node = Rc::new(node);
        if let Some(id) = event.anchor_id() {
            let (size, levels) = (self.expanded - size_before, self.deepest - depth);
            self.anchored.insert(id, (Rc::clone(&node), size, levels));
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(Some(node))
    }

    fn next_start(&mut self) -> Result<Option<(Event<'t>, Span)>, String> {
        for event in self.events.by_ref() {
            let (event, span) = event.map_err(|error| match error.kind() {
                ErrorKind::RecursionLimitExceeded => {
                    format!("{}: {}", place(error.marker()), too_deep())
                }
                _ => place(error.marker()),
            })?;
            match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    self.done = range(&span).start;
                    break;
                }
                _ if event.is_node() => return Ok(Some((event, span))),
                _ => {}
            }
        }
        Ok(None)
    }

    /// The parser reports an anchor just after the start of its node.
    fn anchor(&mut self) -> Option<Range<usize>> {
        let event = (self.events).next_if(|it| matches!(it, Ok((Event::Anchor { .. }, _))));
        event?.ok().map(|(_, span)| range(&span))
    }

    fn count(&mut self, event: &Event, depth: usize) -> Result<(), String> {
        let own = Size {
            values: 1,
            mappings: matches!(event, Event::MappingStart { .. }).into(),
            bytes: event.scalar().map_or(0, |(text, _)| text.len()),
        };
        let target = event.alias_id().and_then(|id| self.anchored.get(&id));
        let (size, levels) = target.map_or((own, 0), |(_, size, levels)| (*size, *levels));
        self.written += 1;
        self.expanded += size;
        self.deepest = depth + levels;
        if self.deepest > DEEPEST {
            return Err(too_deep());
        }
        if self.expanded.values > self.written * GREATEST_GROWTH + FEW_VALUES {
            return Err(format!(
                "aliases expand past the limit of {GREATEST_GROWTH} times the file"
            ));
        }
        Ok(self.expanded.check()?)
    }

    /// What a node holds, and where that stands without its anchor and tag.
    fn content(
        &mut self,
        event: &Event,
        span: &Span,
        depth: usize,
    ) -> Result<(Kind, Range<usize>), String> {
        let range = range(span);
        match event {
            Event::Scalar { value, style, .. } => {
                let kind = scalar(value, *style, event.tag());
                Ok((kind, self.scalar_range(*style, range)))
            }
            Event::SequenceStart { style, .. } | Event::MappingStart { style, .. } => {
                let is_flow = matches!(style, StructureStyle::Flow);
                let items: Box<[_]> = std::iter::from_fn(|| self.node(depth + 1).transpose())
                    .collect::<Result<_, _>>()?;
                let end = match items.last() {
                    Some(last) if !is_flow || !self.has_bracket(range.start) => last.span.end,
                    _ => self.done + 1,
                };
                let start =
                    (items.first()).map_or(range.start, |it| it.span.start.min(range.start));
                let kind = match event {
                    Event::MappingStart { .. } => Kind::Mapping { items, is_flow },
                    _ => Kind::Sequence { items, is_flow },
                };
                Ok((kind, start..end))
            }
            _ => {
                let target = event.alias_id().and_then(|id| self.anchored.get(&id));
                let (target, ..) = target.ok_or_else(|| place(&span.start))?;
                if let Some(anchor) = &target.anchor {
                    anchor.aliases.update(|count| count + 1);
                }
                Ok((Kind::Alias(Rc::clone(target)), range))
            }
        }
    }

    fn scalar_range(&self, style: ScalarStyle, range: Range<usize>) -> Range<usize> {
        let rest = self.text.get(self.done..).unwrap_or_default();
        let start = match style {
            // A value that is left out stands just after its key's colon.
            ScalarStyle::Plain { implicit: true, .. } => {
                let after_colon = rest.trim_start_matches([' ', '\t']).strip_prefix(':');
                let at = self.text.len() - after_colon.unwrap_or(rest).len();
                return at..at;
            }
            // The parser's range leaves out the header.
            ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => {
                self.done + block_header_in(rest)
            }
            _ => range.start,
        };
        let source = self.text.get(start..range.end).unwrap_or_default();
        start..start + source.trim_ascii_end().len()
    }

    /// Fills in what follows from the node's children.
    fn inspect(&self, node: &mut Node) -> Result<(), String> {
        match &node.kind {
            Kind::Scalar { .. } => return Ok(()),
            Kind::Alias(_) => {
                node.has_links = true;
                return Ok(());
            }
            Kind::Sequence { items, .. } | Kind::Mapping { items, .. } => {
                node.has_links |= items.iter().any(|it| it.has_links);
                node.is_irregular = items.iter().any(|it| it.is_irregular);
            }
        }
        let mut merges = node.entries().iter().filter(|[key, _]| key.is_merge_key());
        if !(merges.clone()).all(|[_, it]| it.merged().iter().all(|it| it.is_mapping())) {
            return Err("`<<` needs a mapping, or a list of mappings".to_owned());
        }
        // As in `[key: value]`.
        let lacks_braces = node.is_flow()
            && (node.entries().last()).is_some_and(|[_, last]| last.span.end == node.span.end);
        node.is_irregular |= lacks_braces
            || node.items().iter().any(|item| item.span.is_empty())
            || merges.any(|[_, value]| value.ends_in_a_block_scalar())
            || !(node.entries().iter()).all(|[key, _]| self.is_simple_key(key));
        Ok(())
    }

    fn is_simple_key(&self, key: &Node) -> bool {
        let (before, after) = (
            self.text.get(..key.span.start),
            self.text.get(key.span.end..),
        );
        key.text().is_some()
            && !key.has_links
            && before.is_some_and(|it| !it.trim_end_matches([' ', '\t']).ends_with('?'))
            && after.is_some_and(|it| it.trim_ascii_start().starts_with(':'))
    }

    fn has_bracket(&self, at: usize) -> bool {
        matches!(self.text.as_bytes().get(at), Some(b'[' | b'{'))
    }

    fn end_of_word(&self, start: usize) -> usize {
        let rest = self.text.get(start..).unwrap_or_default();
        start + rest.find([' ', '\t', '\r', '\n']).unwrap_or(rest.len())
    }
}

/// Tags count as they do in kubectl, where one that it does not know makes a value text.
fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Kind {
    let name = tag.and_then(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:"));
    let is_plain = match name.as_deref() {
        Some("null" | "bool" | "int" | "float" | "merge") => true,
        _ if tag.is_some_and(|tag| tag.original() != "!" || text != "<<") => false,
        _ => matches!(style, ScalarStyle::Plain { .. }),
    };
    let text = match style {
        ScalarStyle::Plain { implicit: true, .. } => "".into(),
        _ if name.as_deref() == Some("binary") => {
            decode_base64(text).as_deref().unwrap_or(text).into()
        }
        _ => text.into(),
    };
    Kind::Scalar {
        text,
        is_plain,
        is_block: matches!(
            style,
            ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. }
        ),
    }
}

/// Where the first `|` or `>` stands that is not in a comment.
fn block_header_in(text: &str) -> usize {
    let mut in_comment = false;
    let is_header = |byte| {
        in_comment = byte == b'#' || in_comment && !matches!(byte, b'\r' | b'\n');
        !in_comment && matches!(byte, b'|' | b'>')
    };
    text.bytes().position(is_header).unwrap_or_default()
}

fn range(span: &Span) -> Range<usize> {
    span.byte_range().unwrap_or_default()
}

fn too_deep() -> String {
    format!("nested deeper than the limit of {DEEPEST}")
}

fn place(marker: &Marker) -> String {
    format!("line {}, column {}", marker.line(), marker.col() + 1)
}
