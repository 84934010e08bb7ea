//! Entra's addresses and replies.

use std::time::Duration;

use chrono::{DateTime, NaiveDateTime};
use kubecred_core::cache::{Fetched, Key, KeyBuilder};
use kubecred_core::http::{Reach, Response, Service, Url};
use kubecred_core::{Context, Error, Result, Secret, Timestamp, Token, after, text};
use serde::Deserialize;

use crate::Tenant;
use crate::aadsts::{self, Cause};

pub(crate) const ENTRA: Service = Service::new("Microsoft Entra", Reach::Remote);

/// One application in one tenant.
#[derive(Clone, Debug)]
pub(crate) struct Client {
    pub(crate) authority: Url,
    pub(crate) tenant: Tenant,
    pub(crate) id: String,
}

impl Client {
    pub(crate) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        key.with("authority", self.authority.as_str())
            .with("tenant", self.tenant.as_str())
            .with("client", &self.id)
    }
}

/// A cached bearer token, with the expiry that a client should be told.
pub(crate) fn bearer_token(
    cx: &Context,
    key: &Key,
    fetch: impl FnOnce(&Context) -> Result<Fetched<Secret>>,
) -> Result<Token> {
    Ok(cx.cached_token(key, fetch)?.with_safety_margin(cx.now()))
}

/// A number, which older endpoints quote.
#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Number {
    Plain(i64),
    Quoted(String),
}

impl Number {
    pub(crate) fn as_duration(&self) -> Option<Duration> {
        self.as_i64()?.try_into().ok().map(Duration::from_secs)
    }

    /// Seconds since the epoch, or a date in one of the forms that managed identity uses.
    pub(crate) fn as_time(&self) -> Option<Timestamp> {
        let text = match (self.as_i64(), self) {
            (None, Self::Quoted(text)) => text.trim(),
            (seconds, _) => return Timestamp::from_timestamp(seconds?, 0),
        };
        let zoned = ["%+", "%m/%d/%Y %H:%M:%S %:z", "%m/%d/%Y %I:%M:%S %p %:z"]
            .iter()
            .find_map(|format| Some(DateTime::parse_from_str(text, format).ok()?.to_utc()));
        zoned.or_else(|| {
            ["%m/%d/%Y %H:%M:%S", "%Y-%m-%d %H:%M:%S%.f"]
                .iter()
                .find_map(|format| {
                    Some(NaiveDateTime::parse_from_str(text, format).ok()?.and_utc())
                })
        })
    }

    fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Plain(number) => Some(*number),
            Self::Quoted(text) => text.trim().parse().ok(),
        }
    }
}

/// A successful reply from a token endpoint.
#[derive(Deserialize)]
pub(crate) struct TokenReply {
    access_token: Secret,
    expires_in: Option<Number>,
    expires_on: Option<Number>,
    pub(crate) refresh_token: Option<Secret>,
    pub(crate) id_token: Option<Secret>,
}

impl TokenReply {
    pub(crate) fn parse(service: &Service, body: &[u8]) -> Result<Self> {
        text::parse_json(body).map_err(|problem| service.bad_reply(&problem))
    }

    /// The token, which ends at the earlier of the two times that the reply may give.
    pub(crate) fn token(&self, service: &Service, asked_at: Timestamp) -> Result<Token> {
        let life = self.expires_in.as_ref().and_then(Number::as_duration);
        let stated_end = self.expires_on.as_ref().and_then(Number::as_time);
        let end = life
            .map(|life| after(asked_at, life))
            .into_iter()
            .chain(stated_end)
            .min();
        usable_token(&self.access_token, end, asked_at)
            .map_err(|problem| service.bad_reply(problem))
    }
}

