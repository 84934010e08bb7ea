//! Which key a `rancher token` stanza gets.
//!
//! The rancher CLI keeps one sign-in for each `--user`, and never compares that name with who signs
//! in. Rancher's kubeconfigs put the cluster's name there, which says nothing about a person, so
//! those stanzas share a sign-in. Any other name may stand for another account, and has its own.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use kubecred_core::cache::{Key, Renewal};
use kubecred_core::{Cause, Context, Error, ErrorKind, Identity, Result, Token};
use serde::{Deserialize, Serialize};

use crate::address::Target;
use crate::api::Cluster;
use crate::login::Purpose;
use crate::rancher_cli::{self, Config};
use crate::sign_in::{Held, KeySignIn};
use crate::{AuthFlow, AuthProvider, Interactive, PROVIDER, Place, Server, StoredKey, stored_keys};

/// One kubectl command runs a failing plugin five times, and must not ask five times.
const FAILURE_COOLDOWN: Duration = Duration::from_secs(5);

/// The arguments of `rancher token`, apart from its [`Place`].
#[derive(Clone, Debug)]
pub struct CliStanza {
    /// `--server` as it was typed, by which the CLI finds its cached tokens.
    pub server: String,
    pub user: CliUser,
    pub how: Interactive,
}

#[derive(Clone, Debug)]
pub struct CliUser {
    /// `--user`.
    pub name: String,
    /// `--config`.
    pub config_dir: Option<PathBuf>,
}

/// The stanzas that a stored key serves. No stanza is among those of two keys.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CliUsers {
    pub(crate) names: BTreeSet<String>,
    pub(crate) cluster: Option<String>,
    /// People keep accounts apart by giving the CLI a directory for each. `None` is the default.
    pub(crate) config_dir: Option<PathBuf>,
}

impl CliUser {
    pub(crate) fn directory(&self, cx: &Context) -> Option<PathBuf> {
        rancher_cli::directory(cx, self.config_dir.as_deref())
    }

    /// The name of a key that is made for this stanza.
    pub(crate) fn key_name(&self, cx: &Context, cluster: Option<&str>) -> String {
        // Escaped, so that two stanzas never get one name.
        let escape =
            |text: &str| (text.replace('%', "%25").replace('/', "%2F")).replace('@', "%40");
        let cluster = cluster.map(|id| format!("/{}", escape(id)));
        let directory = self.directory(cx).map(|it| format!("@{}", it.display()));
        let rest: String = cluster.into_iter().chain(directory).collect();
        format!("user/{}{rest}", escape(&self.name))
    }

    pub(crate) fn stored(
        &self,
        cx: &Context,
        server: &Server,
        cluster: Option<&str>,
        provider: Option<AuthProvider>,
    ) -> Result<Option<StoredKey>> {
        let directory = self.directory(cx);
        let includes_it = |users: &CliUsers| {
            users.cluster.as_deref() == cluster
                && users.config_dir == directory
                && users.names.contains(&self.name)
        };
        let keys = stored_keys(cx)?;
        let key = (keys.iter())
            .find(|key| key.cli_users.as_ref().is_some_and(includes_it) && key.server == *server);
        // A stanza that names a kind of account does not share a sign-in of another kind.
        let fits = |key: &&StoredKey| {
            provider.is_none_or(|it| key.provider() == Some(it))
                || key.name == self.key_name(cx, cluster)
        };
        Ok(key.filter(fits).cloned())
    }
}

impl CliStanza {
    pub(crate) fn sign_in(
        &self,
        cx: &Context,
        place: &Place,
        target: &Target,
    ) -> Result<KeySignIn> {
        let Self { user, how, .. } = self;
        let (server, cluster) = (target.required_server()?, place.cluster.as_deref());
        let (name, held) = if let Some(key) = user.stored(cx, server, cluster, how.provider)? {
            (key.name.clone(), Held::Stored(key))
        } else {
            let config = Config::read(cx, user.directory(cx).as_deref())?;
            let token = config.token_for(&self.server, &user.name, cluster.unwrap_or_default());
            let held = token.map_or(Held::Nothing, Held::RancherCli);
            (user.key_name(cx, cluster), held)
        };
        let purpose = Purpose::CliUser(user.clone());
        let mut sign_in = KeySignIn::new(cx, server.clone(), name, purpose, held);
        sign_in.how = *how;
        Ok(sign_in.for_cluster(place.cluster.clone(), place))
    }
}

impl CliUsers {
    /// The names in `key` that compete with these.
    fn rivals_in<'a>(&self, key: &'a mut StoredKey) -> Option<&'a mut BTreeSet<String>> {
        let other = key.cli_users.as_mut()?;
        (other.cluster == self.cluster && other.config_dir == self.config_dir)
            .then_some(&mut other.names)
    }
}

