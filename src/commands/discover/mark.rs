//! How `discover` knows its own entries again: each has an extension named `kubecred`, which
//! kubectl keeps. Later versions must go on reading these.

use kubecred_core::sha256_hex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::formats::json::{list_in, text_in};

const NAME: &str = "kubecred";

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Mark {
    /// A context, its cluster and its user share it.
    pub(super) id: String,
    /// The name that the three were written under. An entry with another is renamed or a copy.
    pub(super) entry: String,
    /// On a context.
    #[serde(flatten)]
    pub(super) origin: Option<Origin>,
    /// On a cluster.
    #[serde(flatten)]
    pub(super) last_seen: Option<LastSeen>,
}

/// Where a cluster was found.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Origin {
    pub(super) provider: String,
    pub(super) scope: String,
    /// Its id within the scope.
    pub(super) cluster: String,
    pub(super) name: String,
    pub(super) account: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) location: String,
}

/// Hashes of what the provider last said. They tell its changes from the user's edits.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct LastSeen {
    pub(super) server: String,
    pub(super) authority: String,
}

impl Mark {
    pub(super) fn of(id: &str, entry: &str) -> Self {
        Self {
            id: id.to_owned(),
            entry: entry.to_owned(),
            ..Self::default()
        }
    }

    /// The mark among an entry's settings.
    pub(super) fn read(settings: &Value) -> Option<Self> {
        let extension = list_in(settings, "extensions")
            .iter()
            .find(|it| is_ours(it))?;
        Self::deserialize(extension.get("extension")?).ok()
    }

    /// `settings` with this mark, in place of any earlier one.
    pub(super) fn on(&self, mut settings: Value) -> Value {
        let mut extensions = list_in(&settings, "extensions").to_vec();
        let ours = json!({"name": NAME, "extension": self});
        match extensions.iter_mut().find(|it| is_ours(it)) {
            Some(earlier) => *earlier = ours,
            None => extensions.push(ours),
        }
        (settings.as_object_mut()).map(|map| map.insert("extensions".into(), extensions.into()));
        settings
    }
}

fn is_ours(extension: &Value) -> bool {
    text_in(extension, "name") == Some(NAME)
}

pub(super) fn short_hash(value: &Value) -> String {
    format!("{:.12}", sha256_hex(value.to_string().as_bytes()))
}
