//! The keys that `rancher login` keeps in the data directory.

use std::collections::HashMap;
use std::rc::Rc;

use kubecred_core::http::Trust;
use kubecred_core::{Context, Error, Result, Secret, SecretFiles, Stored, StoredGuard, Timestamp};
use serde::{Deserialize, Serialize, Serializer};

use crate::address::Target;
use crate::api::TokenInfo;
use crate::api_key::ApiKey;
use crate::cli_user::CliUsers;
use crate::liveness::ANY_CLUSTER;
use crate::{AuthProvider, Server};

const FILE: &str = "rancher-keys.json";
pub const SECRET_FILES: SecretFiles = SecretFiles::stored::<Keys>(FILE);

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
    /// From an encrypted file it has only the access key and the colon, until [`with_secrets`].
    #[serde(serialize_with = "serialize_token")]
    pub(crate) token: Secret,
    /// Whose it is, for people to read: a name, or else Rancher's id for the user.
    pub user: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) user_id: Option<String>,
    /// The id of the auth provider that kubecred signed in with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) auth_provider: Option<String>,
    /// The id of the only cluster that accepts it.
    pub scope: Option<String>,
    /// That cluster's display name when the key was stored. Older files do not have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) scope_name: Option<String>,
    pub expires_at: Option<Timestamp>,
    /// kubecred made it, and so revokes it at logout.
    pub(crate) is_ours: bool,
    /// It belongs to particular stanzas, as a key from `convert` does, and must not change the
    /// identity of one that names no key.
    #[serde(default, rename = "is_imported")]
    pub(crate) only_by_name: bool,
    /// The `rancher token` stanzas that use it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cli_users: Option<CliUsers>,
    /// The server's private CA, in PEM.
    pub(crate) ca: Option<String>,
}

/// `status` and `--key` know a key by its access key, which is no secret.
fn serialize_token<S: Serializer>(token: &Secret, serializer: S) -> Result<S::Ok, S::Error> {
    let start = ApiKey::parse(token.expose(), "").map(|key| key.name + ":");
    token.serialize_exposed_or(&start.unwrap_or_default(), serializer)
}

/// It does not need the keychain, so the keys may lack their secrets.
pub fn stored_keys(cx: &Context) -> Result<Rc<[StoredKey]>> {
    let directory = cx.data_dir.map(|it| it.to_string_lossy());
    cx.memoized(&directory.unwrap_or_default(), || {
        Ok(cx.load_outline::<Keys>(FILE)?.keys.into())
    })
}

/// The same keys, each with its secret. One that has just been removed or replaced is left out.
pub(crate) fn with_secrets(cx: &Context, keys: Vec<StoredKey>) -> Result<Vec<StoredKey>> {
    if keys.iter().all(StoredKey::has_its_secret) {
        return Ok(keys);
    }
    let id = |key: &StoredKey| [&key.server.to_string(), &key.name, key.access_key()].join("\n");
    let Keys { keys: all } = cx.load(FILE)?;
    let mut whole: HashMap<_, _> = all.into_iter().map(|key| (id(&key), key)).collect();
    Ok((keys.iter().filter_map(|key| whole.remove(&id(key)))).collect())
}

pub(crate) fn edit(cx: &Context) -> Result<StoredGuard<Keys>> {
    cx.edit(FILE)
}

/// Returns whether it was still there.
pub(crate) fn remove(cx: &Context, key: &StoredKey) -> Result<bool> {
    let mut file = cx.edit_to_remove::<Keys>(FILE)?;
    let count = file.keys.len();
    file.keys
        .retain(|it| it.name != key.name || !it.has_the_token_of(key));
    file.save()?;
    Ok(file.keys.len() < count)
}

impl StoredKey {
    pub(crate) fn new(server: &Server, name: String, key: ApiKey, info: TokenInfo) -> Self {
        Self {
            server: server.clone(),
            name,
            token: key.bearer,
            user: info.user.or(info.user_id.clone()),
            user_id: info.user_id,
            auth_provider: info.auth_provider.map(AuthProvider::id),
            scope: info.scope,
            scope_name: info.scope_name,
            expires_at: info.expires_at,
            is_ours: info.auth_provider.is_some(),
            only_by_name: false,
            cli_users: None,
            ca: None,
        }
    }

    pub(crate) fn with_secret(&self, cx: &Context) -> Result<Self> {
        with_secrets(cx, vec![self.clone()])?.pop().ok_or_else(|| {
            let message = format!("the key {} has just been removed or replaced", self.name);
            Error::unavailable(message, "try again")
        })
    }

    fn has_its_secret(&self) -> bool {
        let halves = self.token.expose().split_once(':');
        halves.is_some_and(|(_, secret)| !secret.is_empty())
    }

    pub(crate) fn access_key(&self) -> &str {
        self.token.expose().split(':').next().unwrap_or_default()
    }

    pub(crate) fn has_the_token_of(&self, other: &Self) -> bool {
        self.token.expose() == other.token.expose()
    }

    /// Whether the two are known to be one user's.
    pub(crate) fn has_the_user_of(&self, other: &Self) -> bool {
        // Older files have the id in `user`.
        let id = |key: &Self| key.user_id.clone().or(key.user.clone());
        self.server == other.server
            && self.user.is_some()
            && (self.user == other.user || id(self) == id(other))
    }

    pub(crate) fn provider(&self) -> Option<AuthProvider> {
        self.auth_provider.as_ref()?.parse().ok()
    }

    /// It came from a kubeconfig, and no server has said whose it is or where it works.
    pub(crate) fn is_unverified(&self) -> bool {
        self.only_by_name && !self.is_ours && self.user.is_none() && self.scope.is_none()
    }

    pub(crate) fn api_key(&self) -> Result<ApiKey> {
        ApiKey::parse(self.token.expose(), "kubecred's store")
    }

    pub(crate) fn trust(&self) -> Option<Trust> {
        let origin = format!("the CA stored with the key {}", self.name);
        self.ca.clone().map(|text| Trust::Pem { origin, text })
    }

    /// A cluster on which a check of this key is conclusive, if there is one.
    pub(crate) fn cluster_to_check<'a>(&'a self, wanted: Option<&'a str>) -> Option<&'a str> {
        if self.is_unverified() {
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
    let is_called = |key: &StoredKey, name: &str| {
        let rest = key.token.expose().strip_prefix(name);
        key.name == name || rest.is_some_and(|it| it.starts_with(':'))
    };
    let mut keys: Vec<_> = (stored_keys(cx)?.iter())
        .filter(|key| name.is_none_or(|name| is_called(key, name)))
        .filter(|key| server.is_none_or(|server| *server == key.server))
        .cloned()
        .collect();
    prefer(&mut keys, |key| Some(&*key.name) == name);
    Ok(keys)
}

/// The keys on `server` that a stanza may use without naming one.
pub(crate) fn defaults(cx: &Context, server: &Server) -> Result<Vec<StoredKey>> {
    let is_default = |key: &&StoredKey| !key.only_by_name && key.server == *server;
    Ok(stored_keys(cx)?
        .iter()
        .filter(is_default)
        .cloned()
        .collect())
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
    if !keys.array_windows().all(|[a, b]| a.has_the_user_of(b)) {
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
