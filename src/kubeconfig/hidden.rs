//! Entries that are lost because an earlier file in `KUBECONFIG` defines the same name another way.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;

use kubecred_core::Result;
use serde_json::Value;

use super::{ContextNames, Kind, Kubeconfig};

pub(crate) struct Hidden {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) file: PathBuf,
    /// The file whose entry is used in its place.
    pub(crate) by: PathBuf,
    /// Whether that file has a context of its own for the entry. Otherwise it is there to override.
    pub(crate) is_a_collision: bool,
    /// Whether `file` has all that the context needs.
    pub(crate) works_alone: bool,
}

impl fmt::Display for Hidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, name) = (self.kind.key(), &self.name);
        let (file, by) = (self.file.display(), self.by.display());
        write!(
            f,
            "the {kind} {name:?} in {file} is hidden by another of that name in {by}, which comes \
             first in KUBECONFIG"
        )
    }
}

impl Hidden {
    pub(crate) fn hint(&self) -> String {
        let (kind, file) = (self.kind.key(), self.file.display());
        format!("in {file}, give the {kind} another name, wherever that file names it")
    }
}

impl Kubeconfig {
    /// For each context's name, what a file that defines the context has lost.
    pub(crate) fn hidden(&self) -> Result<HashMap<String, Vec<Hidden>>> {
        let mut hidden: HashMap<_, Vec<_>> = HashMap::new();
        // The first definition of each name, and whether a context of its own file uses it.
        let (mut winners, mut used) = (HashMap::<_, (&PathBuf, Value)>::new(), HashSet::new());
        for file in self.files.iter().filter(|_| self.files.len() > 1) {
            let (mut own, mut lost) = (HashSet::new(), HashMap::new());
            for kind in Kind::ALL {
                for (name, node) in file.named(kind.key())? {
                    let key = (kind, name);
                    let first = || (&file.path, node.to_json());
                    let (by, value) = winners.entry(key.clone()).or_insert_with(first);
                    lost.extend((!node.means(value)).then(|| (key.clone(), *by)));
                    own.insert(key);
                }
            }
            for (context, node) in file.named("context")? {
                let ContextNames { cluster, user, .. } = ContextNames::read(&node);
                let keys = [
                    (Kind::Context, context.clone()),
                    (Kind::Cluster, cluster),
                    (Kind::User, user),
                ];
                let works_alone = keys.iter().all(|key| own.contains(key));
                let is_reachable =
                    (self.contexts.get(&context)).is_some_and(|it| it.file == file.path);
                used.extend(keys.iter().map(|key| (&file.path, key.clone())));
                let losses = keys.into_iter().filter_map(|key| {
                    let by = *lost.get(&key)?;
                    let is_a_collision = used.contains(&(by, key.clone()));
                    let (kind, name) = if is_reachable {
                        key
                    } else {
                        (Kind::Context, context.clone())
                    };
                    let (file, by) = (file.path.clone(), by.clone());
                    Some(Hidden {
                        kind,
                        name,
                        file,
                        by,
                        is_a_collision,
                        works_alone,
                    })
                });
                let losses: Vec<_> = losses.take(if is_reachable { 2 } else { 1 }).collect();
                hidden.entry(context).or_default().extend(losses);
            }
        }
        Ok(hidden)
    }
}
