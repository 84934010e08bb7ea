//! A certificate verifier for what rustls's own cannot do: pin a thumbprint, skip verification,
//! accept a server certificate that is itself listed as a CA, and record a certificate for `doctor`.

use std::sync::{Arc, OnceLock};

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};

/// What a server presented in its handshake.
#[derive(Clone, Debug)]
pub struct PeerCertificate {
    /// In DER.
    pub certificate: Vec<u8>,
    /// `None` if the certificate is trusted.
    pub distrust: Option<Distrust>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Distrust {
    OtherAuthority,
    OtherName,
    OutOfDate,
    Other(String),
}

impl From<&Error> for Distrust {
    fn from(error: &Error) -> Self {
        use CertificateError as E;
        match error {
            // An authority of the same name, with another key, gives a bad signature.
            Error::InvalidCertificate(
                E::UnknownIssuer
                | E::BadSignature
                | E::UnsupportedSignatureAlgorithmForPublicKeyContext { .. },
            ) => Self::OtherAuthority,
            Error::InvalidCertificate(E::NotValidForName | E::NotValidForNameContext { .. }) => {
                Self::OtherName
            }
            Error::InvalidCertificate(
                E::Expired
                | E::ExpiredContext { .. }
                | E::NotValidYet
                | E::NotValidYetContext { .. },
            ) => Self::OutOfDate,
            other => Self::Other(other.to_string()),
        }
    }
}

#[derive(Debug)]
pub(super) enum Rule {
    Authorities {
        verifier: Arc<dyn ServerCertVerifier>,
        listed: Vec<CertificateDer<'static>>,
    },
    Thumbprint(String),
    InsecureSkipVerify,
}

/// Records only the first certificate that it sees, so use one for each connection.
#[derive(Debug)]
pub(super) struct Verifier {
    rule: Rule,
    provider: Arc<CryptoProvider>,
    pub(super) seen: OnceLock<PeerCertificate>,
}

impl Verifier {
    pub(super) fn new(rule: Rule, provider: Arc<CryptoProvider>) -> Self {
        Self {
            rule,
            provider,
            seen: OnceLock::new(),
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verdict = match &self.rule {
            Rule::Authorities { verifier, listed } => {
                match verifier.verify_server_cert(certificate, chain, name, ocsp, now) {
                    // As in Go, a certificate that is itself listed needs no issuer.
                    Err(error)
                        if Distrust::from(&error) != Distrust::OutOfDate
                            && listed.contains(certificate) =>
                    {
                        (certificate.try_into())
                            .and_then(|parsed| verify_server_name(&parsed, name))
                    }
                    verdict => verdict.map(drop),
                }
            }
            Rule::Thumbprint(wanted) => {
                let found = hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, certificate));
                let other = || Error::General("its certificate has another thumbprint".to_owned());
                (found.eq_ignore_ascii_case(wanted).then_some(())).ok_or_else(other)
            }
            Rule::InsecureSkipVerify => Ok(()),
        };
        let _ = self.seen.set(PeerCertificate {
            certificate: certificate.to_vec(),
            distrust: verdict.as_ref().err().map(Distrust::from),
        });
        verdict.map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls12_signature(message, certificate, signed, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls13_signature(message, certificate, signed, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        (self.provider.signature_verification_algorithms).supported_schemes()
    }
}
