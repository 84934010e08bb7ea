//! A name in the store, as `login`, `status` and `logout` see it.

use std::path::PathBuf;

use kubecred_core::cache::Summary;
use kubecred_core::{
    Context, Error, ErrorKind, LoginMethod, Prompt, Result, Shell, SignIn, SignedOut, State,
    Timestamp,
};

use crate::address::Target;
use crate::login::Purpose;
use crate::logout::revoke;
use crate::rancher_cli::CliKey;
use crate::static_key::StaticKey;
use crate::{
    Address, AuthFlow, AuthProvider, Credential, Interactive, Login, PROVIDER, Place, Revocation,
    Server, StoredKey, store, stored_keys,
};

/// The key that some stanzas share, and how to get the next one.
#[derive(Clone)]
pub(crate) struct KeySignIn {
    pub(crate) server: Server,
    /// What the next key is stored as.
    name: String,
    purpose: Purpose,
    held: Held,
    /// The cluster that the next key may have to be scoped to.
    cluster: Option<String>,
    ca_file: Option<PathBuf>,
    pub(crate) how: Interactive,
    seen_at: Timestamp,
}

#[derive(Clone)]
pub(crate) enum Held {
    Nothing,
    Stored(StoredKey),
    /// It is used until kubecred has a key of its own.
    RancherCli(CliKey),
}

pub fn stored_sign_ins(cx: &Context) -> Result<Vec<Box<dyn SignIn>>> {
    let sign_in = |key: &StoredKey| -> Box<dyn SignIn> {
        let (server, name) = (key.server.clone(), key.name.clone());
        let held = Held::Stored(key.clone());
        Box::new(KeySignIn::new(cx, server, name, Purpose::AsBefore, held))
    };
    Ok(stored_keys(cx)?.iter().map(sign_in).collect())
}

impl KeySignIn {
    pub(crate) fn new(
        cx: &Context,
        server: Server,
        name: String,
        purpose: Purpose,
        held: Held,
    ) -> Self {
        Self {
            server,
            name,
            purpose,
            held,
            cluster: None,
            ca_file: None,
            how: Interactive::default(),
            seen_at: cx.now(),
        }
    }

    /// Adds what a stanza says. A key that the server has described keeps its own scope.
    pub(crate) fn for_cluster(self, cluster: Option<String>, place: &Place) -> Self {
        Self {
            cluster: match &self.held {
                Held::Stored(key) if !key.is_unverified() => key.scope.clone(),
                _ => cluster,
            },
            ca_file: place.ca_file.clone(),
            ..self
        }
    }

    pub(crate) fn identity(&self) -> Option<String> {
        let key = match &self.held {
            Held::Nothing => return None,
            Held::Stored(key) => format!("the key {}", key.name),
            Held::RancherCli(it) => format!("the rancher CLI's key {}", it.key.name),
        };
        Some(self.account().unwrap_or(key))
    }

    /// What `--key` calls the key that it holds, if that is in kubecred's store.
    pub(crate) fn stored_name(&self) -> Option<String> {
        match &self.held {
            Held::Stored(key) => Some(key.name.clone()),
            Held::Nothing | Held::RancherCli(_) => None,
        }
    }

    /// The key that it holds, ready to be served.
    pub(crate) fn key(&self, cx: &Context, target: &Target) -> Result<Option<StaticKey>> {
        let wanted = target.cluster_id.as_deref();
        let (key, origin, trust, cluster) = match &self.held {
            Held::Nothing => return Ok(None),
            Held::Stored(key) => (
                key.with_secret(cx)?.api_key()?,
                "kubecred's store",
                key.trust(),
                key.cluster_to_check(wanted),
            ),
            Held::RancherCli(it) => (
                it.key.clone(),
                it.origin.as_str(),
                it.trust.clone(),
                self.purpose
                    .cluster_to_check(self.cluster.as_deref(), wanted),
            ),
        };
        Ok(Some(StaticKey {
            key,
            origin: origin.to_owned(),
            expires_at: self.expires_at(),
            api: Some(target.api_for_checks(&self.server, trust)),
            cluster_to_check: cluster.map(str::to_owned),
            sign_in: Some(Box::new(self.clone())),
        }))
    }

    fn expires_at(&self) -> Option<Timestamp> {
        match &self.held {
            Held::Nothing => None,
            Held::Stored(key) => key.expires_at,
            Held::RancherCli(it) => it.expires_at,
        }
    }

    /// Completes the error for its dead key. An API key is refused, but a person's sign-in ends.
    pub(crate) fn ended(&self, cx: &Context, error: Error) -> Error {
        let is_single_sign_on = matches!(&self.held, Held::Stored(key)
            if key.provider().is_some_and(|it| !it.takes_a_password()));
        if is_single_sign_on || matches!(self.purpose, Purpose::CliUser(_)) {
            let hint = format!("run this in a terminal: {}", self.command(cx));
            return error.with_kind(ErrorKind::SignedOut).with_hint(hint);
        }
        error.with_hint(self.hint(cx))
    }

    pub(crate) fn hint(&self, cx: &Context) -> String {
        format!(
            "run `{}`, which signs in or takes a key from {}/dashboard/account/create-key",
            self.command(cx),
            self.server
        )
    }

