//! Whom a connection trusts.

use std::path::PathBuf;
use std::sync::Arc;

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore, SignatureScheme,
    WantsVerifier,
};
use rustls_platform_verifier::BuilderVerifierExt;

use crate::{Context, Error, Result};

#[derive(Clone, Debug)]
pub enum Trust {
    /// The authorities in `SSL_CERT_FILE`, or else the system's.
    Default,
    /// Only the authorities in this PEM file.
    File(PathBuf),
    /// Only the authorities in this PEM text. `origin` names it in errors.
    Pem { origin: String, text: String },
    /// Only the certificate with this SHA-1 thumbprint, in hex, whatever its name and issuer.
    Thumbprint(String),
}

impl Trust {
    /// The same trust with any file read, which needs the context.
    pub(super) fn settled(&self, cx: &Context) -> Result<Self> {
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

    pub(super) fn config(&self) -> Result<ClientConfig> {
        let builder = match self {
            Self::Default => builder()?.with_platform_verifier().map_err(|error| {
                Error::unusable(
                    format!("cannot load the system's certificate authorities: {error}"),
                    "install the ca-certificates package, or set SSL_CERT_FILE to a PEM bundle",
                )
            })?,
            Self::File(_) => return Err(Error::internal("a CA file was not read")),
            Self::Pem { origin, text } => {
                builder()?.with_root_certificates(roots(text).ok_or_else(|| {
                    Error::unusable(
                        format!("{origin} holds no certificate"),
                        "it must hold at least one block that starts -----BEGIN CERTIFICATE-----",
                    )
                })?)
            }
            Self::Thumbprint(thumbprint) => {
                let pinned = Pinned {
                    thumbprint: thumbprint.clone(),
                    provider: provider(),
                };
                builder()?
                    .dangerous()
                    .with_custom_certificate_verifier(Arc::new(pinned))
            }
        };
        Ok(builder.with_no_client_auth())
    }
}

/// For plain HTTP, which should not pay for loading roots.
pub(super) fn unused_config() -> Result<ClientConfig> {
    Ok(builder()?
        .with_root_certificates(RootCertStore::empty())
        .with_no_client_auth())
}

#[expect(
    deprecated,
    reason = "ring lacks only post-quantum key exchange, and is far smaller"
)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(crypto::ring::default_provider())
}

fn builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>> {
    ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::internal(format!("cannot set up TLS: {error}")))
}

fn roots(pem: &str) -> Option<RootCertStore> {
    // Pasting from YAML leaves indents, which the PEM reader does not skip.
    let pem = pem.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem.as_bytes()).flatten());
    (!roots.is_empty()).then_some(roots)
}

#[derive(Debug)]
struct Pinned {
    thumbprint: String,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let found = hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, certificate));
        if found.eq_ignore_ascii_case(&self.thumbprint) {
            Ok(ServerCertVerified::assertion())
        } else {
            Err(rustls::Error::General(
                "its certificate has another thumbprint".to_owned(),
            ))
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(
            message,
            certificate,
            signed,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(
            message,
            certificate,
            signed,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider
            .signature_verification_algorithms
            .supported_schemes()
    }
}
