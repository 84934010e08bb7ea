//! Changing some users of a file, and making sure that nothing else changed.

use std::collections::HashMap;
use std::rc::Rc;

use kubecred_core::{Error, Result};
use serde_json::Value;
use similar::TextDiff;

use super::File;
use crate::formats::json::text_in;
use crate::formats::yaml::{self, Node, Splice};

pub(crate) struct Edit<'a> {
    file: &'a File,
    nodes: HashMap<String, Rc<Node>>,
    splices: Vec<Splice>,
    /// Each changed user's name, and its meaning before and after.
    users: Vec<(String, Value, Value)>,
}

/// A file and its next contents, which have been checked.
pub(crate) struct Revision<'a> {
    pub(super) before: &'a File,
    pub(super) after: File,
}

/// The user's lines are also another's, through a YAML anchor, alias or merge key.
pub(crate) struct SharedLines;

impl<'a> Edit<'a> {
    pub(crate) fn of(file: &'a File) -> Result<Self> {
        Ok(Self {
            file,
            nodes: file.named("user")?.into_iter().collect(),
            splices: Vec::new(),
            users: Vec::new(),
        })
    }

    /// Whether [`Self::set_user`] could change this user.
    pub(crate) fn check_user(&self, name: &str) -> Result<(), SharedLines> {
        self.patch(name, &serde_json::Map::new().into()).map(drop)
    }

    pub(crate) fn set_user(&mut self, name: &str, after: Value) -> Result<(), SharedLines> {
        let (before, splices) = self.patch(name, &after)?;
        self.add(name, before, after, splices);
        Ok(())
    }

    fn patch(&self, name: &str, after: &Value) -> Result<(Value, Vec<Splice>), SharedLines> {
        let node = self.nodes.get(name).ok_or(SharedLines)?;
        let splices = yaml::patch(&self.file.text, node, after).ok_or(SharedLines)?;
        Ok((node.to_json(), splices))
    }

    pub(super) fn add(&mut self, name: &str, before: Value, after: Value, splices: Vec<Splice>) {
        self.splices.extend(splices);
        self.users.push((name.to_owned(), before, after));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.users.is_empty()
    }

    /// The new file, which is read again to see that it means exactly what was intended.
    pub(crate) fn finish(self) -> Result<Revision<'a>> {
        let file = self.file;
        let wanted: HashMap<_, _> = self
            .users
            .iter()
            .map(|(name, _, after)| (name.as_str(), after))
            .collect();
        let mut expected = file.root.to_json();
        for item in expected
            .get_mut("users")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            let after = wanted
                .get(text_in(item, "name").unwrap_or_default())
                .copied();
            if let Some((user, after)) = item.get_mut("user").zip(after) {
                *user = after.clone();
            }
        }
        let edited = file.with_text(yaml::apply(&file.text, self.splices)).ok();
        edited
            .filter(|edited| without_nulls(edited.root.to_json()) == without_nulls(expected))
            .map(|after| Revision {
                before: file,
                after,
            })
            .ok_or_else(|| {
                Error::unusable(
                    format!(
                        "{} is laid out in a way that kubecred cannot change safely, so it was \
                         left alone",
                        file.path.display()
                    ),
                    "change `command` by hand, or let `kubectl config view --raw` write the file \
                     afresh",
                )
            })
    }

    /// Shows each user as kubectl would write it, since a line of the file can hold other secrets.
    pub(crate) fn diff(&self, masked: fn(&Value) -> Value) -> String {
        let mut diff = format!("--- {0}\n+++ {0}\n", self.file.path.display());
        for (name, before, after) in &self.users {
            let [before, after] = [before, after].map(|user| yaml::document(&masked(user)));
            diff.push_str(&["@@ user ", &kubecred_core::text::one_line(name), " @@\n"].concat());
            for line in TextDiff::from_lines(&before, &after).iter_all_changes() {
                diff.push_str(&[line.tag().to_string().as_str(), line.value()].concat());
            }
        }
        diff
    }
}

/// To kubectl, a key that is null is a key that is missing.
pub(super) fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(map) => Value::Object(
            map.into_iter()
                .filter(|(_, it)| !it.is_null())
                .map(|(key, it)| (key, without_nulls(it)))
                .collect(),
        ),
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
