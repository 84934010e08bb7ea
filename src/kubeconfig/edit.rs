//! Changing some users of a file, and making sure that nothing else changed.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use kubecred_core::{Error, Result};
use serde_json::Value;
use similar::TextDiff;

use super::File;
use crate::formats::json::text_in;
use crate::formats::yaml::{self, Node, Splice};

/// The top-level keys that kubectl reads. Any other can serve as a place for anchors.
const KNOWN_KEYS: [&str; 8] = [
    "apiVersion",
    "clusters",
    "contexts",
    "current-context",
    "extensions",
    "kind",
    "preferences",
    "users",
];
/// After this, a user's diff is still right, but not the shortest.
const DIFF_EFFORT: Duration = Duration::from_millis(50);

pub(crate) struct Edit<'a> {
    file: &'a File,
    /// The items of `users`, by name.
    items: HashMap<&'a str, &'a Node>,
    /// Each changed user's name and new meaning.
    users: Vec<(String, Value)>,
}

/// A file and its next contents, which have been checked.
pub(crate) struct Revision<'a> {
    pub(super) before: &'a File,
    pub(super) after: File,
}

/// The user is written in YAML that cannot be changed in place.
pub(crate) struct UnusualYaml;

impl fmt::Display for UnusualYaml {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "it has YAML that kubecred cannot change safely, such as `? key`, an anchor on a key \
             or an empty list item",
        )
    }
}

impl<'a> Edit<'a> {
    pub(crate) fn of(file: &'a File) -> Result<Self> {
        Ok(Self {
            file,
            items: file.items("user")?.into_iter().collect(),
            users: Vec::new(),
        })
    }

    /// Whether [`Self::set_user`] could change this user.
    pub(crate) fn check_user(&self, name: &str) -> Result<(), UnusualYaml> {
        let item = self.items.get(name).filter(|item| !item.is_irregular);
        item.map(drop).ok_or(UnusualYaml)
    }

    /// Whatever shares lines with the user keeps its meaning, unless it is set too.
    pub(crate) fn set_user(&mut self, name: &str, after: Value) -> Result<(), UnusualYaml> {
        self.check_user(name)?;
        self.users.push((name.to_owned(), after));
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.users.is_empty()
    }

    /// The new file, which is read again to see that it means exactly what was intended.
    pub(crate) fn finish(self) -> Result<Revision<'a>> {
        let before = self.file;
        let after = before.with_meaning(&self.into_meaning())?;
        Ok(Revision { before, after })
    }

    /// What the whole file should mean, without the keys that only hold anchors.
    pub(super) fn into_meaning(self) -> Value {
        let mut users: HashMap<_, _> = self.users.into_iter().collect();
        let mut changed = |item: &Node| {
            let mut item = item.to_json();
            let after = users.remove(text_in(&item, "name").unwrap_or_default());
            if let Some((user, after)) = item.get_mut("user").zip(after) {
                *user = after;
            }
            item
        };
        (self.file.root.fields().into_iter())
            .filter(|(key, node)| KNOWN_KEYS.contains(key) || !node.has_links)
            .map(|(key, node)| match (key, node.items()) {
                ("users", items @ [_, ..]) => (key, items.iter().map(|it| changed(it)).collect()),
                _ => (key, node.to_json()),
            })
            .collect::<Value>()
    }

    /// Shows each user as kubectl would write it, since a line of the file can hold other secrets.
    pub(crate) fn diff(&self, masked: fn(&Value) -> Value) -> String {
        let mut diff = format!("--- {0}\n+++ {0}\n", self.file.path.display());
        for (name, after) in &self.users {
            let before = self.items.get(&**name).and_then(|item| item.get("user"));
            let before = before.map(|user| user.to_json()).unwrap_or_default();
            let [before, after] = [&before, after].map(|user| yaml::document(&masked(user)));
            diff.push_str(&["@@ user ", &kubecred_core::text::one_line(name), " @@\n"].concat());
            let lines = TextDiff::configure()
                .timeout(DIFF_EFFORT)
                .diff_lines(&before, &after);
            for line in lines.iter_all_changes() {
                diff.push_str(&[line.tag().to_string().as_str(), line.value()].concat());
            }
        }
        diff
    }
}

impl File {
    /// The same file, with the least change that gives these top-level keys this meaning.
    pub(super) fn with_meaning(&self, wanted: &Value) -> Result<Self> {
        self.spliced(yaml::patch(&self.text, &self.root, wanted), wanted)
    }

    /// The file with these changes, if it then has the meaning `wanted` and has lost no key.
    pub(super) fn spliced(&self, splices: Vec<Splice>, wanted: &Value) -> Result<Self> {
        let had = |key: &str| self.root.get(key).is_some();
        let is_right = |edited: &Self| {
            let fields = edited.root.fields();
            (wanted.as_object().into_iter().flatten())
                .all(|(key, value)| fields.get(&**key).is_some_and(|node| node.means(value)))
                && (fields.keys()).all(|key| had(key) || wanted.get(key).is_some())
                && (self.root.fields().keys()).all(|key| fields.contains_key(key))
        };
        let edited = self.with_text(yaml::apply(&self.text, splices)).ok();
        edited.filter(is_right).ok_or_else(|| {
            Error::unusable(
                format!(
                    "{} is laid out in a way that kubecred cannot change safely, so it was left \
                     alone",
                    self.path.display()
                ),
                "make the change by hand, or let `kubectl config view --raw` write the file afresh",
            )
        })
    }
}
