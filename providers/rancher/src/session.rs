//! From a sign-in to a key that is kept, with nothing else left on the server.
//!
//! A token that is scoped to a cluster can neither look a cluster up nor delete itself. So a
//! sign-in always asks for one without a scope, which makes the scoped key and is then deleted.

use kubecred_core::{Context, Error, Result};

use crate::api::{Api, TokenInfo};
use crate::api_key::ApiKey;

/// The token that a sign-in has just made on the server. It is not scoped.
pub(crate) struct Session {
    pub(crate) key: ApiKey,
    pub(crate) info: TokenInfo,
}

impl Session {
    /// Gives `keep` the session's token, or a new key for `cluster`, which is an id or a display
    /// name. Every token that is not kept is deleted.
    ///
    /// Also returns the access keys of tokens that could not be deleted. An error names them.
    pub(crate) fn keep<T>(
        self,
        cx: &Context,
        api: &Api,
        cluster: Option<&str>,
        keep: impl FnOnce(ApiKey, TokenInfo) -> Result<T>,
    ) -> Result<(T, Vec<String>)> {
        // The session's token comes last, since it deletes the others.
        let mut made = vec![self.key.clone()];
        let new = match cluster {
            // Some time is held back for the deletion.
            Some(cluster) => self
                .scoped_key(&cx.within(cx.deadline.remaining() * 2 / 3), api, cluster)
                .inspect(|(key, _)| made.insert(0, key.clone())),
            None => Ok((self.key.clone(), self.info.clone())),
        };
        let outcome = new.and_then(|(key, info)| keep(key, info));
        let left_behind: Vec<_> = (made.into_iter().skip(outcome.is_ok().into()))
            .filter(|key| !matches!(api.delete(cx, &self.key, key), Ok(true)))
            .map(|key| key.name)
            .collect();
        match outcome {
            Ok(kept) => Ok((kept, left_behind)),
            Err(error) => Err(naming(&left_behind, api, error)),
        }
    }

    fn scoped_key(&self, cx: &Context, api: &Api, cluster: &str) -> Result<(ApiKey, TokenInfo)> {
        let cluster = api.cluster(cx, &self.key, cluster)?;
        // The administrator's limit for sign-ins also holds for the key that replaces one.
        let (key, info) = api.create_key(cx, &self.key, &cluster.id, self.info.expires_at)?;
        let info = TokenInfo {
            user: self.info.user.clone(),
            expires_at: info.expires_at.or(self.info.expires_at),
            scope: Some(cluster.id),
            scope_name: cluster.name,
        };
        Ok((key, info))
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
