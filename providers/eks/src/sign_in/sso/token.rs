//! A portal's token: reading, refreshing and revoking it.

use std::time::Duration;

use aws_sdk_ssooidc::operation::create_token::CreateTokenOutput;
use chrono::TimeDelta;
use kubecred_core::{Cause, Context, Error, ErrorKind, Result, Secret, State, Timestamp, after};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Name, Portal};
use crate::keys::{format_time, parse_time};
use crate::sign_in::token_file;

/// Short, because a refresh moves every session to a new cache key.
const REFRESH_WINDOW: TimeDelta = TimeDelta::minutes(5);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SsoToken {
    pub(crate) access_token: Secret,
    #[serde(deserialize_with = "token_file::time")]
    pub(crate) expires_at: Timestamp,
    refresh_token: Option<Secret>,
    client_id: Option<String>,
    client_secret: Option<Secret>,
    registration_expires_at: Option<String>,
    region: Option<String>,
}

/// The refresh token, the client's id and the client's secret.
type RefreshGrant<'a> = (&'a Secret, &'a str, &'a Secret);

impl Portal {
    pub(crate) fn token(&self, text: Option<&str>) -> Result<SsoToken> {
        self.file.parse(text)
    }

    fn ended(&self, kind: ErrorKind, message: impl Into<String>) -> Error {
        self.file.ended(kind, message)
    }

    pub(crate) fn check_not_expired(&self, token: &SsoToken, now: Timestamp) -> Result<()> {
        if token.expires_at > now {
            return Ok(());
        }
        let end = format_time(token.expires_at);
        let message = format!("the AWS SSO sign-in ended at {end}");
        Err(self.ended(ErrorKind::NeedsPerson, message))
    }

    /// `refusal`, unless the portal's error `code` says that the whole sign-in has ended.
    pub(crate) fn unless_ended(&self, token: &SsoToken, code: &str, refusal: Error) -> Error {
        let refusal = refusal.masking(&token.access_token);
        match code {
            "UnauthorizedException" => {
                let message = "the AWS SSO sign-in has ended or was revoked";
                self.ended(ErrorKind::SignedOut, message)
            }
            "ForbiddenException" | "ResourceNotFoundException" => refusal.with_cause(Cause::Denied),
            _ => refusal,
        }
    }

    /// The portal does not say when a session ends, so with a refresh token that is unknown.
    pub(in crate::sign_in) fn state(&self, text: Option<&str>, now: Timestamp) -> Option<State> {
        let token = self.token(text).ok()?;
        if self.refresh_grant(&token, now).is_some() {
            return Some(State::Ready { until: None });
        }
        (token.expires_at > now).then_some(State::Ready {
            until: Some(token.expires_at),
        })
    }

