//! Adding, changing and removing whole clusters, contexts and users.

use std::collections::{BTreeMap, BTreeSet};

use kubecred_core::Result;
use serde_json::{Value, json};

use super::{Edit, File, Revision};
use crate::formats::json::text_in;
use crate::formats::yaml::{self, ListChange};

const HEADER: &str = "apiVersion: v1\nkind: Config\ncurrent-context: \"\"\n";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Cluster,
    Context,
    User,
}

impl Kind {
    pub(crate) const ALL: [Self; 3] = [Self::Cluster, Self::Context, Self::User];

    /// The key that holds an entry's settings. A context also names its cluster and user by it.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Cluster => "cluster",
            Self::Context => "context",
            Self::User => "user",
        }
    }

    fn list(self) -> &'static str {
        match self {
            Self::Cluster => "clusters",
            Self::Context => "contexts",
            Self::User => "users",
        }
    }
}

/// What is to become of one file's entries.
#[derive(Default)]
pub(crate) struct Changes {
    /// Whole items of the lists.
    added: BTreeMap<Kind, Vec<Value>>,
    changed: BTreeMap<(Kind, String), Value>,
    removed: BTreeSet<(Kind, String)>,
    pub(crate) current_context: Option<String>,
}

impl Changes {
    pub(crate) fn add(&mut self, kind: Kind, name: &str, settings: &Value) {
        let item = json!({"name": name, kind.key(): settings});
        self.added.entry(kind).or_default().push(item);
    }

    pub(crate) fn change(&mut self, kind: Kind, name: &str, settings: Value) {
        self.changed.insert((kind, name.to_owned()), settings);
    }

    pub(crate) fn remove(&mut self, kind: Kind, name: &str) {
        self.removed.insert((kind, name.to_owned()));
    }

    pub(crate) fn adds(&self, kind: Kind) -> bool {
        self.added.contains_key(&kind)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.added.is_empty()
            && self.changed.is_empty()
            && self.removed.is_empty()
            && self.current_context.is_none()
    }
}

impl File {
    /// Each entry's name and settings, in the file's order. A user's may hold secrets.
    pub(crate) fn expose_entries(&self, kind: Kind) -> Result<Vec<(&str, Value)>> {
        let settings = |item: &yaml::Node| Some(item.get(kind.key())?.to_json());
        let items = self.items(kind.key())?.into_iter();
        Ok(items
            .map(|(name, item)| (name, settings(item).unwrap_or_default()))
            .collect())
    }

    pub(crate) fn current_context(&self) -> Option<&str> {
        let name = self.root.get("current-context")?;
        name.text()
            .filter(|it| !it.is_empty() && !name.to_json().is_null())
    }

    /// The file with these changes, and with all else as it is written.
    pub(crate) fn revised(&self, changes: &Changes) -> Result<Revision<'_>> {
        let after = self.with_a_header()?.with_settings(changes)?;
        Ok(Revision {
            before: self,
            after: after.with_lists(changes)?,
        })
    }

    /// Gives a file without any entry its first, which others can then follow.
    fn with_a_header(&self) -> Result<Self> {
        let mut text = self.text.clone();
        if self.root.fields().is_empty() {
            if matches!(self.source(&self.root), "{}" | "null" | "~") {
                text.replace_range(self.root.span.clone(), "");
            }
            text.truncate(text.trim_end().len());
            let separator = if text.is_empty() { "" } else { "\n" };
            text.extend([separator, HEADER]);
        }
        self.with_text(text)
    }

    fn with_settings(self, changes: &Changes) -> Result<Self> {
        if changes.changed.is_empty() && changes.current_context.is_none() {
            return Ok(self);
        }
        let mut meaning = Edit::of(&self)?.into_meaning();
        for kind in Kind::ALL {
            let list = meaning.get_mut(kind.list()).and_then(Value::as_array_mut);
            for item in list.into_iter().flatten() {
                let new = changes.changed.get(&(kind, name_of(item)));
                if let Some((settings, new)) = item.get_mut(kind.key()).zip(new) {
                    settings.clone_from(new);
                }
            }
        }
        if let Some((map, name)) = meaning.as_object_mut().zip(changes.current_context.clone()) {
            map.insert("current-context".to_owned(), name.into());
        }
        self.with_meaning(&meaning)
    }

    fn with_lists(self, changes: &Changes) -> Result<Self> {
        let mut meaning = Edit::of(&self)?.into_meaning();
        let mut lists = Vec::new();
        for kind in Kind::ALL {
            let written = self.root.get(kind.list());
            let items = written.map(|list| list.items()).unwrap_or_default().iter();
            let items = items.map(|item| item.to_json()).enumerate();
            let is_removed = |(_, item): &_| changes.removed.contains(&(kind, name_of(item)));
            let (removed, kept): (Vec<_>, Vec<_>) = items.partition(is_removed);
            let added = changes.added.get(&kind).map_or(&[][..], Vec::as_slice);
            if removed.is_empty() && added.is_empty() {
                continue;
            }
            let kept = kept.into_iter().map(|(_, item)| item);
            let items: Vec<_> = kept.chain(added.iter().cloned()).collect();
            // Without its last item, a list in block style is no list any more.
            let is_null = items.is_empty() && written.is_some_and(|it| !it.is_flow());
            let list = if is_null { Value::Null } else { items.into() };
            (meaning.as_object_mut()).map(|map| map.insert(kind.list().to_owned(), list));
            lists.push(ListChange {
                key: kind.list(),
                removed: removed.into_iter().map(|(index, _)| index).collect(),
                added,
            });
        }
        self.spliced(yaml::change_lists(&self.text, &self.root, &lists), &meaning)
    }
}

fn name_of(item: &Value) -> String {
    text_in(item, "name").unwrap_or_default().to_owned()
}
