//! TLS settings: which servers are trusted, and which client certificate is presented.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::client::{WantsClientCert, WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, ConfigBuilder, InconsistentKeys, RootCertStore, WantsVerifier};
use rustls_platform_verifier::BuilderVerifierExt;

use super::verifier::{Rule, Verifier};
use crate::{Context, Error, Result, Secret};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trust {
    /// The authorities in `SSL_CERT_FILE`, or else the system's.
    Default,
    /// Only the authorities in this PEM file.
    File(PathBuf),
    /// Only the authorities in this PEM text. `origin` names it in errors.
    Pem { origin: String, text: String },
    /// Only the certificate with this SHA-1 thumbprint, in hex, whatever its name and issuer.
    Thumbprint(String),
    /// Any certificate, as with a kubeconfig's `insecure-skip-tls-verify`.
    InsecureSkipVerify,
}

/// A certificate chain and its key, in PEM.
#[derive(Clone, Debug)]
pub struct ClientCertificate {
    pub chain: String,
    pub key: Secret,
}

impl Trust {
    /// The same trust, with a CA file replaced by its contents.
    pub(super) fn with_file_read(&self, cx: &Context) -> Result<Self> {
        let path = match (self, cx.env.path("SSL_CERT_FILE")) {
            (Self::File(path), _) => path,
            (Self::Default, Some(path)) => path,
            _ => return Ok(self.clone()),
        };
        Ok(Self::Pem {
            origin: format!("the CA file {}", path.display()),
            text: cx.read_text("the CA file", path)?,
        })
    }

    /// Our own verifier, for the cases that rustls's cannot handle.
    pub(super) fn custom_verifier(&self) -> Result<Arc<Verifier>> {
        let rule = match self {
            Self::Default => {
                let verifier = rustls_platform_verifier::Verifier::new(provider());
                Rule::Authorities {
                    verifier: Arc::new(verifier.map_err(|error| no_system_authorities(&error))?),
                    listed: Vec::new(),
                }
            }
            Self::File(_) => return Err(Error::internal("a CA file was not read")),
            Self::Pem { origin, text } => Rule::Authorities {
                verifier: webpki_verifier(origin, text)?,
                listed: certificates_in(text),
            },
            Self::Thumbprint(thumbprint) => Rule::Thumbprint(thumbprint.clone()),
            Self::InsecureSkipVerify => Rule::InsecureSkipVerify,
        };
        Ok(Arc::new(Verifier::new(rule, provider())))
    }
}

/// The settings for a connection to `host`. Ordinary trust is left to rustls's own verifiers.
pub(super) fn config(
    trust: &Trust,
    host: &str,
    client: Option<&ClientCertificate>,
) -> Result<ClientConfig> {
    let builder = match trust {
        Trust::Default => {
            (builder()?.with_platform_verifier()).map_err(|error| no_system_authorities(&error))?
        }
        Trust::Pem { origin, text } if !lists_a_certificate_for(host, text) => {
            builder()?.with_webpki_verifier(webpki_verifier(origin, text)?)
        }
        _ => return custom_config(trust.custom_verifier()?, client),
    };
    with_client_certificate(builder, client)
}

pub(super) fn custom_config(
    verifier: Arc<Verifier>,
    client: Option<&ClientCertificate>,
) -> Result<ClientConfig> {
    let builder = builder()?.dangerous();
    with_client_certificate(builder.with_custom_certificate_verifier(verifier), client)
}

fn builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>> {
    ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::internal(format!("cannot set up TLS: {error}")))
}

fn with_client_certificate(
    builder: ConfigBuilder<ClientConfig, WantsClientCert>,
    client: Option<&ClientCertificate>,
) -> Result<ClientConfig> {
    let Some(client) = client else {
        return Ok(builder.with_no_client_auth());
    };
    let key = PrivateKeyDer::from_pem_slice(client.key.expose().as_bytes()).ok();
    let key = key.and_then(|key| provider().key_provider.load_private_key(key).ok());
    let key = key.ok_or_else(|| {
        Error::unusable(
            "the client key is not an RSA, P-256, P-384 or Ed25519 key in PEM",
            "get the certificate and its key again",
        )
    })?;
    // `with_client_auth_cert` refuses the X.509 v1 certificates that `openssl x509 -req` makes.
    let pair = CertifiedKey::new(certificates_in(&client.chain), key);
    if pair.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
        let message = "the client key does not belong to the client certificate";
        return Err(Error::unusable(
            message,
            "get the certificate and its key again",
        ));
    }
    Ok(builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(pair))))
}

#[expect(
    deprecated,
    reason = "ring lacks only post-quantum key exchange, and is far smaller"
)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn no_system_authorities(error: &rustls::Error) -> Error {
    Error::unusable(
        format!("cannot load the system's certificate authorities: {error}"),
        "install the ca-certificates package, or set SSL_CERT_FILE to a PEM bundle",
    )
}

fn webpki_verifier(origin: &str, pem: &str) -> Result<Arc<WebPkiServerVerifier>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates_in(pem));
    let builder = WebPkiServerVerifier::builder_with_provider(roots.into(), provider());
    builder.build().map_err(|_| {
        Error::unusable(
            format!("{origin} holds no certificate"),
            "it must hold at least one block that starts -----BEGIN CERTIFICATE-----",
        )
    })
}

/// Whether the server's own certificate may be given as the CA. Go accepts that; rustls does not.
fn lists_a_certificate_for(host: &str, pem: &str) -> bool {
    ServerName::try_from(host.trim_matches(['[', ']'])).is_ok_and(|name| {
        certificates_in(pem).iter().any(|certificate| {
            let parsed = certificate.try_into();
            parsed.is_ok_and(|parsed| verify_server_name(&parsed, &name).is_ok())
        })
    })
}

/// The certificates in a PEM text, in DER.
pub fn certificates_in(pem: &str) -> Vec<CertificateDer<'static>> {
    // Pasting from YAML leaves indents, which the PEM reader does not skip.
    let pem = pem.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    CertificateDer::pem_slice_iter(pem.as_bytes())
        .flatten()
        .collect()
}
