//! INI files, read by the rules of the tool that owns them.
//!
//! General INI crates differ from these tools in ways that change which keys an AWS profile has.
//!
//! The parser is `#[inline]` so that it is compiled with the EKS crate, which is optimised for
//! speed while this one is optimised for size.

use std::collections::HashSet;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Python's `configparser`, as in the AWS CLI and `az`: a repeated section or key is an
    /// error, `[DEFAULT]` is inherited, any indented line continues a value, and a value keeps
    /// what looks like a comment.
    Python,
    /// The AWS SDK for Go: the last of repeated keys wins, invalid lines are skipped,
    /// and a value loses its comment and its quotes.
    Go,
}

pub struct Ini<'a> {
    syntax: Syntax,
    sections: Vec<(&'a str, Range<usize>)>,
    /// A value that continues on indented lines includes them unchanged.
    entries: Vec<(&'a str, &'a str)>,
}

/// Gives the line's number but not its text, which may hold a secret.
#[derive(Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub line: usize,
    pub problem: &'static str,
}

/// The keys of one section. If a key is repeated, the one that takes precedence is first.
#[derive(Clone, Default)]
pub struct Section<'a>(Vec<(&'a str, &'a str)>);

/// A value that the next line may continue.
struct OpenValue {
    start: usize,
    indent: usize,
    is_nested: bool,
}

impl<'a> Ini<'a> {
    #[inline]
    pub fn parse(text: &'a str, syntax: Syntax) -> Result<Self, SyntaxError> {
        // Allocate once: growing would copy, and page faults cost more than the parsing does.
        let expected = |mark| {
            memchr::memchr_iter(mark, text.as_bytes())
                .count()
                .min(1 << 16)
        };
        let mut ini = Self {
            syntax,
            sections: Vec::with_capacity(expected(b'[')),
            entries: Vec::with_capacity(expected(b'=')),
        };
        let strict = syntax == Syntax::Python;
        let mut names = HashSet::with_capacity(ini.sections.capacity());
        let mut open: Option<OpenValue> = None;
        let mut end = 0;
        for (number, raw) in lines(text).enumerate() {
            end += raw.len();
            let line = trim(raw);
            if line.is_empty() || line.starts_with(['#', ';']) {
                continue;
            }
            let indent = line.as_ptr().addr() - raw.as_ptr().addr();
            let problem = if let Some(value) = open.as_ref().filter(|value| {
                indent > value.indent && (strict || value.is_nested && !line.starts_with('['))
            }) {
                if let Some((_, whole)) = ini.entries.last_mut() {
                    *whole = text.get(value.start..end).unwrap_or_default().trim_end();
                }
                None
            } else if let Some(name) = section_name(line) {
                open = None;
                ini.sections
                    .push((name, ini.entries.len()..ini.entries.len()));
                (!names.insert(name) && name != "DEFAULT").then_some("this section appears twice")
            } else if let Some((key, value)) = split_pair(raw) {
                open = Some(OpenValue {
                    start: end - value.len(),
                    indent,
                    is_nested: trim(value).is_empty(),
                });
                ini.add(trim(key), value)
            } else {
                Some("expected `key = value` or `[section]`")
            };
            if let Some(problem) = problem.filter(|_| strict) {
                let line = number + 1;
                return Err(SyntaxError { line, problem });
            }
        }
        Ok(ini)
    }

    /// Adds a key to the last section, and returns what Python would object to.
    #[inline]
    fn add(&mut self, key: &'a str, value: &'a str) -> Option<&'static str> {
        let Some((_, range)) = self.sections.last_mut() else {
            return Some("this key stands before the first [section]");
        };
        // Real sections are short; the bound keeps a hostile one from taking quadratic time.
        let repeated = (self.entries.iter().rev().take(range.len().min(100)))
            .any(|(earlier, _)| earlier.eq_ignore_ascii_case(key));
        range.end += 1;
        let value = match self.syntax {
            Syntax::Python => trim(value),
            Syntax::Go => without_comment_and_quotes(value),
        };
        self.entries.push((key, value));
        if key.is_empty() {
            Some("this value has no key")
        } else {
            repeated.then_some("this key appears twice in its section")
        }
    }

    pub fn section_names(&self) -> impl DoubleEndedIterator<Item = &'a str> {
        let names = self.sections.iter().map(|(name, _)| *name);
        names.filter(|name| self.syntax == Syntax::Go || *name != "DEFAULT")
    }

    pub fn section(&self, name: &str) -> Option<Section<'a>> {
        self.section_names().find(|known| *known == name)?;
        let inherited = (self.syntax == Syntax::Python).then_some("DEFAULT");
        let entries = [Some(name), inherited].into_iter().flat_map(|wanted| {
            (self.sections.iter().rev())
                .filter(move |(name, _)| Some(*name) == wanted)
                .filter_map(|(_, range)| self.entries.get(range.clone()))
                .flat_map(|entries| entries.iter().rev().copied())
        });
        Some(Section(entries.collect()))
    }
}

