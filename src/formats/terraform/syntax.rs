//! A parsed file: blocks, attributes and expressions, each with its place.

use std::cell::{Cell, OnceCell};
use std::path::PathBuf;
use std::rc::Rc;

use super::parse;
use crate::formats::location::{LineIndex, Location};

pub(super) struct Source {
    pub(super) file: PathBuf,
    pub(super) text: String,
    pub(super) is_json: bool,
    /// How many parts the expressions that are kept in memory have.
    pub(super) kept_nodes: Cell<usize>,
    lines: OnceCell<LineIndex>,
}

/// A byte of a file. Its line is worked out only when a finding needs it.
#[derive(Clone)]
pub(super) struct Position {
    pub(super) source: Rc<Source>,
    pub(super) offset: usize,
}

/// Like `data "KIND" "NAME" { ... }`.
#[derive(Clone)]
pub(crate) struct Block {
    pub(super) kind: Box<str>,
    pub(super) labels: Box<[Rc<str>]>,
    pub(super) position: Position,
    pub(super) attributes: Box<[Attribute]>,
    pub(super) blocks: Box<[Block]>,
}

/// Its expression is parsed again when it is needed, since few of them ever are.
#[derive(Clone)]
pub(super) struct Attribute {
    pub(super) name: Box<str>,
    /// Of the expression.
    pub(super) position: Position,
    expression: OnceCell<Rc<Expression>>,
}

pub(super) enum Expression {
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    /// Text with `${...}` in it.
    Template(Vec<Self>),
    Name(String),
    List(Vec<Self>),
    Object(Vec<Member>),
    Traversal(Box<Self>, Vec<Step>),
    Call(String, Vec<Self>),
    Parentheses(Box<Self>),
    Not(Box<Self>),
    /// Operands, and the operators between them. It is flat, so a long one is not deep.
    Operation(Vec<Self>, Vec<&'static str>),
    Conditional(Box<[Self; 3]>),
    /// Valid, but not kept: a `for`, a template with directives, or something huge.
    Opaque,
}

pub(super) struct Member {
    pub(super) key: Expression,
    pub(super) value: Rc<Expression>,
    pub(super) position: Position,
}

pub(super) enum Step {
    Name(String),
    Index(Expression),
    Splat,
    /// `.*`, after which an index applies to the whole list.
    LegacySplat,
}

impl Source {
    pub(super) fn new(file: PathBuf, text: String) -> Rc<Self> {
        Rc::new(Self {
            is_json: file.extension().is_some_and(|it| it == "json"),
            file,
            text,
            kept_nodes: Cell::new(0),
            lines: OnceCell::new(),
        })
    }
}

impl Position {
    pub(super) fn location(&self) -> Location {
        let Source {
            file, text, lines, ..
        } = &*self.source;
        let lines = lines.get_or_init(|| LineIndex::of(text));
        Location::new(file, lines.line_at(self.offset))
    }
}

impl Attribute {
    pub(super) fn new(name: &str, position: Position) -> Self {
        Self {
            name: name.into(),
            position,
            expression: OnceCell::new(),
        }
    }

    pub(super) fn expression(&self) -> &Rc<Expression> {
        (self.expression).get_or_init(|| Rc::new(parse::expression_at(&self.position)))
    }
}

impl Block {
    pub(crate) fn location(&self) -> Location {
        self.position.location()
    }

    /// A resource's type, or the name of a provider, module or variable.
    pub(crate) fn label(&self) -> &str {
        self.labels.first().map_or("", |label| label)
    }

    /// Its labels and any alias, like `kubernetes.east` or `helm_release.app`.
    pub(crate) fn address(&self) -> String {
        let alias = self.text("alias").filter(|_| &*self.kind == "provider");
        let labels = self.labels.iter().map(|label| &**label);
        labels.chain(alias).collect::<Vec<_>>().join(".")
    }

    /// The address of the provider that a resource or data source gets.
    pub(crate) fn provider(&self) -> String {
        let named = self.expression("provider").and_then(|it| it.address());
        named.unwrap_or_else(|| {
            self.label()
                .split('_')
                .next()
                .unwrap_or_default()
                .to_owned()
        })
    }

    /// For a module call: each provider address in the child, and the caller's that it stands for.
    pub(crate) fn passed_providers(&self) -> Vec<(String, String)> {
        let members = self.expression("providers").map(|it| it.members());
        (members.into_iter().flatten())
            .filter_map(|it| Some((it.key.address()?, it.value.address()?)))
            .collect()
    }

    /// The names of its attributes and nested blocks.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> {
        let attributes = self.attributes.iter().map(|it| &*it.name);
        attributes.chain(self.blocks.iter().map(Self::key))
    }

    /// Whether `key` is written as a nested block, and not with `=`. JSON does not show that.
    pub(crate) fn has_block(&self, key: &str) -> bool {
        !self.position.source.is_json && self.blocks.iter().any(|it| it.key() == key)
    }

    /// For a provider: it has no settings.
    pub(crate) fn is_a_placeholder(&self) -> bool {
        self.keys().all(|key| ["alias", "version"].contains(&key))
    }

    /// An attribute that is plain text.
    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.expression(name)?.text()
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().rfind(|it| &*it.name == name)
    }

    pub(super) fn expression(&self, name: &str) -> Option<&Rc<Expression>> {
        Some(self.attribute(name)?.expression())
    }

    pub(super) fn is_dynamic(&self) -> bool {
        &*self.kind == "dynamic"
    }

    /// The name that a nested block has in its parent.
    pub(super) fn key(&self) -> &str {
        if self.is_dynamic() {
            self.label()
        } else {
            &self.kind
        }
    }
}

impl Expression {
    pub(super) fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn members(&self) -> &[Member] {
        match self {
            Self::Object(members) => members,
            _ => &[],
        }
    }

    pub(super) fn member(&self, name: &str) -> Option<&Self> {
        let mut members = self.members().iter();
        Some(&members.rfind(|it| it.key.text() == Some(name))?.value)
    }

    /// The address in `provider = kubernetes.east`. JSON writes it as text, and OpenTofu may put an
    /// index after it.
    fn address(&self) -> Option<String> {
        match self {
            Self::Text(text) => text.split('[').next().map(str::to_owned),
            Self::Name(name) => Some(name.clone()),
            Self::Template(parts) => parts.first()?.address(),
            Self::Traversal(start, steps) => match steps.first()? {
                Step::Name(alias) => Some(format!("{}.{alias}", start.address()?)),
                _ => start.address(),
            },
            _ => None,
        }
    }
}
