//! What is known of a value before Terraform runs.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::syntax::{Block, Expression, Position};
use crate::formats::location::Location;

const MOST_ALTERNATIVES: usize = 16;

#[derive(Clone)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    List(Rc<[Self]>),
    Object(Rc<Object>),
    /// Text that is not empty, of which only this start is known.
    TextFrom(Rc<str>),
    Reference(Rc<Reference>),
    /// It depends on a condition that is not known. None of these is itself a `OneOf`.
    OneOf(Rc<[Self]>),
    Unknown,
    /// Terraform could not evaluate it, so `try` goes on to its next argument.
    Invalid,
}

pub(crate) type Object = BTreeMap<Rc<str>, Field>;

/// A setting of a block, or a member of an object. Nested blocks are a list of objects.
#[derive(Clone)]
pub(crate) struct Field {
    pub(crate) value: Value,
    /// Whether it depends on a variable of the root module, which a run may set otherwise.
    pub(crate) is_adjustable: bool,
    /// `None` for nested blocks.
    pub(super) expression: Option<Rc<Expression>>,
    pub(super) position: Position,
    /// The module instance in which `expression` means this. `None` in a `dynamic` block.
    pub(super) instance: Option<usize>,
}

/// An attribute of a resource or data source, or an output of a module that was not read.
#[derive(Clone)]
pub(crate) struct Reference {
    pub(super) instance: usize,
    pub(super) block: Rc<Block>,
    /// Without indexes, like `certificate_authority.data`.
    pub(crate) path: String,
    /// Whether an instance of a block with `for_each` is still to be chosen.
    pub(super) needs_a_key: bool,
    /// Whether it has gone through `base64decode`.
    pub(crate) is_decoded: bool,
}

impl Value {
    pub(super) fn one_of(values: impl IntoIterator<Item = Self>) -> Self {
        let mut all: Vec<Self> = Vec::new();
        for value in values {
            for it in value.alternatives() {
                if !all.iter().any(|other| other.equals(it) == Some(true)) {
                    all.push(it.clone());
                }
            }
            if all.len() > MOST_ALTERNATIVES {
                return Self::Unknown;
            }
        }
        match &all[..] {
            [] => Self::Invalid,
            [only] => only.clone(),
            _ => Self::OneOf(all.into()),
        }
    }

    /// Each value that it may have.
    pub(crate) fn alternatives(&self) -> &[Self] {
        match self {
            Self::OneOf(values) => values,
            _ => std::slice::from_ref(self),
        }
    }

    pub(super) fn map(&self, change: impl FnMut(&Self) -> Self) -> Self {
        Self::one_of(self.alternatives().iter().map(change))
    }

    /// The answer on which all alternatives agree.
    fn agreed(&self, question: impl FnMut(&Self) -> Option<bool>) -> Option<bool> {
        let mut answers = self.alternatives().iter().map(question);
        let first = answers.next()??;
        answers.all(|it| it == Some(first)).then_some(first)
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// As much of the start of its text as is known.
    pub(crate) fn start(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::TextFrom(text) => Some(text),
            _ => None,
        }
    }