// The next three work on bytes. With a thousand profiles, `str`'s own methods take most of a call.

#[inline]
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
    let mut start = 0;
    (ends.chain([text.len()]))
        .filter_map(move |end| text.get(std::mem::replace(&mut start, end)..end))
}

#[inline]
fn trim(text: &str) -> &str {
    let text = text.trim_ascii();
    match text.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => text.trim(),
    }
}

#[inline]
fn split_pair(line: &str) -> Option<(&str, &str)> {
    let at = line.bytes().position(|byte| matches!(byte, b'=' | b':'))?;
    Some((line.get(..at)?, line.get(at + 1..)?))
}

#[inline]
fn section_name(line: &str) -> Option<&str> {
    let (name, _) = line.strip_prefix('[')?.rsplit_once(']')?;
    Some(trim(name)).filter(|name| !name.is_empty())
}

#[inline]
fn without_comment_and_quotes(value: &str) -> &str {
    let starts_a_comment = |pair: &[u8]| matches!(pair, [b' ' | b'\t', b'#' | b';']);
    let comment = memchr::memchr2(b'#', b';', value.as_bytes())
        .and_then(|_| value.as_bytes().windows(2).position(starts_a_comment));
    let value = trim(comment.and_then(|at| value.get(..at)).unwrap_or(value));
    let unquoted = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    unquoted('"').or_else(|| unquoted('\'')).unwrap_or(value)
}

impl<'a> Section<'a> {
    pub fn get(&self, key: &str) -> Option<&'a str> {
        let entry = self
            .0
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(key));
        entry.map(|(_, value)| *value)
    }

    /// A key on the indented lines under `outer =`.
    pub fn get_nested(&self, outer: &str, key: &str) -> Option<&'a str> {
        let mut pairs = self
            .get(outer)?
            .lines()
            .rev()
            .filter_map(|line| line.split_once('='));
        pairs.find_map(|(name, value)| (name.trim() == key).then(|| value.trim()))
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().map(|(key, _)| *key)
    }

    /// This section, with the keys that it lacks taken from `other`.
    pub fn over(mut self, other: &Self) -> Self {
        self.0.extend(&other.0);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str, syntax: Syntax) -> Result<Option<&str>, usize> {
        let ini = Ini::parse(text, syntax).map_err(|error| error.line)?;
        Ok(ini.section("a").and_then(|section| section.get("k")))
    }

    #[test]
    fn each_syntax_reads_as_its_tool_does() {
        #[rustfmt::skip]
        let cases = [
            ("[a]\nk = v", Ok(Some("v")), Some("v")),
            ("[a] # note\n  K: v  \n", Ok(Some("v")), Some("v")),
            ("[a]\nk = a=b:c", Ok(Some("a=b:c")), Some("a=b:c")),
            ("[a]\nk = v # note", Ok(Some("v # note")), Some("v")),
            ("[a]\nk = \"v\"", Ok(Some("\"v\"")), Some("v")),
            ("[a]\n# k = v\n; k = v", Ok(None), None),
            ("[a]\ns3 =\n  k = v\n", Ok(None), None),
            ("[a]\nj = 1\n  k = v\n", Ok(None), Some("v")),
            ("[DEFAULT]\nk = v\n[a]", Ok(Some("v")), None),
            ("[a]\nk = 1\nk = 2", Err(3), Some("2")),
            ("[a]\nk = 1\n[a]\nk = 2", Err(3), Some("2")),
            ("k = v\n[a]", Err(1), None),
            ("[a]\nwords\nk = v", Err(2), Some("v")),
        ];
        for (text, python, go) in cases {
            assert_eq!(value(text, Syntax::Python), python, "{text:?}");
            assert_eq!(value(text, Syntax::Go), Ok(go), "{text:?}");
        }
    }

    #[test]
    fn nested_keys_are_found_under_their_own_key() {
        let text = "[a]\nsts =\n  # x = 1\n  x = 2\nsso =\n  x = 3\n";
        for syntax in [Syntax::Python, Syntax::Go] {
            let section = Ini::parse(text, syntax).unwrap().section("a").unwrap();
            assert_eq!(section.get_nested("sts", "x"), Some("2"));
            assert_eq!(section.get_nested("sso", "x"), Some("3"));
        }
    }
}
