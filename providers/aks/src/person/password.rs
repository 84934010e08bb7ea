//! A person's name and password (ROPC). Every call has the password, so no refresh token is kept.

use std::fmt;
use std::time::Duration;

use kubecred_core::cache::Fetched;
use kubecred_core::{Context, Identity, Inspection, Result, Secret, State, Token};
use kubecred_oauth::Grant;

use super::token_key;
use crate::entra::refused;
use crate::request::{Inspect, unattended};
use crate::target::Target;

/// kubectl runs a failed plugin five times, and each wrong password counts towards a lockout.
const REFUSAL_COOLDOWN: Duration = Duration::from_secs(30);

pub(crate) struct PasswordUser {
    pub(crate) target: Target,
    pub(crate) name: String,
    pub(crate) password: Secret,
}

impl Identity for PasswordUser {
    fn token(&self, cx: &Context) -> Result<Token> {
        let key = self.target.key("password").with("user", &self.name);
        let key = token_key(
            key.with_password(cx, &self.password),
            &self.name,
            &self.target,
        );
        let grant = Grant::Password(&self.name, &self.password);
        let token = cx.cached(&key, |cx| match self.target.request_token(cx, &grant)? {
            Ok(tokens) => Ok(Fetched::Store(tokens.access)),
            Err(refusal) => {
                let error = refused(&refusal).masking(&self.password);
                if refusal.error != "invalid_grant" {
                    return Err(error);
                }
                // The cache key covers the password, so a corrected one is tried at once.
                Err(cx.hold_back_password(&key, error, REFUSAL_COOLDOWN))
            }
        })?;
        self.target.finish(cx, token)
    }
}

impl Inspect for PasswordUser {
    fn inspect(self: Box<Self>, _: &Context) -> Result<Inspection> {
        Ok(unattended(&self, State::Ready { until: None }))
    }
}

impl fmt::Display for PasswordUser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "user {} {}", self.name, self.target)
    }
}
