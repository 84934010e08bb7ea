//! What a command line asks for, and which key that means.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use kubecred_core::{Context, Error, Identity, Provider, Result, Token, after};

use crate::api_key::ApiKey;

/// Rancher answers a dead token with 403, on which client-go never asks again; only an expiry does.
const REPORTED_LIFE: Duration = Duration::from_mins(15);

/// A request for a Rancher token.
#[derive(Clone, Debug)]
pub struct Rancher {
    pub source: Source,
}

#[derive(Clone, Debug)]
pub enum Source {
    /// The `RANCHER_*` variables.
    Unnamed,
    File(PathBuf),
    Variable(String),
}

struct StaticKey {
    key: ApiKey,
    origin: String,
}

impl Provider for Rancher {
    fn resolve(&self, cx: &Context) -> Result<Box<dyn Identity>> {
        let env = cx.env;
        let (text, origin) = match &self.source {
            Source::File(path) => {
                let path = env.expand_home(path);
                (
                    cx.read_text("the token file", &path)?,
                    path.display().to_string(),
                )
            }
            Source::Variable(name) => {
                let unset = || {
                    Error::unusable(
                        format!("{name} is not set, or is empty"),
                        format!("set {name} to a Rancher API key"),
                    )
                };
                (env.get(name)?.ok_or_else(unset)?.to_owned(), name.clone())
            }
            Source::Unnamed => match (
                env.get("RANCHER_TOKEN_KEY")?,
                env.get("RANCHER_ACCESS_KEY")?,
                env.get("RANCHER_SECRET_KEY")?,
            ) {
                (Some(token), ..) => (token.to_owned(), "RANCHER_TOKEN_KEY".to_owned()),
                (None, Some(name), Some(secret)) => (
                    format!("{name}:{secret}"),
                    "RANCHER_ACCESS_KEY with RANCHER_SECRET_KEY".to_owned(),
                ),
                (None, None, None) => {
                    return Err(Error::unusable(
                        "no Rancher API key was found",
                        "pass --token-file or --token-env, or set RANCHER_TOKEN_KEY",
                    ));
                }
                _ => {
                    return Err(Error::unusable(
                        "only one of RANCHER_ACCESS_KEY and RANCHER_SECRET_KEY is set",
                        "set both, or neither",
                    ));
                }
            },
        };
        Ok(Box::new(StaticKey {
            key: ApiKey::parse(&text, &origin)?,
            origin,
        }))
    }
}

impl Identity for StaticKey {
    fn token(&self, cx: &Context) -> Result<Token> {
        Ok(Token {
            value: self.key.bearer.clone(),
            expires_at: after(cx.now(), REPORTED_LIFE),
        })
    }
}

impl fmt::Display for StaticKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the Rancher key {} from {}", self.key.name, self.origin)
    }
}