    /// `None` if the token cannot be refreshed.
    fn refresh_grant<'t>(&self, token: &'t SsoToken, now: Timestamp) -> Option<RefreshGrant<'t>> {
        if matches!(self.name, Name::StartUrl) {
            return None;
        }
        parse_time(token.registration_expires_at.as_ref()?).filter(|end| *end > now)?;
        Some((
            token.refresh_token.as_ref()?,
            token.client_id.as_ref()?,
            token.client_secret.as_ref()?,
        ))
    }

    /// If `old` is about to expire: the token that follows it, and whether this call refreshed it.
    /// If another process has replaced `old`, the new one may be another person's.
    pub(crate) fn refresh_if_due(
        &self,
        cx: &Context,
        old: &SsoToken,
    ) -> Result<Option<(SsoToken, bool)>> {
        let expires_soon = old.expires_at.signed_duration_since(cx.now()) < REFRESH_WINDOW;
        if !expires_soon || self.refresh_grant(old, cx.now()).is_none() {
            return Ok(None);
        }
        match self.refresh_file(&token_file::for_refresh(cx, old.expires_at), old) {
            // A refresh can be refused while the token still works, so let the portal decide.
            Err(error) if old.expires_at > cx.now() => {
                cx.note(format_args!("keeping the SSO token, because {error}"));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    fn refresh_file(&self, cx: &Context, old: &SsoToken) -> Result<(SsoToken, bool)> {
        let mut file = self.file.open::<SsoToken>(cx)?;
        let untouched = file.contents.access_token.expose() == old.access_token.expose();
        let grant = self.refresh_grant(&file.contents, cx.now());
        let Some(grant) = grant.filter(|_| untouched) else {
            return Ok((file.contents, false));
        };
        let asked_at = cx.now();
        match self.refresh(cx, grant) {
            Ok(output) => {
                self.record(&mut file.json, output, asked_at)?;
                Ok((file.save()?, true))
            }
            Err(error) => {
                if error.kind() == ErrorKind::SignedOut && old.expires_at <= asked_at {
                    file.drop_refresh_token(cx);
                }
                Err(error)
            }
        }
    }

    fn refresh(&self, cx: &Context, grant: RefreshGrant) -> Result<CreateTokenOutput> {
        let (refresh_token, client_id, client_secret) = grant;
        self.oidc.call(
            cx,
            &self.region,
            async |config| {
                aws_sdk_ssooidc::Client::new(&config)
                    .create_token()
                    .grant_type("refresh_token")
                    .client_id(client_id)
                    .client_secret(client_secret.expose())
                    .refresh_token(refresh_token.expose())
                    .send()
                    .await
            },
            |fault, code, _| {
                let is_dead = fault.is_invalid_grant_exception()
                    || fault.is_expired_token_exception()
                    || fault.is_invalid_client_exception();
                let message = format!("the AWS SSO sign-in has ended ({code})");
                if is_dead {
                    self.ended(ErrorKind::SignedOut, message)
                } else {
                    self.ended(ErrorKind::NeedsPerson, message)
                }
            },
        )
    }

    /// Puts a new token into the file's JSON.
    pub(super) fn record(
        &self,
        json: &mut Map<String, Value>,
        output: CreateTokenOutput,
        asked_at: Timestamp,
    ) -> Result<()> {
        let access_token = output.access_token.filter(|token| !token.is_empty());
        let (Some(access_token), Ok(lifetime @ 1..)) = (access_token, output.expires_in.try_into())
        else {
            return Err((self.oidc.service).bad_reply("it holds no token, or no lifetime"));
        };
        let expires_at = format_time(after(asked_at, Duration::from_secs(lifetime)));
        json.insert("accessToken".into(), access_token.into());
        json.insert("expiresAt".into(), expires_at.into());
        if let Some(refresh_token) = output.refresh_token {
            json.insert("refreshToken".into(), refresh_token.into());
        }
        Ok(())
    }

    /// Ends the session whose token file held `text`. One that has already ended is no error.
    pub(in crate::sign_in) fn end(&self, cx: &Context, text: &str) -> Result<()> {
        match self.revoke(cx, &self.token(Some(text))?) {
            Err(error) if error.kind() == ErrorKind::SignedOut => Ok(()),
            outcome => outcome,
        }
    }

    fn revoke(&self, cx: &Context, token: &SsoToken) -> Result<()> {
        // Another region would call the token unknown, and that would pass for success.
        if (token.region.as_deref())
            .is_some_and(|it| it.parse().ok().as_ref() != Some(&self.region))
        {
            let message = format!("its token is not from the sso_region {}", self.region);
            return Err(Error::unusable(message, ""));
        }
        // The portal takes only a valid access token, and the session outlives each of those.
        let access_token = match self.refresh_grant(token, cx.now()) {
            _ if token.expires_at > cx.now() => token.access_token.clone(),
            Some(grant) => (self.refresh(cx, grant)?.access_token.unwrap_or_default()).into(),
            None => return Err(Error::unusable("its token had already expired", "")),
        };
        let outcome = self.endpoint.call(
            cx,
            &self.region,
            async |config| {
                let logout = aws_sdk_sso::Client::new(&config).logout();
                logout.access_token(access_token.expose()).send().await
            },
            |fault, _, said| {
                let error = Error::refused(format!("AWS SSO answered {said}"), "");
                if fault.is_unauthorized_exception() {
                    error.with_kind(ErrorKind::SignedOut)
                } else {
                    error.masking(&access_token)
                }
            },
        );
        outcome.map(drop)
    }
}