/// The `--user` values that may share the sign-in `new`: the names of its user's clusters, except
/// those for which the rancher CLI has signed in as someone else. None may, unless the stanzas
/// that it is made for are of that kind too.
pub(crate) fn shareable(cx: &Context, new: &StoredKey, clusters: Vec<Cluster>) -> Vec<String> {
    let Some(users) = &new.cli_users else {
        return Vec::new();
    };
    let mut names: Vec<_> = (clusters.into_iter().map(|it| it.name.unwrap_or(it.id))).collect();
    let is_for_clusters =
        users.names.is_empty() || names.iter().any(|name| users.names.contains(name));
    match Config::read(cx, users.config_dir.as_deref()) {
        Ok(config) if is_for_clusters => {
            names.retain(|name| !config.knows_another(&new.server, name, new.user_id.as_deref()));
            names
        }
        _ => Vec::new(),
    }
}

/// Gives `new` those of the `shareable` names that no other user has, and takes all of its names
/// from the other keys. Removes and returns the keys that then serve no stanza.
pub(crate) fn assign(
    new: &mut StoredKey,
    mut shareable: Vec<String>,
    keys: &mut Vec<StoredKey>,
) -> Vec<StoredKey> {
    let Some(mut users) = new.cli_users.take() else {
        return Vec::new();
    };
    for key in keys.iter_mut().filter(|key| key.server == new.server) {
        let is_anothers = !key.has_the_user_of(new);
        if let Some(names) = users.rivals_in(key).filter(|_| is_anothers) {
            shareable.retain(|name| !names.contains(name));
        }
    }
    users.names.extend(shareable);
    let unused = keys.extract_if(.., |key| {
        let is_rival = key.server == new.server;
        let Some(names) = users.rivals_in(key).filter(|_| is_rival) else {
            return false;
        };
        let had_some = !names.is_empty();
        names.retain(|name| !users.names.contains(name));
        had_some && names.is_empty() && key.only_by_name
    });
    let unused = unused.collect();
    new.cli_users = Some(users);
    unused
}

/// A `rancher token` stanza. Like the CLI, it signs in when it has to.
pub(crate) struct CliIdentity {
    pub(crate) stanza: CliStanza,
    pub(crate) place: Place,
    pub(crate) target: Target,
    pub(crate) sign_in: KeySignIn,
}

impl CliIdentity {
    fn serve(&self, cx: &Context, sign_in: &KeySignIn) -> Result<Token> {
        let missing = || {
            let message = format!("nobody is signed in for {self}");
            let hint = format!("run this in a terminal: {}", sign_in.command(cx));
            Error::new(ErrorKind::NeedsPerson, message, hint).with_cause(Cause::NoSignIn)
        };
        sign_in
            .key(cx, &self.target)?
            .ok_or_else(missing)?
            .token(cx)
    }

    fn sign_in_unless_another_has(&self, cx: &Context) -> Result<Token> {
        let current = || self.stanza.sign_in(cx, &self.place, &self.target);
        let sign_in = current()?;
        match self.serve(cx, &sign_in) {
            Err(error) if needs_a_sign_in(&error) => {}
            outcome => return outcome,
        }
        // The CLI's default for Entra is a device code, so only that is sure to be allowed.
        let flow = match self.stanza.how.flow {
            AuthFlow::Auto => AuthFlow::DeviceCodeForEntra,
            flow => flow,
        };
        let key = (sign_in.renew(cx, flow)).map_err(|it| it.with_cooldown(FAILURE_COOLDOWN))?;
        if let (Some(person), Some(user)) = (cx.person(), &key.user) {
            person.tell(&format!("signed in as {user}"));
        }
        self.serve(cx, &current()?)
    }
}

fn needs_a_sign_in(error: &Error) -> bool {
    matches!(error.cause(), Some(Cause::DeadKey | Cause::NoSignIn))
}

impl Identity for CliIdentity {
    fn token(&self, cx: &Context) -> Result<Token> {
        match self.serve(cx, &self.sign_in) {
            Err(error) if needs_a_sign_in(&error) && cx.person().is_some() => {}
            outcome => return outcome,
        }
        // One lock for the whole server, since the first sign-in may serve the other callers.
        let lock = Key::of(PROVIDER, "person")
            .with("server", self.sign_in.server.to_string())
            .describing(self)
            .renewal(Renewal::AsksAPerson);
        cx.single_flight(&lock, |cx| self.sign_in_unless_another_has(cx))
    }
}

impl fmt::Display for CliIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "--user {} on {}",
            self.stanza.user.name, self.sign_in.server
        )?;
        (self.sign_in.identity().iter()).try_for_each(|it| write!(f, ", which is {it}"))
    }
}
