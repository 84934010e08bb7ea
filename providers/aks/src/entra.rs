//! Reading Entra's tokens and refusals.

use std::time::Duration;

use chrono::{DateTime, NaiveDateTime};
use kubecred_core::cache::{Fetched, Key};
use kubecred_core::http::{Reach, Response, Service};
use kubecred_core::text::parse_json;
use kubecred_core::{Context, Error, Result, Secret, Timestamp, Token, after};
use kubecred_oauth::{ErrorResponse, Number, TokenResponse};
use serde_json::Value;

use crate::aadsts::{self, Cause};

pub(crate) const ENTRA: Service = service("Microsoft Entra", Reach::Remote, |reply| {
    // Only the code, because the text may quote a credential.
    Some(format!("AADSTS{}", aadsts::code_in(&reason_in(reply)?)?))
});

pub(crate) const fn service(
    name: &'static str,
    reach: Reach,
    reason_in: fn(&Response) -> Option<String>,
) -> Service {
    let mut service = Service::new(name, reach);
    service.reason_in = reason_in;
    service
}

/// The explanation in an error from one of Microsoft's services, which name it in several ways.
pub(crate) fn reason_in(reply: &Response) -> Option<String> {
    let json: Value = parse_json(reply.body()).ok()?;
    [
        "/error_description",
        "/ExceptionMessage",
        "/message",
        "/Message",
        "/error/message",
        "/error",
    ]
    .iter()
    .find_map(|pointer| json.pointer(pointer)?.as_str().map(str::to_owned))
}

/// A cached bearer token, with the expiry that a client should be told.
pub(crate) fn bearer_token(
    cx: &Context,
    key: &Key,
    fetch: impl FnOnce(&Context) -> Result<Fetched<Secret>>,
) -> Result<Token> {
    Ok(cx.cached_token(key, fetch)?.with_safety_margin(cx.now()))
}

/// Reads seconds since the epoch, or a date in one of the formats that managed identity uses.
pub(crate) fn timestamp(number: &Number) -> Option<Timestamp> {
    let text = match (number.as_i64(), number) {
        (None, Number::Quoted(text)) => text.trim(),
        (seconds, _) => return Timestamp::from_timestamp(seconds?, 0),
    };
    let zoned = ["%+", "%m/%d/%Y %H:%M:%S %:z", "%m/%d/%Y %I:%M:%S %p %:z"]
        .iter()
        .find_map(|format| Some(DateTime::parse_from_str(text, format).ok()?.to_utc()));
    zoned.or_else(|| {
        ["%m/%d/%Y %H:%M:%S", "%Y-%m-%d %H:%M:%S%.f"]
            .iter()
            .find_map(|format| Some(NaiveDateTime::parse_from_str(text, format).ok()?.and_utc()))
    })
}

/// The access token, which expires at the earlier of the two times that a response may give.
pub(crate) fn token_in(
    reply: &TokenResponse,
    from: &Service,
    asked_at: Timestamp,
) -> Result<Token> {
    let lifetime = reply.expires_in.as_ref().and_then(Number::as_duration);
    let relative = lifetime.map(|lifetime| after(asked_at, lifetime));
    let absolute = reply.expires_on.as_ref().and_then(timestamp);
    let expiry = relative.into_iter().chain(absolute).min();
    usable_token(&reply.access(), expiry, asked_at).map_err(|problem| from.bad_reply(problem))
}

/// Checks a token from any source before it is stored or printed.
pub(crate) fn usable_token(
    value: &Secret,
    expiry: Option<Timestamp>,
    now: Timestamp,
) -> Result<Token, &'static str> {
    // No Entra token lasts this long. A wrong expiry must not keep a token cached for ever.
    const LONGEST_LIFE: Duration = Duration::from_hours(48);
    if value.expose().is_empty() || !value.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err("its token is empty, or cannot be sent in a header");
    }
    let expiry = expiry.ok_or("it does not say when the token expires")?;
    if expiry <= now {
        return Err("its token has already expired by this machine's clock");
    }
    Ok(Token {
        value: value.clone(),
        expires_at: expiry.min(after(now, LONGEST_LIFE)),
    })
}

fn code(refusal: &ErrorResponse) -> Option<u64> {
    aadsts::code_in(&refusal.error_description)
        .or_else(|| refusal.extensions.get("error_codes")?.get(0)?.as_u64())
}

/// Whether the refresh token will never work again. An unknown code may concern only one server.
/// Without any code, as from AD FS, `invalid_grant` has its meaning in OAuth.
pub(crate) fn ends_the_sign_in(refusal: &ErrorResponse) -> bool {
    let says_so = |code| matches!(aadsts::cause(code), Some(Cause::SignInEnded));
    refusal.error == "invalid_grant" && code(refusal).is_none_or(says_so)
}

/// Whether signing in again may help, if only for this server. A Conditional Access rule, say, can
/// refuse a refresh token and accept the browser. Faults of the client or the scope would recur.
pub(crate) fn needs_a_sign_in(refusal: &ErrorResponse) -> bool {
    let cause = code(refusal).and_then(aadsts::cause);
    matches!(
        refusal.error.as_str(),
        "invalid_grant" | "interaction_required" | "consent_required" | "login_required"
    ) || matches!(cause, Some(Cause::SignInEnded | Cause::SecondFactorNeeded))
}

pub(crate) fn refused(refusal: &ErrorResponse) -> Error {
    let line = refusal.error_description.lines().next().unwrap_or_default();
    let sentence = line.split(" Trace ID:").next().unwrap_or(line);
    let code = code(refusal);
    let said = match code {
        Some(code) if !sentence.contains("AADSTS") => format!("AADSTS{code}: {sentence}"),
        _ => sentence.to_owned(),
    };
    let id = refusal
        .extensions
        .get("correlation_id")
        .and_then(Value::as_str);
    let id = id.map_or(String::new(), |id| format!(", correlation id {id}"));
    let by_error = match refusal.error.as_str() {
        "access_denied" | "authorization_declined" => {
            Some("the sign-in was cancelled or declined; run the command again, and approve it")
        }
        "expired_token" | "code_expired" => Some("the code has expired; run the command again"),
        _ => None,
    };
    let hint = code.and_then(aadsts::cause).map(Cause::hint).or(by_error);
    let colon = if said.is_empty() { "" } else { ": " };
    Error::refused(
        format!(
            "{} refused{colon}{said} ({}{id})",
            ENTRA.name, refusal.error
        ),
        hint.unwrap_or("the tenant's sign-in log has more, under the correlation id"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_of_an_expiry_gives_the_same_time() {
        for json in [
            "1735830245",
            r#""1735830245""#,
            r#""01/02/2025 15:04:05""#,
            r#""01/02/2025 15:04:05 +00:00""#,
            r#""1/2/2025 3:04:05 PM +00:00""#,
            r#""2025-01-02 15:04:05""#,
            r#""2025-01-02T16:04:05.0000000+01:00""#,
        ] {
            let end = timestamp(&serde_json::from_str(json).unwrap());
            assert_eq!(end, "2025-01-02T15:04:05Z".parse().ok(), "{json}");
        }
    }
}
