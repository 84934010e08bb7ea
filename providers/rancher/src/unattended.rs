//! Signing in with a password during a token call, for machines on which nobody runs `login`.

use std::fmt;

use kubecred_core::cache::{Fetched, Key};
use kubecred_core::{Cause, Context, Expiring, Identity, Result, Secret, Token, after};
use serde::{Deserialize, Serialize};

use crate::PROVIDER;
use crate::api::Api;
use crate::api_key::ApiKey;
use crate::liveness::{self, ANY_CLUSTER};
use crate::password::{ASSUMED_LIFETIME, AuthProvider, PasswordLogin};

/// A user who signs in without a prompt, and again whenever the token expires.
pub(crate) struct PasswordIdentity {
    pub(crate) login: PasswordLogin,
    pub(crate) password: Secret,
    pub(crate) api: Api,
    /// An id or a display name.
    pub(crate) scope: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct CachedKey {
    #[serde(serialize_with = "Secret::serialize_exposed")]
    bearer: Secret,
    /// The id of the cluster that it is scoped to, which is the only place to check it.
    scope: Option<String>,
}

impl PasswordIdentity {
    fn current(&self, cx: &Context) -> Result<Expiring<CachedKey>> {
        let key = Key::of(PROVIDER, "password")
            .with("server", self.api.server.to_string())
            .with("user", &self.login.user)
            .with_password(cx, &self.password)
            .with_optional("provider", self.login.provider.map(AuthProvider::id))
            .with_optional("scope", self.scope.as_ref())
            .describing(self);
        cx.cached(&key, |cx| self.new_key(cx).map(Fetched::Store))
    }

    fn new_key(&self, cx: &Context) -> Result<Expiring<CachedKey>> {
        let session = self.login.sign_in(cx, &self.api, &self.password)?;
        let (key, left_behind) =
            session.keep(cx, &self.api, self.scope.as_deref(), |key, info| {
                Ok(Expiring {
                    value: CachedKey {
                        bearer: key.bearer,
                        scope: info.scope,
                    },
                    expires_at: (info.expires_at)
                        .unwrap_or_else(|| after(cx.now(), ASSUMED_LIFETIME)),
                })
            })?;
        for name in left_behind {
            let line = format!("the token {name} could not be deleted");
            cx.note(format_args!("{line}"));
            cx.person().inspect(|person| person.tell(&line));
        }
        Ok(key)
    }

    fn checked(&self, cx: &Context, cached: &Expiring<CachedKey>) -> Result<Token> {
        let CachedKey { bearer, scope } = &cached.value;
        let key = ApiKey::parse(bearer.expose(), "the cached session")?;
        liveness::check(cx, &self.api, &key, scope.as_deref().unwrap_or(ANY_CLUSTER))?;
        Ok(liveness::token(cx, &key, Some(cached.expires_at)))
    }
}

impl Identity for PasswordIdentity {
    fn token(&self, cx: &Context) -> Result<Token> {
        let cached = self.current(cx)?;
        match self.checked(cx, &cached) {
            Err(error) if error.cause() == Some(Cause::DeadKey) => {}
            outcome => return outcome,
        }
        // Parallel callers hold the same dead token, and only the first signs in again.
        let dead = &cached.value.bearer;
        let key = Key::of(PROVIDER, "replaced")
            .with_secret("token", dead)
            .describing(format_args!("the replacement of a dead token of {self}"));
        let replacement = cx.single_flight(&key, |cx| {
            let current = self.current(cx)?;
            if current.value.bearer.expose() != dead.expose() {
                return Ok(current);
            }
            let mut refreshing = cx.clone();
            refreshing.cache.refresh = true;
            self.current(&refreshing)
        })?;
        self.checked(cx, &replacement)
    }
}

impl fmt::Display for PasswordIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "user {} on {}", self.login.user, self.api.server)
    }
}