    /// The shell line that does what `login` does.
    pub(crate) fn command(&self, cx: &Context) -> String {
        let text = |path: &PathBuf| path.display().to_string();
        let mut variables = vec![(
            "KUBECRED_DATA_DIR",
            cx.env.path("KUBECRED_DATA_DIR").map(|it| text(&it.into())),
        )];
        let mut flags = vec![
            ("--server", Some(self.server.to_string())),
            ("--cluster", self.cluster.clone()),
        ];
        match (&self.held, &self.purpose) {
            (Held::Nothing | Held::RancherCli(_), Purpose::CliUser(user)) => {
                variables.push(("RANCHER_CONFIG_DIR", user.directory(cx).as_ref().map(text)));
                flags.push(("--for-user", Some(user.name.clone())));
                flags.push(("--auth-provider", self.how.provider.map(AuthProvider::id)));
            }
            (Held::Nothing | Held::RancherCli(_), Purpose::AsBefore) => {}
            _ => flags.push(("--key", Some(self.name.clone()))),
        }
        flags.push(("--ca-file", self.ca_file.as_ref().map(text)));
        let flags = (flags.iter()).filter_map(|(flag, value)| Some([*flag, value.as_deref()?]));
        let words = [cx.program, "rancher", "login"]
            .into_iter()
            .chain(flags.flatten());
        let variables = (variables.into_iter()).filter_map(|(name, value)| Some((name, value?)));
        Shell::NATIVE.with_variables(variables, words)
    }

    fn place(&self) -> Place {
        Place {
            address: Some(Address {
                server: self.server.clone(),
                cluster: None,
            }),
            cluster: self.cluster.clone(),
            ca_file: self.ca_file.clone(),
        }
    }

    /// Signs in, and tells the person what has changed.
    pub(crate) fn renew(&self, cx: &Context, flow: AuthFlow) -> Result<StoredKey> {
        let login = Login {
            place: self.place(),
            credential: Credential::Interactive(Interactive { flow, ..self.how }),
            name: Some(self.name.clone()),
            purpose: self.purpose.clone(),
        };
        let target = login.place.resolve(cx)?;
        let (key, mut remarks) = login.run_for(cx, &target, self.cluster.as_deref())?;
        if let Held::RancherCli(it) = &self.held {
            remarks.push(format!(
                "{} takes the place of the rancher CLI's key {}, which may be another user's",
                key.user.as_deref().unwrap_or("the new key"),
                it.key.name
            ));
        }
        // A change of identity is reported even where nobody could be asked.
        let stderr = Context {
            prompt: Prompt::Always,
            ..cx.clone()
        };
        if let Some(person) = stderr.person() {
            for line in &remarks {
                person.tell(line);
            }
        }
        Ok(key)
    }

    /// Why the key still works on the server, if it may.
    fn revoke(&self, cx: &Context, key: &StoredKey) -> Result<Option<String>> {
        let revocation = self
            .place()
            .resolve(cx)
            .and_then(|target| revoke(cx, &target.api_for_checks(&key.server, key.trust()), key));
        let reason = match revocation {
            Ok(Revocation::Revoked) => return Ok(None),
            Ok(Revocation::LeftAlone) => "kubecred did not make the key".to_owned(),
            Ok(Revocation::Refused) => "Rancher did not let the key delete itself".to_owned(),
            Err(error) => error.message(),
        };
        Ok(Some(format!(
            "{reason}; delete {} at {}/dashboard/account if nothing else needs it",
            key.api_key()?.name,
            key.server
        )))
    }
}

impl SignIn for KeySignIn {
    fn id(&self) -> String {
        format!("{}/{}", self.server.host(), self.name)
    }

    fn account(&self) -> Option<String> {
        match &self.held {
            Held::Stored(key) => key.user.clone(),
            Held::Nothing | Held::RancherCli(_) => None,
        }
    }

    fn state(&self) -> State {
        match (&self.held, self.expires_at()) {
            (Held::Nothing, _) => State::SignInNeeded,
            (_, Some(end)) if end <= self.seen_at => State::SignInNeeded,
            (_, until) => State::Ready { until },
        }
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn login(&self, cx: &Context, method: LoginMethod) -> Result<Option<String>> {
        let flow = match method {
            LoginMethod::Auto => self.how.flow,
            LoginMethod::DeviceCode => AuthFlow::DeviceCode,
        };
        Ok(self.renew(cx, flow)?.user)
    }

    fn logout(&self, cx: &Context) -> Result<SignedOut> {
        let stored = match &self.held {
            Held::RancherCli(it) => {
                let command = it.logout.clone();
                return Ok(SignedOut::Elsewhere { command });
            }
            Held::Stored(key) => store::with_secrets(cx, vec![key.clone()])?.pop(),
            Held::Nothing => None,
        };
        Ok(match &stored {
            // It goes here first, so that a server that hangs cannot keep it alive.
            Some(key) if store::remove(cx, key)? => SignedOut::Removed {
                not_revoked: if key.is_live(cx.now()) {
                    self.revoke(cx, key)?
                } else {
                    Some("it had already expired".to_owned())
                },
                secrets: vec![key.token.clone()],
            },
            _ => SignedOut::Already,
        })
    }

    fn owns(&self, entry: &Summary) -> bool {
        let (Held::Stored(key), Some(owner)) = (&self.held, &entry.owner) else {
            return false;
        };
        entry.provider == PROVIDER
            && owner.realm == self.server.to_string()
            && key.access_key() == owner.account
    }
}
