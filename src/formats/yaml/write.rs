//! Writing values as YAML in which text stays text.

use serde_json::Value;

/// A whole document in block style, with a line end.
pub(crate) fn document(value: &Value) -> String {
    block(value).join("\n") + "\n"
}

/// The lines of a value in block style, laid out as kubectl does.
pub(super) fn block(value: &Value) -> Vec<String> {
    match value {
        Value::Object(map) if !map.is_empty() => map
            .iter()
            .flat_map(|(key, value)| entry(key, value))
            .collect(),
        Value::Array(items) if !items.is_empty() => {
            let marks = || ["- "].into_iter().chain(std::iter::repeat("  "));
            items
                .iter()
                .flat_map(|item| {
                    marks()
                        .zip(block(item))
                        .map(|(mark, line)| format!("{mark}{line}"))
                })
                .collect()
        }
        Value::String(text) if is_safe_plain(text) => vec![text.clone()],
        other => vec![flow(other)],
    }
}

pub(super) fn entry(key: &str, value: &Value) -> Vec<String> {
    let key = block(&key.into()).concat();
    let indent = match value {
        Value::Object(map) if !map.is_empty() => "  ",
        Value::Array(items) if !items.is_empty() => "",
        _ => return vec![format!("{key}: {}", block(value).concat())],
    };
    [format!("{key}:")]
        .into_iter()
        .chain(block(value).iter().map(|line| format!("{indent}{line}")))
        .collect()
}

/// JSON, with the characters escaped that YAML would refuse or take for line ends.
pub(super) fn flow(value: &Value) -> String {
    let escape = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    value.to_string().chars().map(escape).collect()
}

/// Whether no YAML reader could take it for anything but this text.
fn is_safe_plain(text: &str) -> bool {
    const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    text.trim_start_matches(['-', '/'])
        .starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.starts_with("---")
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c))
        && !text.ends_with(':')
        && !KEYWORDS
            .iter()
            .any(|keyword| keyword.eq_ignore_ascii_case(text))
}
