//! The keys that `rancher login` keeps in the data directory.

use kubecred_core::http::Trust;
use kubecred_core::{Context, Error, Result, Secret, Stored, StoredGuard, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Server;
use crate::address::Target;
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
    /// The id of the only cluster that accepts it.
    pub scope: Option<String>,
    /// That cluster's display name when the key was stored. Older files do not have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) scope_name: Option<String>,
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

pub(crate) fn edit(cx: &Context) -> Result<StoredGuard<Keys>> {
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

    fn is_scoped_to(&self, cluster: &str) -> bool {
        [&self.scope, &self.scope_name]
            .iter()
            .any(|it| it.as_deref() == Some(cluster))
    }

    /// Whether it may work on the target's cluster, as far as is known here.
    fn fits(&self, target: &Target) -> bool {
        let cannot_compare = target.cluster_id.is_none() && self.scope_name.is_none();
        self.scope.is_none()
            || cannot_compare
            || (target.cluster.as_ref()).is_none_or(|cluster| self.is_scoped_to(cluster))
    }

    pub(crate) fn is_live(&self, now: Timestamp) -> bool {
        self.expires_at.is_none_or(|end| end > now)
    }
}

/// The keys on `server` that are called `name`, or else have it as their access key.
pub(crate) fn matching(
    cx: &Context,
    server: Option<&Server>,
    name: Option<&str>,
) -> Result<Vec<StoredKey>> {
    let mut keys = stored_keys(cx)?;
    keys.retain(|key| server.is_none_or(|server| *server == key.server));
    if let Some(name) = name {
        keys.retain(|key| key.name == name || key.token.expose().split(':').next() == Some(name));
        prefer(&mut keys, |key| key.name == name);
    }
    Ok(keys)
}

/// Keeps the keys that are `better`, if there are any.
fn prefer(keys: &mut Vec<StoredKey>, better: impl Fn(&StoredKey) -> bool) {
    if keys.iter().any(&better) {
        keys.retain(better);
    }
}

/// The key to use. If several have not expired, they must belong to the same known user, and the
/// newest is chosen.
pub(crate) fn choose(
    mut keys: Vec<StoredKey>,
    target: &Target,
    now: Timestamp,
) -> Result<Option<StoredKey>> {
    keys.retain(|key| key.fits(target));
    prefer(&mut keys, |key| key.is_live(now));
    let have_same_user =
        |[a, b]: &[StoredKey; 2]| a.server == b.server && a.user.is_some() && a.user == b.user;
    if !keys.array_windows().all(have_same_user) {
        return Err(several(&keys));
    }
    // A scoped key also works on the cluster's own endpoint, but on no other cluster.
    if let Some(cluster) = &target.cluster {
        prefer(&mut keys, |key| key.is_scoped_to(cluster));
    }
    prefer(&mut keys, |key| key.scope.is_none());
    if keys.array_windows().any(|[a, b]| a.scope != b.scope) {
        return Err(several(&keys));
    }
    Ok(keys.pop())
}

pub(crate) fn several(keys: &[StoredKey]) -> Error {
    let names: Vec<_> = keys
        .iter()
        .map(|key| format!("{} on {}", key.name, key.server))
        .collect();
    Error::unusable(
        format!("several stored keys fit: {}", names.join(", ")),
        "choose one with --key, --server or --cluster, or forget one with `kubecred rancher \
         logout --key NAME`",
    )
}
