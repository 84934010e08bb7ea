//! Writing values as YAML in which text stays text.

use std::collections::BTreeSet;

use serde_json::Value;

use super::tree::{Kind, Node, field, is_same};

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

/// A value in flow style. What it has from `original` keeps its type: `yes` and `12` are text in a
/// [`Value`], but not to kubectl.
pub(super) fn copy(original: Option<&Node>, value: &Value) -> String {
    match (original.map(|it| &it.resolved().kind), value) {
        (_, Value::Object(map)) => {
            let entries = copy_entries(original, value, map.keys());
            format!("{{{entries}}}")
        }
        (_, Value::Array(list)) => {
            let originals = original.map(Node::items).unwrap_or_default();
            let item =
                |(index, value): (usize, _)| copy(originals.get(index).map(|it| &**it), value);
            let items: Vec<_> = list.iter().enumerate().map(item).collect();
            format!("[{}]", items.join(", "))
        }
        (
            Some(Kind::Scalar {
                text,
                is_plain: true,
                ..
            }),
            Value::String(new),
        ) if **text == **new && is_one_word(new) => new.clone(),
        (_, Value::String(text)) if is_safe_plain(text) && is_one_word(text) => text.clone(),
        _ => flow(value),
    }
}

/// As [`copy`], but it merges `alias`, which means `base`, if that spares repeating a key.
pub(super) fn overriding(alias: &str, base: &Value, original: &Node, value: &Value) -> String {
    let (Value::Object(old), Value::Object(new)) = (base, value) else {
        return copy(Some(original), value);
    };
    let is_changed = |key: &&String| !is_same(field(base, key), field(value, key));
    if old.keys().all(|key| is_changed(&key)) {
        return copy(Some(original), value);
    }
    let changed: BTreeSet<_> = old.keys().chain(new.keys()).filter(is_changed).collect();
    let entries = copy_entries(Some(original), value, changed.into_iter());
    format!("{{<<: {alias}, {entries}}}")
}

fn copy_entries<'a>(
    original: Option<&Node>,
    value: &Value,
    keys: impl Iterator<Item = &'a String>,
) -> String {
    let originals = original.map(Node::fields).unwrap_or_default();
    let entry = |key: &String| {
        let value = copy(originals.get(&**key).copied(), field(value, key));
        format!("{}: {value}", copy(None, &key.as_str().into()))
    };
    keys.map(entry).collect::<Vec<_>>().join(", ")
}

/// Whether it can stand without quotes in flow style, as whichever type.
fn is_one_word(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-+_./".contains(c))
}

/// Whether no YAML reader could take it for anything but this text.
pub(super) fn is_safe_plain(text: &str) -> bool {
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
