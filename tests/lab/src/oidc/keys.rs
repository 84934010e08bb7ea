//! A provider's signing keys, and the signatures that a client must refuse.

use std::sync::LazyLock;

use ring::rand::SystemRandom;
use ring::signature::{self, EcdsaKeyPair, Ed25519KeyPair, KeyPair, RsaKeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

use crate::jwt::{Jwt, encode};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signing {
    Rs256,
    Ps256,
    Es256,
    Es384,
    EdDsa,
    /// ES256 under a published key's id, with another key.
    Stranger,
    /// With a secret that the key set publishes, so that only the algorithm is wrong.
    Hs256,
    None,
}

const HMAC_SECRET: &[u8] = b"a secret that everyone can read.";

static RSA: LazyLock<RsaKeyPair> = LazyLock::new(|| {
    let pem = include_bytes!("../../fixtures/stranger.pem");
    let der = PrivatePkcs8KeyDer::from_pem_slice(pem).unwrap();
    RsaKeyPair::from_pkcs8(der.secret_pkcs8_der()).unwrap()
});

pub(super) struct Keys {
    id: String,
    p256: EcdsaKeyPair,
    p384: EcdsaKeyPair,
    ed25519: Ed25519KeyPair,
}

fn new_ecdsa(algorithm: &'static signature::EcdsaSigningAlgorithm) -> EcdsaKeyPair {
    let pkcs8 = EcdsaKeyPair::generate_pkcs8(algorithm, &SystemRandom::new()).unwrap();
    EcdsaKeyPair::from_pkcs8(algorithm, pkcs8.as_ref(), &SystemRandom::new()).unwrap()
}

pub(super) fn is_rs256(token: &Jwt) -> bool {
    let algorithm = &signature::RSA_PKCS1_2048_8192_SHA256;
    let key = signature::UnparsedPublicKey::new(algorithm, RSA.public());
    key.verify(&token.message, &token.signature).is_ok()
}

impl Keys {
    pub(super) fn new() -> Self {
        let seed = [(); 32].map(|()| fastrand::u8(..));
        Self {
            id: crate::random_word(8),
            p256: new_ecdsa(&signature::ECDSA_P256_SHA256_FIXED_SIGNING),
            p384: new_ecdsa(&signature::ECDSA_P384_SHA384_FIXED_SIGNING),
            ed25519: Ed25519KeyPair::from_seed_unchecked(&seed).unwrap(),
        }
    }

    pub(super) fn published(&self) -> Value {
        let kid = |name| format!("{name}-{}", self.id);
        let curve = |name, key: &EcdsaKeyPair| {
            let point = &key.public_key().as_ref()[1..];
            let (x, y) = point.split_at(point.len() / 2);
            json!({"kty": "EC", "kid": kid(name), "crv": name, "x": encode(x), "y": encode(y)})
        };
        let rsa = signature::RsaPublicKeyComponents::<Vec<u8>>::from(RSA.public());
        json!({"keys": [
            {"kty": "of the future", "kid": 7},
            {"kty": "RSA", "kid": kid("rsa"), "use": "sig", "n": encode(rsa.n), "e": encode(rsa.e)},
            curve("P-256", &self.p256),
            curve("P-384", &self.p384),
            {"kty": "OKP", "kid": kid("ed"), "crv": "Ed25519", "x": encode(self.ed25519.public_key())},
            {"kty": "oct", "kid": kid("hmac"), "k": encode(HMAC_SECRET)},
        ]})
    }

    pub(super) fn sign(&self, signing: Signing, claims: &Value) -> String {
        let (algorithm, key) = match signing {
            Signing::Rs256 => ("RS256", "rsa"),
            Signing::Ps256 => ("PS256", "rsa"),
            Signing::Es256 | Signing::Stranger => ("ES256", "P-256"),
            Signing::Es384 => ("ES384", "P-384"),
            Signing::EdDsa => ("EdDSA", "ed"),
            Signing::Hs256 => ("HS256", "hmac"),
            Signing::None => ("none", "P-256"),
        };
        let header = json!({"alg": algorithm, "kid": format!("{key}-{}", self.id), "ver": 1});
        let message = [&header, claims].map(|it| encode(it.to_string())).join(".");
        let (bytes, random) = (message.as_bytes(), SystemRandom::new());
        let with_rsa = |padding| {
            let mut signed = vec![0; RSA.public().modulus_len()];
            RSA.sign(padding, &random, bytes, &mut signed).unwrap();
            encode(signed)
        };
        let with_ecdsa = |key: &EcdsaKeyPair| encode(key.sign(&random, bytes).unwrap());
        let signed = match signing {
            Signing::Rs256 => with_rsa(&signature::RSA_PKCS1_SHA256),
            Signing::Ps256 => with_rsa(&signature::RSA_PSS_SHA256),
            Signing::Es256 => with_ecdsa(&self.p256),
            Signing::Es384 => with_ecdsa(&self.p384),
            Signing::EdDsa => encode(self.ed25519.sign(bytes)),
            Signing::Stranger => with_ecdsa(&Self::new().p256),
            Signing::Hs256 => {
                let key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, HMAC_SECRET);
                encode(ring::hmac::sign(&key, bytes))
            }
            Signing::None => String::new(),
        };
        format!("{message}.{signed}")
    }
}
