//! The key that a console sign-in's refresh token is bound to (RFC 9449).

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::jwt::{self, base64url};
use kubecred_core::{Error, Result, Secret, Timestamp, random};
use p256::SecretKey;
use p256::ecdsa::signature::Signer;
use p256::ecdsa::{Signature, SigningKey};
use p256::pkcs8::DecodePrivateKey;
use serde_json::json;

#[derive(Clone)]
pub(super) struct DpopKey(SecretKey);

impl DpopKey {
    pub(super) fn generate() -> Result<Self> {
        loop {
            // About one in four billion numbers is too large for the curve.
            if let Ok(key) = SecretKey::from_slice(&random::bytes::<32>()?) {
                return Ok(Self(key));
            }
        }
    }

    /// As in the AWS CLI, the label and the length of the lines do not matter.
    pub(super) fn from_pem(pem: &Secret) -> Option<Self> {
        let lines = pem.expose().lines().map(str::trim);
        let base64: String = lines.filter(|line| !line.starts_with("-----")).collect();
        let der = STANDARD.decode(base64).ok()?;
        let key = SecretKey::from_sec1_der(&der).ok();
        (key.or_else(|| SecretKey::from_pkcs8_der(&der).ok())).map(Self)
    }

    pub(super) fn to_pem(&self) -> Result<Secret> {
        const LABEL: &str = "EC PRIVATE KEY";
        let der = self.0.to_sec1_der();
        let der = der.map_err(|_| Error::internal("cannot encode a DPoP key"))?;
        let lines: Vec<_> = der.chunks(48).map(|it| STANDARD.encode(it)).collect();
        let lines = lines.join("\n");
        Ok(format!("-----BEGIN {LABEL}-----\n{lines}\n-----END {LABEL}-----\n").into())
    }

    /// Shows that the sender of a POST to `url` holds this key.
    pub(super) fn proof(&self, url: &str, now: Timestamp) -> Result<Secret> {
        let key = SigningKey::from(&self.0);
        let point = key.verifying_key().to_sec1_point(false);
        let (x, y) = (point.x().map(base64url), point.y().map(base64url));
        let jwk = json!({"kty": "EC", "crv": "P-256", "x": x, "y": y});
        jwt::signed(
            &json!({"typ": "dpop+jwt", "alg": "ES256", "jwk": jwk}),
            &json!({"htm": "POST", "htu": url, "iat": now.timestamp(), "jti": random::uuid()?}),
            |message| {
                let signature: Result<Signature, _> = key.try_sign(message);
                let signature =
                    signature.map_err(|_| Error::internal("cannot sign a DPoP proof"))?;
                Ok(signature.to_bytes().to_vec())
            },
        )
    }
}
