//! The parser in the AWS SDK for Go v2, which skips any line that it does not understand.

use super::{Ini, lines, split_pair, trim};

const BLANKS: [char; 2] = [' ', '\t'];

/// What the last key makes of an indented line.
#[derive(Clone, Copy)]
enum LastKey {
    None,
    /// An indented `key = value` is a key of its own. Any other indented line continues the value.
    WithValue,
    /// An indented `key = value` is nested under it. This is the index of the entry for those.
    Empty(Option<usize>),
}

#[inline]
pub(super) fn parse<'a>(ini: &mut Ini<'a>, text: &'a str) {
    let mut last_key = LastKey::None;
    for raw in lines(text) {
        let line = trim(raw);
        if line.is_empty() || raw.trim_start_matches(BLANKS).starts_with(['#', ';']) {
            continue;
        }
        if let Some(name) = section_name(line) {
            ini.add_section(name);
            last_key = LastKey::None;
            continue;
        }
        // The SDK removes the comment before the quotes, but after them if the line is indented.
        let (key, value) = if raw.starts_with(BLANKS) {
            match (split_pair(line), last_key) {
                (Some(_), LastKey::Empty(block)) => {
                    last_key = LastKey::Empty(nest(ini, text, block, line));
                    continue;
                }
                (Some((key, value)), _) => (key, trim(without_comment(unquoted(value)))),
                (None, LastKey::WithValue) => {
                    ini.continue_value(text, line);
                    continue;
                }
                (None, _) => continue,
            }
        } else {
            match split_pair(without_comment(raw)) {
                Some((key, value)) => (key, unquoted(value)),
                None => continue,
            }
        };
        ini.add_entry(key, value);
        last_key = if key.is_empty() || ini.sections.is_empty() {
            LastKey::None
        } else if value.is_empty() {
            LastKey::Empty(None)
        } else {
            LastKey::WithValue
        };
    }
}

/// Adds `line` to the last key's nested lines, and returns the index of the entry that holds them.
/// The key's own value stays empty, so it is repeated after that entry.
fn nest<'a>(
    ini: &mut Ini<'a>,
    text: &'a str,
    block: Option<usize>,
    line: &'a str,
) -> Option<usize> {
    let block = block.or_else(|| {
        let &(key, empty) = ini.entries.last()?;
        ini.add_entry(key, empty);
        ini.entries.len().checked_sub(2)
    })?;
    let (_, nested) = ini.entries.get_mut(block)?;
    *nested = super::span(text, nested, line);
    Some(block)
}

/// Whether a header is `name`. The blanks after a header's first word count as one space.
pub(super) fn is_named(header: &str, name: &str) -> bool {
    let Some((kind, name)) = name.split_once(' ') else {
        return header == name;
    };
    let rest = header.strip_prefix(kind);
    rest.and_then(|rest| rest.strip_prefix(BLANKS))
        .is_some_and(|rest| rest.trim_start_matches(BLANKS) == name)
}

/// In a header, `#` or `;` starts a comment anywhere, even between the brackets.
#[inline]
fn section_name(line: &str) -> Option<&str> {
    let rest = line.strip_prefix('[')?;
    let end = memchr::memchr2(b'#', b';', rest.as_bytes()).unwrap_or(rest.len());
    Some(trim(trim(rest.get(..end)?).strip_suffix(']')?))
}

#[inline]
fn without_comment(text: &str) -> &str {
    let starts_a_comment = |pair: &[u8]| matches!(pair, [b' ' | b'\t', b'#' | b';']);
    let comment = memchr::memchr2(b'#', b';', text.as_bytes())
        .and_then(|_| text.as_bytes().windows(2).position(starts_a_comment));
    comment.and_then(|at| text.get(..at)).unwrap_or(text)
}

#[inline]
fn unquoted(value: &str) -> &str {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(value)
}
