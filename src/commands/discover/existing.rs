//! What the kubeconfigs hold already, and which of it has kubecred's mark.

use std::collections::{BTreeMap, HashMap, HashSet};

use kubecred_core::Result;
use serde_json::Value;

use super::mark::{Mark, Origin};
use crate::formats::json::text_in;
use crate::kubeconfig::{File, Kind};

/// An entry as kubectl sees it, which is from the first file that has its name.
pub(super) struct Entry {
    pub(super) name: String,
    /// The index of that file.
    pub(super) file: usize,
    pub(super) settings: Value,
    pub(super) mark: Option<Mark>,
}

impl Entry {
    /// For a context: the name of its cluster or user.
    pub(super) fn reference(&self, kind: Kind) -> Option<&str> {
        text_in(&self.settings, kind.key())
    }

    pub(super) fn origin(&self) -> Option<&Origin> {
        self.mark.as_ref()?.origin.as_ref()
    }

    pub(super) fn has_id(&self, id: &str) -> bool {
        self.mark.as_ref().is_some_and(|mark| mark.id == id)
    }

    /// Whether it is marked, and still has the name that it was written under.
    pub(super) fn is_original(&self) -> bool {
        self.mark.as_ref().is_some_and(|it| it.entry == self.name)
    }
}

#[derive(Default)]
pub(super) struct Existing {
    entries: BTreeMap<(Kind, String), Entry>,
    /// The names of the entries that have each id in their marks.
    by_id: HashMap<(Kind, String), Vec<String>>,
    /// How many contexts name each cluster and user. Those that an earlier file hides count too.
    pub(super) references: HashMap<(Kind, String), usize>,
    pub(super) current_context: Option<String>,
}

impl Existing {
    pub(super) fn read(files: &[File]) -> Result<Self> {
        let mut existing = Self {
            current_context: (files.iter().find_map(File::current_context)).map(str::to_owned),
            ..Self::default()
        };
        for (file, contents) in files.iter().enumerate() {
            for kind in Kind::ALL {
                for (name, settings) in contents.expose_entries(kind)? {
                    let entry = Entry {
                        name: name.to_owned(),
                        file,
                        mark: Mark::read(&settings),
                        settings,
                    };
                    existing.add(kind, entry);
                }
            }
        }
        Ok(existing)
    }

    fn add(&mut self, kind: Kind, entry: Entry) {
        for target in [Kind::Cluster, Kind::User] {
            if let Some(name) = entry.reference(target).filter(|_| kind == Kind::Context) {
                *self
                    .references
                    .entry((target, name.to_owned()))
                    .or_default() += 1;
            }
        }
        if self.get(kind, &entry.name).is_some() {
            return;
        }
        if let Some(mark) = &entry.mark {
            let names = self.by_id.entry((kind, mark.id.clone())).or_default();
            names.push(entry.name.clone());
        }
        self.entries.insert((kind, entry.name.clone()), entry);
    }

    pub(super) fn get(&self, kind: Kind, name: &str) -> Option<&Entry> {
        self.entries.get(&(kind, name.to_owned()))
    }

    /// There are several if the user has copied one.
    pub(super) fn marked(&self, kind: Kind, id: &str) -> Vec<&Entry> {
        let names = self.by_id.get(&(kind, id.to_owned())).into_iter().flatten();
        names.filter_map(|name| self.get(kind, name)).collect()
    }

    pub(super) fn contexts(&self) -> impl Iterator<Item = &Entry> {
        let contexts = (self.entries.iter()).filter(|((kind, _), _)| *kind == Kind::Context);
        contexts.map(|(_, entry)| entry)
    }

    /// Every name that is defined or referred to. A new entry that took a name which nothing defines
    /// would still change what that reference means.
    pub(super) fn names(&self) -> HashSet<String> {
        let keys = self.entries.keys().chain(self.references.keys());
        let names = keys.map(|(_, name)| name).chain(&self.current_context);
        names.cloned().collect()
    }
}
