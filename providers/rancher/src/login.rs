//! `rancher login` and `rancher logout`.

use kubecred_core::http::Trust;
use kubecred_core::{Context, Error, Result};

use crate::address::{Target, is_cluster_id};
use crate::api::{Api, Record};
use crate::api_key::{ApiKey, looks_like_a_secret};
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

/// A key that the server has accepted.
struct Accepted {
    key: ApiKey,
    record: Record,
    scope: Option<String>,
}

impl Login {
    pub fn run(&self, cx: &Context) -> Result<StoredKey> {
        if self.name.as_deref().is_some_and(looks_like_a_secret) {
            return Err(Error::usage(
                "--key takes a name, but was given what looks like a key",
                "pipe the key to --token-stdin",
            ));
        }
        let target = self.place.resolve(cx)?;
        let api = Api::new(target.required_server()?, target.trust.clone());
        let ca = match &target.trust {
            Some(Trust::File(path)) => Some(cx.read_text("the CA file", path)?),
            Some(Trust::Pem { text, .. }) => Some(text.clone()),
            _ => None,
        };
        // Find out that the store is unusable before a person types, or a token is made.
        drop(store::edit(cx)?);

        let Accepted { key, record, scope } = match &self.credential {
            Credential::KeyFromPrompt => check(cx, &api, &target, ask_for_a_key(cx, &api.server)?)?,
            Credential::KeyFromStdin => check(
                cx,
                &api,
                &target,
                ApiKey::parse(cx.read_stdin()?.expose(), "stdin")?,
            )?,
            Credential::Password(login) => sign_in(cx, &api, &target, login)?,
        };
        let mut new = StoredKey {
            server: api.server.clone(),
            name: self.name.clone().unwrap_or(key.name),
            token: key.bearer,
            user: record.user,
            scope,
            expires_at: record.expires_at,
            is_ours: matches!(self.credential, Credential::Password(_)),
            is_imported: false,
            ca,
        };
        let mut file = store::edit(cx)?;
        let replaced: Vec<_> = file
            .keys
            .extract_if(.., |old| old.server == new.server && old.name == new.name)
            .collect();
        let (same, others): (Vec<_>, Vec<_>) = replaced
            .into_iter()
            .partition(|old| old.token.expose() == new.token.expose());
        new.is_ours |= same.iter().any(|old| old.is_ours);
        file.keys.push(new.clone());
        file.save()?;
        drop(file);
        for old in others {
            // Nobody else has it. If it cannot be revoked it ends by itself.
            let _ = revoke(cx, &old);
        }
        Ok(new)
    }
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

fn check(cx: &Context, api: &Api, target: &Target, key: ApiKey) -> Result<Accepted> {
    if let Some(record) = api.own_record(cx, &key)? {
        if let Some(cluster) = &target.cluster {
            api.cluster_id(cx, &key, cluster)?;
        }
        return Ok(Accepted {
            key,
            record,
            scope: None,
        });
    }
    // A key that is scoped to a cluster is refused everywhere else, its own record included.
    if let Some(id) = &target.cluster
        && cx.retry(|| api.accepts(cx, &key, id))?
    {
        return Ok(Accepted {
            key,
            record: Record::default(),
            scope: Some(id.clone()),
        });
    }
    Err(Error::refused(
        format!("{} refuses the key {}", api.server, key.name),
        format!(
            "if it is scoped to a cluster, give that cluster's id with --cluster; else {}",
            api.server.new_key_hint()
        ),
    ))
}

fn sign_in(cx: &Context, api: &Api, target: &Target, login: &PasswordLogin) -> Result<Accepted> {
    let password = match login.read_password(cx, target)? {
        Some(password) => password,
        None => (cx.person_for("a password is needed", &["RANCHER_URL"])?)
            .ask_hidden(&format!("Password for {}", login.user))?,
    };
    let scope = match target.cluster.as_deref() {
        // Only a token that is not scoped can look a name up, so one is made for that alone.
        Some(name) if !is_cluster_id(name) => {
            let (key, _) = login.sign_in(cx, api, &password, None)?;
            let id = api.cluster_id(cx, &key, name);
            api.delete(cx, &key)?;
            Some(id?)
        }
        id => id.map(str::to_owned),
    };
    let (key, mut record) = login.sign_in(cx, api, &password, scope.as_deref())?;
    // Some servers give the user's id here and some do not, so the name stands for it.
    record.user = Some(login.holder());
    Ok(Accepted { key, record, scope })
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
        let mut keys = stored_keys(cx)?;
        keys.retain(|key| key.matches(self.server.as_ref(), self.name.as_deref()));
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
    let is_gone = Api::new(&key.server, key.trust()).delete(cx, &key.api_key()?)?;
    Ok(if is_gone {
        Revocation::Revoked
    } else {
        Revocation::Refused
    })
}
