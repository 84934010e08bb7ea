//! Using a refresh token. Many providers replace it each time, and end the whole sign-in if they
//! see an old one. So it is read, sent and replaced under one lock, which is not the cache's.

use std::time::Duration;

use kubecred_core::cache::Fetched;
use kubecred_core::{
    Cause, Context, DeferredSignals, Error, ErrorKind, Result, Secret, StoredGuard, Timestamp,
    Token, text,
};
use kubecred_oauth::{ErrorResponse, Outcome, TokenResponse};
use serde_json::Value;

use super::User;
use super::store::{Grant, LastUse, SignIn, SignInFile};
use crate::session::Session;
use crate::verify::Verified;

/// The part of a call's time that is kept for the request with the refresh token.
const TIME_TO_ANSWER: Duration = Duration::from_secs(5);

impl User {
    /// To run out of time with the refresh token on its way would lose its successor. So the steps
    /// before it must end early, and the cache's short limit for a renewal applies only to them.
    pub(super) fn cached_or_refreshed(&self, cx: &Context, sign_in: &SignIn) -> Result<Token> {
        let remaining = cx.deadline.remaining();
        let preparing = cx.within(remaining.saturating_sub(TIME_TO_ANSWER).max(remaining / 2));
        preparing.cached_token(&self.key(sign_in), |preparing| {
            preparing.check_keychain()?;
            let session = Session::open(preparing, &self.client)?;
            let file = preparing.edit(&self.file)?;
            let sending = Context {
                deadline: cx.deadline.clone(),
                ..preparing.clone()
            };
            self.refresh(&sending, &session, file, sign_in)
                .map(Fetched::Store)
        })
    }

    fn refresh(
        &self,
        cx: &Context,
        session: &Session,
        file: StoredGuard<SignInFile>,
        sign_in: &SignIn,
    ) -> Result<Token> {
        let reply = self.rotate(cx, session, file, &sign_in.id)?;
        let reply: TokenResponse = text::parse_json(reply.to_string().as_bytes())
            .map_err(|problem| self.client.service().bad_reply(&problem))?;
        let verified = session.verify(cx, &reply, None)?;
        self.check_account(cx, sign_in, &verified)?;
        verified.token(self.client.settings.token).map_err(|error| {
            // A provider may give ID tokens only when a person signs in.
            error.with_kind(ErrorKind::NeedsPerson)
        })
    }

    /// Returns once the successor is on disk, and has checked nothing else in the reply.
    fn rotate(
        &self,
        cx: &Context,
        session: &Session,
        mut file: StoredGuard<SignInFile>,
        id: &str,
    ) -> Result<Value> {
        let Some(Grant::Refresh { token, last_use }) = file.get_mut(id).map(|it| it.grant.clone())
        else {
            return Err(ended("the sign-in has ended"));
        };
        self.check_nobody_just_failed(last_use, cx.now())?;
        session
            .is_secret_in_body
            .update(|it| it || file.client.is_secret_in_body);

        let _signals = DeferredSignals::all();
        // If this cannot be written, neither could the successor.
        save(&mut file, id, refresh_grant(&token, LastUse::Sent))?;
        let fields = [
            ("grant_type", "refresh_token"),
            ("refresh_token", token.expose()),
        ];
        let outcome = session.redeem(cx, &fields);
        if matches!(outcome, Ok(Ok(_))) {
            file.client.is_secret_in_body = session.is_secret_in_body.get();
        }
        save(
            &mut file,
            id,
            next_grant(&token, last_use, &outcome, cx.now()),
        )?;

        outcome?.map_err(|refusal| {
            let error = session.refused("the sign-in's refresh token", &refusal);
            let error = error.masking(&token);
            match last_use {
                _ if !ends_the_sign_in(&refusal) => {
                    let (hint, program) = (error.hint(), cx.program);
                    let hint = format!("{hint}; or sign in again with `{program} login --force`");
                    error.with_hint(hint)
                }
                LastUse::Settled => ended(&error.message()),
                LastUse::Sent | LastUse::Unanswered(_) => ended(&format!(
                    "{error}; the reply to an earlier refresh was lost, and the new token with it"
                )),
            }
        })
    }

    /// Callers that were waiting while a reply was lost share that failure. Only a later call
    /// sends the token again: it is either unspent, or the sign-in is lost already.
    fn check_nobody_just_failed(&self, last_use: LastUse, now: Timestamp) -> Result<()> {
        match last_use {
            LastUse::Unanswered(at) if (self.started_at..=now).contains(&at) => {
                let issuer = &self.client.settings.issuer;
                Err(Error::unavailable(
                    format!("{issuer} has just left another kubecred's refresh unanswered"),
                    "try again; the sign-in is kept",
                ))
            }
            _ => Ok(()),
        }
    }

    /// A refresh must be for the account that signed in.
    fn check_account(&self, cx: &Context, sign_in: &SignIn, verified: &Verified) -> Result<()> {
        let Some(account) = &verified.account else {
            return Ok(());
        };
        if sign_in.subject() == Some(&account.subject) {
            return Ok(());
        }
        let mut file = cx.edit::<SignInFile>(&self.file)?;
        let stored = (file.get_mut(&sign_in.id)).ok_or_else(|| ended("the sign-in has ended"))?;
        // An imported token may have come with no word of whose it is.
        let expected = stored.account.get_or_insert_with(|| account.clone());
        if expected.subject == account.subject {
            return file.save();
        }
        let message = format!(
            "the sign-in of {} was refreshed as another subject, {}, so kubecred has dropped it",
            expected.name(),
            account.subject
        );
        stored.grant = Grant::Ended;
        file.save()?;
        let hint = format!(
            "run `{} login`, and tell the provider's administrator",
            cx.program
        );
        Err(Error::refused(message, hint))
    }
}

fn next_grant(
    token: &Secret,
    last_use: LastUse,
    outcome: &Outcome<Value>,
    now: Timestamp,
) -> Grant {
    match outcome {
        Ok(Ok(reply)) => {
            let successor = reply.get("refresh_token").and_then(Value::as_str);
            let successor = successor.filter(|it| !it.is_empty());
            Grant::unspent(successor.map_or_else(|| token.clone(), Secret::from))
        }
        Ok(Err(refusal)) if ends_the_sign_in(refusal) => Grant::Ended,
        Err(error) if error.cause() != Some(Cause::NotSent) => {
            refresh_grant(token, LastUse::Unanswered(now))
        }
        _ => refresh_grant(token, last_use),
    }
}

/// Dex answers `invalid_request` for a refresh token that is spent or has expired, and Entra
/// `interaction_required` when a second factor is due.
fn ends_the_sign_in(refusal: &ErrorResponse) -> bool {
    matches!(
        refusal.error.as_str(),
        "invalid_grant"
            | "invalid_request"
            | "interaction_required"
            | "login_required"
            | "consent_required"
    )
}

fn refresh_grant(token: &Secret, last_use: LastUse) -> Grant {
    let token = token.clone();
    Grant::Refresh { token, last_use }
}

fn save(file: &mut StoredGuard<SignInFile>, id: &str, grant: Grant) -> Result<()> {
    if let Some(sign_in) = file.get_mut(id) {
        sign_in.grant = grant;
    }
    file.save()
}

pub(super) fn ended(message: &str) -> Error {
    Error::new(ErrorKind::SignedOut, message, "sign in again")
}
