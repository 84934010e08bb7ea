//! One provider configuration, with its settings evaluated.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::rc::Rc;

use super::content::Presence;
use crate::formats::location::Location;
use crate::formats::terraform::{Block, Field, Module, Object, Scope, allows_only_before};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Kubernetes,
    Helm,
    Kubectl,
}

impl Kind {
    fn named(name: &str) -> Option<Self> {
        [Self::Kubernetes, Self::Helm, Self::Kubectl]
            .into_iter()
            .find(|it| it.name() == name)
    }

    /// The kind of the provider at `address`, which a module may know under any name.
    pub(super) fn of(module: &Module, address: &str) -> Option<Self> {
        Self::named(module.provider_type(address))
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Kubernetes => "kubernetes",
            Self::Helm => "helm",
            Self::Kubectl => "kubectl",
        }
    }
}

/// What the lock file and the modules say of each provider's version.
#[derive(Default)]
pub(super) struct Versions(HashMap<Kind, HashSet<String>>);

impl Versions {
    pub(super) fn add(&mut self, provider: &str, constraint: &str) {
        if let Some(kind) = Kind::named(provider) {
            self.0
                .entry(kind)
                .or_default()
                .insert(constraint.to_owned());
        }
    }

    /// Whether the provider is held to versions before this major and minor one.
    pub(super) fn is_before(&self, kind: Kind, version: [u64; 2]) -> bool {
        let mut constraints = self.0.get(&kind).into_iter().flatten();
        constraints.any(|it| allows_only_before(it, version))
    }
}

pub(super) struct Provider<'a> {
    pub(super) scope: Scope<'a>,
    pub(super) kind: Kind,
    pub(super) address: String,
    /// `None` if there is no block, which Terraform takes for an empty one.
    pub(super) block: Option<Rc<Block>>,
    /// The settings that say where the cluster is and how to sign in.
    pub(super) connection: Nested,
    /// Whether they come as one value that a run may set otherwise, as in `kubernetes = var.it`.
    pub(super) is_adjustable_as_a_whole: bool,
}

/// For each alias, a provider whose settings a fix can copy.
pub(super) type Models<'a> = HashMap<Option<&'a str>, &'a Provider<'a>>;

/// A nested block, which may be made by `dynamic` or given by an expression.
pub(super) enum Nested {
    Absent,
    Present(Rc<Object>),
    /// It has these settings, if a condition that is not known makes it at all.
    Conditional(Rc<Object>),
    Unknown,
}

impl Nested {
    fn of(field: Option<&Field>) -> Self {
        let all = field.map_or(&[][..], |it| it.value.alternatives());
        let given: Vec<_> = all
            .iter()
            .filter(|it| it.is_empty() != Some(true))
            .collect();
        match given[..] {
            [] => Self::Absent,
            [only] => match only.settings().cloned() {
                Some(settings) if all.len() == 1 => Self::Present(settings),
                Some(settings) => Self::Conditional(settings),
                None => Self::Unknown,
            },
            _ => Self::Unknown,
        }
    }

    pub(super) fn settings(&self) -> Option<&Object> {
        match self {
            Self::Present(settings) | Self::Conditional(settings) => Some(settings),
            Self::Absent | Self::Unknown => None,
        }
    }
}

impl<'a> Provider<'a> {
    pub(super) fn all_in(scope: &Scope<'a>) -> impl Iterator<Item = Self> {
        scope.module().all("provider").filter_map(|block| {
            let kind = Kind::of(scope.module(), block.label())?;
            Some(Self::new(scope, kind, &block.address(), Some(block)))
        })
    }

    pub(super) fn new(
        scope: &Scope<'a>,
        kind: Kind,
        address: &str,
        block: Option<&Rc<Block>>,
    ) -> Self {
        let of_helm = block.filter(|_| kind == Kind::Helm);
        let whole = of_helm.and_then(|it| scope.setting(it, "kubernetes"));
        let connection = match block {
            None => Nested::Absent,
            Some(_) if whole.as_ref().is_some_and(Field::is_empty_by_default) => Nested::Unknown,
            Some(_) if kind == Kind::Helm => Nested::of(whole.as_ref()),
            Some(block) => Nested::Present(scope.settings(block).into()),
        };
        Self {
            scope: scope.clone(),
            kind,
            address: address.to_owned(),
            block: block.cloned(),
            connection,
            is_adjustable_as_a_whole: whole.is_some_and(|it| it.is_adjustable_as_a_whole()),
        }
    }

    pub(super) fn models(all: &'a [Self]) -> Models<'a> {
        let can_be_copied =
            |it: &&Self| it.has_an_address() && matches!(it.connection, Nested::Present(_));
        all.iter()
            .rev()
            .filter(can_be_copied)
            .map(|it| (it.alias(), it))
            .collect()
    }

    /// Whether its own settings say where the cluster is.
    pub(super) fn has_an_address(&self) -> bool {
        let keys = ["host", "config_path", "config_paths"];
        keys.iter().any(|key| self.presence(key) != Presence::Empty)
    }

    pub(super) fn alias(&self) -> Option<&str> {
        Some(self.address.split_once('.')?.1)
    }

    pub(super) fn is_a_placeholder(&self) -> bool {
        self.block.iter().all(|block| block.is_a_placeholder())
    }

    pub(super) fn exec(&self) -> Nested {
        Nested::of(self.field("exec"))
    }

    /// A setting of the connection, even if it is empty.
    pub(super) fn field(&self, key: &str) -> Option<&Field> {
        self.connection.settings()?.get(key)
    }

    /// A setting of the connection, unless it is empty.
    pub(super) fn setting(&self, key: &str) -> Option<&Field> {
        self.field(key)
            .filter(|it| it.value.is_empty() != Some(true))
    }

    /// Whether a run can give a setting another value by setting a variable, which may also make
    /// the cluster that the setting refers to.
    pub(super) fn is_adjustable(&self, key: &str) -> bool {
        let may_be_made = |reference| {
            let (scope, block) = self.scope.follow(reference);
            let is_adjustable = |key| {
                scope
                    .setting(&block, key)
                    .is_some_and(|it| it.is_adjustable)
            };
            scope.has_instances(&block) == Some(false)
                && (is_adjustable("count") || is_adjustable("for_each"))
        };
        self.field(key).is_some_and(|field| {
            self.is_adjustable_as_a_whole
                || field.is_adjustable
                || field.references().any(may_be_made)
        })
    }

    /// Where a finding about `field`, or else about the whole block, belongs.
    pub(super) fn location(&self, field: Option<&Field>) -> Option<Location> {
        let block = self.block.as_ref()?.location();
        Some(match field.map(Field::location) {
            Some(at) if at.file == block.file => Location {
                block_line: block.line,
                ..at
            },
            _ => block,
        })
    }
}

impl fmt::Display for Provider<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the provider {}", self.address)?;
        (self.block.iter())
            .try_for_each(|block| write!(f, " in {}", block.location().file.display()))
    }
}
