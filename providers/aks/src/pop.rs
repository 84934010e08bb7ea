//! Proof-of-possession tokens, which Azure Arc's clusters ask for.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use kubecred_core::jwt::base64url;
use kubecred_core::{Error, Result, RsaKey, Secret, Timestamp, Token, after, random};
use ring::digest::{SHA256, digest};
use rsa::PrivateKey;
use rsa::pkcs8::EncodePrivateKey;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The cluster accepts a signed wrapper for 15 minutes, even if the token inside lasts longer.
const WRAPPER_LIFE: Duration = Duration::from_mins(14);

/// A key in PKCS#8 and base64url. It is made for one token, so it can be cached with that token.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PopKey(#[serde(serialize_with = "Secret::serialize_exposed")] Secret);

impl PopKey {
    pub(crate) fn generate() -> Result<Self> {
        let mut random = rsa::rand_core::UnwrapErr(getrandom::SysRng);
        let key = PrivateKey::new(&mut random, 2048).ok();
        let der = key.and_then(|key| key.to_pkcs8_der().ok());
        let der = der.ok_or_else(|| Error::internal("cannot make an RSA key"))?;
        Ok(Self(base64url(der.as_bytes()).into()))
    }

    /// The `req_cnf` that asks Entra to bind a token to this key.
    pub(crate) fn confirmation(&self) -> Result<String> {
        let (_, id, _) = self.open()?;
        Ok(base64url(json!({"kid": id, "xms_ksl": "sw"}).to_string()))
    }

    pub(crate) fn wrap(&self, token: &Token, cluster: &str, now: Timestamp) -> Result<Token> {
        let (key, id, jwk) = self.open()?;
        let claims = json!({
            "at": token.value.expose(),
            "ts": now.timestamp(),
            "u": cluster,
            "cnf": {"jwk": jwk},
            "nonce": hex::encode(random::bytes::<16>()?),
        });
        Ok(Token {
            value: key.sign_rs256(&json!({"typ": "pop", "alg": "RS256", "kid": id}), &claims)?,
            expires_at: token.expires_at.min(after(now, WRAPPER_LIFE)),
        })
    }

    /// The key, its RFC 7638 thumbprint, and its public half as a JWK.
    fn open(&self) -> Result<(RsaKey, String, Value)> {
        let der = URL_SAFE_NO_PAD.decode(self.0.expose()).ok();
        let key = der.and_then(|der| RsaKey::from_der(&der));
        let key = key.ok_or_else(|| Error::internal("cannot read a key that kubecred made"))?;
        let public = key.public();
        let (e, n) = (base64url(public.e), base64url(public.n));
        let id = base64url(digest(
            &SHA256,
            format!(r#"{{"e":"{e}","kty":"RSA","n":"{n}"}}"#).as_bytes(),
        ));
        let jwk = json!({"e": e, "kty": "RSA", "n": n, "alg": "RS256", "kid": id});
        Ok((key, id, jwk))
    }
}
