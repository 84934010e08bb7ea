//! The least change to a text that gives a node a new meaning.

use std::ops::Range;
use std::rc::Rc;

use serde_json::{Map, Value};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::tree::{Kind, Node};
use super::write;

pub(crate) struct Splice {
    pub(crate) range: Range<usize>,
    pub(crate) text: String,
}

pub(crate) fn apply(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for splice in splices {
        result.push_str(text.get(done..splice.range.start).unwrap_or_default());
        result.push_str(&splice.text);
        done = splice.range.end;
    }
    result + text.get(done..).unwrap_or_default()
}

/// `None` if the change would have to go through an anchor, an alias or a merge key.
pub(crate) fn patch(text: &str, node: &Node, wanted: &Value) -> Option<Vec<Splice>> {
    let mut patcher = Patcher {
        text,
        splices: Vec::new(),
    };
    patcher.node(node, wanted, false)?;
    Some(patcher.splices)
}

struct Patcher<'a> {
    text: &'a str,
    splices: Vec<Splice>,
}

impl Patcher<'_> {
    fn node(&mut self, node: &Node, wanted: &Value, in_flow: bool) -> Option<()> {
        if node.to_json() == *wanted {
            return Some(());
        }
        if node.is_shared {
            return None;
        }
        match (&node.kind, wanted) {
            (Kind::Mapping { .. }, Value::Object(wanted)) if !node.entries().is_empty() => {
                self.mapping(node, wanted)?;
            }
            (Kind::Sequence { items, .. }, Value::Array(list))
                if items.is_empty() || list.is_empty() && node.is_flow() =>
            {
                self.replace(node.span.clone(), write::flow(wanted));
            }
            (Kind::Sequence { items, is_flow }, Value::Array(wanted)) if !wanted.is_empty() => {
                self.sequence(items, wanted, *is_flow)?;
            }
            (Kind::Scalar { is_plain, .. }, Value::String(new)) if !node.span.is_empty() => {
                let is_single_quoted = node.source(self.text).starts_with('\'');
                let text = match write::block(wanted).concat() {
                    plain if is_single_quoted && plain == *new => format!("'{new}'"),
                    plain
                        if *is_plain
                            && !(in_flow && (node.to_json().is_null() || new.contains(':'))) =>
                    {
                        plain
                    }
                    _ => write::flow(wanted),
                };
                self.replace(node.span.clone(), text);
            }
            _ => return None,
        }
        Some(())
    }

    fn mapping(&mut self, node: &Node, wanted: &Map<String, Value>) -> Option<()> {
        let is_flow = node.is_flow();
        let mut added = wanted.iter().filter(|(key, _)| node.get(key).is_none());
        let render = |this: &Self, at: &Node, key: &str, value| {
            if is_flow {
                format!("{}: {}", write::flow(&key.into()), write::flow(value))
            } else {
                write::entry(key, value).join(&this.new_line_like(at))
            }
        };
        for [key, value] in node.entries() {
            let name = key.text()?;
            let replacement = match wanted.get(name) {
                _ if name == "<<" => continue,
                Some(new) if self.node(value, new, is_flow).is_some() => continue,
                // Its kind changes, as from `null` to a list.
                Some(new) if value.text().is_some() => (name, new),
                Some(_) => return None,
                // Keys are only ever swapped, as a token is for a plugin, or emptied.
                None => added
                    .next()
                    .map_or((name, &Value::Null), |(name, new)| (name, new)),
            };
            if value.is_shared {
                return None;
            }
            let text = render(self, key, replacement.0, replacement.1);
            self.replace(key.span.start..value.span.end, text);
        }
        // Before the first key, where no comment or block of text can be in the way.
        let [first, _] = node.entries().first()?;
        for (name, new) in added {
            let separator = if is_flow {
                ", ".to_owned()
            } else {
                self.new_line_like(first)
            };
            let text = render(self, first, name, new) + &separator;
            self.replace(first.span.start..first.span.start, text);
        }
        let inherited_stay = |(key, new): (&String, &Value)| {
            node.entries()
                .iter()
                .any(|[own, _]| own.text() == Some(key))
                || node.get(key).is_none_or(|old| old.to_json() == *new)
        };
        wanted.iter().all(inherited_stay).then_some(())
    }

    /// Adds and removes single items, so that those that stay keep their lines and comments.
    fn sequence(&mut self, items: &[Rc<Node>], wanted: &[Value], is_flow: bool) -> Option<()> {
        let old: Vec<_> = items
            .iter()
            .map(|item| item.to_json().to_string())
            .collect();
        let new: Vec<_> = wanted.iter().map(Value::to_string).collect();
        for change in capture_diff_slices(Algorithm::Myers, &old, &new) {
            let (tag, old, new) = change.as_tag_tuple();
            let (removed, inserted) = (items.get(old.clone())?, wanted.get(new)?);
            match (tag, removed, inserted) {
                (DiffTag::Equal, ..) => {}
                _ if items.iter().any(|item| item.is_shared) => return None,
                (_, [item], [value]) if self.node(item, value, is_flow).is_some() => {}
                _ if is_flow => self.flow_items(items, old, inserted)?,
                _ => self.block_items(items, old, inserted)?,
            }
        }
        Some(())
    }

    /// Each line goes with the line end before it, as the last line may have none after it.
    fn block_items(
        &mut self,
        items: &[Rc<Node>],
        removed: Range<usize>,
        inserted: &[Value],
    ) -> Option<()> {
        let first = items.first()?.span.start;
        let indent = self
            .text
            .get(self.line_start(first)..first)?
            .trim_end()
            .strip_suffix('-')
            .filter(|it| it.trim().is_empty())?;
        let newline = self.newline_at(first);
        let start_of =
            |this: &Self, item: &Node| this.line_start(item.span.start).checked_sub(newline.len());
        let at = match items.get(removed.start) {
            Some(item) => start_of(self, item)?,
            None => self.line_end(items.last()?.span.end),
        };
        let lines = inserted
            .iter()
            .flat_map(|value| write::block(&Value::Array(vec![value.clone()])));
        self.replace(
            at..at,
            lines
                .map(|line| [newline, indent, &line].concat())
                .collect(),
        );
        for item in items.get(removed)? {
            self.replace(
                start_of(self, item)?..self.line_end(item.span.end),
                String::new(),
            );
        }
        Some(())
    }

    /// An item goes with the comma after it, or at the end of the list with the one before.
    fn flow_items(
        &mut self,
        items: &[Rc<Node>],
        removed: Range<usize>,
        inserted: &[Value],
    ) -> Option<()> {
        let last = items.last()?;
        let is_one_a_line = self
            .text
            .get(self.line_start(last.span.start)..last.span.start)?
            .trim()
            .is_empty();
        let separator = if is_one_a_line {
            format!(",{}", self.new_line_like(last))
        } else {
            ", ".to_owned()
        };
        let inserted: Vec<_> = inserted.iter().map(write::flow).collect();
        let kept_before = removed.start.checked_sub(1).and_then(|at| items.get(at));
        let (range, text) = match (items.get(removed.end), kept_before) {
            (Some(next), _) => (
                items.get(removed.start)?.span.start..next.span.start,
                inserted
                    .iter()
                    .flat_map(|it| [it.as_str(), &separator])
                    .collect(),
            ),
            (None, Some(before)) => (
                before.span.end..last.span.end,
                inserted
                    .iter()
                    .flat_map(|it| [separator.as_str(), it])
                    .collect(),
            ),
            (None, None) => (
                items.first()?.span.start..last.span.end,
                inserted.join(&separator),
            ),
        };
        self.replace(range, text);
        Some(())
    }

    fn replace(&mut self, range: Range<usize>, text: String) {
        self.splices.push(Splice { range, text });
    }

    fn line_start(&self, at: usize) -> usize {
        self.text
            .get(..at)
            .and_then(|before| before.rfind('\n'))
            .map_or(0, |end| end + 1)
    }

    fn line_end(&self, at: usize) -> usize {
        self.text
            .get(at..)
            .and_then(|after| after.find(['\r', '\n']))
            .map_or(self.text.len(), |length| at + length)
    }

    fn newline_at(&self, at: usize) -> &'static str {
        let before = self.text.get(..self.line_start(at)).unwrap_or_default();
        if before.ends_with("\r\n") {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// A line end, and the indent that leads to the column of `node`.
    fn new_line_like(&self, node: &Node) -> String {
        let column = node.span.start - self.line_start(node.span.start);
        format!("{}{:column$}", self.newline_at(node.span.start), "")
    }
}
