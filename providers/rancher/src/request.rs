//! What a command line asks for, and which key that means.

use std::fmt;
use std::path::PathBuf;

use kubecred_core::{Cause, Context, Error, Identity, Provider, Result, Timestamp, Token};

use crate::address::Target;
use crate::api::Api;
use crate::api_key::{ApiKey, looks_like_a_secret};
use crate::unattended::PasswordIdentity;
use crate::{PasswordLogin, Place, liveness, rancher_cli, store};

/// A request for a Rancher token.
#[derive(Clone, Debug)]
pub struct Rancher {
    pub place: Place,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub enum Source {
    /// The `RANCHER_*` variables, a key stored for the server, or the rancher CLI's.
    Unnamed,
    File(PathBuf),
    Variable(String),
    Stored(String),
    Password(PasswordLogin),
}

/// An API key, which is itself the token.
struct StaticKey {
    key: ApiKey,
    origin: String,
    expires_at: Option<Timestamp>,
    /// `None` if the server is not known.
    api: Option<Api>,
    /// `None` if a check would prove nothing: outside its cluster, a scoped key is refused just as
    /// a dead one is.
    cluster_to_check: Option<String>,
}

impl Provider for Rancher {
    fn resolve(&self, cx: &Context) -> Result<Box<dyn Identity>> {
        let target = self.place.resolve(cx)?;
        let given = |text: &str, origin: String| {
            Ok::<_, Error>(StaticKey::new(
                ApiKey::parse(text, &origin)?,
                origin,
                &target,
            ))
        };
        let key = match &self.source {
            Source::Password(login) => return Ok(Box::new(self.unattended(cx, login, &target)?)),
            Source::File(path) => {
                refuse_a_secret(&path.to_string_lossy(), "--token-file")?;
                let path = cx.env.expand_home(path);
                given(
                    &cx.read_text("the token file", &path)?,
                    path.display().to_string(),
                )?
            }
            Source::Variable(name) => {
                refuse_a_secret(name, "--token-env")?;
                let unset = || {
                    Error::unusable(
                        format!("{name} is not set, or is empty"),
                        "set it to a Rancher API key",
                    )
                };
                given(cx.env.get(name)?.ok_or_else(unset)?, name.clone())?
            }
            Source::Stored(name) => {
                refuse_a_secret(name, "--key")?;
                let place = target
                    .server
                    .as_ref()
                    .map(|server| format!(" for {server}"))
                    .unwrap_or_default();
                stored(cx, &target, Some(name))?.ok_or_else(|| {
                    Error::unusable(
                        format!("no key named {name} is stored{place} that fits the cluster"),
                        "`kubecred rancher list` shows the stored keys",
                    )
                })?
            }
            Source::Unnamed => match in_variables(cx, &target)? {
                Some((text, origin)) => given(&text, origin.to_owned())?,
                None => for_the_server(cx, &target)?,
            },
        };
        Ok(Box::new(key))
    }
}

impl Rancher {
    /// The server's private CA in PEM: the one that is given, or else the newest that is stored.
    pub fn private_ca(&self, cx: &Context) -> Result<Option<String>> {
        let target = self.place.resolve(cx)?;
        if let Some(ca) = target.ca(cx)? {
            return Ok(Some(ca));
        }
        let keys = store::matching(cx, Some(target.required_server()?), None)?;
        Ok(keys.into_iter().rev().find_map(|key| key.ca))
    }

