//! Forgetting a stored key, and revoking it.

use kubecred_core::{Context, Error, Result};

use crate::api::Api;
use crate::{Place, Server, StoredKey, store};

pub struct Logout {
    pub server: Option<Server>,
    pub name: Option<String>,
    pub revoke: bool,
}

/// What became of a key on its server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revocation {
    Revoked,
    /// kubecred did not make it, so others may be using it; or the user said to leave it.
    LeftAlone,
    /// The server would not delete it: it is scoped to a cluster, or dead already.
    Refused,
}

impl Logout {
    /// If the server cannot be reached to revoke the key, it is kept for another try.
    pub fn run(&self, cx: &Context) -> Result<(StoredKey, Revocation)> {
        // A login that was killed may have left a key behind without storing it.
        cx.data_dir.inspect(|it| cx.remove_leftovers(it));
        let server = self.server.clone().or(Place::default().resolve(cx)?.server);
        let keys = store::matching(cx, server.as_ref(), self.name.as_deref())?;
        let key = match keys.as_slice() {
            [key] => key.with_secret(cx)?,
            [] => {
                return Err(Error::unusable(
                    "no stored key matches",
                    "`kubecred rancher list` shows the stored keys",
                ));
            }
            _ => return Err(store::several(&keys)),
        };
        let revocation = if self.revoke {
            revoke(cx, &Api::new(&key.server, key.trust()), &key).map_err(|error| {
                error.with_hint("try again later, or forget the key all the same with --no-revoke")
            })?
        } else {
            Revocation::LeftAlone
        };
        store::remove(cx, &key)?;
        Ok((key, revocation))
    }
}

pub(crate) fn revoke(cx: &Context, api: &Api, key: &StoredKey) -> Result<Revocation> {
    if !key.is_ours {
        return Ok(Revocation::LeftAlone);
    }
    let own = key.api_key()?;
    let is_gone = api.delete(cx, &own, &own)?;
    Ok(if is_gone {
        Revocation::Revoked
    } else {
        Revocation::Refused
    })
}
