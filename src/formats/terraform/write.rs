//! Writing HCL in which text stays text.

use serde_json::Value;

use super::syntax::{Expression, Step};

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

/// HCL on one line. A string like `${var.name}` is an expression, and any other is plain text.
pub(crate) fn expression(value: &Value) -> String {
    match value {
        Value::String(text) => {
            let inner = text.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
            inner.map_or_else(|| quote(text), str::to_owned)
        }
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

/// The form that [`expression`] takes. `None` if a part of it was not kept.
pub(super) fn as_json(expression: &Expression) -> Option<Value> {
    match expression {
        Expression::Bool(it) => Some((*it).into()),
        Expression::Text(text) if !text.starts_with("${") => Some((**text).into()),
        Expression::List(items) => items.iter().map(as_json).collect(),
        Expression::Object(members) => (members.iter())
            .map(|it| Some((it.key.text()?, as_json(&it.value)?)))
            .collect(),
        _ => Some(format!("${{{}}}", as_hcl(expression)?).into()),
    }
}

fn as_hcl(expression: &Expression) -> Option<String> {
    let all = |items: &[Expression]| items.iter().map(as_hcl).collect::<Option<Vec<_>>>();
    Some(match expression {
        Expression::Null => "null".to_owned(),
        Expression::Bool(it) => it.to_string(),
        Expression::Number(it) => it.to_string(),
        Expression::Text(text) => quote(text),
        Expression::Name(name) => name.clone(),
        Expression::Template(parts) => match &parts[..] {
            [only] => as_hcl(only)?,
            _ => format!(
                "\"{}\"",
                parts
                    .iter()
                    .map(template_part)
                    .collect::<Option<String>>()?
            ),
        },
        Expression::List(items) => format!("[{}]", all(items)?.join(", ")),
        Expression::Object(_) => self::expression(&as_json(expression)?),
        Expression::Traversal(start, steps) => {
            let steps = steps.iter().map(|step| match step {
                Step::Name(name) => Some(format!(".{name}")),
                Step::Index(index) => Some(format!("[{}]", as_hcl(index)?)),
                Step::Splat => Some("[*]".to_owned()),
                Step::LegacySplat => Some(".*".to_owned()),
            });
            as_hcl(start)? + &steps.collect::<Option<String>>()?
        }
        Expression::Call(name, arguments) => format!("{name}({})", all(arguments)?.join(", ")),
        Expression::Parentheses(inner) => format!("({})", as_hcl(inner)?),
        Expression::Not(inner) => format!("!{}", as_hcl(inner)?),
        Expression::Operation(operands, operators) => {
            let operators = operators
                .iter()
                .map(|it| format!(" {it} "))
                .chain([String::new()]);
            let pairs = all(operands)?.into_iter().zip(operators);
            pairs
                .map(|(operand, operator)| operand + &operator)
                .collect()
        }
        Expression::Conditional(parts) => {
            let [condition, yes, no] = parts.each_ref().map(as_hcl);
            format!("{} ? {} : {}", condition?, yes?, no?)
        }
        Expression::Opaque => return None,
    })
}

fn template_part(part: &Expression) -> Option<String> {
    let Some(text) = part.text() else {
        return Some(format!("${{{}}}", as_hcl(part)?));
    };
    // A `$` before an interpolation would escape it.
    let quoted = quote(text).replace('$', "\\u0024");
    Some(quoted.strip_prefix('"')?.strip_suffix('"')?.to_owned())
}
