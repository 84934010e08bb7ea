//! Changes to a text that follow its layout: indents, line ends, commas and dashes.

use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;

use super::tree::Node;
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

pub(super) struct Splicer<'a> {
    text: &'a str,
    pub(super) splices: Vec<Splice>,
}

impl<'a> Splicer<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let splices = Vec::new();
        Self { text, splices }
    }

    pub(super) fn source(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default()
    }

    pub(super) fn replace(&mut self, range: Range<usize>, text: String) {
        self.splices.push(Splice { range, text });
    }

    /// Removes the space before it too.
    pub(super) fn remove_word(&mut self, word: Range<usize>) {
        let space = usize::from(self.source(0..word.start).ends_with(' '));
        self.replace(word.start - space..word.end, String::new());
    }

    /// Joins the lines of an entry that will stand where `key` does.
    pub(super) fn indented_like(&self, key: &Node, lines: &[String]) -> String {
        match lines {
            [line] => line.clone(),
            _ => lines.join(&self.new_line_like(key)),
        }
    }

    /// Adds an entry before the one at `index`, or else after the last.
    pub(super) fn insert_entry(&mut self, mapping: &Node, index: usize, lines: &[String]) {
        let entries = mapping.entries();
        let Some([key, value]) = entries.get(index).or(entries.last()) else {
            return;
        };
        let entry = self.indented_like(key, lines);
        let (separator, end) = if mapping.is_flow() {
            (", ".to_owned(), value.span.end)
        } else {
            (self.new_line_like(key), self.line_end(value.span.end))
        };
        if index < entries.len() {
            self.replace(key.span.start..key.span.start, entry + &separator);
        } else {
            self.replace(end..end, separator + &entry);
        }
    }

    /// Whether [`Self::replace_items`] can tell where each item of the list starts and ends.
    pub(super) fn can_replace_items(&self, list: &Node) -> bool {
        let has_its_own_lines = |item: &Rc<Node>| {
            let line = self.line_start(item.span.start);
            self.dash_of(item).is_some_and(|dash| dash >= line) && !item.ends_in_a_block_scalar()
        };
        list.is_flow() || list.items().iter().all(has_its_own_lines)
    }

    pub(super) fn replace_items(&mut self, list: &Node, removed: Range<usize>, new: &[Value]) {
        if list.is_flow() {
            self.flow_items(list.items(), removed, new);
        } else {
            self.block_items(list.items(), removed, new);
        }
    }

    /// Each line goes with the line end before it, as the last line may have none after it.
    fn block_items(
        &mut self,
        items: &[Rc<Node>],
        removed: Range<usize>,
        inserted: &[Value],
    ) -> Option<()> {
        let first = items.first()?;
        let dash = self.dash_of(first)?;
        let (indent, newline) = (
            self.source(self.line_start(dash)..dash),
            self.newline_at(dash),
        );
        let start_of = |this: &Self, item: &Node| {
            let dash = this.dash_of(item)?;
            Some((this.line_start(dash)).saturating_sub(this.newline_at(dash).len()))
        };
        let at = match items.get(removed.start) {
            Some(item) => start_of(self, item)?,
            None => self.end_of_last_line(items.last()?),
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
                start_of(self, item)?..self.end_of_last_line(item),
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
        let before_last = self.source(0..last.span.start);
        let is_one_a_line = before_last.trim_end_matches([' ', '\t']).ends_with('\n');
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

    /// Where the item's dash is, unless something else starts that line. Blank lines and comments
    /// can stand between the two.
    fn dash_of(&self, item: &Node) -> Option<usize> {
        let mut end = item.span.start;
        loop {
            let start = self.line_start(end);
            let line = self.source(start..end);
            match line.split('#').next()?.trim() {
                "-" => return Some(start + line.find('-')?),
                "" => end = start.checked_sub(1)?,
                _ => return None,
            }
        }
    }

    /// A block scalar's span takes in the line ends after it.
    fn end_of_last_line(&self, node: &Node) -> usize {
        let length = self.source(node.span.clone()).trim_end().len();
        self.line_end(node.span.start + length)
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
        // The first line has no line end before it.
        let end = match self.line_start(at) {
            0 => self.text.find('\n').map_or(0, |end| end + 1),
            start => start,
        };
        if self.source(0..end).ends_with("\r\n") {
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
