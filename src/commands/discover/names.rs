//! Names for new contexts: the cluster's own, with as little added as makes each unique.

use std::collections::{BTreeMap, HashSet};
use std::str::FromStr;

use kubecred_core::{Error, Result};

use super::wanted::Wanted;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Cluster,
    Account,
    AccountId,
    Location,
    Group,
    Identity,
    Provider,
}

/// What can tell two contexts of one name apart, the most readable first.
const QUALIFIERS: [Field; 5] = [
    Field::Account,
    Field::Location,
    Field::Group,
    Field::Identity,
    Field::AccountId,
];

impl Field {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "cluster" => Self::Cluster,
            "account" => Self::Account,
            "account_id" => Self::AccountId,
            "location" => Self::Location,
            "identity" => Self::Identity,
            "provider" => Self::Provider,
            _ => return None,
        })
    }

    fn of(self, wanted: &Wanted) -> String {
        let place = &wanted.place;
        match self {
            Self::Cluster => word(&place.name),
            Self::Account => word(&place.account.name.to_lowercase()),
            Self::AccountId => word(&place.account.id),
            Self::Location => word(&place.location),
            Self::Group => word(&place.group.as_deref().unwrap_or_default().to_lowercase()),
            Self::Identity => word(&wanted.access.identity),
            Self::Provider => wanted.origin.provider.clone(),
        }
    }
}

/// A name from a cloud, as a word that needs no quotes in a shell.
fn word(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "._".contains(c);
    let parts: Vec<_> = (text.split(|c| !is_plain(c)).filter(|it| !it.is_empty())).collect();
    parts.join("-").chars().take(100).collect()
}

/// The value of `--name`.
#[derive(Clone)]
pub(super) struct Template {
    /// Each field, with the text before it.
    fields: Vec<(String, Field)>,
    end: String,
}

impl FromStr for Template {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = || {
            Error::usage(
                "--name has braces that are not around a field, or a control character",
                "the fields are {cluster}, {account}, {account_id}, {location}, {identity} and \
                 {provider}",
            )
        };
        let (mut fields, mut rest) = (Vec::new(), text.trim());
        while let Some((before, after)) = rest.split_once('{') {
            let (name, after) = after.split_once('}').ok_or_else(invalid)?;
            fields.push((before.to_owned(), Field::named(name).ok_or_else(invalid)?));
            rest = after;
        }
        if text.matches('}').count() > fields.len() || text.contains(char::is_control) {
            return Err(invalid());
        }
        let end = rest.to_owned();
        Ok(Self { fields, end })
    }
}

impl Template {
    /// The one name that it gives, if it has no field.
    pub(super) fn literal(&self) -> Option<&str> {
        self.fields.is_empty().then_some(&self.end)
    }

    fn render(&self, wanted: &Wanted) -> String {
        let parts = (self.fields.iter()).map(|(before, field)| before.clone() + &field.of(wanted));
        parts.chain([self.end.clone()]).collect()
    }
}

pub(super) struct Namer<'a> {
    template: Option<&'a Template>,
    /// By the name that several of the search's clusters would get: what tells them apart.
    qualifiers: BTreeMap<String, Vec<Field>>,
    /// Every name that the kubeconfigs define or refer to.
    taken: HashSet<String>,
}

impl<'a> Namer<'a> {
    pub(super) fn new(
        template: Option<&'a Template>,
        all: &[Wanted],
        taken: HashSet<String>,
    ) -> Self {
        let mut namer = Self {
            template,
            qualifiers: BTreeMap::new(),
            taken,
        };
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for wanted in all {
            groups.entry(namer.base(wanted)).or_default().push(wanted);
        }
        let qualified = |(name, group): (String, Vec<_>)| (name, qualifiers_for(&group));
        namer.qualifiers = groups.into_iter().map(qualified).collect();
        namer
    }

    /// A name that nothing has yet. `has_a_twin` is whether the cluster has a context with another
    /// identity.
    pub(super) fn take(&mut self, wanted: &Wanted, has_a_twin: bool) -> String {
        let base = self.base(wanted);
        let mut fields = self.qualifiers.get(&base).cloned().unwrap_or_default();
        let mut candidates = vec![qualified(&base, &fields, wanted)];
        let more: &[_] = match self.template {
            _ if has_a_twin => &[Field::Identity],
            None => &[Field::Account, Field::Location],
            Some(_) => &[],
        };
        if has_a_twin && self.template.is_none() {
            candidates.clear();
        }
        for field in more {
            fields.push(*field);
            candidates.push(qualified(&base, &fields, wanted));
        }
        let first = candidates.first().cloned().unwrap_or(base);
        let numbered = (2..usize::MAX).map(|number| format!("{first}-{number}"));
        let mut names = candidates.into_iter().chain(numbered);
        let name = names
            .find(|it| !self.taken.contains(it))
            .unwrap_or_default();
        self.taken.insert(name.clone());
        name
    }

    fn base(&self, wanted: &Wanted) -> String {
        let name =
            (self.template).map_or_else(|| Field::Cluster.of(wanted), |it| it.render(wanted));
        if name.is_empty() {
            return "cluster".to_owned();
        }
        name
    }
}

/// Those of the fields that each tell more of the group apart.
fn qualifiers_for(group: &[&Wanted]) -> Vec<Field> {
    let distinct = |fields: &[Field]| {
        let values = |wanted: &&Wanted| fields.iter().map(|it| it.of(wanted)).collect::<Vec<_>>();
        group.iter().map(values).collect::<HashSet<_>>().len()
    };
    let mut fields = Vec::new();
    // Two profiles give one account two names.
    let is_one_account = distinct(&[Field::AccountId]) == 1;
    for field in QUALIFIERS.into_iter().skip(is_one_account.into()) {
        let before = distinct(&fields);
        fields.push(field);
        if distinct(&fields) == before {
            fields.pop();
        }
    }
    fields
}

/// Like `payments/eu-west-1/prod@Admin`.
fn qualified(base: &str, fields: &[Field], wanted: &Wanted) -> String {
    let places = [
        Field::Account,
        Field::AccountId,
        Field::Location,
        Field::Group,
    ];
    let prefixes = (places.into_iter().filter(|it| fields.contains(it)))
        .map(|field| field.of(wanted))
        .filter(|it| !it.is_empty());
    let name = prefixes
        .chain([base.to_owned()])
        .collect::<Vec<_>>()
        .join("/");
    if fields.contains(&Field::Identity) {
        return format!("{name}@{}", Field::Identity.of(wanted));
    }
    name
}
