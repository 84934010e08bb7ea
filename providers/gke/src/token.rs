//! Checking and caching an access token, wherever it came from.

use std::fmt::Display;
use std::time::Duration;

use kubecred_core::cache::{Key, KeyBuilder, Reuse};
use kubecred_core::{Context, Error, Result, Secret, Timestamp, Token, after, host};

/// An organisation can allow 12 hours. A wrong expiry must not keep a token cached for ever.
const LONGEST_LIFE: Duration = Duration::from_hours(12);
/// A Google token does not say when it expires, so the client is told to ask again this soon.
const ASSUMED_LIFE: Duration = Duration::from_mins(1);

/// The error says what is wrong with the token.
pub(crate) fn usable(
    value: Secret,
    expiry: Option<Timestamp>,
    now: Timestamp,
) -> Result<Token, &'static str> {
    // RFC 6750's characters. They keep a credentials file from being sent to a cluster by mistake.
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~+/=".contains(&byte);
    if value.expose().is_empty() || !value.expose().bytes().all(is_allowed) {
        return Err("its token is empty, or has characters that no access token has");
    }
    let expiry = expiry.unwrap_or(after(now, ASSUMED_LIFE));
    if expiry <= now {
        return Err("its token has already expired by this machine's clock");
    }
    Ok(Token {
        value,
        expires_at: expiry.min(after(now, LONGEST_LIFE)),
    })
}

/// Unless the `inputs` determine the identity, a token is kept only with `--cache-for`, and only for
/// this machine.
pub(crate) fn key(inputs: KeyBuilder, identity: impl Display, is_visible: bool) -> Key {
    if is_visible {
        return inputs.describing(identity);
    }
    let inputs = inputs.with("host", host::fingerprint());
    inputs.describing(identity).reuse(Reuse::OnlyIfAsked)
}

/// A finished token that the variable `name` holds.
pub(crate) fn given(cx: &Context, name: &str, value: &Secret) -> Result<Token> {
    usable(value.clone(), None, cx.now()).map_err(|problem| {
        Error::unusable(
            format!("{name} is not usable: {problem}"),
            format!("set {name} to the output of `gcloud auth print-access-token`, or unset it"),
        )
    })
}
