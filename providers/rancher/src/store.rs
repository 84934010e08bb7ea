//! The keys that `rancher login` keeps in the data directory.

use kubecred_core::http::Trust;
use kubecred_core::{Context, Editing, Error, Result, Secret, Stored, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Server;
use crate::api_key::ApiKey;
use crate::liveness::ANY_CLUSTER;

const FILE: &str = "rancher-keys.json";

/// Oldest first.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Keys {
    pub(crate) keys: Vec<StoredKey>,
}

impl Stored for Keys {
    const VERSION: u32 = 1;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredKey {
    pub server: Server,
    /// What `--key` calls it: the access key, unless the user chose a name.
    pub name: String,
    #[serde(serialize_with = "Secret::serialize_exposed")]
    pub(crate) token: Secret,
    pub user: Option<String>,
    /// The id of the only cluster that takes it.
    pub scope: Option<String>,
    pub expires_at: Option<Timestamp>,
    /// kubecred made it, and so revokes it at logout.
    pub(crate) is_ours: bool,
    /// It came from a kubeconfig, so no server has said whose it is or where it works.
    #[serde(default)]
    pub(crate) is_imported: bool,
    /// The server's private CA, in PEM.
    pub(crate) ca: Option<String>,
}

pub fn stored_keys(cx: &Context) -> Result<Vec<StoredKey>> {
    Ok(cx.load::<Keys>(FILE)?.keys)
}

pub(crate) fn edit(cx: &Context) -> Result<Editing<Keys>> {
    cx.edit(FILE)
}

impl StoredKey {
    pub(crate) fn api_key(&self) -> Result<ApiKey> {
        ApiKey::parse(self.token.expose(), "kubecred's store")
    }

    pub(crate) fn trust(&self) -> Option<Trust> {
        let origin = format!("the CA stored with the key {}", self.name);
        self.ca.clone().map(|text| Trust::Pem { origin, text })
    }

    /// A cluster on which a check of this key is conclusive, if there is one.
    pub(crate) fn cluster_to_check<'a>(&'a self, wanted: Option<&'a str>) -> Option<&'a str> {
        if self.is_imported {
            wanted
        } else {
            self.scope.as_deref().or(Some(ANY_CLUSTER))
        }
    }

    /// Whether it is on `server` and has `name`, where those are given.
    pub(crate) fn matches(&self, server: Option<&Server>, name: Option<&str>) -> bool {
        let access_key = self.token.expose().split(':').next();
        server.is_none_or(|server| *server == self.server)
            && name.is_none_or(|name| name == self.name || Some(name) == access_key)
    }
}

/// The one key that is meant. Among several it takes only the newest of one known user.
pub(crate) fn choose(
    mut keys: Vec<StoredKey>,
    cluster: Option<&str>,
    now: Timestamp,
) -> Result<Option<StoredKey>> {
    keys.retain(|key| {
        key.scope
            .as_deref()
            .zip(cluster)
            .is_none_or(|(scope, id)| scope == id)
    });
    let Some(newest) = keys.last() else {
        return Ok(None);
    };
    let is_the_same_holder = |key: &StoredKey| {
        key.server == newest.server && key.user.is_some() && key.user == newest.user
    };
    if keys.len() > 1 && !keys.iter().all(is_the_same_holder) {
        return Err(several(&keys));
    }
    let is_live = |key: &StoredKey| key.expires_at.is_none_or(|end| end > now);
    // A scoped key also works on the cluster's own endpoint, but on no other cluster.
    let fits = |key: &StoredKey| key.scope.is_some() == cluster.is_some();
    Ok(keys.into_iter().max_by_key(|key| (is_live(key), fits(key))))
}

pub(crate) fn several(keys: &[StoredKey]) -> Error {
    let names: Vec<_> = keys
        .iter()
        .map(|key| format!("{} on {}", key.name, key.server))
        .collect();
    Error::unusable(
        format!("several stored keys fit: {}", names.join(", ")),
        "choose one with --key and --server, or forget one with `kubecred rancher logout --key NAME`",
    )
}
