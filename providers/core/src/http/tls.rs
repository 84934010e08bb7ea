//! Which certificate authorities a connection trusts.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;

use super::Service;
use crate::{Context, Error, Result};

pub(super) enum Trust {
    System,
    File {
        path: PathBuf,
        pem: String,
    },
    /// For plain HTTP, which should not pay for loading roots.
    Nobody,
}

impl Trust {
    pub(super) fn for_service(cx: &Context, service: &Service) -> Result<Self> {
        let path = service.ca_file.as_deref();
        let Some(path) = path.or_else(|| cx.env.path("SSL_CERT_FILE")) else {
            return Ok(Self::System);
        };
        Ok(Self::File {
            pem: cx.read_text("the CA file", path)?,
            path: path.to_owned(),
        })
    }

    pub(super) fn config(&self) -> Result<ClientConfig> {
        #[expect(
            deprecated,
            reason = "it lacks only post-quantum key exchange, and starts far faster"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::internal(format!("cannot set up TLS: {error}")))?;
        let builder = match self {
            Self::System => builder.with_platform_verifier().map_err(|error| {
                Error::unusable(
                    format!("cannot load the system's certificate authorities: {error}"),
                    "install the ca-certificates package, or set SSL_CERT_FILE to a PEM bundle",
                )
            })?,
            Self::File { path, pem } => {
                builder.with_root_certificates(roots(pem).ok_or_else(|| {
                    Error::unusable(
                        format!("the CA file {} holds no certificate", path.display()),
                        "it must hold at least one block that starts -----BEGIN CERTIFICATE-----",
                    )
                })?)
            }
            Self::Nobody => builder.with_root_certificates(RootCertStore::empty()),
        };
        Ok(builder.with_no_client_auth())
    }
}

fn roots(pem: &str) -> Option<RootCertStore> {
    // Pasting from YAML leaves indents, which the PEM reader does not skip.
    let pem = pem.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem.as_bytes()).flatten());
    (!roots.is_empty()).then_some(roots)
}
