//! Terraform's operators, and those of its functions that provider blocks use.

use std::rc::Rc;

use super::value::{Object, Reference, Value};

/// Beyond these a result is unknown, so that locals which double one another stay small.
const LONGEST_TEXT: usize = 4096;
const MOST_ITEMS: usize = 256;
const MOST_COMBINATIONS: usize = 16;

pub(super) fn call(name: &str, arguments: &[Value]) -> Value {
    match (name, arguments) {
        ("try", _) => first_valid(arguments),
        ("coalesce", _) => first_given(arguments),
        _ => for_each_combination(arguments, |arguments| {
            apply(name, arguments).unwrap_or(Value::Unknown)
        }),
    }
}

fn for_each_combination(arguments: &[Value], apply: impl Fn(&[Value]) -> Value) -> Value {
    let mut combinations = vec![Vec::new()];
    for argument in arguments {
        let choices = argument.alternatives();
        if combinations.len() * choices.len() > MOST_COMBINATIONS {
            return Value::Unknown;
        }
        combinations = (combinations.into_iter())
            .flat_map(|start| std::iter::repeat_n(start, choices.len()).zip(choices))
            .map(|(mut start, choice)| {
                start.push(choice.clone());
                start
            })
            .collect();
    }
    Value::one_of(combinations.iter().map(|arguments| {
        let is_invalid = arguments.iter().any(|it| matches!(it, Value::Invalid));
        if is_invalid {
            Value::Invalid
        } else {
            apply(arguments)
        }
    }))
}

fn first_valid(arguments: &[Value]) -> Value {
    let mut found = Vec::new();
    for argument in arguments {
        let choices = argument.alternatives();
        found.extend(
            choices
                .iter()
                .filter(|it| !matches!(it, Value::Invalid))
                .cloned(),
        );
        if choices.iter().all(|it| it.is_empty().is_some()) {
            break;
        }
    }
    Value::one_of(found)
}

fn first_given(arguments: &[Value]) -> Value {
    let is_blank = |it: &Value| matches!(it, Value::Null) || it.text() == Some("");
    let mut found = Vec::new();
    for argument in arguments {
        let choices = argument.alternatives();
        found.extend(choices.iter().filter(|it| !is_blank(it)).cloned());
        if choices
            .iter()
            .all(|it| it.is_empty().is_some() && !is_blank(it))
        {
            break;
        }
    }
    Value::one_of(found)
}

fn apply(name: &str, arguments: &[Value]) -> Option<Value> {
    use Value::{Invalid, List, Null, Text, TextFrom};
    let count = |length: usize| Some(Value::Number(u32::try_from(length).ok()?.into()));
    Some(match (name, arguments) {
        // Which file a provider reads does not depend on `abspath` or `pathexpand`.
        ("nonsensitive" | "sensitive" | "tolist" | "tomap" | "toset", [it])
        | (
            "abspath" | "pathexpand" | "tostring",
            [it @ (Text(_) | TextFrom(_) | Value::Reference(_))],
        )
        | ("chomp" | "one" | "trimspace", [it @ Value::Reference(_)])
        | ("element", [it @ Value::Reference(_), _])
        | ("join", [_, it @ Value::Reference(_)]) => it.clone(),
        ("trimspace", [Text(text)]) => Text(text.trim().into()),
        ("base64decode" | "file" | "length" | "pathexpand", [Null]) => Invalid,
        ("base64decode", [Value::Reference(it)]) if !it.is_decoded => {
            let decoded = Reference {
                is_decoded: true,
                ..Reference::clone(it)
            };
            Value::Reference(decoded.into())
        }
        ("base64decode" | "file", [it]) if it.is_empty() == Some(false) => TextFrom("".into()),
        ("base64decode", [Text(empty)]) => Text(Rc::clone(empty)),
        ("length", [List(items)]) => count(items.len())?,
        ("length", [Value::Object(members)]) => count(members.len())?,
        ("length", [Text(text)]) => count(text.chars().count())?,
        ("one", [List(items)]) if items.len() < 2 => items.first().cloned().unwrap_or(Null),
        ("join", [_, List(items)]) if items.is_empty() => Text("".into()),
        ("contains", [List(items), wanted]) => any(items.iter().map(|it| it.equals(wanted))).into(),
        ("split", [Text(separator), Text(text)]) => {
            list(text.split(&**separator).map(|it| Some(Text(it.into()))))?
        }
        ("compact", [List(items)]) => {
            let given = items.iter().filter(|it| it.is_empty() != Some(true));
            list(given.map(|it| it.is_empty().map(|_| it.clone())))?
        }
        // As in `element(concat(aws_eks_cluster.it[*].endpoint, [""]), 0)`.
        ("coalescelist" | "concat", [it @ Value::Reference(_), List(fallback)])
            if fallback.iter().all(|it| it.is_empty() == Some(true)) =>
        {
            it.clone()
        }
        ("concat", _) => list(arguments.iter().flat_map(items_of))?,
        ("lookup", [Value::Object(members), Text(key), default]) => {
            members.get(key).map_or(default, |it| &it.value).clone()
        }
        ("merge", _) => merge(arguments)?,
        _ => return None,
    })
}

