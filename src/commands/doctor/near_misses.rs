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
    /// By an entry's kind. Finding one parses the files again.
    unread_parts: HashMap<&'static str, Option<String>>,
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
            unread_parts: HashMap::new(),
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
        if !user.name.is_empty() && !users.contains_key(&user.name) {
            findings.extend(self.misspelt("user", &user.name, users.keys()));
        }
        if !clusters.contains_key(&cluster.name) {
            findings.extend(self.misspelt("cluster", &cluster.name, clusters.keys()));
        }
        findings
    }

    fn misspelt(
        &mut self,
        kind: &'static str,
        name: &str,
        names: impl Iterator<Item = &'a String>,
    ) -> Option<Finding> {
        self.searches += 1;
        if self.searches > MOST_SEARCHES {
            return None;
        }
        let unread = (self.unread_parts.entry(kind))
            .or_insert_with(|| self.config.near_miss(&format!("{kind}s")));
        let hint = unread.clone().or_else(|| {
            let near = spelling::nearest(name, names.map(String::as_str))?;
            Some(format!(
                "there is a {near:?}; if that is the one you mean, write `{kind}: {near}` in the \
                 context"
            ))
        })?;
        Some(Finding::error(
            Id::KubeconfigInvalid,
            format!("the context names the {kind} {name:?}, which no file defines"),
            [note(hint)],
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
