//! A service principal's certificate and key, in PEM or PKCS#12.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::cache::KeyBuilder;
use kubecred_core::jwt::base64url;
use kubecred_core::{Context, Error, Result, RsaKey, Secret, Timestamp, random, text};
use p12_keystore::{KeyStore, KeyStoreEntry, Pkcs12ImportPolicy};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde_json::json;

use crate::Certificate;
use crate::target::Target;

/// The file's bytes. They are parsed only on a cache miss, as PKCS#12 is slow to decrypt.
pub(crate) struct CertificateFile {
    origin: String,
    bytes: Vec<u8>,
    password: Option<Secret>,
}

/// Keys and certificates, in DER.
#[derive(Default)]
struct Contents {
    keys: Vec<Vec<u8>>,
    certificates: Vec<Vec<u8>>,
}

/// What is wrong with the file, and the fix.
type Problem = (&'static str, &'static str);

impl CertificateFile {
    pub(super) fn read(
        cx: &Context,
        source: &Certificate,
        password: Option<Secret>,
    ) -> Result<Self> {
        let (origin, bytes) = match source {
            Certificate::File(path) => {
                let path = cx.env.expand_home(path);
                let origin = format!("the certificate file {}", path.display());
                let bytes =
                    cx.memoized(&origin, || cx.read_bytes("the certificate file", &path))?;
                (origin, bytes)
            }
            Certificate::Base64(text) => {
                let origin = "ARM_CLIENT_CERTIFICATE".to_owned();
                let bytes = STANDARD.decode(text.expose().split_whitespace().collect::<String>());
                let not_base64 = |_| {
                    Error::unusable(
                        format!("{origin} is not base64"),
                        "set it to a PFX file in base64",
                    )
                };
                (origin.clone(), bytes.map_err(not_base64)?)
            }
        };
        Ok(Self {
            origin,
            bytes,
            password,
        })
    }

    /// The hash covers the file too, so a copy of the cache alone cannot be used to guess the
    /// password.
    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        key.with("certificate", &self.bytes).with_optional(
            "certificate password",
            self.password.as_ref().map(Secret::expose),
        )
    }

    pub(super) fn assertion(&self, target: &Target, now: Timestamp) -> Result<Secret> {
        let (key, certificate) = (self.key_and_certificate()).map_err(|(problem, hint)| {
            Error::unusable(format!("{} {problem}", self.origin), hint)
        })?;
        let header = json!({
            "alg": "RS256",
            "typ": "JWT",
            "x5t": base64url(digest(&SHA1_FOR_LEGACY_USE_ONLY, &certificate)),
            // For applications that trust a subject and an issuer, instead of one certificate.
            "x5c": [STANDARD.encode(&certificate)],
        });
        let claims = json!({
            "aud": target.url("token").as_str(),
            "iss": target.client_id,
            "sub": target.client_id,
            "jti": random::uuid()?,
            "nbf": now.timestamp(),
            "exp": now.timestamp() + 600,
        });
        key.sign_rs256(&header, &claims)
    }

    fn key_and_certificate(&self) -> Result<(RsaKey, Vec<u8>), Problem> {
        const BOTH: &str = "it must hold the private key and its certificate together";
        let pem = text::decode(self.bytes.clone()).filter(|text| text.contains("-----BEGIN"));
        let Contents { keys, certificates } = match pem {
            Some(pem) => read_pem(&pem)?,
            None => read_pkcs12(
                &self.bytes,
                self.password.as_ref().map_or("", Secret::expose),
            )?,
        };
        let key = RsaKey::from_der(keys.first().ok_or(("holds no private key", BOTH))?).ok_or((
            "holds a key that is not RSA of 2048 to 4096 bits",
            "Entra accepts only RSA keys",
        ))?;
        let certificate = certificates
            .into_iter()
            .find(|certificate| key.belongs_to(certificate));
        Ok((
            key,
            certificate.ok_or(("holds no certificate for its key", BOTH))?,
        ))
    }
}

fn read_pem(text: &str) -> Result<Contents, Problem> {
    if text.contains("ENCRYPTED") {
        return Err((
            "holds an encrypted key",
            "decrypt it, or use a PFX file with its password",
        ));
    }
    let blocks = pem::parse_many(text).map_err(|_| ("is not valid PEM", "export it again"))?;
    let mut contents = Contents::default();
    for block in blocks {
        if block.tag().ends_with("PRIVATE KEY") {
            contents.keys.push(block.into_contents());
        } else if block.tag() == "CERTIFICATE" {
            contents.certificates.push(block.into_contents());
        }
    }
    Ok(contents)
}

fn read_pkcs12(bytes: &[u8], password: &str) -> Result<Contents, Problem> {
    let store = KeyStore::from_pkcs12(bytes, password, Pkcs12ImportPolicy::Raw).map_err(|_| {
        (
            "is neither PEM nor a PFX file that opens with this password",
            "set AZURE_CLIENT_CERTIFICATE_PASSWORD or ARM_CLIENT_CERTIFICATE_PASSWORD",
        )
    })?;
    let mut contents = Contents::default();
    for (_, entry) in store.entries() {
        match entry {
            KeyStoreEntry::PrivateKeyChain(chain) => {
                contents.keys.push(chain.key().as_der().to_vec());
                contents
                    .certificates
                    .extend(chain.certs().iter().map(|it| it.as_der().to_vec()));
            }
            KeyStoreEntry::Certificate(it) => contents.certificates.push(it.as_der().to_vec()),
            KeyStoreEntry::Secret(_) => {}
        }
    }
    Ok(contents)
}
