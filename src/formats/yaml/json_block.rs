//! JSON inside YAML, laid out for a person to read and to compare.

use serde_json::Value;

/// The lines of an entry whose value is the text of `json`, as a literal block.
pub(crate) fn json_block(key: &str, json: &Value) -> Vec<String> {
    // A block has no escapes, and YAML forbids some characters or takes them for line ends.
    let in_ascii = |c: char| {
        if c == ' ' || c.is_ascii_graphic() {
            return c.to_string();
        }
        let escape = |unit: &u16| format!("\\u{unit:04x}");
        let escapes: Vec<_> = c.encode_utf16(&mut [0; 2]).iter().map(escape).collect();
        escapes.concat()
    };
    let text = format!("{json:#}");
    let indented = |line: &str| format!("  {}", line.chars().map(in_ascii).collect::<String>());
    [format!("{key}: |")]
        .into_iter()
        .chain(text.lines().map(indented))
        .collect()
}
