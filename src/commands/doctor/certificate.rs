//! Whether the server is who it should be. Nothing is sent to one that is not.

use kubecred_core::http::{self, Distrust, PeerCertificate, Trust};
use kubecred_core::{Context, Error, ErrorKind, Timestamp, sha256_hex};
use x509_parser::prelude::{FromDer, GeneralName, X509Certificate};

use super::api::{Api, REQUEST_TIMEOUT, Unverified};
use super::check::Check;
use crate::formats::shell::note;
use crate::platforms::finding::{Fix, Id, Severity};

/// What may be shown of a certificate.
#[derive(Default)]
pub(super) struct CertificateInfo {
    pub(super) subject: String,
    pub(super) issuer: String,
    pub(super) expires_at: Option<Timestamp>,
    hosts: Vec<String>,
}

impl CertificateInfo {
    fn of(der: &[u8]) -> Self {
        let Ok((_, parsed)) = X509Certificate::from_der(der) else {
            return Self::default();
        };
        let names = parsed.subject_alternative_name().ok().flatten();
        let hosts =
            (names.iter().flat_map(|it| &it.value.general_names)).filter_map(|name| match *name {
                GeneralName::DNSName(name) => Some(name.to_owned()),
                GeneralName::IPAddress(&[a, b, c, d]) => Some(format!("{a}.{b}.{c}.{d}")),
                _ => None,
            });
        Self {
            subject: parsed.subject().to_string(),
            issuer: parsed.issuer().to_string(),
            expires_at: Timestamp::from_timestamp(parsed.validity().not_after.timestamp(), 0),
            hosts: hosts.collect(),
        }
    }

    pub(super) fn of_first_in(pem: &str) -> Option<Self> {
        http::certificates_in(pem).first().map(|der| Self::of(der))
    }
}

/// What differs between a kubeconfig and the files of other programs.
pub(super) struct Advice {
    /// For a certificate from another authority.
    pub(super) other_authority: Fix,
    /// A file's server may be within reach only of the program that the file is for.
    pub(super) if_unreachable: Severity,
}

pub(super) fn verify(
    cx: &Context,
    server: Unverified,
    advice: Advice,
    check: &mut Check,
) -> Option<Api> {
    let Unverified { url, service } = &server;
    if url.scheme() == "http" {
        check.step("server", format_args!("{url} has no TLS"));
        return Some(Api::verified(server));
    }
    let PeerCertificate {
        certificate,
        distrust,
    } = match cx.within(REQUEST_TIMEOUT).peer_certificate(service, url) {
        Ok(presented) => presented,
        Err(error) => {
            check.step("server", format_args!("{url} showed no certificate"));
            no_answer(&error, advice.if_unreachable, check);
            return None;
        }
    };
    let info = CertificateInfo::of(&certificate);
    let (trusted, issuer) = (describe(&service.trust), &info.issuer);
    let Some(distrust) = distrust else {
        if matches!(service.trust, Trust::InsecureSkipVerify) {
            check.step(
                "server",
                format_args!("{url} is not verified; its certificate is from {issuer}"),
            );
            check.warn(
                Id::TlsUnverified,
                "verification is switched off, so whoever answers at this address gets the \
                 credential",
                [note(
                    "give the cluster its certificate authority, and remove the setting that \
                     skips verification",
                )],
            );
        } else {
            check.step(
                "server",
                format_args!("{url} has a certificate that chains to {trusted}"),
            );
        }
        return Some(Api::verified(server));
    };

    check.step(
        "server",
        format_args!("{url} failed verification, so it was sent no credential"),
    );
    let name = service
        .server_name
        .as_deref()
        .or(url.host_str())
        .unwrap_or_default();
    let (message, fix) = match distrust {
        Distrust::OtherAuthority => {
            let has_that_name = |der: &[u8]| CertificateInfo::of(der).subject == *issuer;
            let same_name = if authorities(&service.trust)
                .first()
                .is_some_and(|der| has_that_name(der))
            {
                ", which has the same name but another key"
            } else {
                ""
            };
            let message = format!(
                "the server's certificate is issued by {issuer}, but the one trusted is \
                 {trusted}{same_name}: the address and the CA do not belong to the same cluster, or \
                 something inspects TLS on the way"
            );
            check.error(Id::CaMismatch, message, advice.other_authority);
            return None;
        }
        Distrust::OtherName => (
            format!(
                "the server's certificate is for {}, and not for {name}",
                list_or_nothing(&info.hosts)
            ),
            "use one of those names as the server's address, or as its TLS server name",
        ),
        Distrust::OutOfDate => (
            format!(
                "a certificate of the server is not valid at this computer's time, {}; its own \
                 ends {}",
                cx.now().format("%F %T UTC"),
                info.expires_at.unwrap_or_default()
            ),
            "correct this computer's clock, or have the certificate renewed",
        ),
        Distrust::Other(why) => (
            format!(
                "the server's certificate, issued by {issuer}, is not acceptable under {trusted}: \
                 {why}"
            ),
            "check that the address and the CA belong to the same cluster, and have the \
             certificate issued again",
        ),
    };
    check.error(Id::CertificateInvalid, message, [note(fix)]);
    None
}

/// Reports an exchange that gave nothing to judge by.
pub(super) fn no_answer(error: &Error, severity: Severity, check: &mut Check) {
    if error.kind() == ErrorKind::Unavailable {
        let fix = "check the address, that the cluster runs, and any VPN, proxy or list of \
                   allowed addresses";
        check.find(severity, Id::ServerUnreachable, error, [note(fix)]);
    } else {
        check.error(Id::SettingInvalid, error, [note(error.hint())]);
    }
}

fn list_or_nothing(names: &[String]) -> String {
    if names.is_empty() {
        "no host".to_owned()
    } else {
        names.join(", ")
    }
}

/// Most clusters call their authority `kubernetes`, so the name alone says little.
fn describe(trust: &Trust) -> String {
    let certificates = authorities(trust);
    if certificates.is_empty() {
        return "the system's set of authorities".to_owned();
    }
    let mut names: Vec<_> = (certificates.iter().take(3))
        .map(|der| {
            format!(
                "{} (SHA-256 {:.12}…)",
                CertificateInfo::of(der).subject,
                sha256_hex(der)
            )
        })
        .collect();
    names.extend((certificates.len() > 3).then(|| format!("{} more", certificates.len() - 3)));
    names.join(" or ")
}

/// In DER. Empty for the system's.
fn authorities(trust: &Trust) -> Vec<Vec<u8>> {
    let Trust::Pem { text, .. } = trust else {
        return Vec::new();
    };
    http::certificates_in(text)
        .iter()
        .map(|der| der.to_vec())
        .collect()
}
