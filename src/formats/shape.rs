//! The types that a Go program decodes a document into, and where a document does not fit them.
//!
//! As in Go's `encoding/json`, null fits every type and an unknown key is ignored.

use std::fmt;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use kubecred_core::spelling;
use serde_json::Value;

pub(crate) type Fields = &'static [(&'static str, Shape)];

pub(crate) enum Shape {
    Text,
    Boolean,
    /// Base64, or a list of numbers.
    Bytes,
    List(&'static Self),
    /// With any keys.
    Map(&'static Self),
    Struct(Fields),
    Any,
}

/// A document's value, as the decoder sees it.
pub(crate) enum Typed<'a, T> {
    Null,
    Boolean,
    Number,
    Text(&'a str),
    List(Vec<&'a T>),
    Map(Vec<(&'a str, &'a T)>),
}

pub(crate) trait Document: Sized {
    fn typed(&self) -> Typed<'_, Self>;
}

/// A value that the decoder refuses. It is shown without the value, which may be a secret.
pub(crate) struct Mismatch<'a, T> {
    pub(crate) value: &'a T,
    /// Like `.exec.args[2]`.
    path: String,
    pub(crate) wanted: &'static Shape,
}

/// A key that the decoder ignores, and that was probably meant as one that it knows.
pub(crate) struct StrayKey {
    pub(crate) path: String,
    pub(crate) meant: String,
}

impl Shape {
    /// The first value that does not fit.
    pub(crate) fn mismatch<'a, T: Document>(
        &'static self,
        value: &'a T,
    ) -> Option<Mismatch<'a, T>> {
        let is_a_number = |item: &&T| matches!(item.typed(), Typed::Number);
        match (self, value.typed()) {
            (Self::Any, _)
            | (_, Typed::Null)
            | (Self::Text, Typed::Text(_))
            | (Self::Boolean, Typed::Boolean) => None,
            (Self::Bytes, Typed::Text(text)) if decode_bytes(text).is_some() => None,
            (Self::Bytes, Typed::List(items)) if items.iter().all(is_a_number) => None,
            (Self::List(shape), Typed::List(items)) => (items.into_iter().enumerate())
                .find_map(|(at, item)| Some(shape.mismatch(item)?.under(format_args!("[{at}]")))),
            (Self::Map(shape), Typed::Map(entries)) => (entries.into_iter())
                .find_map(|(key, it)| Some(shape.mismatch(it)?.under(format_args!(".{key}")))),
            (Self::Struct(fields), Typed::Map(entries)) => {
                entries.into_iter().find_map(|(key, it)| {
                    let (_, shape) = fields.iter().find(|(name, _)| *name == key)?;
                    Some(shape.mismatch(it)?.under(format_args!(".{key}")))
                })
            }
            _ => Some(Mismatch {
                value,
                path: String::new(),
                wanted: self,
            }),
        }
    }

    /// The keys that are misspelt, or that stand one level too high or too low.
    pub(crate) fn stray_keys(&self, value: &impl Document) -> Vec<StrayKey> {
        let mut found = Vec::new();
        self.find_stray_keys(value, "", None, &mut found);
        found
    }

    fn find_stray_keys(
        &self,
        value: &impl Document,
        path: &str,
        outer: Option<(&str, &Self)>,
        found: &mut Vec<StrayKey>,
    ) {
        let Typed::Map(entries) = value.typed() else {
            return;
        };
        for (key, inner) in entries {
            let own_path = format!("{path}{key}");
            if let Some((_, shape)) = self.fields().iter().find(|(name, _)| *name == key) {
                shape.find_stray_keys(inner, &format!("{own_path}."), Some((path, self)), found);
                continue;
            }
            let near = |path: &str, shape: &Self| {
                let name = spelling::nearest(key, shape.fields().iter().map(|(name, _)| *name))?;
                Some(format!("{path}{name}"))
            };
            let below = |(name, shape): &(&str, Self)| near(&format!("{path}{name}."), shape);
            let meant = near(path, self)
                .or_else(|| self.fields().iter().find_map(below))
                .or_else(|| outer.and_then(|(path, shape)| near(path, shape)));
            found.extend(meant.map(|meant| StrayKey {
                path: own_path,
                meant,
            }));
        }
    }

    /// Spells each key as its field does, for a decoder that ignores case.
    pub(crate) fn respell(&self, value: Value) -> Value {
        let (Self::Struct(fields), Value::Object(entries)) = (self, &value) else {
            return value;
        };
        let entry = |(key, inner): (&String, &Value)| {
            let field = fields.iter().find(|it| it.0.eq_ignore_ascii_case(key));
            let (name, shape) = field.map_or((&**key, &Self::Any), |it| (it.0, &it.1));
            (name.to_owned(), shape.respell(inner.clone()))
        };
        entries.iter().map(entry).collect()
    }

    fn fields(&self) -> Fields {
        match self {
            Self::Struct(fields) => fields,
            _ => &[],
        }
    }
}

/// Base64 as Go reads it: with its padding, and with line ends but no spaces.
pub(crate) fn decode_bytes(text: &str) -> Option<Vec<u8>> {
    const GO: GeneralPurpose =
        GeneralPurpose::new(&STANDARD, PAD.with_decode_allow_trailing_bits(true));
    GO.decode(text.replace(['\r', '\n'], "")).ok()
}

impl<T: Document> Mismatch<'_, T> {
    fn under(mut self, step: fmt::Arguments<'_>) -> Self {
        self.path = format!("{step}{}", self.path);
        self
    }

    pub(crate) fn hint(&self) -> &'static str {
        match (self.wanted, self.value.typed()) {
            (Shape::Text, Typed::Boolean | Typed::Number) => "put quotes round it",
            (Shape::Text, _) => "write it as one string",
            (Shape::Boolean, _) => "write true or false, without quotes",
            (Shape::Bytes, _) => "encode the whole text as base64, with its padding and no spaces",
            (Shape::List(Shape::Struct(_)), _) => "start each item with `- `, and give it a name",
            (Shape::List(_), _) => r#"write it as ["one", "two"], with an item for each word"#,
            (Shape::Map(_), _) => r#"write it as {"NAME": "value"}"#,
            (Shape::Struct(_) | Shape::Any, _) => "write its keys and values under it",
        }
    }
}

impl<T: Document> fmt::Display for Mismatch<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = Some(self.path.trim_start_matches('.')).filter(|it| !it.is_empty());
        let found = match self.value.typed() {
            Typed::Null => "null",
            Typed::Boolean => "a boolean",
            Typed::Number => "a number",
            Typed::Text(_) => "a string",
            Typed::List(_) => "a list",
            Typed::Map(_) => "a mapping",
        };
        let wanted = match self.wanted {
            Shape::Text => "a string",
            Shape::Boolean => "a boolean",
            Shape::Bytes => "base64",
            Shape::List(_) => "a list",
            Shape::Map(_) | Shape::Struct(_) | Shape::Any => "a mapping",
        };
        write!(f, "{} is {found}, and not {wanted}", path.unwrap_or("it"))
    }
}

impl Document for Value {
    fn typed(&self) -> Typed<'_, Self> {
        match self {
            Self::Null => Typed::Null,
            Self::Bool(_) => Typed::Boolean,
            Self::Number(_) => Typed::Number,
            Self::String(text) => Typed::Text(text),
            Self::Array(items) => Typed::List(items.iter().collect()),
            Self::Object(map) => Typed::Map(map.iter().map(|(key, it)| (&**key, it)).collect()),
        }
    }
}