/// `None` stands for the items of something that is not known to be a list.
fn items_of(value: &Value) -> impl Iterator<Item = Option<Value>> {
    let (items, unknown) = match value {
        Value::List(items) => (&items[..], None),
        _ => (&[][..], Some(None)),
    };
    items.iter().cloned().map(Some).chain(unknown)
}

fn list(items: impl Iterator<Item = Option<Value>>) -> Option<Value> {
    let items: Vec<_> = items.take(MOST_ITEMS + 1).collect::<Option<_>>()?;
    (items.len() <= MOST_ITEMS).then(|| Value::List(items.into()))
}

fn merge(arguments: &[Value]) -> Option<Value> {
    let mut merged = Object::new();
    for argument in arguments {
        match argument {
            Value::Null => {}
            Value::Object(members) if merged.len() + members.len() <= MOST_ITEMS => {
                merged.extend(Object::clone(members));
            }
            _ => return None,
        }
    }
    Some(Value::Object(merged.into()))
}

pub(super) fn template(parts: &[Value]) -> Value {
    if let [only] = parts {
        return only.clone();
    }
    for_each_combination(parts, |parts| {
        let mut start = String::new();
        for part in parts {
            let is_short = |text: &str| start.len() + text.len() <= LONGEST_TEXT;
            let text = part.text().is_none_or(is_short).then(|| part.to_text());
            match text.flatten() {
                Some(text) => start += &text,
                None if parts.iter().any(|it| it.is_empty() == Some(false)) => {
                    return Value::TextFrom(start.into());
                }
                None => return Value::Unknown,
            }
        }
        Value::Text(start.into())
    })
}

/// Whether any is true, where `None` is an answer that is not known.
fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut is_known = true;
    for answer in answers {
        if answer == Some(true) {
            return answer;
        }
        is_known &= answer.is_some();
    }
    is_known.then_some(false)
}

/// Logic and comparisons. Arithmetic is unknown.
pub(super) fn operation(operands: &[Value], operators: &[&str]) -> Value {
    let sides = |operator: &'static str| {
        let mut start = 0;
        operators
            .split(move |it| *it == operator)
            .map(move |inner| {
                let side = operands.get(start..=start + inner.len());
                start += inner.len() + 1;
                operation(side.unwrap_or_default(), inner).is_true()
            })
    };
    let not = |answer: Option<bool>| answer.map(|it| !it);
    match (operands, operators) {
        ([only], _) => only.clone(),
        _ if operators.contains(&"||") => any(sides("||")).into(),
        _ if operators.contains(&"&&") => not(any(sides("&&").map(not))).into(),
        (_, [operator]) => for_each_combination(operands, |sides| compare(operator, sides).into()),
        _ => Value::Unknown,
    }
}

fn compare(operator: &str, sides: &[Value]) -> Option<bool> {
    match (operator, sides) {
        ("==", [a, b]) => a.equals(b),
        ("!=", [a, b]) => a.equals(b).map(|it| !it),
        ("<", [Value::Number(a), Value::Number(b)]) => Some(a < b),
        ("<=", [Value::Number(a), Value::Number(b)]) => Some(a <= b),
        (">", [Value::Number(a), Value::Number(b)]) => Some(a > b),
        (">=", [Value::Number(a), Value::Number(b)]) => Some(a >= b),
        _ => None,
    }
}
