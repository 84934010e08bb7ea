//! Reading single fields of JSON and YAML values whose shape is not known.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::text;
use serde_json::Value;

/// The text under `key`, unless it is missing or empty.
pub(crate) fn text_in<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    value.get(key)?.as_str().filter(|text| !text.is_empty())
}

/// The items of the list under `key`, if it is one.
pub(crate) fn list_in<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    (value.get(key).and_then(Value::as_array)).map_or(&[], Vec::as_slice)
}

/// Whether the boolean under `key` is true. kubectl reads YAML 1.1, which has many words for that.
pub(crate) fn is_on(value: &Value, key: &str) -> bool {
    let is_yes = |text: &str| ["true", "yes", "y", "on"].contains(&text.to_lowercase().as_str());
    value.get(key) == Some(&Value::Bool(true)) || text_in(value, key).is_some_and(is_yes)
}

pub(crate) fn decode_base64(data: &str) -> Option<String> {
    let data: String = data.split_whitespace().collect();
    text::decode(STANDARD.decode(data).ok()?)
}
