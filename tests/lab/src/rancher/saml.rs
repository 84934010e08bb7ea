//! The dashboard's side of a SAML sign-in for a command line, with RSA-OAEP written out from RFC 8017.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use num_bigint::BigUint;
use ring::digest::{SHA256, digest};
use serde_json::json;
use serde_json::value::RawValue;

use super::Rancher;
use crate::time_in;

const PROVIDERS: [&str; 5] = [
    "adfsProvider",
    "keyCloakProvider",
    "oktaProvider",
    "pingProvider",
    "shibbolethProvider",
];

impl Rancher {
    /// `user` opens `page` in a browser and signs in. After an error nothing is stored, so that a
    /// poll goes on getting 404.
    pub fn sign_in_with_saml(&self, page: &str, user: &str) -> Result<(), &'static str> {
        let start = format!("{}/dashboard/auth/login?", self.url);
        let query = page.strip_prefix(&start).ok_or("not the login page")?;
        let query: HashMap<_, _> = url::form_urlencoded::parse(query.as_bytes()).collect();
        let param = |name| query.get(name).ok_or("a parameter is missing");
        // One revision of the dashboard takes no scoped form.
        if param("cli")? != "true" || param("responseType")? != "kubeconfig" {
            return Err("not a command line's request");
        }
        let id = param("requestId")?;
        if id.is_empty() || !id.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9')) {
            return Err("the request id is no Kubernetes name");
        }
        let (modulus, exponent) = public_key(param("publicKey")?).ok_or("bad public key")?;

        let mut state = self.state();
        if !state.providers.iter().any(|it| PROVIDERS.contains(it)) {
            return Err("no SAML provider is enabled");
        }
        if ["disabled", "stranger"].contains(&user) {
            return Err("the user may not sign in");
        }
        let (prefix, lifetime) = (format!("kubeconfig-{user}"), state.login_lifetime);
        let key = state.issue(&prefix, user, None, lifetime, false);
        let token = STANDARD.encode(encrypt(&modulus, &exponent, key.as_bytes()));
        let record = json!({"token": token, "expiresAt": time_in(lifetime)});
        state.auth_tokens.insert(id.to_string(), record);
        Ok(())
    }

    /// How many encrypted tokens wait to be fetched and deleted.
    pub fn waiting_saml_tokens(&self) -> usize {
        self.state().auth_tokens.len()
    }
}

/// Go's JSON for a public key, in padded base64. Both numbers are bare.
fn public_key(text: &str) -> Option<(BigUint, BigUint)> {
    let json = STANDARD.decode(text).ok()?;
    let fields: HashMap<&str, &RawValue> = serde_json::from_slice(&json).ok()?;
    let number = |name| BigUint::parse_bytes(fields.get(name)?.get().as_bytes(), 10);
    Some((number("N").filter(|it| it.bits() >= 2048)?, number("E")?))
}

/// With SHA-256 for both the hash and the mask, and no label.
fn encrypt(modulus: &BigUint, exponent: &BigUint, message: &[u8]) -> Vec<u8> {
    let length = modulus.to_bytes_be().len();
    let mut block = digest(&SHA256, b"").as_ref().to_vec();
    block.resize(length - 32 - 2 - message.len(), 0);
    block.push(1);
    block.extend(message);
    let mut seed = [0; 32];
    fastrand::fill(&mut seed);
    mask(&mut block, &seed);
    mask(&mut seed, &block);
    let padded = BigUint::from_bytes_be(&[&seed, block.as_slice()].concat());
    let number = padded.modpow(exponent, modulus).to_bytes_be();
    [vec![0; length - number.len()], number].concat()
}

/// MGF1.
fn mask(bytes: &mut [u8], seed: &[u8]) {
    for (counter, chunk) in (0u32..).zip(bytes.chunks_mut(32)) {
        let hash = digest(&SHA256, &[seed, &counter.to_be_bytes()].concat());
        for (byte, mask) in chunk.iter_mut().zip(hash.as_ref()) {
            *byte ^= mask;
        }
    }
}
