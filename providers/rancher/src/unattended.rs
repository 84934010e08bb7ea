//! Signing in with a password during a token call, for machines on which nobody runs `login`.

use std::fmt;
use std::time::Duration;

use kubecred_core::cache::{Fetched, Key, KeyBuilder};
use kubecred_core::{
    Cause, Context, Error, ErrorKind, Expiring, Identity, Result, Secret, Token, after,
};
use serde::{Deserialize, Serialize};

use crate::PROVIDER;
use crate::api::{Api, TokenInfo};
use crate::api_key::ApiKey;
use crate::auth::{ASSUMED_LIFETIME, AuthProvider, PasswordLogin, Scope, Session};
use crate::liveness::{self, ANY_CLUSTER};

/// One kubectl command runs a failing plugin five times, which is enough to lock a directory account.
const REFUSAL_COOLDOWN: Duration = Duration::from_mins(1);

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
    /// Starts a cache key with all that decides whether the password is right.
    fn cache_key(&self, cx: &Context, kind: &str) -> KeyBuilder {
        Key::of(PROVIDER, kind)
            .with("server", self.api.server.to_string())
            .with("user", &self.login.user)
            .with_password(cx, &self.password)
            .with_optional("provider", self.login.provider.map(AuthProvider::id))
    }

    /// The cached key, or a new one if there is none or it `is_dead`.
    fn current(&self, cx: &Context, is_dead: bool) -> Result<Expiring<CachedKey>> {
        let key = (self.cache_key(cx, "password"))
            .with_optional("scope", self.scope.as_ref())
            .describing(self);
        let mut lookup = cx.clone();
        lookup.cache.refresh |= is_dead;
        lookup.cached(&key, |inner| {
            check_it_may_be_cached(cx)?;
            // Only the user's own `--refresh` may try a refused password again.
            let mut inner = inner.clone();
            inner.cache.refresh = cx.cache.refresh;
            self.new_key(&inner).map(Fetched::Store)
        })
    }

    /// Sign-ins for different clusters go through one cache key, so that they share a refusal.
    /// Nothing else is stored under it.
    fn sign_in(&self, cx: &Context) -> Result<Session> {
        let key = self.cache_key(cx, "sign-in").describing(self);
        let token = cx.cached_token(&key, |cx| {
            let Session { key, info, .. } =
                (self.login.sign_in(cx, &self.api, &self.password, None)).map_err(|error| {
                    match error.kind() {
                        ErrorKind::Refused => cx.hold_back_password(&key, error, REFUSAL_COOLDOWN),
                        _ => error,
                    }
                })?;
            Ok(Fetched::DoNotStore(Token {
                value: key.bearer,
                expires_at: (info.expires_at).unwrap_or_else(|| after(cx.now(), ASSUMED_LIFETIME)),
            }))
        })?;
        Ok(Session {
            key: ApiKey::parse(token.value.expose(), "the new session")?,
            info: TokenInfo {
                expires_at: Some(token.expires_at),
                ..TokenInfo::default()
            },
            password: Some((self.login.clone(), self.password.clone()).into()),
        })
    }

    fn new_key(&self, cx: &Context) -> Result<Expiring<CachedKey>> {
        let session = self.sign_in(cx)?;
        let scope = (self.scope.as_deref()).map_or(Scope::AllClusters, Scope::Cluster);
        let (key, left_behind) = session.keep(cx, &self.api, scope, |key, info| {
            Ok(Expiring {
                value: CachedKey {
                    bearer: key.bearer,
                    scope: info.scope,
                },
                expires_at: (info.expires_at).unwrap_or_else(|| after(cx.now(), ASSUMED_LIFETIME)),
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

/// The cache is never encrypted, and Rancher's token is not short-lived.
fn check_it_may_be_cached(cx: &Context) -> Result<()> {
    if cx.cache.store.is_none() || !cx.is_keychain_required()? {
        return Ok(());
    }
    Err(Error::unusable(
        "KUBECRED_REQUIRE_KEYCHAIN forbids storing a secret in clear, and the token that Rancher \
         gives for a password would stay in the cache for weeks",
        format!(
            "sign in once with `{} rancher login --username USER`, which encrypts the token, and \
             leave the user and password out of this call",
            cx.program
        ),
    )
    .with_cause(Cause::Keychain))
}

impl Identity for PasswordIdentity {
    fn token(&self, cx: &Context) -> Result<Token> {
        let cached = self.current(cx, false)?;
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
            let current = self.current(cx, false)?;
            if current.value.bearer.expose() != dead.expose() {
                return Ok(current);
            }
            self.current(cx, true)
        })?;
        self.checked(cx, &replacement)
    }
}

impl fmt::Display for PasswordIdentity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "user {} on {}", self.login.user, self.api.server)
    }
}