/// Checks a token from any source before it is stored or printed.
pub(crate) fn usable_token(
    value: &Secret,
    end: Option<Timestamp>,
    now: Timestamp,
) -> Result<Token, &'static str> {
    // No Entra token lasts as long, so a later end is a fault and must not pin the cache.
    const LONGEST_LIFE: Duration = Duration::from_hours(48);
    if value.expose().is_empty() || !value.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err("its token is empty, or cannot be sent in a header");
    }
    let end = end.ok_or("it does not say when the token ends")?;
    if end <= now {
        return Err("its token has already expired by this machine's clock");
    }
    Ok(Token {
        value: value.clone(),
        expires_at: end.min(after(now, LONGEST_LIFE)),
    })
}

/// An OAuth error reply.
#[derive(Deserialize)]
pub(crate) struct Refusal {
    pub(crate) error: String,
    #[serde(default)]
    error_description: String,
    #[serde(default)]
    error_codes: Vec<u64>,
    correlation_id: Option<String>,
}

impl Refusal {
    /// A reply that is not in Entra's form refuses nothing, as a proxy may have written it.
    /// Nor does one that says to come back later.
    pub(crate) fn parse(reply: &Response) -> Result<Self> {
        let refusal: Self = text::parse_json(reply.body()).map_err(|problem| {
            ENTRA.bad_reply(&format!("HTTP {}, and {problem}", reply.status()))
        })?;
        if refusal.error == "temporarily_unavailable" {
            let message = format!("{} is temporarily unavailable", ENTRA.name);
            return Err(Error::unavailable(message, "try again later").transient());
        }
        Ok(refusal)
    }

    pub(crate) fn from_redirect(error: String, error_description: String) -> Self {
        Self {
            error,
            error_description,
            error_codes: Vec::new(),
            correlation_id: None,
        }
    }

    fn code(&self) -> Option<u64> {
        aadsts::code_in(&self.error_description).or(self.error_codes.first().copied())
    }

    fn cause(&self) -> Option<Cause> {
        self.code().and_then(aadsts::cause)
    }

    /// Whether the refresh token will never work again. An unknown code may mean that too.
    pub(crate) fn kills_the_refresh_token(&self) -> bool {
        self.error == "invalid_grant" && matches!(self.cause(), None | Some(Cause::SignInEnded))
    }

    /// Whether signing in again would help, if only for this server.
    pub(crate) fn wants_a_sign_in(&self) -> bool {
        self.kills_the_refresh_token()
            || self.error == "interaction_required"
            || matches!(
                self.cause(),
                Some(Cause::SignInEnded | Cause::SecondFactorNeeded)
            )
    }

    pub(crate) fn into_error(self) -> Error {
        let description = self.error_description.lines().next().unwrap_or_default();
        let sentence = description
            .split(" Trace ID:")
            .next()
            .unwrap_or(description);
        let code = self.code();
        let said = match code {
            Some(code) if !sentence.contains("AADSTS") => format!("AADSTS{code}: {sentence}"),
            _ => sentence.to_owned(),
        };
        let correlation = (self.correlation_id)
            .map(|id| format!(", correlation id {id}"))
            .unwrap_or_default();
        let message = format!(
            "{} refused: {said} ({}{correlation})",
            ENTRA.name, self.error
        );

        let hint = code.and_then(aadsts::cause).map(Cause::hint);
        Error::refused(
            message,
            hint.unwrap_or("the tenant's sign-in log has more, under the correlation id"),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends_read_alike_in_every_form() {
        for json in [
            "1735830245",
            r#""1735830245""#,
            r#""01/02/2025 15:04:05""#,
            r#""01/02/2025 15:04:05 +00:00""#,
            r#""1/2/2025 3:04:05 PM +00:00""#,
            r#""2025-01-02 15:04:05""#,
            r#""2025-01-02T16:04:05.0000000+01:00""#,
        ] {
            let end = serde_json::from_str::<Number>(json).unwrap().as_time();
            assert_eq!(end, "2025-01-02T15:04:05Z".parse().ok(), "{json}");
        }
    }
}
