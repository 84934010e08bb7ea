//! An API key, which is itself the token.

use std::fmt;

use kubecred_core::{Cause, Context, Error, Identity, Result, Timestamp, Token};

use crate::address::Target;
use crate::api::Api;
use crate::api_key::ApiKey;
use crate::liveness;
use crate::sign_in::KeySignIn;

pub(crate) struct StaticKey {
    pub(crate) key: ApiKey,
    pub(crate) origin: String,
    pub(crate) expires_at: Option<Timestamp>,
    /// `None` if the server is not known.
    pub(crate) api: Option<Api>,
    /// `None` if a check would prove nothing: outside its cluster, a scoped key is refused just as
    /// a dead one is.
    pub(crate) cluster_to_check: Option<String>,
    /// What replaces it when it is dead. `None` for a key in a file or a variable.
    pub(crate) sign_in: Option<Box<KeySignIn>>,
}

impl StaticKey {
    pub(crate) fn new(key: ApiKey, origin: String, target: &Target) -> Self {
        Self {
            key,
            origin,
            expires_at: None,
            api: (target.server.as_ref()).map(|server| target.api_for_checks(server, None)),
            cluster_to_check: target.cluster_id.clone(),
            sign_in: None,
        }
    }

    fn check(&self, cx: &Context, api: &Api) -> Result<()> {
        if let Some(end) = self.expires_at.filter(|end| *end <= cx.now()) {
            let message = format!("{self} expired at {end}");
            return Err(
                Error::refused(message, api.server.new_key_hint()).with_cause(Cause::DeadKey)
            );
        }
        (self.cluster_to_check.iter()).try_for_each(|it| liveness::check(cx, api, &self.key, it))
    }
}

impl Identity for StaticKey {
    fn token(&self, cx: &Context) -> Result<Token> {
        if let Some(api) = &self.api {
            self.check(cx, api).map_err(|error| match &self.sign_in {
                Some(sign_in) if error.cause() == Some(Cause::DeadKey) => sign_in.ended(cx, error),
                _ => error,
            })?;
        }
        Ok(liveness::token(cx, &self.key, self.expires_at))
    }
}

impl fmt::Display for StaticKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the Rancher key {} from {}", self.key.name, self.origin)
    }
}
