//! Writes a value as YAML, in a style that keeps changing.

use fastrand::Rng;
use serde_json::{Map, Value};

/// Block or flow, quoted or plain, with comments, tags and block scalars. If `shares`, whatever
/// comes twice may do so through an alias or a merge key, and `templates` come first under a key
/// that kubectl ignores.
pub fn in_any_style(value: &Value, templates: &[Value], shares: bool, seed: u64) -> String {
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        anchored: Vec::new(),
        shares,
    };
    let mut text = String::new();
    if shares && !templates.is_empty() {
        text = format!("x-templates:{}", writer.block(&templates.into(), 2));
    }
    text + &writer.block_entries(value.as_object().unwrap(), 0)
}

struct Writer {
    random: Rng,
    /// The anchor `aN` is on the value at N.
    anchored: Vec<Value>,
    shares: bool,
}

impl Writer {
    fn one_in(&mut self, count: u8) -> bool {
        self.random.u8(..count) == 0
    }

    /// The alias of an earlier value that suits.
    fn alias(&mut self, suits: impl Fn(&Value) -> bool) -> Option<(String, Value)> {
        let suitable = self.anchored.iter().enumerate().filter(|(_, it)| suits(it));
        let (at, value) = self.random.choice(suitable.collect::<Vec<_>>())?;
        Some((format!("*a{at}"), value.clone())).filter(|_| !self.one_in(5))
    }

    /// An alias, or else what `write` makes, perhaps after an anchor. Each starts with a space.
    fn shared(&mut self, value: &Value, write: impl FnOnce(&mut Self) -> String) -> String {
        if let Some((alias, _)) = self.alias(|it| it == value) {
            return format!(" {alias}");
        }
        let text = write(self);
        if !self.shares || self.one_in(2) {
            return text;
        }
        self.anchored.push(value.clone());
        format!(" &a{}{text}", self.anchored.len() - 1)
    }

    /// The alias of a mapping to merge, if any, and the entries that must be written after it.
    fn entries(&mut self, map: &Map<String, Value>) -> (Option<String>, Vec<(String, Value)>) {
        let is_a_base = |it: &Value| {
            it.as_object()
                .is_some_and(|it| it.keys().all(|key| map.contains_key(key)))
        };
        let (alias, base) = self.alias(is_a_base).unzip();
        let inherited = |key: &str| base.as_ref()?.get(key);
        let mut own: Vec<_> = map.clone().into_iter().collect();
        own.retain(|(key, value)| inherited(key) != Some(value));
        self.random.shuffle(&mut own);
        (alias, own)
    }

    fn block_entries(&mut self, map: &Map<String, Value>, indent: usize) -> String {
        let (pad, step) = (" ".repeat(indent), self.random.usize(1..5));
        let (base, own) = self.entries(map);
        let mut lines: Vec<_> = base.iter().map(|it| format!("\n{pad}<<: {it}")).collect();
        for (key, value) in own {
            lines.push(format!(
                "\n{pad}{key}:{}",
                self.block(&value, indent + step)
            ));
        }
        lines.concat()
    }

    fn block(&mut self, value: &Value, indent: usize) -> String {
        let comment = if self.one_in(4) {
            " # a note: [é] |"
        } else {
            ""
        };
        let (pad, step) = (" ".repeat(indent), self.random.usize(1..5));
        self.shared(value, |this| match value {
            Value::String(text) if is_a_word(text) && this.one_in(6) => {
                let header = this.random.choice([">-", "|-", "!!str >-"]).unwrap();
                format!(" {header}{comment}\n{pad}{text}")
            }
            Value::Null if this.one_in(2) => comment.to_owned(),
            Value::Object(map) if !this.one_in(5) => {
                comment.to_owned() + &this.block_entries(map, indent)
            }
            Value::Array(items) if !this.one_in(5) => {
                let item = |item| format!("\n{pad}-{}", this.block(item, indent + step + 1));
                comment.to_owned() + &items.iter().map(item).collect::<String>()
            }
            _ => this.flow(value) + comment,
        })
    }

    fn flow(&mut self, value: &Value) -> String {
        match value {
            Value::String(text) if is_a_word(text) => {
                let tag = if self.one_in(8) { "!!str " } else { "" };
                let quote = self.random.choice(["", "'", "\""]).unwrap();
                format!(" {tag}{quote}{text}{quote}")
            }
            Value::Object(map) => {
                let (base, own) = self.entries(map);
                let mut entries: Vec<_> = base.iter().map(|it| format!("<<: {it}")).collect();
                for (key, value) in own {
                    entries.push(format!(
                        "{key}:{}",
                        self.shared(&value, |it| it.flow(&value))
                    ));
                }
                format!(" {{{}}}", entries.join(", "))
            }
            Value::Array(items) => {
                let item = |item| self.shared(item, |it| it.flow(item));
                format!(
                    " [{}]",
                    items.iter().map(item).collect::<Vec<_>>().join(",")
                )
            }
            _ => format!(" {value}"),
        }
    }
}

fn is_a_word(text: &str) -> bool {
    let is_a_letter = |byte: u8| byte.is_ascii_alphabetic() || byte == b'-';
    text == "aws" || text.len() > 5 && text.bytes().all(is_a_letter)
}
