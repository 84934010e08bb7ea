//! INI files, read by the rules of the tool that owns them.
//!
//! General INI crates differ from these tools in ways that change which keys an AWS profile has.
//!
//! The parsers are `#[inline]` so that they are compiled with the EKS crate, which is optimised for
//! speed while this one is optimised for size.

mod go;
mod python;

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Python's `configparser`, as in the AWS CLI and `az`: a repeated section or key is an
    /// error, `[DEFAULT]` is inherited, any indented line continues a value, and a value keeps
    /// what looks like a comment.
    Python,
    /// The AWS SDK for Go: repeated sections are merged, the last of repeated keys wins, invalid
    /// lines are skipped, and a value loses its comment and its quotes.
    Go,
}

/// Every name, key and value is a slice of the text, so [`line_of`] can find its line.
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
        match syntax {
            Syntax::Python => python::parse(&mut ini, text)?,
            Syntax::Go => go::parse(&mut ini, text),
        }
        Ok(ini)
    }

    #[inline]
    fn add_section(&mut self, name: &'a str) {
        let end = self.entries.len();
        self.sections.push((name, end..end));
    }

    /// Adds a key to the last section, if there is one.
    #[inline]
    fn add_entry(&mut self, key: &'a str, value: &'a str) {
        if let Some((_, range)) = self.sections.last_mut() {
            range.end += 1;
            self.entries.push((key, value));
        }
    }

    /// Extends the last value to the end of `line`.
    fn continue_value(&mut self, text: &'a str, line: &'a str) {
        if let Some((_, value)) = self.entries.last_mut() {
            *value = span(text, value, line);
        }
    }

    pub fn section_names(&self) -> impl DoubleEndedIterator<Item = &'a str> {
        let names = self.sections.iter().map(|(name, _)| *name);
        names.filter(|name| self.syntax == Syntax::Go || *name != "DEFAULT")
    }

    pub fn section(&self, name: &str) -> Option<Section<'a>> {
        let sections = self.sections.iter().rev();
        let mut found: Vec<_> = (sections.clone())
            .filter(|(header, _)| match self.syntax {
                Syntax::Python => *header == name && name != "DEFAULT",
                Syntax::Go => {
                    header.as_bytes().last() == name.as_bytes().last() && go::is_named(header, name)
                }
            })
            .collect();
        found.first()?;
        if self.syntax == Syntax::Python {
            found.extend(sections.filter(|(header, _)| *header == "DEFAULT"));
        }
        let entries = (found.into_iter())
            .filter_map(|(_, range)| self.entries.get(range.clone()))
            .flat_map(|entries| entries.iter().rev().copied());
        Some(Section(entries.collect()))
    }
}

/// The number of the line on which `part` starts. `None` if it is not a slice of `text`.
pub fn line_of(text: &str, part: &str) -> Option<usize> {
    let before = text.get(..offset(text, part)?)?;
    (before.len() < text.len()).then(|| before.matches('\n').count() + 1)
}

fn offset(text: &str, part: &str) -> Option<usize> {
    part.as_ptr().addr().checked_sub(text.as_ptr().addr())
}

/// The text from the start of one of its slices to the end of a later one.
fn span<'a>(text: &'a str, first: &'a str, last: &str) -> &'a str {
    let whole = || text.get(offset(text, first)?..offset(text, last)? + last.len());
    whole().unwrap_or(first)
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
    Some((trim(line.get(..at)?), trim(line.get(at + 1..)?)))
}

impl<'a> Section<'a> {
    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.entries(key).next().map(|(_, value)| value)
    }

    /// The key as the file has it, for [`line_of`].
    pub fn key(&self, key: &str) -> Option<&'a str> {
        self.entries(key).next().map(|(key, _)| key)
    }

    fn entries(&self, key: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        (self.0.iter().copied()).filter(move |(name, _)| name.eq_ignore_ascii_case(key))
    }

    /// A key on the indented lines under `outer =`.
    pub fn get_nested(&self, outer: &str, key: &str) -> Option<&'a str> {
        let (_, nested) = self.entries(outer).find(|(_, value)| !value.is_empty())?;
        let mut pairs = nested.lines().rev().filter_map(|line| line.split_once('='));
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
            ("[ a ]\nk = v", Ok(None), Some("v")),
            ("[a] ; see [b]\nk = v", Ok(None), Some("v")),
            ("[a] old\nk = v", Ok(Some("v")), None),
            ("[a]\n[b #old]\nk = v", Ok(None), Some("v")),
            ("[a]\nj = 1\n  [b]\nk = v", Ok(Some("v")), None),
            ("[a]\nk = v\n  more", Ok(Some("v\n  more")), Some("v\n  more")),
            ("[a]\nk =\n  j = v", Ok(Some("\n  j = v")), Some("")),
            ("[a]\n j =\n k = v", Ok(Some("v")), None),
            ("[a]\nj = # note\n  k = v", Ok(None), None),
            ("[a]\nj = ''\n  k = v", Ok(None), None),
            ("[a]\n  k = 'v' # note", Ok(Some("'v' # note")), Some("'v'")),
            ("[a]\n j = 1\n\u{A0}k = v", Ok(Some("v")), Some("v")),
        ];
        for (text, python, go) in cases {
            assert_eq!(value(text, Syntax::Python), python, "{text:?}");
            assert_eq!(value(text, Syntax::Go), Ok(go), "{text:?}");
        }
    }

    #[test]
    fn a_key_knows_its_line() {
        let text = "[a]\n\nj = 1\nK = 2";
        let section = Ini::parse(text, Syntax::Go).unwrap().section("a").unwrap();
        assert_eq!(line_of(text, section.key("k").unwrap()), Some(4));
        assert_eq!(line_of(text, &String::from("K")), None);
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
