//! Getting a key, and storing it in place of the one before.

use std::time::Duration;

use kubecred_core::{Context, Error, ErrorKind, Result};

use crate::address::Target;
use crate::api::{Api, Cluster, TokenInfo};
use crate::api_key::{ApiKey, looks_like_a_secret};
use crate::auth::{Obtained, Scope, ask_for_a_key};
use crate::cli_user::{self, CliUsers};
use crate::liveness::ANY_CLUSTER;
use crate::replacement::Replacement;
use crate::{CliUser, Interactive, PasswordLogin, Place, StoredKey, rancher_cli, store};

/// What the key of a person's sign-in is called, so that the next sign-in replaces it.
const DEFAULT_NAME: &str = "sign-in";

pub enum Credential {
    /// Single sign-on, or else whatever the server allows.
    Interactive(Interactive),
    KeyFromPrompt,
    KeyFromStdin,
    Password(PasswordLogin),
}

/// Which stanzas will use the key, besides those that name it.
#[derive(Clone)]
pub enum Purpose {
    /// Those of the key that it replaces. A first key is for those that name none.
    AsBefore,
    OnlyByName,
    CliUser(CliUser),
}

pub struct Login {
    pub place: Place,
    pub credential: Credential,
    /// What to call the key. A stored key of that name is replaced.
    pub name: Option<String>,
    pub purpose: Purpose,
}

pub(crate) fn default_name(cluster: Option<&str>) -> String {
    cluster.map_or(DEFAULT_NAME.to_owned(), |it| format!("{DEFAULT_NAME}/{it}"))
}

impl Purpose {
    /// Where a check of the rancher CLI's key is conclusive. Only `rancher token` shows its scope.
    pub(crate) fn cluster_to_check<'a>(
        &self,
        scope: Option<&'a str>,
        wanted: Option<&'a str>,
    ) -> Option<&'a str> {
        match self {
            Self::CliUser(_) => scope.or(Some(ANY_CLUSTER)),
            Self::AsBefore | Self::OnlyByName => wanted,
        }
    }
}

impl Login {
    /// The stored key, and what the person should know about it.
    pub fn run(&self, cx: &Context) -> Result<(StoredKey, Vec<String>)> {
        let target = self.place.resolve(cx)?;
        let (flag, name, cluster) = match &self.purpose {
            Purpose::CliUser(user) => ("--for-user", Some(&user.name), &self.place.cluster),
            _ => ("--key", self.name.as_ref(), &target.cluster),
        };
        if name.is_some_and(|it| looks_like_a_secret(it)) {
            return Err(Error::usage(
                format!("{flag} takes a name, but was given what looks like a key"),
                "pipe the key to --token-stdin",
            ));
        }
        let takes_a_key = !matches!(self.credential, Credential::Password(_));
        (self.run_for(cx, &target, cluster.as_deref())).map_err(|error| match error.kind() {
            ErrorKind::NeedsPerson if takes_a_key => {
                let hint = format!("pipe a key to --token-stdin, or {}", error.hint());
                error.with_hint(hint)
            }
            _ => error,
        })
    }

    pub(crate) fn run_for(
        &self,
        cx: &Context,
        target: &Target,
        cluster: Option<&str>,
    ) -> Result<(StoredKey, Vec<String>)> {
        let server = target.required_server()?;
        // Find out that the store is unusable before a person types, or a token is made.
        drop(store::edit(cx)?);
        let chosen_name = self.chosen_name(cx, target, cluster)?;
        let name = chosen_name.clone().or_else(|| {
            matches!(self.credential, Credential::Interactive(_)).then(|| default_name(cluster))
        });
        let old = match &name {
            Some(name) => {
                store::with_secrets(cx, store::matching(cx, Some(server), Some(name))?)?.pop()
            }
            None => None,
        };
        let api = target.api(old.as_ref().and_then(StoredKey::trust))?;
        let ca = target.ca(cx)?.or(old.as_ref().and_then(|it| it.ca.clone()));

        // `caller` is the best key for other requests, since a scoped one can make none.
        let save = |name: String, old: Option<&StoredKey>, caller: &ApiKey, key, info| {
            let mut new = StoredKey::new(server, name, key, info);
            new.ca.clone_from(&ca);
            self.dedicate(cx, &mut new, old, cluster);
            let replacement = Replacement {
                api: &api,
                caller,
                old,
                shareable: shareable(cx, &api, &new)?,
            };
            replacement.store(cx, new)
        };
        match self.obtain(cx, &api, target, old.as_ref())? {
            Obtained::Key(key) => {
                let cluster = cluster.or(old.as_ref().and_then(|it| it.scope.as_deref()));
                let info = check(cx, &api, cluster, &key)?;
                let old = old.as_ref().filter(|_| chosen_name.is_some());
                let name = chosen_name.unwrap_or(key.name.clone());
                save(name, old, &key, key.clone(), info)
            }
            Obtained::Session(mut session) => {
                session.identify(cx, &api);
                let (caller, scope) = (session.key.clone(), self.scope(cluster, old.as_ref()));
                let ((new, mut remarks), left_behind) =
                    session.keep(cx, &api, scope, |key, info| {
                        let name = name.unwrap_or(key.name.clone());
                        save(name, old.as_ref(), &caller, key, info)
                    })?;
                remarks.extend(left_behind.iter().map(|it| Replacement::not_revoked(it)));
                Ok((new, remarks))
            }
        }
    }

