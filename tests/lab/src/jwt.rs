//! The lab's own JWTs, and the parts of those that it is sent.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair,
    UnparsedPublicKey,
};
use serde_json::Value;

static KEY: LazyLock<EcdsaKeyPair> = LazyLock::new(|| {
    let (algorithm, random) = (&ECDSA_P256_SHA256_FIXED_SIGNING, SystemRandom::new());
    let pkcs8 = EcdsaKeyPair::generate_pkcs8(algorithm, &random).unwrap();
    EcdsaKeyPair::from_pkcs8(algorithm, pkcs8.as_ref(), &random).unwrap()
});

pub(crate) fn encode(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

pub(crate) fn decode(text: &str) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(text).ok()
}

pub fn sign(claims: &Value) -> String {
    let message = format!(
        "{}.{}",
        encode(r#"{"typ":"JWT","alg":"ES256"}"#),
        encode(claims.to_string())
    );
    let signature = KEY.sign(&SystemRandom::new(), message.as_bytes()).unwrap();
    format!("{message}.{}", encode(signature))
}

pub(crate) struct Jwt {
    pub header: Value,
    pub claims: Value,
    pub message: Vec<u8>,
    pub signature: Vec<u8>,
}

impl Jwt {
    pub(crate) fn parse(token: &str) -> Option<Self> {
        let (message, signature) = token.rsplit_once('.')?;
        let (header, claims) = message.split_once('.')?;
        Some(Self {
            header: serde_json::from_slice(&decode(header)?).ok()?,
            claims: serde_json::from_slice(&decode(claims)?).ok()?,
            message: message.into(),
            signature: decode(signature)?,
        })
    }

    pub(crate) fn is_ours(&self) -> bool {
        self.is_signed_by_p256(KEY.public_key().as_ref())
    }

    pub(crate) fn is_signed_by_p256(&self, point: &[u8]) -> bool {
        let key = UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, point);
        self.header["alg"] == "ES256" && key.verify(&self.message, &self.signature).is_ok()
    }

    pub(crate) fn is_current(&self) -> bool {
        let time = |claim: &str| self.claims[claim].as_i64();
        time("exp").is_some_and(|end| end > crate::now())
            && time("nbf").unwrap_or(0) <= crate::now() + 300
    }
}

/// A JWT's claims, unchecked.
pub fn claims_of(token: &str) -> Value {
    Jwt::parse(token).expect("a JWT").claims
}
