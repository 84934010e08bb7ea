//! Writing HCL in which text stays text.

use serde_json::Value;

/// Laid out as `terraform fmt` would.
pub(crate) fn block(head: &str, attributes: &[(&str, String)], inner: &str) -> String {
    let width = attributes
        .iter()
        .map(|(name, _)| name.len())
        .max()
        .unwrap_or(0);
    let lines = attributes
        .iter()
        .map(|(name, value)| format!("{name:width$} = {value}"));
    let body: Vec<_> = lines.chain(inner.lines().map(str::to_owned)).collect();
    format!("{head} {{\n  {}\n}}\n", body.join("\n  "))
}

/// A string in which nothing is a template.
pub(crate) fn quote(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    // Doubling the sign is the usual escape, but it misreads after another such sign.
    let text = text
        .chars()
        .map(escape)
        .collect::<String>()
        .replace("${", "\\u0024{")
        .replace("%{", "\\u0025{");
    format!("\"{text}\"")
}

/// A value in Terraform's JSON syntax, in which a string is a template, as HCL on one line.
pub(crate) fn expression(value: &Value) -> String {
    match value {
        Value::String(text) if text.contains("${") => {
            let inner = text.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
            let whole = inner.filter(|inner| !inner.contains("${"));
            whole.map_or_else(
                || format!("\"{}\"", text.replace('\n', "\\n")),
                str::to_owned,
            )
        }
        Value::String(text) => quote(text),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(expression).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(map) => {
            let pairs: Vec<_> = (map.iter())
                .map(|(key, value)| format!("{} = {}", quote(key), expression(value)))
                .collect();
            format!("{{ {} }}", pairs.join(", "))
        }
        other => other.to_string(),
    }
}
