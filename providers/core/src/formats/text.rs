//! Reading text as people and programs really write it, and making it safe to print.

use serde::de::DeserializeOwned;

/// How a text was saved.
#[derive(Clone, Copy)]
pub struct Encoding {
    /// How a UTF-16 unit becomes bytes. `None` is UTF-8.
    utf16: Option<fn(u16) -> [u8; 2]>,
    has_mark: bool,
}

impl Encoding {
    /// Decodes UTF-8 or UTF-16, with or without a byte-order mark, and leaves line ends as they are.
    pub fn detect(bytes: Vec<u8>) -> Option<(String, Self)> {
        let (mut text, utf16) = match bytes.as_slice() {
            [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => (
                decode_utf16(&bytes, u16::from_le_bytes)?,
                Some(u16::to_le_bytes as _),
            ),
            [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => (
                decode_utf16(&bytes, u16::from_be_bytes)?,
                Some(u16::to_be_bytes as _),
            ),
            _ => (String::from_utf8(bytes).ok()?, None),
        };
        let has_mark = text.starts_with('\u{FEFF}');
        if has_mark {
            text.remove(0);
        }
        Some((text, Self { utf16, has_mark }))
    }

    pub fn encode(self, text: &str) -> Vec<u8> {
        let text = [if self.has_mark { "\u{FEFF}" } else { "" }, text].concat();
        match self.utf16 {
            Some(to_bytes) => text.encode_utf16().flat_map(to_bytes).collect(),
            None => text.into_bytes(),
        }
    }
}

/// Decodes text however it was saved, and turns its line ends into `\n`.
pub fn decode(bytes: Vec<u8>) -> Option<String> {
    let (text, _) = Encoding::detect(bytes)?;
    Some(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text
    })
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else {
        return None;
    };
    char::decode_utf16(pairs.iter().copied().map(unit))
        .map(Result::ok)
        .collect()
}

/// Parses JSON that may hold secrets. The error says what is wrong and quotes no value.
pub fn parse_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, String> {
    serde_json::from_slice(json).map_err(|error| {
        let place = format!("line {}, column {}", error.line(), error.column());
        let said = error.to_string();
        if json.trim_ascii().is_empty() {
            "it is empty".to_owned()
        } else if let Some(rest) = said.strip_prefix("missing field `") {
            format!("it has no `{}`", rest.split('`').next().unwrap_or(rest))
        } else if error.is_data() {
            format!("it has an unexpected value at {place}")
        } else {
            format!("it is not valid JSON ({place})")
        }
    })
}

/// Puts a space in place of line ends, escapes, and marks that reorder a line.
pub fn printable(text: &str) -> String {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    let pieces: Vec<&str> = text.split(is_unsafe).filter(|p| !p.is_empty()).collect();
    pieces.join(" ")
}

/// Makes text from elsewhere fit for one line of a terminal: no escapes, and no endless length.
pub fn one_line(text: &str) -> String {
    const LONGEST: usize = 1000;
    let mut line = printable(text).trim().to_owned();
    if let Some((cut, _)) = line.char_indices().nth(LONGEST) {
        line.truncate(cut);
        line.push('…');
    }
    line
}

/// Quotes a word of a command that a hint asks the user to paste into a shell.
pub fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=@,+".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_reads_alike() {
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
            utf16(windows, u16::to_le_bytes),
            utf16(windows, u16::to_be_bytes),
        ] {
            assert_eq!(decode(bytes).as_deref(), Some("aé\nb\n"));
        }
    }

    #[test]
    fn broken_encodings_are_not_guessed_at() {
        assert_eq!(decode(b"caf\xe9".into()), None);
        assert_eq!(decode(b"\xff\xfea\0b".into()), None);
    }

    #[test]
    fn json_errors_quote_no_value() {
        let problem = parse_json::<u8>(br#""hunter2""#).unwrap_err();
        assert_eq!(problem, "it has an unexpected value at line 1, column 9");
    }

    #[test]
    fn shell_words_stay_text() {
        assert_eq!(shell_word("arn:aws:iam::1:role/a"), "arn:aws:iam::1:role/a");
        assert_eq!(shell_word("it's $(x)"), r"'it'\''s $(x)'");
        assert_eq!(shell_word(""), "''");
    }

    #[test]
    fn one_line_has_no_escapes_or_line_ends() {
        assert_eq!(one_line("a\r\nb\x1b[2Jc\u{202E}d\n"), "a b [2Jc d");
        assert_eq!(one_line(&"é".repeat(5000)).chars().count(), 1001);
    }
}
