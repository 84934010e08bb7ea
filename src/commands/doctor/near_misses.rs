//! Keys and names in a kubeconfig that kubectl passes over in silence, and what they were meant as.

use std::collections::HashMap;
use std::path::Path;

use kubecred_core::{Result, spelling};

use crate::formats::shape::StrayKey;
use crate::formats::shell::note;
use crate::kubeconfig::{KubeContext, Kubeconfig};
use crate::platforms::finding::{Finding, Id, Severity};

/// Each search for a name reads all the others, so a file full of missing names must not get one each.
const MOST_SEARCHES: usize = 100;

pub(super) struct NearMisses<'a> {
    config: &'a Kubeconfig,
    /// By the entry's kind and name, for the first file that has any.
    stray_keys: HashMap<(&'a str, &'a str), (&'a Path, Vec<StrayKey>)>,
    searches: usize,
}

impl<'a> NearMisses<'a> {
    pub(super) fn of(config: &'a Kubeconfig) -> Result<Self> {
        let mut stray_keys = HashMap::new();
        for file in config.files.iter().rev() {
            let entries = file.stray_keys()?.into_iter();
            stray_keys
                .extend(entries.map(|(kind, name, keys)| ((kind, name), (&*file.path, keys))));
        }
        Ok(Self {
            config,
            stray_keys,
            searches: 0,
        })
    }

    pub(super) fn findings(&mut self, context: &KubeContext) -> Vec<Finding> {
        let KubeContext { user, cluster, .. } = context;
        let Kubeconfig {
            users, clusters, ..
        } = self.config;
        let mut findings = Vec::new();
        for (kind, name) in [
            ("context", &context.name),
            ("cluster", &cluster.name),
            ("user", &user.name),
        ] {
            if let Some((file, keys)) = self.stray_keys.get(&(kind, name)) {
                let owner = format!("the {kind} {name:?} of {}", file.display());
                findings.extend(
                    keys.iter()
                        .take(3)
                        .map(|key| stray_key("kubectl", &owner, key)),
                );
            }
        }
        if !users.contains_key(&user.name) {
            findings.extend(self.misspelt("user", &user.name, users.keys()));
        }
        if !clusters.contains_key(&cluster.name) {
            findings.extend(self.misspelt("cluster", &cluster.name, clusters.keys()));
        }
        findings
    }

    fn misspelt(
        &mut self,
        kind: &str,
        name: &str,
        names: impl Iterator<Item = &'a String>,
    ) -> Option<Finding> {
        self.searches += 1;
        let names = names
            .map(String::as_str)
            .take_while(|_| self.searches <= MOST_SEARCHES);
        let near = spelling::nearest(name, names)?;
        Some(Finding::error(
            Id::KubeconfigInvalid,
            format!(
                "the context names the {kind} {name:?}, which no file defines; there is a {near:?}"
            ),
            [note(format!(
                "if that is the one you mean, write `{kind}: {near}` in the context"
            ))],
        ))
    }
}

/// `reader` is the program that ignores the key.
pub(super) fn stray_key(reader: &str, owner: &str, StrayKey { path, meant }: &StrayKey) -> Finding {
    Finding::new(
        Severity::Warning,
        Id::SettingInvalid,
        format!("{reader} ignores {path} in {owner}"),
        [note(format!(
            "if you mean {meant}, write it so; that may change who signs in"
        ))],
    )
}
