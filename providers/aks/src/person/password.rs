//! A person's name and password (ROPC). The password is at hand, so no refresh token is kept.

use std::fmt;

use kubecred_core::cache::{Fetched, Key};
use kubecred_core::{Context, Identity, Result, Secret, Token};

use crate::PROVIDER;
use crate::entra::Client;
use crate::target::{For, Target};

pub(crate) struct PasswordUser {
    pub(crate) client: Client,
    pub(crate) target: Target,
    pub(crate) name: String,
    pub(crate) password: Secret,
}

impl Identity for PasswordUser {
    fn token(&self, cx: &Context) -> Result<Token> {
        let key = Key::of(PROVIDER, "password")
            .with("user", &self.name)
            .with_password(cx, &self.password);
        let key = super::token_key(key, &self.name, &self.client, &self.target);
        let fields = [
            ("grant_type", "password"),
            ("username", &self.name),
            ("password", self.password.expose()),
        ];
        let grant = cx.cached(&key, |cx| {
            match self.target.ask(cx, &self.client, For::Person, &fields)? {
                Ok(issued) => Ok(Fetched::Store(issued.grant)),
                Err(refusal) => Err(refusal.into_error().masking(&self.password)),
            }
        })?;
        self.target.finish(cx, grant)
    }
}

impl fmt::Display for PasswordUser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&super::describe(&self.name, &self.client, &self.target))
    }
}
