//! What a search for clusters is narrowed by, and what it finds.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::str::FromStr;

use crate::http::Service;
use crate::{Cause, Error, Result};

/// A service that pages without end must not keep a search running.
const MOST_PAGES: usize = 1000;

/// A pattern like `prod-*`, in which case does not matter.
#[derive(Clone, Debug)]
pub struct Glob(glob::Pattern);

impl Glob {
    /// The one text that it matches, unless it has a wildcard.
    pub fn literal(&self) -> Option<&str> {
        Some(self.0.as_str()).filter(|text| !text.contains(['*', '?', '[']))
    }

    /// Whether one of `globs` matches one of `names`. With no globs, everything matches.
    pub fn any_matches(globs: &[Self], names: &[&str]) -> bool {
        let matches = |glob: &Self| names.iter().any(|it| glob.0.matches(&it.to_lowercase()));
        globs.is_empty() || globs.iter().any(matches)
    }
}

impl FromStr for Glob {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let pattern = glob::Pattern::new(&text.trim().to_lowercase());
        pattern.map(Self).map_err(|error| {
            Error::usage(
                format!("{text:?} is not a glob: {}", error.msg),
                "use * for any text, ? for one character, and [abc] for one of some",
            )
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub accounts: Vec<Glob>,
    pub locations: Vec<Glob>,
    pub clusters: Vec<Glob>,
}

impl Filter {
    pub fn has_account(&self, account: &Account) -> bool {
        Glob::any_matches(&self.accounts, &[&account.id, &account.name])
    }

    pub fn has_location(&self, location: &str) -> bool {
        Glob::any_matches(&self.locations, &[location])
    }

    pub fn has_cluster(&self, name: &str, location: &str) -> bool {
        Glob::any_matches(&self.clusters, &[name]) && self.has_location(location)
    }
}

/// What holds clusters: an account, a subscription, a project or a server.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Account {
    /// What people call it. Two accounts can have the same name.
    pub name: String,
    pub id: String,
}

impl Account {
    /// The id stands in for a name that is missing.
    pub fn new(id: &str, name: Option<&str>) -> Self {
        Self {
            name: name.filter(|it| !it.is_empty()).unwrap_or(id).to_owned(),
            id: id.to_owned(),
        }
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name == self.id {
            return f.write_str(&self.id);
        }
        write!(f, "{} ({})", self.name, self.id)
    }
}

/// A cluster that a search found. `A` says how to reach it.
pub struct Found<A> {
    /// It is unique within its scope, and the same in every search.
    pub id: String,
    /// The key of its list in [`Listing::complete`].
    pub scope: String,
    pub name: String,
    pub account: Account,
    /// Empty if the platform has no regions.
    pub location: String,
    /// What else lets two clusters of an account share a name, such as a resource group.
    pub group: Option<String>,
    /// The error says why it can have no context.
    pub access: Result<A>,
}

/// A part of a search that could not be listed.
pub struct Failure {
    /// Like `account prod (111122223333)`.
    pub subject: String,
    pub location: Option<String>,
    pub error: Error,
}

impl Failure {
    /// In a large company, that is normal.
    pub fn is_a_denial(&self) -> bool {
        self.error.cause() == Some(Cause::Denied)
    }
}

pub struct Listing<A> {
    /// Only those that pass the filter.
    pub clusters: Vec<Found<A>>,
    /// For each list that was read to its end, the id of every cluster in it, whatever the filter.
    /// A cluster that is missing here counts as gone. So where a list shows only what the caller may
    /// see, its key must name the caller too.
    pub complete: HashMap<String, HashSet<String>>,
    pub failures: Vec<Failure>,
}

impl<A> Listing<A> {
    pub fn failed(subject: impl Into<String>, location: Option<&str>, error: Error) -> Self {
        let failure = Failure {
            subject: subject.into(),
            location: location.map(str::to_owned),
            error,
        };
        Self {
            failures: vec![failure],
            ..Self::default()
        }
    }

    pub fn map<B>(self, mut convert: impl FnMut(A) -> Result<B>) -> Listing<B> {
        let found = |it: Found<A>| Found {
            id: it.id,
            scope: it.scope,
            name: it.name,
            account: it.account,
            location: it.location,
            group: it.group,
            access: it.access.and_then(&mut convert),
        };
        Listing {
            clusters: self.clusters.into_iter().map(found).collect(),
            complete: self.complete,
            failures: self.failures,
        }
    }
}

impl<A> Default for Listing<A> {
    fn default() -> Self {
        Self {
            clusters: Vec::new(),
            complete: HashMap::new(),
            failures: Vec::new(),
        }
    }
}

impl<A> FromIterator<Self> for Listing<A> {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut whole = Self::default();
        for part in parts {
            whole.clusters.extend(part.clusters);
            whole.failures.extend(part.failures);
            for (scope, ids) in part.complete {
                whole.complete.entry(scope).or_default().extend(ids);
            }
        }
        whole
    }
}

/// The items of every page. `page` takes a page's token or link, and gives that of the next.
pub async fn all_pages<T>(
    service: &Service,
    page: impl AsyncFn(Option<&str>) -> Result<(Vec<T>, Option<String>)>,
) -> Result<Vec<T>> {
    let (mut items, mut tokens) = (Vec::new(), Vec::<String>::new());
    while tokens.len() < MOST_PAGES {
        let (more, next) = page(tokens.last().map(String::as_str)).await?;
        items.extend(more);
        match next.filter(|it| !it.is_empty()) {
            None => return Ok(items),
            Some(next) if tokens.contains(&next) => {
                return Err(service.bad_reply("its pages go in a circle"));
            }
            Some(next) => tokens.push(next),
        }
    }
    Err(service.bad_reply("it has more pages than the limit of 1,000"))
}
