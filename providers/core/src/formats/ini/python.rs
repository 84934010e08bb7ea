//! Python's `configparser`.

use std::collections::HashSet;

use super::{Ini, SyntaxError, lines, split_pair, trim};

#[inline]
pub(super) fn parse<'a>(ini: &mut Ini<'a>, text: &'a str) -> Result<(), SyntaxError> {
    let mut names = HashSet::with_capacity(ini.sections.capacity());
    // The indent of the last key. A line that is indented further continues its value.
    let mut key_indent = None;
    for (number, raw) in lines(text).enumerate() {
        let line = trim(raw);
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        let indent = match line.as_ptr().addr() - raw.as_ptr().addr() {
            0 => 0,
            _ => raw.chars().take_while(|c| c.is_whitespace()).count(),
        };
        let problem = if key_indent.is_some_and(|key_indent| indent > key_indent) {
            ini.continue_value(text, line);
            None
        } else if let Some(name) = section_name(line) {
            key_indent = None;
            ini.add_section(name);
            (!names.insert(name) && name != "DEFAULT").then_some("this section appears twice")
        } else if let Some((key, value)) = split_pair(line) {
            key_indent = Some(indent);
            let problem = problem_with_key(ini, key);
            ini.add_entry(key, value);
            problem
        } else {
            Some("expected `key = value` or `[section]`")
        };
        if let Some(problem) = problem {
            let line = number + 1;
            return Err(SyntaxError { line, problem });
        }
    }
    Ok(())
}

/// All that is between the first and the last bracket, spaces included.
#[inline]
fn section_name(line: &str) -> Option<&str> {
    let (name, _) = line.strip_prefix('[')?.rsplit_once(']')?;
    Some(name).filter(|name| !name.is_empty())
}

#[inline]
fn problem_with_key(ini: &Ini, key: &str) -> Option<&'static str> {
    let Some((_, range)) = ini.sections.last() else {
        return Some("this key stands before the first [section]");
    };
    if key.is_empty() {
        return Some("this value has no key");
    }
    // Real sections are short; the bound keeps a hostile one from taking quadratic time.
    (ini.entries.iter().rev().take(range.len().min(100)))
        .any(|(earlier, _)| earlier.eq_ignore_ascii_case(key))
        .then_some("this key appears twice in its section")
}
