//! Where a secret is read from.

use std::path::PathBuf;

use kubecred_core::{Context, Error, Result, Secret};

#[derive(Clone)]
pub enum SecretSource {
    Given(Secret),
    File(PathBuf),
    Variable(String),
}

impl SecretSource {
    /// Without the spaces and line ends around it. `what` is like "the client secret".
    pub(crate) fn read(&self, cx: &Context, what: &str) -> Result<Secret> {
        let secret = self.read_password(cx, what)?;
        match (self, secret.expose().trim()) {
            (Self::Given(_), _) => Ok(secret),
            (_, "") => Err(self.missing(what)),
            (_, text) => Ok(text.into()),
        }
    }

    /// Only the line end after it is removed.
    pub(crate) fn read_password(&self, cx: &Context, what: &str) -> Result<Secret> {
        let secret = match self {
            Self::Given(secret) => Some(secret.clone()),
            Self::Variable(name) => cx.env.password(name)?,
            Self::File(path) => {
                let text = cx.read_text(&format!("{what}'s file"), &cx.env.expand_home(path))?;
                Some(text.trim_end_matches('\n').into())
            }
        };
        (secret.filter(|it| !it.expose().is_empty())).ok_or_else(|| self.missing(what))
    }

    fn missing(&self, what: &str) -> Error {
        let is_a_name = |name: &str| {
            (name.bytes()).all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == b'_')
        };
        let place = match self {
            Self::Variable(name) if is_a_name(name) => format!("{name} is not set"),
            // It may be the secret itself, given in place of its variable's name.
            Self::Variable(_) => "its variable is not set".to_owned(),
            Self::File(path) => format!("{} is empty", path.display()),
            Self::Given(_) => "it is empty".to_owned(),
        };
        Error::unusable(
            format!("{what} is missing: {place}"),
            "provide it where the client runs; a flag that ends in -env takes a variable's name",
        )
    }
}
