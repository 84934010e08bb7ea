//! Reading text as people and programs really write it, and making it safe to print.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::{Context, Error, Result, Secret};

const CREDENTIAL_FILE_LIMIT: u64 = 4 << 20;
pub const CONFIGURATION_LIMIT: u64 = 64 << 20;

impl Context<'_> {
    /// Reads a credential, token or certificate file that must exist. `what` names it in errors.
    pub fn read_bytes(&self, what: &str, path: &Path) -> Result<Vec<u8>> {
        self.read_bytes_within(what, path, CREDENTIAL_FILE_LIMIT)
    }

    /// Reads a Terraform file or a manifest, which may be far larger than a credential.
    pub fn read_configuration(&self, what: &str, path: &Path) -> Result<String> {
        decode_file(
            what,
            path,
            self.read_bytes_within(what, path, CONFIGURATION_LIMIT)?,
        )
    }

    fn read_bytes_within(&self, what: &str, path: &Path, limit: u64) -> Result<Vec<u8>> {
        self.read_bytes_if_present(what, path, limit)?.ok_or_else(|| {
            Error::unusable(
                format!("{what} {} does not exist", path.display()),
                "check the path; a relative one starts at the directory that the client runs in",
            )
        })
    }

    pub fn read_text(&self, what: &str, path: &Path) -> Result<String> {
        decode_file(what, path, self.read_bytes(what, path)?)
    }

    pub fn read_text_if_present(&self, what: &str, path: &Path) -> Result<Option<String>> {
        let bytes = self.read_bytes_if_present(what, path, CREDENTIAL_FILE_LIMIT)?;
        bytes
            .map(|bytes| decode_file(what, path, bytes))
            .transpose()
    }

    /// A secret that is piped in, or typed and ended with Ctrl-D.
    pub fn read_stdin(&self) -> Result<Secret> {
        let read = || {
            let mut bytes = Vec::new();
            io::stdin()
                .take(CREDENTIAL_FILE_LIMIT + 1)
                .read_to_end(&mut bytes)
                .map(|_| bytes)
        };
        let bytes = self.deadline.run_blocking("the end of stdin", read)?.ok();
        let text = bytes
            .filter(|bytes| bytes.len() as u64 <= CREDENTIAL_FILE_LIMIT)
            .and_then(decode);
        text.map(Secret::from).ok_or_else(|| {
            Error::unusable(
                "stdin is not text within the limit of 4 MiB",
                "check what is piped in",
            )
        })
    }

    /// A file that is there but cannot be read is an error, and never taken for an absent one.
    pub fn read_bytes_if_present(
        &self,
        what: &str,
        path: &Path,
        limit: u64,
    ) -> Result<Option<Vec<u8>>> {
        use io::ErrorKind::{NotADirectory, NotFound};
        let named = || format!("{what} {}", path.display());
        let too_large = || {
            Error::unusable(
                format!("{} is over the limit of {} MiB", named(), limit >> 20),
                "check that the path names the right file",
            )
        };
        let read = match fs::metadata(path) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
            Ok(metadata) if metadata.len() > limit => return Err(too_large()),
            // A pipe or a device can block for ever.
            Ok(metadata) if !metadata.is_file() => {
                let path = path.to_owned();
                self.deadline
                    .run_blocking(&named(), move || read_past(&path, 0, limit))?
            }
            metadata => metadata.and_then(|metadata| read_past(path, metadata.len(), limit)),
        };
        let bytes = read.map_err(|error| {
            Error::unusable(
                format!("{} cannot be read: {error}", named()),
                "check that it is a file, and that this user may read it",
            )
        })?;
        if bytes.len() as u64 > limit {
            return Err(too_large());
        }
        Ok(Some(bytes))
    }
}

fn decode_file(what: &str, path: &Path, bytes: Vec<u8>) -> Result<String> {
    decode(bytes).ok_or_else(|| {
        let message = format!("{what} {} is not UTF-8 or UTF-16 text", path.display());
        Error::unusable(message, "save it as UTF-8")
    })
}

/// Reads one byte more than the limit at most, so that the caller can tell that it was passed.
fn read_past(path: &Path, expected: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(usize::try_from(expected).unwrap_or(0) + 1);
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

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
