use std::time::SystemTime;

use chrono::{DateTime, FixedOffset, NaiveDateTime};
use kubecred_core::cache::KeyBuilder;
use kubecred_core::{Expiring, Secret, Timestamp};
use serde::{Deserialize, Serialize, Serializer};

/// An access key, with its session token if it is temporary.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Keys {
    pub(crate) id: String,
    #[serde(serialize_with = "Secret::serialize_exposed")]
    pub(crate) secret: Secret,
    #[serde(serialize_with = "serialize_session_token")]
    pub(crate) session_token: Option<Secret>,
}

/// Keys, and their expiry if it is known.
#[derive(Clone, Debug)]
pub(crate) struct Credentials {
    pub(crate) keys: Keys,
    pub(crate) expires_at: Option<Timestamp>,
}

#[expect(clippy::ref_option, reason = "serde dictates the signature")]
fn serialize_session_token<S: Serializer>(
    token: &Option<Secret>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    token.as_ref().map(Secret::expose).serialize(serializer)
}

impl Keys {
    /// `None` if a part is missing or blank.
    pub(crate) fn temporary(id: &str, secret: &str, session_token: &str) -> Option<Self> {
        Self::new(id, secret, Some(session_token)).filter(|keys| keys.session_token.is_some())
    }

    /// `None` if the id or the secret is blank.
    pub(crate) fn new(id: &str, secret: &str, session_token: Option<&str>) -> Option<Self> {
        fn filled(text: &str) -> Option<&str> {
            Some(text.trim()).filter(|text| !text.is_empty())
        }
        Some(Self {
            id: filled(id)?.to_owned(),
            secret: filled(secret)?.into(),
            session_token: session_token.and_then(filled).map(Secret::from),
        })
    }

    pub(crate) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        key.with("key id", &self.id)
            .with_secret("secret key", &self.secret)
            .with_optional(
                "session token",
                self.session_token.as_ref().map(Secret::expose),
            )
    }

    pub(crate) fn for_sdk(&self) -> aws_credential_types::Credentials {
        let token = self.session_token.as_ref().map(|t| t.expose().to_owned());
        let no_expiry = None::<SystemTime>;
        aws_credential_types::Credentials::new(
            &self.id,
            self.secret.expose(),
            token,
            no_expiry,
            "kubecred",
        )
    }
}

impl Credentials {
    pub(crate) fn check_not_expired(&self, now: Timestamp) -> kubecred_core::Result<()> {
        match self.expires_at.filter(|end| *end <= now) {
            None => Ok(()),
            Some(end) => Err(kubecred_core::Error::unusable(
                format!("the AWS credentials expired at {}", format_time(end)),
                "get new ones; if they are new, check this machine's clock",
            )),
        }
    }
}

impl From<Keys> for Credentials {
    fn from(keys: Keys) -> Self {
        Self {
            keys,
            expires_at: None,
        }
    }
}

impl From<Expiring<Keys>> for Credentials {
    fn from(session: Expiring<Keys>) -> Self {
        Self {
            keys: session.value,
            expires_at: Some(session.expires_at),
        }
    }
}

/// Reads a time in the forms that tools write and the AWS CLI accepts. Without a zone it is UTC.
pub(crate) fn parse_time(text: &str) -> Option<Timestamp> {
    const FORMS: [&str; 5] = [
        "%Y-%m-%dT%H:%M:%S%.f",
        "%Y-%m-%d %H:%M:%S%.f",
        "%Y-%m-%dT%H:%M",
        "%Y-%m-%d %H:%M",
        "%Y%m%dT%H%M%S",
    ];
    let text = text.trim();
    if let Ok(time) = text.parse().or_else(|_| DateTime::parse_from_rfc2822(text)) {
        return Some(time.to_utc());
    }
    let text = text.strip_suffix("UTC").unwrap_or(text).trim_end();
    FORMS.into_iter().find_map(|form| {
        let (local, zone) = NaiveDateTime::parse_and_remainder(text, form).ok()?;
        let offset = match zone.trim_start() {
            "" | "Z" => FixedOffset::east_opt(0)?,
            zone => zone.parse().ok()?,
        };
        Some(local.and_local_timezone(offset).single()?.to_utc())
    })
}

/// Writes a time as the AWS CLI does in its own files.
pub(crate) fn format_time(time: Timestamp) -> String {
    time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_read_alike_in_every_form() {
        for text in [
            "2025-01-02T03:04:05Z",
            "2025-01-02T03:04:05.000Z",
            "2025-01-02T03:04:05UTC",
            "2025-01-02T04:04:05+01:00",
            "2025-01-02T04:04:05+0100",
            "2025-01-02 03:04:05+00:00",
            "2025-01-02T03:04:05",
            "2025-01-02 03:04:05.5 +0000 UTC",
            "20250102T030405Z",
            "Thu, 02 Jan 2025 03:04:05 GMT",
        ] {
            let time = parse_time(text).map(format_time);
            assert_eq!(time.as_deref(), Some("2025-01-02T03:04:05Z"), "{text}");
        }
        for text in ["2025-01-02T03:04Z", "2025-01-02 04:04+01:00"] {
            let time = parse_time(text).map(format_time);
            assert_eq!(time.as_deref(), Some("2025-01-02T03:04:00Z"), "{text}");
        }
        assert_eq!(parse_time("2025-01-02T03:04:05 PST"), None);
        assert_eq!(parse_time("tomorrow"), None);
    }
}
