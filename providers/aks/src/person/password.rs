//! A person's name and password (ROPC). Every call has the password, so no refresh token is kept.

use std::fmt;

use kubecred_core::cache::Fetched;
use kubecred_core::{Context, Identity, Result, Secret, Token};
use kubecred_oauth::Grant;

use super::token_key;
use crate::entra::refused;
use crate::target::Target;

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
            Err(refusal) => Err(refused(&refusal).masking(&self.password)),
        })?;
        self.target.finish(cx, token)
    }
}

impl fmt::Display for PasswordUser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "user {} {}", self.name, self.target)
    }
}
