//! What a command line asks for, and which key that means.

use std::path::PathBuf;

use kubecred_core::{
    Basis, Context, Error, Identity, Inspection, Provider, Result, State, spelling,
};

use crate::address::Target;
use crate::api_key::{ApiKey, looks_like_a_secret};
use crate::cli_user::CliIdentity;
use crate::login::{Purpose, default_name};
use crate::rancher_cli::{self, Config};
use crate::sign_in::{Held, KeySignIn};
use crate::static_key::StaticKey;
use crate::unattended::PasswordIdentity;
use crate::{CliStanza, PasswordLogin, Place, store};

const KEY_VARIABLE: &str = "RANCHER_TOKEN_KEY";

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
    /// What `rancher token` would use.
    RancherCli(CliStanza),
}

/// What a request means on this computer.
enum Resolved {
    /// A key in a file or a variable.
    Given(StaticKey),
    Password(PasswordIdentity),
    SignIn(KeySignIn),
}

impl Provider for Rancher {
    fn resolve(&self, cx: &Context) -> Result<Box<dyn Identity>> {
        let target = self.place.resolve(cx)?;
        Ok(match (self.look_up(cx, &target)?, &self.source) {
            (Resolved::Given(key), _) => Box::new(key),
            (Resolved::Password(identity), _) => Box::new(identity),
            (Resolved::SignIn(sign_in), Source::RancherCli(stanza)) => Box::new(CliIdentity {
                stanza: stanza.clone(),
                place: self.place.clone(),
                target,
                sign_in,
            }),
            (Resolved::SignIn(sign_in), _) => {
                let key = sign_in.key(cx, &target)?;
                Box::new(key.ok_or_else(|| self.no_key(cx, &target, &sign_in))?)
            }
        })
    }

