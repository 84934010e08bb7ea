//! YAML as kubectl's library reads it: with the types of YAML 1.1, and only if it has a JSON form.

use std::ops::Range;
use std::rc::Rc;

use super::tree::{Kind, Node};
use crate::formats::shape::{Document, Typed};

impl Document for Node {
    fn typed(&self) -> Typed<'_, Self> {
        match &self.resolved().kind {
            Kind::Scalar { text, is_plain, .. } => match &**text {
                text if !is_plain => Typed::Text(text),
                "" | "~" | "null" | "Null" | "NULL" => Typed::Null,
                text if BOOLEANS.contains(&text) => Typed::Boolean,
                text if is_a_number(text) => Typed::Number,
                text => Typed::Text(text),
            },
            Kind::Sequence { items, .. } => Typed::List(items.iter().map(|it| &**it).collect()),
            _ => Typed::Map(self.fields().into_iter().collect()),
        }
    }
}

const BOOLEANS: [&str; 22] = [
    "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE", "n", "N", "no", "No",
    "NO", "off", "Off", "OFF", "false", "False", "FALSE",
];

fn is_a_number(text: &str) -> bool {
    let is_a_float = |text: &str| text.parse().is_ok_and(f64::is_finite);
    match text.as_bytes() {
        [b'0'..=b'9', ..] | [b'+' | b'-', b'0'..=b'9' | b'.' | b'_', ..] => {}
        [b'.', ..] => return is_a_float(text) || is_not_finite(text),
        _ => return false,
    }
    let text = text.replace('_', "").to_ascii_lowercase();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let is_an_integer = |(prefix, radix)| {
        let digits = unsigned.strip_prefix(prefix);
        digits.is_some_and(|it| !it.starts_with('+') && u64::from_str_radix(it, radix).is_ok())
    };
    let radixes = [("0x", 16), ("0o", 8), ("0b", 2)];
    is_a_float(&text) || is_not_finite(&text) || radixes.into_iter().any(is_an_integer)
}

fn is_not_finite(text: &str) -> bool {
    [".inf", ".Inf", ".INF"].contains(&text.strip_prefix(['+', '-']).unwrap_or(text))
        || [".nan", ".NaN", ".NAN"].contains(&text)
}

/// Where `text` has something that kubectl's parser refuses and this one takes, and what it is.
pub(crate) fn refused_by_go(text: &str, root: &Node) -> Option<(usize, &'static str)> {
    let is_forbidden = |c: char| {
        c.is_control() && !"\t\n\r\u{85}".contains(c) || matches!(c, '\u{fffe}' | '\u{ffff}')
    };
    let is_an_indent = |at: &usize| {
        let before = text.get(..*at).unwrap_or_default();
        let starts_a_line = |text: &str| text.is_empty() || text.ends_with(['\n', '\r']);
        let before_a_dash = before.trim_end_matches(' ').strip_suffix('-');
        starts_a_line(before_a_dash.map_or(before, |it| it.trim_end_matches(' ')))
            && !is_inside_a_value(root, *at)
    };
    let tab = || text.match_indices('\t').map(|it| it.0).find(is_an_indent);
    (text
        .find(is_forbidden)
        .map(|at| (at, "a control character")))
    .or_else(|| Some((tab()?, "a tab where only spaces may be")))
    .or_else(|| {
        let at = text.get(..root.span.start)?.find("%YAML 1.2")?;
        Some((at, "a %YAML directive for version 1.2"))
    })
    .or_else(|| refused_in(text, root, false))
}

/// Whether `at` is in a scalar or between brackets, where indentation means nothing.
fn is_inside_a_value(node: &Node, at: usize) -> bool {
    match &node.kind {
        Kind::Sequence { items, is_flow } | Kind::Mapping { items, is_flow } if !is_flow => {
            let next = items.partition_point(|it| it.span.end <= at);
            items.get(next).is_some_and(|it| is_inside_a_value(it, at))
        }
        _ => node.span.contains(&at),
    }
}

fn refused_in(text: &str, node: &Node, in_flow: bool) -> Option<(usize, &'static str)> {
    let source = |span: &Range<usize>| text.get(span.clone()).unwrap_or_default();
    let is_in_a_name = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    let anchor = node.anchor.as_ref().map(|it| source(&it.span));
    let mut keys = node.entries().iter().map(|[key, _]| key);
    let what = match &node.kind {
        _ if anchor.is_some_and(|it| !it.chars().skip(1).all(is_in_a_name)) => {
            "an anchor whose name has more than letters, digits, - and _"
        }
        Kind::Alias(_) | Kind::Scalar { is_block: true, .. } => return None,
        Kind::Scalar { text, is_plain, .. } => match source(&node.span) {
            _ if *is_plain && is_not_finite(text) => "an unquoted .inf or .nan",
            _ if *is_plain && in_flow && text.contains('?') => "an unquoted ? inside [] or {}",
            quoted
                if !is_plain
                    && quoted.ends_with('"')
                    && quoted.replace(r"\\", "").contains(r"\/") =>
            {
                r"the escape \/"
            }
            _ => return None,
        },
        Kind::Sequence { items, is_flow } | Kind::Mapping { items, is_flow } => {
            let is_unusable = |key: &&Rc<Node>| {
                key.text().is_none()
                    || matches!(key.typed(), Typed::Null)
                    || *is_flow && source(&key.span).contains(['\n', '\r'])
            };
            return match keys.find(is_unusable) {
                Some(key) => Some((key.span.start, "a key that is not text on one line")),
                None => items.iter().find_map(|it| refused_in(text, it, *is_flow)),
            };
        }
    };
    Some((node.span.start, what))
}
