//! Changing some users of a file, and making sure that nothing else changed.

use std::collections::HashMap;

use kubecred_core::{Error, Result};
use serde_json::Value;
use similar::TextDiff;

use crate::formats::json::text_in;
use crate::formats::yaml::{self, Splice};
use crate::kubeconfig::File;

#[derive(Default)]
pub(crate) struct Edit {
    splices: Vec<Splice>,
    /// Each user's name, and its meaning before and after.
    pub(crate) users: Vec<(String, Value, Value)>,
}

impl Edit {
    pub(crate) fn add(&mut self, name: &str, before: Value, after: Value, splices: Vec<Splice>) {
        self.splices.extend(splices);
        self.users.push((name.to_owned(), before, after));
    }

    /// The new file, which is read again to see that it means exactly what was intended.
    pub(crate) fn finish(self, file: &File) -> Result<File> {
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

    /// Of each user as kubectl would write it, since a line of the file can hold others' secrets.
    pub(crate) fn diff(&self, file: &File, masked: fn(&Value) -> Value) -> String {
        let mut diff = format!("--- {0}\n+++ {0}\n", file.path.display());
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
pub(crate) fn without_nulls(value: Value) -> Value {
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
