//! IAM Identity Center: a portal's token, exchanged for a role's session.

use std::fmt;
use std::rc::Rc;

use chrono::TimeDelta;
use kubecred_core::cache::KeyBuilder;
use kubecred_core::{Context, Error, ErrorKind, Expiring, Result, Timestamp};

use super::{LocalSource, Refreshed};
use crate::keys::{Keys, format_time};
use crate::sign_in::{Portal, SsoToken, for_refresh};

/// Short, because a refresh moves every session to a new cache key.
const REFRESH_WINDOW: TimeDelta = TimeDelta::minutes(5);

/// A role that a portal gives.
#[derive(Clone)]
pub(crate) struct PortalRole {
    pub(crate) portal: Rc<Portal>,
    pub(crate) account: String,
    pub(crate) name: String,
}

/// Such a role, for whoever is signed in.
pub(crate) struct Sso {
    role: PortalRole,
    token: SsoToken,
    was_refreshed: bool,
}

impl Sso {
    pub(super) fn new(role: &PortalRole, token_file: Option<&str>) -> Result<Self> {
        Ok(Self {
            token: role.portal.token(token_file)?,
            role: role.clone(),
            was_refreshed: false,
        })
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        let PortalRole {
            portal,
            account,
            name,
        } = &self.role;
        (portal.endpoint.add_to(key))
            .with_secret("sso token", &self.token.access_token)
            .with("sso token end", format_time(self.token.expires_at))
            .with("sso region", portal.region.as_str())
            .with("sso account", account)
            .with("sso role", name)
    }

    pub(super) fn refreshed(&self, cx: &Context) -> Result<Option<Refreshed>> {
        let (portal, old, now) = (&self.role.portal, &self.token, cx.now());
        let expires_soon = old.expires_at.signed_duration_since(now) < REFRESH_WINDOW;
        if self.was_refreshed || !expires_soon || portal.refresh_grant(old, now).is_none() {
            return Ok(None);
        }
        let (token, is_same_person) =
            match portal.refresh_file(&for_refresh(cx, old.expires_at), old) {
                Ok(refreshed) => refreshed,
                // A refresh can be refused while the token still works, so let the portal decide.
                Err(error) if old.expires_at > cx.now() => {
                    cx.note(format_args!("keeping the SSO token, because {error}"));
                    return Ok(None);
                }
                Err(error) => return Err(error),
            };
        let changed = token.access_token.expose() != old.access_token.expose()
            || token.expires_at != old.expires_at;
        Ok(changed.then(|| Refreshed {
            source: LocalSource::Sso(Box::new(Self {
                role: self.role.clone(),
                token,
                was_refreshed: true,
            })),
            is_same_person,
        }))
    }

    pub(super) fn role_session(&self, cx: &Context) -> Result<Expiring<Keys>> {
        let (portal, access_token) = (&self.role.portal, &self.token.access_token);
        if self.token.expires_at <= cx.now() {
            let end = format_time(self.token.expires_at);
            let message = format!("the AWS SSO sign-in ended at {end}");
            return Err(portal.ended(ErrorKind::NeedsPerson, message));
        }
        let output = portal.endpoint.call(
            cx,
            &portal.region,
            async |config| {
                aws_sdk_sso::Client::new(&config)
                    .get_role_credentials()
                    .account_id(&self.role.account)
                    .role_name(&self.role.name)
                    .access_token(access_token.expose())
                    .send()
                    .await
            },
            |_, code, said| match code {
                "UnauthorizedException" => {
                    let message = "the AWS SSO sign-in has ended or was revoked";
                    portal.ended(ErrorKind::SignedOut, message)
                }
                _ => Error::refused(
                    format!("AWS SSO refused {self}: {said}"),
                    "check the account and the role (sso_account_id and sso_role_name, or their \
                     flags), and that the role is assigned to you",
                )
                .masking(access_token),
            },
        )?;
        let session = output.role_credentials.and_then(|c| {
            Some(Expiring {
                value: Keys::temporary(
                    c.access_key_id()?,
                    c.secret_access_key()?,
                    c.session_token()?,
                )?,
                expires_at: Timestamp::from_timestamp_millis(c.expiration)
                    .filter(|_| c.expiration > 0)?,
            })
        });
        session.ok_or_else(|| portal.endpoint.incomplete_reply())
    }
}

impl fmt::Display for PortalRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the SSO role {} in account {}", self.name, self.account)
    }
}

impl fmt::Display for Sso {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.role.fmt(f)
    }
}
