//! Checking Signature Version 4, from its specification and not from an AWS crate.

use ring::digest::{SHA256, digest};
use ring::hmac;

use super::{Principal, holder_of};

/// The parts of a request that its signature covers.
pub(super) struct Signed<'a> {
    pub method: &'a str,
    pub path: &'a str,
    /// Decoded, and without the signature.
    pub query: Vec<(String, String)>,
    /// In the order of `SignedHeaders`.
    pub headers: Vec<(&'a str, &'a str)>,
    pub body: &'a [u8],
    pub credential: &'a str,
    pub date: &'a str,
    pub session_token: Option<&'a str>,
    pub signature: &'a str,
}

/// STS's code and message.
pub(super) type Refusal = (&'static str, String);

pub(super) fn parse_date(date: &str) -> Option<i64> {
    let time = chrono::NaiveDateTime::parse_from_str(date, "%Y%m%dT%H%M%SZ").ok()?;
    Some(time.and_utc().timestamp())
}

impl Signed<'_> {
    pub(super) fn region(&self) -> &str {
        self.credential.split('/').nth(2).unwrap_or_default()
    }

    pub(super) fn verify(&self, service: &str) -> Result<Principal, Refusal> {
        let mismatch = |why: String| ("SignatureDoesNotMatch", why);
        let (key_id, scope) = self.credential.split_once('/').unwrap_or_default();
        let signer = holder_of(key_id)
            .filter(|signer| signer.session_token.as_deref() == self.session_token)
            .ok_or((
                "InvalidClientTokenId",
                "The security token in the request is invalid.".into(),
            ))?;
        if signer.expires_at.is_some_and(|end| end <= crate::now()) {
            return Err((
                "ExpiredToken",
                "The security token in the request is expired".into(),
            ));
        }
        if parse_date(self.date).is_none_or(|time| (time - crate::now()).abs() > 900) {
            return Err(mismatch(format!("Signature expired: {}", self.date)));
        }
        if scope
            != format!(
                "{}/{}/{service}/aws4_request",
                &self.date[..8],
                self.region()
            )
        {
            return Err(mismatch(format!("Credential is badly scoped: {scope}")));
        }

        let canonical = self.canonical_request();
        let to_sign = format!(
            "AWS4-HMAC-SHA256\n{}\n{scope}\n{}",
            self.date,
            sha256(canonical.as_bytes())
        );
        let mac = |key: Vec<u8>, text: &str| {
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), text.as_bytes())
                .as_ref()
                .to_vec()
        };
        let key = scope
            .split('/')
            .fold(format!("AWS4{}", signer.secret).into_bytes(), mac);
        if hex::encode(mac(key, &to_sign)) != self.signature {
            // Like the real service, this quotes the request and so the session token.
            return Err(mismatch(format!(
                "The signature does not match. The canonical string was '{canonical}'"
            )));
        }
        Ok(signer)
    }

    fn canonical_request(&self) -> String {
        let mut query: Vec<_> = self
            .query
            .iter()
            .map(|(name, value)| (escape(name), escape(value)))
            .collect();
        query.sort();
        let query: Vec<_> = query
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        let names: Vec<_> = self.headers.iter().map(|(name, _)| *name).collect();
        let line = |(name, value): &(&str, &str)| {
            format!(
                "{name}:{}\n",
                value.split_whitespace().collect::<Vec<_>>().join(" ")
            )
        };
        let headers: String = self.headers.iter().map(line).collect();
        [
            self.method,
            self.path,
            &query.join("&"),
            &headers,
            &names.join(";"),
            &sha256(self.body),
        ]
        .join("\n")
    }
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

fn escape(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.' | b'~' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(escape).collect()
}