    fn chosen_name(
        &self,
        cx: &Context,
        target: &Target,
        cluster: Option<&str>,
    ) -> Result<Option<String>> {
        let (None, Purpose::CliUser(user)) = (&self.name, &self.purpose) else {
            return Ok(self.name.clone());
        };
        let provider = match &self.credential {
            Credential::Interactive(it) => it.provider,
            Credential::Password(it) => it.provider,
            Credential::KeyFromPrompt | Credential::KeyFromStdin => None,
        };
        let key = user.stored(cx, target.required_server()?, cluster, provider)?;
        let name = key.map_or_else(|| user.key_name(cx, cluster), |it| it.name);
        Ok(Some(name))
    }

    fn obtain(
        &self,
        cx: &Context,
        api: &Api,
        target: &Target,
        old: Option<&StoredKey>,
    ) -> Result<Obtained> {
        match &self.credential {
            Credential::Interactive(how) => {
                let used_to_a_password =
                    matches!(self.purpose, Purpose::CliUser(_)) || old.is_some_and(|it| it.is_ours);
                how.obtain(cx, api, old, used_to_a_password)
            }
            Credential::KeyFromPrompt => ask_for_a_key(cx, &api.server).map(Obtained::Key),
            Credential::KeyFromStdin => {
                ApiKey::parse(cx.read_stdin()?.expose(), "stdin").map(Obtained::Key)
            }
            Credential::Password(login) => {
                let password = match login.read_password(cx, target)? {
                    Some(password) => password,
                    None => (cx.person_for("a password is needed", &["RANCHER_URL"])?)
                        .ask_hidden(&format!("Password for {}", login.user))?,
                };
                login
                    .sign_in(cx, api, &password, None)
                    .map(Obtained::Session)
            }
        }
    }

    fn scope<'a>(&self, cluster: Option<&'a str>, old: Option<&'a StoredKey>) -> Scope<'a> {
        let is_interactive = matches!(self.credential, Credential::Interactive(_));
        let old = old.filter(|_| is_interactive);
        // Nothing says how a converted key was scoped, and other clusters may share it.
        let is_unknown = match old {
            Some(old) => old.is_unverified(),
            None => matches!(self.purpose, Purpose::OnlyByName),
        };
        match cluster.or(old.and_then(|it| it.scope.as_deref())) {
            Some(cluster) if is_unknown => Scope::ClusterIfItHasAnEndpoint(cluster),
            Some(cluster) => Scope::Cluster(cluster),
            None => Scope::AllClusters,
        }
    }

    /// Decides which stanzas get the new key. It keeps those of the old one, and no more.
    fn dedicate(
        &self,
        cx: &Context,
        new: &mut StoredKey,
        old: Option<&StoredKey>,
        cluster: Option<&str>,
    ) {
        let namesake = old.filter(|old| old.name == new.name);
        new.cli_users = namesake.and_then(|old| old.cli_users.clone());
        new.only_by_name = match &self.purpose {
            Purpose::AsBefore => self.name.is_some() && old.is_some_and(|it| it.only_by_name),
            // Stanzas that name no key have no other name to sign in under.
            Purpose::OnlyByName => new.name != default_name(cluster) && new.name != DEFAULT_NAME,
            Purpose::CliUser(_) => namesake.is_none_or(|it| it.only_by_name),
        };
        if let Purpose::CliUser(user) = &self.purpose {
            let users = new.cli_users.get_or_insert_with(|| CliUsers {
                cluster: cluster.map(str::to_owned),
                config_dir: user.directory(cx),
                ..CliUsers::default()
            });
            users.names.insert(user.name.clone());
        } else if new.name == DEFAULT_NAME && new.is_ours && !new.only_by_name {
            new.cli_users.get_or_insert_with(|| CliUsers {
                config_dir: rancher_cli::directory(cx, None),
                ..CliUsers::default()
            });
        }
    }
}

/// The other `rancher token` stanzas that `new` could serve.
fn shareable(cx: &Context, api: &Api, new: &StoredKey) -> Result<Vec<String>> {
    let is_for_any_cluster = (new.cli_users.as_ref()).is_some_and(|it| it.cluster.is_none());
    if !is_for_any_cluster || new.scope.is_some() {
        return Ok(Vec::new());
    }
    // Without the list, the other stanzas each need a sign-in. That is no reason to lose this one.
    let clusters = api.clusters(&cx.within(Duration::from_secs(10)), &new.api_key()?, None);
    let clusters = clusters.inspect_err(|error| cx.note(format_args!("{error}")));
    Ok(cli_user::shareable(cx, new, clusters.unwrap_or_default().0))
}

fn check(cx: &Context, api: &Api, cluster: Option<&str>, key: &ApiKey) -> Result<TokenInfo> {
    if let Some(mut info) = api.token_info(cx, key)? {
        if let Some(cluster) = cluster {
            let Cluster { id, name, .. } = api.cluster(cx, key, cluster)?;
            info.scope_name = name.filter(|_| info.scope == Some(id));
        }
        return Ok(info);
    }
    // A key that is scoped to a cluster is refused everywhere else, its own record included.
    if let Some(id) = cluster
        && let Some(info) = api.scoped_token_info(cx, key, id)?
    {
        return Ok(info);
    }
    Err(Error::refused(
        format!("{} refuses the key {}", api.server, key.name),
        format!(
            "if it is scoped to a cluster, give that cluster's id with --cluster; else make a key \
             at {}/dashboard/account/create-key",
            api.server
        ),
    ))
}
