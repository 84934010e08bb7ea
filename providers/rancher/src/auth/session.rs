//! From a sign-in to a key that is kept, with nothing else left on the server.
//!
//! A token that is scoped to a cluster can neither look a cluster up nor delete itself. So a
//! sign-in always asks for one without a scope, which makes the scoped key and is then deleted.
//! If the user may not make keys, a second sign-in with the password asks for the scope.

use std::time::Duration;

use kubecred_core::{Context, Error, ErrorKind, Result, Secret};

use super::PasswordLogin;
use crate::api::{Api, TokenInfo};
use crate::api_key::ApiKey;

/// The token that a sign-in has just made on the server.
pub(crate) struct Session {
    pub(crate) key: ApiKey,
    pub(crate) info: TokenInfo,
    /// What it signed in with, if that can be repeated without a person.
    pub(crate) password: Option<Box<(PasswordLogin, Secret)>>,
}

/// Which token to keep. A cluster is an id or a display name.
#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    AllClusters,
    Cluster(&'a str),
    /// As in Rancher's kubeconfigs: scoped only if the cluster has an Authorized Cluster Endpoint.
    ClusterIfItHasAnEndpoint(&'a str),
}

impl Session {
    /// Asks the server who signed in, which a login's reply does not always say. The token is good
    /// without that, so a failure is no error.
    pub(crate) fn identify(&mut self, cx: &Context, api: &Api) {
        match api.current_user(&cx.within(Duration::from_secs(5)), &self.key) {
            Ok((id, name)) => {
                let described = name.map(|name| format!("{name} ({id})"));
                self.info.user = self.info.user.take().or(described);
                self.info.user_id = Some(id);
            }
            Err(error) => cx.note(format_args!("cannot tell who signed in: {error}")),
        }
    }

    /// Gives `keep` the session's token, or a new key for one cluster. Every token that is not
    /// kept is deleted.
    ///
    /// Also returns the access keys of tokens that could not be deleted. An error names them.
    pub(crate) fn keep<T>(
        self,
        cx: &Context,
        api: &Api,
        scope: Scope,
        keep: impl FnOnce(ApiKey, TokenInfo) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        // The session's token comes last, since it deletes the others.
        let mut made = vec![self.key.clone()];
        // Some time is held back for the deletion.
        let scoped = self.scoped_key(&cx.within(cx.deadline.remaining() * 2 / 3), api, scope);
        let outcome = scoped.and_then(|scoped| {
            made.splice(..0, scoped.iter().map(|(key, _)| key.clone()));
            let (key, info) = scoped.unwrap_or_else(|| (self.key.clone(), self.info.clone()));
            keep(key, info)
        });
        let left_behind: Vec<_> = (made.into_iter().skip(outcome.is_ok().into()))
            .filter(|key| !matches!(api.delete(cx, &self.key, key), Ok(true)))
            .map(|key| key.name)
            .collect();
        match outcome {
            Ok(kept) => Ok((kept, left_behind)),
            Err(error) => Err(naming(&left_behind, api, error)),
        }
    }

    fn scoped_key(
        &self,
        cx: &Context,
        api: &Api,
        scope: Scope,
    ) -> Result<Option<(ApiKey, TokenInfo)>> {
        let (Scope::Cluster(wanted) | Scope::ClusterIfItHasAnEndpoint(wanted)) = scope else {
            return Ok(None);
        };
        let cluster = api.cluster(cx, &self.key, wanted)?;
        if matches!(scope, Scope::ClusterIfItHasAnEndpoint(_)) && cluster.endpoint.is_none() {
            return Ok(None);
        }
        // The administrator's limit for sign-ins also holds for the key that replaces one.
        let created = api.create_key(cx, &self.key, &cluster.id, self.info.expires_at);
        let (key, info) = match (created, self.password.as_deref()) {
            (Err(refusal), Some((login, password))) if refusal.kind() == ErrorKind::Refused => {
                cx.note(format_args!("{refusal}; signing in for that cluster"));
                match login.sign_in(cx, api, password, Some(&cluster.id)) {
                    Ok(Self { key, info, .. }) => (key, info),
                    // The password was right a moment ago, so the first refusal says more.
                    Err(error) if error.kind() == ErrorKind::Refused => return Err(refusal),
                    Err(error) => return Err(error),
                }
            }
            (created, _) => created?,
        };
        let info = TokenInfo {
            expires_at: info.expires_at.or(self.info.expires_at),
            scope: Some(cluster.id),
            scope_name: cluster.name,
            ..self.info.clone()
        };
        Ok(Some((key, info)))
    }
}

fn naming(left_behind: &[String], api: &Api, error: Error) -> Error {
    if left_behind.is_empty() {
        return error;
    }
    let hint = format!(
        "{}; also delete {} at {}/dashboard/account, which kubecred made and could not remove",
        error.hint(),
        left_behind.join(" and "),
        api.server
    );
    error.with_hint(hint)
}