    /// As Terraform converts a value where it wants text.
    pub(crate) fn to_text(&self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text.to_string()),
            Self::Bool(it) => Some(it.to_string()),
            Self::Number(it) => Some(it.to_string()),
            _ => None,
        }
    }

    pub(crate) fn is_true(&self) -> Option<bool> {
        self.agreed(|value| match value {
            Self::Bool(it) => Some(*it),
            Self::Text(text) => text.parse().ok(),
            _ => None,
        })
    }

    /// Whether it is null, `""`, or a collection with nothing in it.
    pub(crate) fn is_empty(&self) -> Option<bool> {
        self.agreed(|value| match value {
            Self::Null => Some(true),
            Self::Text(text) => Some(text.is_empty()),
            Self::List(items) => Some(items.is_empty()),
            Self::Object(members) => Some(members.is_empty()),
            Self::Bool(_) | Self::Number(_) | Self::TextFrom(_) => Some(false),
            Self::Reference(_) | Self::OneOf(_) | Self::Unknown | Self::Invalid => None,
        })
    }

    /// The settings of a nested block, whether it is written as a block or as an object.
    pub(crate) fn settings(&self) -> Option<&Rc<Object>> {
        match self {
            Self::Object(members) => Some(members),
            Self::List(items) => items.first()?.settings(),
            _ => None,
        }
    }

    /// Whether it is sure to be one nested block, and not several or none.
    pub(crate) fn is_one_block(&self) -> bool {
        matches!(self, Self::Object(_)) || matches!(self, Self::List(items) if items.len() == 1)
    }

    pub(super) fn equals(&self, other: &Self) -> Option<bool> {
        use Value::{Bool, List, Null, Number, Object, Text, TextFrom};
        match (self, other) {
            (Null, Null) => Some(true),
            (Bool(a), Bool(b)) => Some(a == b),
            (Number(a), Number(b)) => Some(a.total_cmp(b).is_eq()),
            (Text(a), Text(b)) => Some(a == b),
            (Text(text), TextFrom(_)) | (TextFrom(_), Text(text)) if text.is_empty() => Some(false),
            (Null, Bool(_) | Number(_) | Text(_) | TextFrom(_) | List(_) | Object(_))
            | (Bool(_) | Number(_) | Text(_) | TextFrom(_) | List(_) | Object(_), Null) => {
                Some(false)
            }
            _ => None,
        }
    }
}

impl From<Option<bool>> for Value {
    fn from(answer: Option<bool>) -> Self {
        answer.map_or(Self::Unknown, Self::Bool)
    }
}

impl Field {
    pub(crate) fn location(&self) -> Location {
        self.position.location()
    }

    /// Each attribute of a resource that it may be.
    pub(crate) fn references(&self) -> impl Iterator<Item = &Reference> {
        self.value.alternatives().iter().filter_map(|it| match it {
            Value::Reference(reference) => Some(&**reference),
            _ => None,
        })
    }

    /// Whether it is empty, but only as long as a run does not set a variable.
    pub(crate) fn is_empty_by_default(&self) -> bool {
        self.is_adjustable && self.value.is_empty() == Some(true)
    }

    /// For a nested block: whether a run may set its settings otherwise, although they do not name
    /// a variable themselves.
    pub(crate) fn is_adjustable_as_a_whole(&self) -> bool {
        self.is_adjustable && !self.is_unconditional()
    }

    /// For a nested block: whether it is written out, and not made by `dynamic` or a condition.
    pub(crate) fn is_unconditional(&self) -> bool {
        let is_written_out = |it: &Field| it.instance.is_some();
        self.expression
            .as_deref()
            .is_none_or(|it| matches!(it, Expression::Object(_)))
            && self
                .value
                .settings()
                .is_some_and(|it| it.values().all(is_written_out))
    }
}

impl Reference {
    /// Like `aws_eks_cluster`. For a module, its source.
    pub(crate) fn kind(&self) -> &str {
        match &*self.block.kind {
            "module" => self.block.text("source").unwrap_or_default(),
            _ => self.block.label(),
        }
    }

    /// Whether it is an output of the module `NAMESPACE/NAME/SYSTEM`, from a registry or from its
    /// repository, which must be called `NAMESPACE/terraform-SYSTEM-NAME`.
    pub(crate) fn is_from_module(&self, address: &str) -> bool {
        let [namespace, name, system] = address.split('/').collect::<Vec<_>>()[..] else {
            return false;
        };
        let repository = format!("{namespace}/terraform-{system}-{name}");
        let source = self.kind().to_lowercase().replace("://", ":");
        let package = source.split("//").flat_map(|it| it.split('?')).next();
        let package = package.unwrap_or_default().trim_end_matches(".git");
        &*self.block.kind == "module"
            && (package.ends_with(address) || package.ends_with(&repository))
    }

    pub(crate) fn is_a_data_source(&self) -> bool {
        &*self.block.kind == "data"
    }

    pub(crate) fn is_a_managed_resource(&self) -> bool {
        &*self.block.kind == "resource"
    }

    /// Like `data.aws_eks_cluster.this`.
    pub(crate) fn owner(&self) -> String {
        match &*self.block.kind {
            "resource" => self.block.address(),
            kind => format!("{kind}.{}", self.block.address()),
        }
    }
}
