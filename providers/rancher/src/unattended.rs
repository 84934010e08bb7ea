//! Signing in with a password during a token call, for machines on which nobody runs `login`.

use std::fmt;

use kubecred_core::cache::{Fetched, Key};
use kubecred_core::{Cause, Context, Identity, Result, Secret, Token, after};

use crate::PROVIDER;
use crate::address::is_cluster_id;
use crate::api::Api;
use crate::api_key::ApiKey;
use crate::liveness::{self, ANY_CLUSTER};
use crate::password::{ASSUMED_LIFETIME, AuthProvider, PasswordLogin};

/// A user who signs in without a prompt, and again whenever the token expires.
pub(crate) struct PasswordIdentity {
    pub(crate) login: PasswordLogin,
    pub(crate) password: Secret,
    pub(crate) api: Api,
    pub(crate) scope: Option<String>,
}

impl PasswordIdentity {
    fn session(&self, cx: &Context) -> Result<Token> {
        let key = Key::of(PROVIDER, "password")
            .with("server", self.api.server.to_string())
            .with("user", &self.login.user)
            .with_password(cx, &self.password)
            .with_optional("provider", self.login.provider.map(AuthProvider::id))
            .with_optional("scope", self.scope.as_ref())
            .describing(self);
        cx.cached_token(&key, |cx| {
            let (key, info) =
                self.login
                    .sign_in(cx, &self.api, &self.password, self.scope.as_deref())?;
            Ok(Fetched::Store(Token {
                value: key.bearer,
                expires_at: info
                    .expires_at
                    .unwrap_or_else(|| after(cx.now(), ASSUMED_LIFETIME)),
            }))
        })
    }

    fn checked(&self, cx: &Context, session: &Token) -> Result<Token> {
        let key = ApiKey::parse(session.value.expose(), "the cached session")?;
        // A token that is scoped by a display name has no id here to be checked with.
        let cluster = self.scope.as_deref().unwrap_or(ANY_CLUSTER);
        if is_cluster_id(cluster) {
            liveness::check(cx, &self.api, &key, cluster)?;
        }
        Ok(liveness::token(cx, &key, Some(session.expires_at)))
    }
}

impl Identity for PasswordIdentity {
    fn token(&self, cx: &Context) -> Result<Token> {
        let session = self.session(cx)?;
        match self.checked(cx, &session) {
            Err(error) if error.cause() == Some(Cause::DeadKey) => {}
            outcome => return outcome,
        }
        // Parallel callers hold the same dead token, and only the first signs in again.
        let key = Key::of(PROVIDER, "replaced")
            .with_secret("token", &session.value)
            .describing(format_args!("the replacement of a dead token of {self}"));
        let replacement = cx.single_flight(&key, |cx| {
            let current = self.session(cx)?;
            if current.value.expose() != session.value.expose() {
                return Ok(current);
            }
            let mut refreshing = cx.clone();
            refreshing.cache.refresh = true;
            self.session(&refreshing)
        })?;
        self.checked(cx, &replacement)
    }
}

impl fmt::Display for PasswordIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "user {} on {}", self.login.user, self.api.server)
    }
}
