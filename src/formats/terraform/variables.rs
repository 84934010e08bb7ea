//! Input variables: from the caller, from `.tfvars` files and `TF_VAR_*`, or their defaults.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use kubecred_core::Context;

use super::configuration::Scope;
use super::file;
use super::module::files_in;
use super::syntax::{Attribute, Block, Expression};
use super::value::{Object, Value};

/// What the `.tfvars` files of a root module set.
#[derive(Default)]
pub(super) struct Inputs {
    /// From the files that Terraform loads by itself.
    loaded: HashMap<Box<str>, Attribute>,
    /// The names in the others, such as `prod.tfvars`, which a run may or may not pass.
    optional: HashSet<Box<str>>,
    has_an_unreadable_file: bool,
}

impl Inputs {
    pub(super) fn read(cx: &Context, folder: &Path) -> Self {
        let mut files = files_in(folder, &[".tfvars", ".tfvars.json"]).unwrap_or_default();
        files.sort_by_key(|(_, stem)| stem != "terraform");
        let mut inputs = Self::default();
        for (path, stem) in files {
            let is_loaded =
                stem == "terraform" || stem.rsplit_once('.').is_some_and(|(_, end)| end == "auto");
            let Ok(file) = file::read(cx, &path, false) else {
                inputs.has_an_unreadable_file |= is_loaded;
                continue;
            };
            for attribute in file.attributes {
                if is_loaded {
                    inputs.loaded.insert(attribute.name.clone(), attribute);
                } else {
                    inputs.optional.insert(attribute.name);
                }
            }
        }
        inputs
    }
}

impl Scope<'_> {
    pub(super) fn variable(&self, name: &str) -> Value {
        let given = match &self.instance.caller {
            Some((caller, call)) => call
                .expression(name)
                .map(|it| self.of(caller).evaluate(it, None)),
            None => self.input(name),
        };
        let Some(variable) = self.module().find("variable", name) else {
            return Value::Unknown;
        };
        let default = || self.plain(variable, "default").unwrap_or(Value::Unknown);
        let refuses_null =
            self.plain(variable, "nullable").and_then(|it| it.is_true()) == Some(false);
        let value = given.map_or_else(default, |given| {
            given.map(|it| {
                if refuses_null && matches!(it, Value::Null) {
                    default()
                } else {
                    it.clone()
                }
            })
        });
        match variable.attribute("type") {
            Some(kind) => self.convert(&value, kind.expression(), kind),
            None => value,
        }
    }

    pub(super) fn plain(&self, block: &Block, name: &str) -> Option<Value> {
        Some(self.evaluate(block.expression(name)?, None))
    }

    fn input(&self, name: &str) -> Option<Value> {
        let inputs = &self.configuration.inputs;
        self.configuration.has_read_an_input.set(true);
        if inputs.has_an_unreadable_file || inputs.optional.contains(name) {
            return Some(Value::Unknown);
        }
        if let Some(attribute) = inputs.loaded.get(name) {
            return Some(self.evaluate(attribute.expression(), None));
        }
        let env = self.configuration.modules.cx.env;
        let text = env.raw(&format!("TF_VAR_{name}"))?.to_str();
        Some(text.map_or(Value::Unknown, |text| Value::Text(text.into())))
    }

    /// Gives a value the type `kind`, which also fills in an object's optional attributes.
    fn convert(&self, value: &Value, kind: &Expression, written: &Attribute) -> Value {
        let (name, arguments) = match kind {
            Expression::Name(name) => (name.as_str(), &[][..]),
            Expression::Text(name) => (&**name, &[][..]),
            Expression::Call(name, arguments) => (name.as_str(), &arguments[..]),
            _ => return Value::Unknown,
        };
        value.map(|value| match (name, arguments, value) {
            ("optional", [_, default], Value::Null) => self.evaluate(default, None),
            ("optional", [inner, ..], _) => self.convert(value, inner, written),
            ("string", _, Value::Bool(_) | Value::Number(_)) => {
                Value::Text(value.to_text().unwrap_or_default().into())
            }
            ("bool", _, Value::Text(_)) => value.is_true().into(),
            ("number", _, Value::Text(text)) => text.parse().map_or(Value::Unknown, Value::Number),
            ("object", [shape], Value::Object(given)) => {
                let members = shape.members().iter().filter_map(|member| {
                    let key: Rc<str> = member.key.text()?.into();
                    let mut field = (given.get(&key).cloned())
                        .unwrap_or_else(|| self.field_at(&written.position, None, || Value::Null));
                    field.value = self.convert(&field.value, &member.value, written);
                    Some((key, field))
                });
                Value::Object(members.collect::<Object>().into())
            }
            // Their items would have optional attributes to fill in, and `TF_VAR_*` has them as text.
            (_, [Expression::Call(..)], _) if value.is_empty() == Some(false) => Value::Unknown,
            (_, [_], Value::Text(_)) => Value::Unknown,
            (_, [], Value::Object(_)) if name.starts_with("object") => Value::Unknown,
            _ => value.clone(),
        })
    }
}
