//! Decoding text, and making it safe to print.

use std::collections::BTreeMap;
use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::{Shell, Size, spelling};

/// How a file was saved, so that it can be written back the same way.
#[derive(Clone, Copy)]
pub struct Encoding {
    encoding: &'static encoding_rs::Encoding,
    has_bom: bool,
}

impl Encoding {
    /// Decodes UTF-8, or UTF-16 that starts with a byte-order mark. Line ends stay as they are.
    /// `None` if any byte is invalid.
    pub fn detect(bytes: impl AsRef<[u8]>) -> Option<(String, Self)> {
        let bytes = bytes.as_ref();
        let (text, encoding, had_errors) = UTF_8.decode(bytes);
        let has_bom = encoding != UTF_8 || text.len() < bytes.len();
        (!had_errors).then(|| (text.into_owned(), Self { encoding, has_bom }))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let text = [if self.has_bom { "\u{FEFF}" } else { "" }, text].concat();
        // encoding_rs reads UTF-16 but does not write it.
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes()
        }
    }
}

/// Decodes as [`Encoding::detect`] does, and turns all line ends into `\n`.
pub fn decode(bytes: Vec<u8>) -> Option<String> {
    let (text, _) = Encoding::detect(bytes)?;
    Some(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text
    })
}

/// Parses JSON that may hold secrets. The error says what is wrong and quotes no value.
pub fn parse_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, String> {
    Size::check_json(json)?;
    serde_json::from_slice(json).map_err(|error| {
        let place = format!("line {}, column {}", error.line(), error.column());
        // serde_json gives a missing field's name only in its message. If that message changes,
        // only our wording gets less exact.
        let said = error.to_string();
        if json.trim_ascii().is_empty() {
            "it is empty".to_owned()
        } else if let Some(rest) = said.strip_prefix("missing field `") {
            let object: BTreeMap<String, &RawValue> =
                serde_json::from_slice(json).unwrap_or_default();
            lacks_key(rest.split('`').next().unwrap_or(rest), object.keys())
        } else if error.is_data() {
            format!("it has an unexpected value at {place}")
        } else {
            format!("it is not valid JSON ({place})")
        }
    })
}

/// Says that an object with `keys` has none that is `wanted`, and which of them was meant as it.
pub fn lacks_key<'a>(wanted: &str, keys: impl Iterator<Item = &'a String>) -> String {
    let others = keys.map(String::as_str).filter(|key| *key != wanted);
    match spelling::nearest(wanted, others) {
        Some(near) => format!("it has no `{wanted}`, but has `{near}`"),
        None => format!("it has no `{wanted}`"),
    }
}

/// Replaces control characters, line separators and bidirectional marks with a space.
pub fn printable(text: &str) -> String {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    let pieces: Vec<&str> = text.split(is_unsafe).filter(|p| !p.is_empty()).collect();
    pieces.join(" ")
}

/// Makes untrusted text safe for one line of a terminal, and cuts it at 1,000 characters.
pub fn one_line(text: &str) -> String {
    const LONGEST: usize = 1000;
    let mut line = printable(text).trim().to_owned();
    if let Some((cut, _)) = line.char_indices().nth(LONGEST) {
        line.truncate(cut);
        line.push('…');
    }
    line
}

/// Like `a, b, c and 12 more`, with no more than `shown` of the items.
pub fn some_of(items: &[impl AsRef<str>], shown: usize) -> String {
    let first: Vec<_> = items.iter().take(shown).map(AsRef::as_ref).collect();
    match items.len() - first.len() {
        0 => first.join(", "),
        rest => format!("{} and {rest} more", first.join(", ")),
    }
}

/// A path as people write it. Resolving one on Windows puts `\\?\` before it.
pub fn shown_path(path: &Path) -> String {
    let text = path.to_string_lossy();
    match text.strip_prefix(r"\\?\UNC\") {
        Some(share) => format!(r"\\{share}"),
        None => text.trim_start_matches(r"\\?\").to_owned(),
    }
}

/// Quotes a word of a command that a hint asks the user to paste into a shell.
pub fn shell_word(word: &str) -> String {
    Shell::NATIVE.word(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_reads_alike_and_is_written_back_unchanged() {
        let windows = "aé\r\nb\r\n";
        let marked = format!("\u{FEFF}{windows}");
        let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| -> Vec<u8> {
            text.encode_utf16().flat_map(unit).collect()
        };
        for bytes in [
            windows.into(),
            marked.clone().into(),
            "aé\rb\r".into(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
        ] {
            let (text, encoding) = Encoding::detect(&bytes).unwrap();
            assert_eq!(encoding.encode(&text), bytes);
            assert_eq!(decode(bytes).as_deref(), Some("aé\nb\n"));
        }
    }

    #[test]
    fn broken_encodings_are_not_guessed_at() {
        assert_eq!(decode(b"caf\xe9".into()), None);
        assert_eq!(decode(b"\xff\xfea\0b".into()), None);
        assert_eq!(decode(b"\xff\xfe\0\xd8".into()), None);
        // UTF-16 without its byte-order mark.
        assert_eq!(decode(b"a\0\xe9\0".into()), None);
    }

    #[test]
    fn json_errors_quote_no_value() {
        let problem = parse_json::<u8>(br#""hunter2""#).unwrap_err();
        assert_eq!(problem, "it has an unexpected value at line 1, column 9");
        let problem = parse_json::<std::ops::Range<u8>>(br#"{"start": 1}"#).unwrap_err();
        assert_eq!(problem, "it has no `end`");
    }

    #[test]
    fn one_line_has_no_escapes_or_line_ends() {
        assert_eq!(one_line("a\r\nb\x1b[2Jc\u{202E}d\n"), "a b [2Jc d");
        assert_eq!(one_line(&"é".repeat(5000)).chars().count(), 1001);
    }
}