    fn unattended(
        &self,
        cx: &Context,
        login: &PasswordLogin,
        target: &Target,
    ) -> Result<PasswordIdentity> {
        refuse_a_secret(&login.user, "--username")?;
        let no_password = || {
            Error::unusable(
                "--username needs a password",
                "pass --password-file or --password-env, or set RANCHER_PASSWORD with no \
                 RANCHER_URL for another server",
            )
        };
        Ok(PasswordIdentity {
            api: target.api()?,
            password: login.read_password(cx, target)?.ok_or_else(no_password)?,
            login: login.clone(),
            // Only the flag scopes the token, so that otherwise one serves every cluster.
            scope: self.place.cluster.as_ref().and(target.cluster.clone()),
        })
    }
}

/// Errors repeat these names, so a key given in place of one must be caught first.
fn refuse_a_secret(text: &str, flag: &str) -> Result<()> {
    if looks_like_a_secret(text) {
        return Err(Error::usage(
            format!("{flag} takes a name, but was given what looks like a key"),
            "no flag takes the key itself; if this is a path, start it with ./",
        ));
    }
    Ok(())
}

fn in_variables(cx: &Context, target: &Target) -> Result<Option<(String, &'static str)>> {
    if target.other_server_in_env.is_some() {
        return Ok(None);
    }
    let env = cx.env;
    match (
        env.get("RANCHER_TOKEN_KEY")?,
        env.get("RANCHER_ACCESS_KEY")?,
        env.get("RANCHER_SECRET_KEY")?,
    ) {
        (Some(token), ..) => Ok(Some((token.to_owned(), "RANCHER_TOKEN_KEY"))),
        (None, Some(name), Some(secret)) => Ok(Some((
            format!("{name}:{secret}"),
            "RANCHER_ACCESS_KEY with RANCHER_SECRET_KEY",
        ))),
        (None, None, None) => Ok(None),
        _ => Err(Error::unusable(
            "only one of RANCHER_ACCESS_KEY and RANCHER_SECRET_KEY is set",
            "set both, or neither",
        )),
    }
}

fn for_the_server(cx: &Context, target: &Target) -> Result<StaticKey> {
    let Some(server) = &target.server else {
        return Err(Error::unusable(
            "no Rancher API key is given, and no server to look a stored one up for",
            "pass --server or --token-file, set RANCHER_TOKEN_KEY, or for a proxy address set \
             provideClusterInfo: true",
        ));
    };
    if let Some(key) = stored(cx, target, None)? {
        return Ok(key);
    }
    if let Some((key, origin, trust)) = rancher_cli::key_for(cx, server)? {
        return Ok(StaticKey {
            api: Some(target.api_for_checks(server, trust)),
            ..StaticKey::new(key, origin, target)
        });
    }
    let aside = (target.other_server_in_env.as_ref())
        .map(|other| format!("; the RANCHER_* variables are for {other}"));
    Err(Error::unusable(
        format!(
            "no Rancher API key was found for {server}{}",
            aside.unwrap_or_default()
        ),
        server.new_key_hint(),
    ))
}

fn stored(cx: &Context, target: &Target, name: Option<&str>) -> Result<Option<StaticKey>> {
    let mut keys = store::matching(cx, target.server.as_ref(), name)?;
    // A key that `convert` imported must not change the identity of a call without `--key`.
    keys.retain(|key| name.is_some() || !key.is_imported);
    let Some(key) = store::choose(keys, target, cx.now())? else {
        return Ok(None);
    };
    Ok(Some(StaticKey {
        key: key.api_key()?,
        origin: "kubecred's store".to_owned(),
        expires_at: key.expires_at,
        api: Some(target.api_for_checks(&key.server, key.trust())),
        cluster_to_check: key
            .cluster_to_check(target.cluster_id.as_deref())
            .map(str::to_owned),
    }))
}

impl StaticKey {
    fn new(key: ApiKey, origin: String, target: &Target) -> Self {
        Self {
            key,
            origin,
            expires_at: None,
            api: target
                .server
                .as_ref()
                .map(|server| target.api_for_checks(server, None)),
            cluster_to_check: target.cluster_id.clone(),
        }
    }
}

impl Identity for StaticKey {
    fn token(&self, cx: &Context) -> Result<Token> {
        if let Some(api) = &self.api {
            if let Some(end) = self.expires_at.filter(|end| *end <= cx.now()) {
                return Err(Error::refused(
                    format!("{self} expired at {end}"),
                    api.server.new_key_hint(),
                )
                .with_cause(Cause::DeadKey));
            }
            if let Some(cluster) = &self.cluster_to_check {
                liveness::check(cx, api, &self.key, cluster)?;
            }
        }
        Ok(liveness::token(cx, &self.key, self.expires_at))
    }
}

impl fmt::Display for StaticKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the Rancher key {} from {}", self.key.name, self.origin)
    }
}
