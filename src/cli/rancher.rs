//! `kubecred rancher`.

use std::path::PathBuf;

use kubecred_core::{Env, Error, Result};
use kubecred_rancher::{Rancher, Source};

use super::{Invocation, TokenFlags};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Read the API key from this file
    #[arg(long, value_name = "FILE", group = "source", value_parser = parse_file)]
    token_file: Option<PathBuf>,

    /// Read the API key from this variable [default: RANCHER_TOKEN_KEY]
    #[arg(long, value_name = "NAME", group = "source", value_parser = parse_variable)]
    token_env: Option<String>,

    #[command(flatten)]
    token: TokenFlags,
}

impl Args {
    pub(super) fn into_invocation(self, env: &Env) -> Result<Invocation> {
        let named = self
            .token_file
            .map(Source::File)
            .or(self.token_env.map(Source::Variable));
        let request = Rancher {
            source: named.unwrap_or(Source::Unnamed),
        };
        Invocation::token(request, self.token, env)
    }
}

/// Errors name the file, so a key given in its place must be caught first.
fn parse_file(text: &str) -> Result<PathBuf> {
    let is_a_key = text.split_once(':').is_some_and(|(name, secret)| {
        name.len() > 1
            && !name.trim_start_matches("ext/").contains(['/', '\\'])
            && !secret.contains(['/', '\\'])
    });
    if is_a_key {
        return Err(Error::usage(
            "a file's path was expected, but the value looks like a key",
            "put the key in a file; if this is a path, start it with ./",
        ));
    }
    Ok(text.into())
}

fn parse_variable(text: &str) -> Result<String> {
    if !text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    {
        return Err(Error::usage(
            "a variable's name was expected, but the value looks like what it holds",
            "give the name alone, without a $",
        ));
    }
    Ok(text.to_owned())
}
