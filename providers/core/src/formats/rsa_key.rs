//! Signing with an RSA key.

use ring::rand::SystemRandom;
use ring::rsa::{KeyPair, PublicKeyComponents};
use ring::signature::RSA_PKCS1_SHA256;
use serde_json::Value;

use crate::{Error, Result, Secret, jwt};

pub struct RsaKey(KeyPair);

impl RsaKey {
    /// From PKCS#8 or PKCS#1.
    pub fn from_der(der: &[u8]) -> Option<Self> {
        KeyPair::from_pkcs8(der)
            .or_else(|_| KeyPair::from_der(der))
            .ok()
            .map(Self)
    }

    pub fn public(&self) -> PublicKeyComponents<Vec<u8>> {
        self.0.public().into()
    }

    /// Whether a certificate is for this key. Its DER contains the public key byte for byte.
    pub fn belongs_to(&self, certificate: &[u8]) -> bool {
        let public = self.0.public().as_ref();
        certificate
            .windows(public.len())
            .any(|window| window == public)
    }

    pub fn sign_rs256(&self, header: &Value, claims: &Value) -> Result<Secret> {
        jwt::signed(header, claims, |message| {
            let mut signature = vec![0; self.0.public().modulus_len()];
            self.0
                .sign(
                    &RSA_PKCS1_SHA256,
                    &SystemRandom::new(),
                    message,
                    &mut signature,
                )
                .map_err(|_| Error::internal("cannot sign with an RSA key"))?;
            Ok(signature)
        })
    }
}