    fn inspect(&self, cx: &Context) -> Result<Inspection> {
        let unattended = |identity: String| Inspection {
            identity: Some(identity),
            basis: Basis::Unattended(State::Ready { until: None }),
        };
        Ok(match self.look_up(cx, &self.place.resolve(cx)?)? {
            Resolved::Given(key) => unattended(key.to_string()),
            Resolved::Password(identity) => unattended(identity.to_string()),
            Resolved::SignIn(sign_in) => Inspection {
                identity: sign_in.identity(),
                basis: Basis::SignIn(Box::new(sign_in)),
            },
        })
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

    /// The API key that the request means, and the source that names that key and no other.
    pub(crate) fn pinned_key(&self, cx: &Context, target: &Target) -> Result<(StaticKey, Source)> {
        let (key, name) = match self.look_up(cx, target)? {
            Resolved::Given(key) if key.origin == KEY_VARIABLE => {
                (key, Some(Source::Variable(KEY_VARIABLE.to_owned())))
            }
            Resolved::Given(key) => (key, None),
            Resolved::SignIn(sign_in) => {
                let key = sign_in.key(cx, target)?;
                let key = key.ok_or_else(|| self.no_key(cx, target, &sign_in))?;
                (key, sign_in.stored_name().map(Source::Stored))
            }
            Resolved::Password(_) => return Err(Error::internal("a password is no API key")),
        };
        Ok((key, name.unwrap_or_else(|| self.source.clone())))
    }

    fn look_up(&self, cx: &Context, target: &Target) -> Result<Resolved> {
        let given = |text: &str, origin: String| {
            let key = ApiKey::parse(text, &origin)?;
            Ok(Resolved::Given(StaticKey::new(key, origin, target)))
        };
        match &self.source {
            Source::Password(login) => self.unattended(cx, login, target).map(Resolved::Password),
            Source::File(path) => {
                refuse_a_secret(&path.to_string_lossy(), "--token-file")?;
                let path = cx.env.expand_home(path);
                let text = cx.read_text("the token file", &path)?;
                given(&text, path.display().to_string())
            }
            Source::Variable(name) => {
                refuse_a_secret(name, "--token-env")?;
                let unset = || {
                    Error::unusable(
                        format!("{name} is not set, or is empty"),
                        "set it to a Rancher API key",
                    )
                };
                given(cx.env.get(name)?.ok_or_else(unset)?, name.clone())
            }
            Source::Stored(name) => self.named(cx, target, name).map(Resolved::SignIn),
            Source::RancherCli(stanza) => {
                refuse_a_secret(&stanza.user.name, "--user")?;
                (stanza.sign_in(cx, &self.place, target)).map(Resolved::SignIn)
            }
            Source::Unnamed => match in_variables(cx, target)? {
                Some((text, origin)) => given(&text, origin.to_owned()),
                None => self.unnamed(cx, target).map(Resolved::SignIn),
            },
        }
    }

    fn named(&self, cx: &Context, target: &Target, name: &str) -> Result<KeySignIn> {
        refuse_a_secret(name, "--key")?;
        let keys = store::matching(cx, target.server.as_ref(), Some(name))?;
        let is_free = keys.is_empty();
        let (server, held) = match (store::choose(keys, target, cx.now())?, &target.server) {
            (Some(key), _) => (key.server.clone(), Held::Stored(key)),
            (None, Some(server)) if is_free => (server.clone(), Held::Nothing),
            // A sign-in would take the name from the key of another cluster.
            (None, _) => {
                return Err(Error::unusable(
                    format!("no key named {name} is stored that fits the cluster"),
                    "`kubecred rancher list` shows the stored keys",
                ));
            }
        };
        let purpose = match &held {
            Held::Stored(key) if key.name == name => Purpose::AsBefore,
            _ => Purpose::OnlyByName,
        };
        let sign_in = KeySignIn::new(cx, server, name.to_owned(), purpose, held);
        Ok(sign_in.for_cluster(target.cluster.clone(), &self.place))
    }

    fn unnamed(&self, cx: &Context, target: &Target) -> Result<KeySignIn> {
        let Some(server) = target.server.clone() else {
            return Err(Error::unusable(
                "no Rancher API key is given, and no server to look a stored one up for",
                "pass --server or --token-file, or set RANCHER_TOKEN_KEY; provideClusterInfo: \
                 true finds the server in a proxy address, but not with Terraform or the npm client",
            ));
        };
        // Behind the proxy, one key serves every cluster.
        let cluster = target.cluster.clone().filter(|_| target.is_bypassed(cx));
        let (name, held) =
            if let Some(key) = store::choose(store::defaults(cx, &server)?, target, cx.now())? {
                (key.name.clone(), Held::Stored(key))
            } else {
                let config = Config::read(cx, rancher_cli::directory(cx, None).as_deref())?;
                let held = config.login_for(&server)?.map(Held::RancherCli);
                let name = default_name(cluster.as_deref());
                (name, held.unwrap_or(Held::Nothing))
            };
        let sign_in = KeySignIn::new(cx, server, name, Purpose::AsBefore, held);
        Ok(sign_in.for_cluster(cluster, &self.place))
    }

    fn no_key(&self, cx: &Context, target: &Target, sign_in: &KeySignIn) -> Error {
        let server = &sign_in.server;
        let message = match (&self.source, &target.other_server_in_env) {
            (Source::Stored(name), _) => {
                let keys = store::matching(cx, Some(server), None).unwrap_or_default();
                let near = spelling::nearest(name, keys.iter().map(|key| &*key.name));
                let but = near.map(|it| format!(", but one is named {it}"));
                let but = but.unwrap_or_default();
                format!("no key named {name} is stored for {server}{but}")
            }
            (_, None) => format!("no Rancher API key was found for {server}"),
            (_, Some(other)) => format!(
                "no Rancher API key was found for {server}; the RANCHER_* variables are for {other}"
            ),
        };
        Error::unusable(message, sign_in.hint(cx))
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
            api: target.api(None)?,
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
        env.get(KEY_VARIABLE)?,
        env.get("RANCHER_ACCESS_KEY")?,
        env.get("RANCHER_SECRET_KEY")?,
    ) {
        (Some(token), ..) => Ok(Some((token.to_owned(), KEY_VARIABLE))),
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
