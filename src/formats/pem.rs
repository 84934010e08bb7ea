//! Certificates in PEM.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::http::certificates_in;

/// The certificates in `text`, without any key or comment that stands beside them.
pub(crate) fn certificates_only(text: &str) -> String {
    let block = |der: &[u8]| {
        // 48 bytes make one line of 64 characters.
        let lines: Vec<_> = der.chunks(48).map(|it| STANDARD.encode(it)).collect();
        let body = lines.join("\n");
        format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n")
    };
    certificates_in(text).iter().map(|it| block(it)).collect()
}

/// Whether `text` holds certificates and nothing else, and so is public.
pub(crate) fn is_certificates(text: &str) -> bool {
    let compact = |text: &str| text.split_whitespace().collect::<String>();
    let certificates = certificates_only(text);
    !certificates.is_empty() && compact(&certificates) == compact(text)
}
