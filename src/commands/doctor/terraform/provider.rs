//! One provider configuration, and what can be known of its settings without evaluating them.

use std::collections::HashSet;
use std::fmt;

use serde_json::{Map, Value};

use crate::formats::terraform::{Block, Module, bodies, is_empty};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Kubernetes,
    Helm,
    Kubectl,
}

impl Kind {
    /// The kind of the provider at `address`, which a module may know under any name.
    pub(super) fn of(module: &Module, address: &str) -> Option<Self> {
        let name = address.split('.').next()?;
        let source = module
            .required_providers()
            .find_map(|all| all.get(name))
            .and_then(|it| it.get("source")?.as_str());
        match source.unwrap_or(name).rsplit('/').next()? {
            "kubernetes" => Some(Self::Kubernetes),
            "helm" => Some(Self::Helm),
            "kubectl" => Some(Self::Kubectl),
            _ => None,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Kubernetes => "kubernetes",
            Self::Helm => "helm",
            Self::Kubectl => "kubectl",
        }
    }
}

pub(super) struct Provider<'a> {
    pub(super) module: &'a Module,
    pub(super) kind: Kind,
    pub(super) address: String,
    /// `None` if there is no block, which Terraform takes for an empty one.
    pub(super) block: Option<&'a Block>,
}

/// A nested block, which may be made by `dynamic` or given by an expression.
pub(super) enum Nested<'a> {
    Absent,
    Known(&'a Map<String, Value>),
    Unknown,
}

impl<'a> Provider<'a> {
    pub(super) fn all_in(module: &'a Module) -> impl Iterator<Item = Self> {
        module.all("provider").filter_map(move |block| {
            let address = block.address();
            let kind = Kind::of(module, &address)?;
            Some(Self {
                module,
                kind,
                address,
                block: Some(block),
            })
        })
    }

    pub(super) fn missing(module: &'a Module, kind: Kind, address: &str) -> Self {
        Self {
            module,
            kind,
            address: address.to_owned(),
            block: None,
        }
    }

    pub(super) fn is_a_placeholder(&self) -> bool {
        (self.block.iter().flat_map(|block| block.body.keys()))
            .all(|key| ["alias", "version"].contains(&key.as_str()))
    }

    /// The block that says where the cluster is and how to sign in.
    pub(super) fn connection(&self) -> Nested<'a> {
        match self.block {
            None => Nested::Absent,
            Some(block) if self.kind == Kind::Helm => self.nested(&block.body, "kubernetes"),
            Some(block) => Nested::Known(&block.body),
        }
    }

    pub(super) fn exec(&self) -> Nested<'a> {
        match self.connection() {
            Nested::Known(body) => self.nested(body, "exec"),
            other => other,
        }
    }

    fn nested(&self, body: &'a Map<String, Value>, key: &str) -> Nested<'a> {
        let mut dynamic = body.get("dynamic").into_iter().flat_map(bodies);
        match body.get(key).map(|value| self.module.resolve(value)) {
            None if dynamic.any(|blocks| blocks.contains_key(key)) => Nested::Unknown,
            None | Some(Value::Null) => Nested::Absent,
            Some(value) => bodies(value).next().map_or(Nested::Unknown, Nested::Known),
        }
    }

    /// A setting of the connection as it is written, unless it is plainly empty.
    pub(super) fn setting(&self, key: &str) -> Option<&'a Value> {
        let Nested::Known(body) = self.connection() else {
            return None;
        };
        body.get(key)
            .filter(|value| !is_empty(self.module.resolve(value)))
    }

    /// The exec block's settings, also where `dynamic` makes it.
    pub(super) fn exec_settings(&self) -> Option<&'a Map<String, Value>> {
        match (self.exec(), self.connection()) {
            (Nested::Known(exec), _) => Some(exec),
            (_, Nested::Known(body)) => {
                let exec = bodies(body.get("dynamic")?).find_map(|blocks| blocks.get("exec"))?;
                bodies(bodies(exec).next()?.get("content")?).next()
            }
            _ => None,
        }
    }

    /// The type and name of a data source that a value is made from, also through locals.
    pub(super) fn data_source_in(&self, value: &'a Value) -> Option<(&'a str, &'a str)> {
        let (mut pending, mut followed) = (vec![value], HashSet::new());
        while let Some(value) = pending.pop() {
            let text = value
                .as_str()
                .filter(|text| text.contains("${"))
                .unwrap_or_default();
            for word in text.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)) {
                match *word.split('.').collect::<Vec<_>>() {
                    ["data", kind, name, ..] => return Some((kind, name)),
                    ["local", name, ref rest @ ..] if followed.insert(word) => {
                        let local = self.module.local(name);
                        pending.extend(
                            local.map(|it| {
                                rest.iter().fold(it, |it, key| it.get(key).unwrap_or(it))
                            }),
                        );
                    }
                    _ => {}
                }
            }
        }
        None
    }
}

impl fmt::Display for Provider<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the provider {}", self.address)?;
        self.block
            .map_or(Ok(()), |block| write!(f, " in {}", block.file.display()))
    }
}
