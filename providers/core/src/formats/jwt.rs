//! JSON Web Tokens: writing our own, and reading others' claims without trusting them.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::Value;

use crate::{Result, Secret, Timestamp};

pub fn base64url(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

/// A compact JWS, with the signature that `sign` makes of its first two parts.
pub fn signed(
    header: &Value,
    claims: &Value,
    sign: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
) -> Result<Secret> {
    let message = [header, claims]
        .map(|part| base64url(part.to_string()))
        .join(".");
    let signature = base64url(sign(message.as_bytes())?);
    Ok(format!("{message}.{signature}").into())
}

/// The claims of `token`, if it is a JWT. Its signature is not checked.
pub fn claims(token: &Secret) -> Option<Value> {
    let [_, claims, _] = *token.expose().split('.').collect::<Vec<_>>() else {
        return None;
    };
    let json = URL_SAFE_NO_PAD.decode(claims.trim_end_matches('=')).ok()?;
    crate::text::parse_json(&json).ok().filter(Value::is_object)
}

/// The `exp` claim of `token`, if it is a JWT.
pub fn expiry(token: &Secret) -> Option<Timestamp> {
    Timestamp::from_timestamp(claims(token)?.get("exp")?.as_i64()?, 0)
}
