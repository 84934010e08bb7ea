//! `rancher login` and `rancher logout`.

use std::time::Duration;

use kubecred_core::{Context, Error, Result};

use crate::address::Target;
use crate::api::{Api, Cluster, TokenInfo};
use crate::api_key::{ApiKey, looks_like_a_secret};
use crate::session::Session;
use crate::{PasswordLogin, Place, Server, StoredKey, store, stored_keys};

pub enum Credential {
    KeyFromPrompt,
    KeyFromStdin,
    Password(PasswordLogin),
}

pub struct Login {
    pub place: Place,
    pub credential: Credential,
    /// What to call the key, in place of its access key. A stored key of that name is replaced.
    pub name: Option<String>,
}

impl Login {
    /// The stored key, and the access keys of tokens that are no longer needed but could not be
    /// revoked.
    pub fn run(&self, cx: &Context) -> Result<(StoredKey, Vec<String>)> {
        if self.name.as_deref().is_some_and(looks_like_a_secret) {
            return Err(Error::usage(
                "--key takes a name, but was given what looks like a key",
                "pipe the key to --token-stdin",
            ));
        }
        let target = self.place.resolve(cx)?;
        let (api, ca) = (target.api()?, target.ca(cx)?);
        // Find out that the store is unusable before a person types, or a token is made.
        drop(store::edit(cx)?);

        let save = |key: ApiKey, info: TokenInfo| {
            let new = StoredKey {
                server: api.server.clone(),
                name: self.name.clone().unwrap_or(key.name),
                token: key.bearer,
                user: info.user,
                scope: info.scope,
                scope_name: info.scope_name,
                expires_at: info.expires_at,
                is_ours: matches!(self.credential, Credential::Password(_)),
                is_imported: false,
                ca: ca.clone(),
            };
            add_to_store(cx, &api, new)
        };
        let save_pasted = |key: ApiKey| {
            let info = check(cx, &api, &target, &key)?;
            Ok::<_, Error>((save(key, info)?, Vec::new()))
        };
        let ((new, replaced), mut left_behind) = match &self.credential {
            Credential::KeyFromPrompt => save_pasted(ask_for_a_key(cx, &api.server)?)?,
            Credential::KeyFromStdin => {
                save_pasted(ApiKey::parse(cx.read_stdin()?.expose(), "stdin")?)?
            }
            Credential::Password(login) => sign_in(cx, &api, &target, login)?.keep(
                cx,
                &api,
                target.cluster.as_deref(),
                save,
            )?,
        };
        // A replaced key that kubecred created is not used elsewhere, so revoke it.
        for old in replaced.iter().filter(|old| old.is_ours) {
            if !matches!(revoke(cx, old), Ok(Revocation::Revoked)) {
                left_behind.push(old.api_key()?.name);
            }
        }
        Ok((new, left_behind))
    }
}

/// Returns the key as it was stored, and the other keys that had its name.
fn add_to_store(
    cx: &Context,
    api: &Api,
    mut new: StoredKey,
) -> Result<(StoredKey, Vec<StoredKey>)> {
    let dead = dead_keys(cx, api)?;
    let mut file = store::edit(cx)?;
    for old in file.keys.iter_mut().filter(|old| {
        dead.iter()
            .any(|it| it.token.expose() == old.token.expose())
    }) {
        old.expires_at = Some(cx.now());
    }
    let (same, others): (Vec<_>, Vec<_>) = file
        .keys
        .extract_if(.., |old| old.server == new.server && old.name == new.name)
        .partition(|old| old.token.expose() == new.token.expose());
    new.is_ours |= same.iter().any(|old| old.is_ours);
    file.keys.push(new.clone());
    file.save()?;
    Ok((new, others))
}

fn ask_for_a_key(cx: &Context, server: &Server) -> Result<ApiKey> {
    let person = cx.person_for("an API key is needed", &["RANCHER_URL"]);
    let person = person.map_err(|error| {
        let hint = format!("pipe it to --token-stdin, or {}", error.hint());
        error.with_hint(hint)
    })?;
    person.tell(&format!(
        "make a key at {server}/dashboard/account/create-key, also with single sign-on"
    ));
    ApiKey::parse(person.ask_hidden("Bearer token")?.expose(), "the answer")
}

fn check(cx: &Context, api: &Api, target: &Target, key: &ApiKey) -> Result<TokenInfo> {
    if let Some(mut info) = api.token_info(cx, key)? {
        if let Some(cluster) = &target.cluster {
            let Cluster { id, name } = api.cluster(cx, key, cluster)?;
            info.scope_name = name.filter(|_| info.scope == Some(id));
        }
        return Ok(info);
    }
    // A key that is scoped to a cluster is refused everywhere else, its own record included.
    if let Some(id) = &target.cluster
        && let Some(info) = api.scoped_token_info(cx, key, id)?
    {
        return Ok(info);
    }
    Err(Error::refused(
        format!("{} refuses the key {}", api.server, key.name),
        format!(
            "if it is scoped to a cluster, give that cluster's id with --cluster; else {}",
            api.server.new_key_hint()
        ),
    ))
}

fn sign_in(cx: &Context, api: &Api, target: &Target, login: &PasswordLogin) -> Result<Session> {
    let password = match login.read_password(cx, target)? {
        Some(password) => password,
        None => (cx.person_for("a password is needed", &["RANCHER_URL"])?)
            .ask_hidden(&format!("Password for {}", login.user))?,
    };
    login.sign_in(cx, api, &password)
}

/// The stored keys for this server that it now refuses. They are marked as expired, so that they do
/// not compete with the new key.
fn dead_keys(cx: &Context, api: &Api) -> Result<Vec<StoredKey>> {
    let mut keys = stored_keys(cx)?;
    let quickly = cx.within(Duration::from_secs(5));
    keys.retain(|old| {
        let cluster = old
            .cluster_to_check(None)
            .filter(|_| old.server == api.server && old.is_live(cx.now()));
        cluster.is_some_and(|id| {
            matches!(
                old.api_key()
                    .and_then(|key| api.accepts(&quickly, &key, id)),
                Ok(false)
            )
        })
    });
    Ok(keys)
}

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
            [key] => key.clone(),
            [] => {
                return Err(Error::unusable(
                    "no stored key matches",
                    "`kubecred rancher list` shows the stored keys",
                ));
            }
            _ => return Err(store::several(&keys)),
        };
        let revocation = if self.revoke {
            revoke(cx, &key).map_err(|error| {
                error.with_hint("try again later, or forget the key all the same with --no-revoke")
            })?
        } else {
            Revocation::LeftAlone
        };
        let mut file = store::edit(cx)?;
        file.keys
            .retain(|it| it.name != key.name || it.token.expose() != key.token.expose());
        file.save()?;
        Ok((key, revocation))
    }
}

fn revoke(cx: &Context, key: &StoredKey) -> Result<Revocation> {
    if !key.is_ours {
        return Ok(Revocation::LeftAlone);
    }
    let own = key.api_key()?;
    let is_gone = Api::new(&key.server, key.trust()).delete(cx, &own, &own)?;
    Ok(if is_gone {
        Revocation::Revoked
    } else {
        Revocation::Refused
    })
}
