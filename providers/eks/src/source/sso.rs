//! IAM Identity Center: a portal's token, exchanged for a role's session.

use std::fmt;
use std::rc::Rc;

use aws_sdk_sso::operation::get_role_credentials::GetRoleCredentialsOutput;
use aws_sdk_sso::operation::get_role_credentials::builders::GetRoleCredentialsFluentBuilder;
use aws_types::SdkConfig;
use kubecred_core::cache::KeyBuilder;
use kubecred_core::{Context, Error, Expiring, Result, Timestamp};

use super::{LocalSource, Refreshed};
use crate::keys::{Keys, format_time};
use crate::sign_in::{Portal, SsoToken};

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
        let old = &self.token;
        let refreshed = (!self.was_refreshed).then(|| self.role.portal.refresh_if_due(cx, old));
        let Some((token, is_same_person)) = refreshed.transpose()?.flatten() else {
            return Ok(None);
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
        let (portal, token) = (&self.role.portal, &self.token);
        portal.check_not_expired(token, cx.now())?;
        let output = portal.endpoint.call(
            cx,
            &portal.region,
            async |config| self.role.request(&config, token).send().await,
            |_, code, said| self.role.refusal(token, code, &said),
        )?;
        self.role.session_in(output)
    }
}

impl PortalRole {
    pub(crate) fn request(
        &self,
        config: &SdkConfig,
        token: &SsoToken,
    ) -> GetRoleCredentialsFluentBuilder {
        aws_sdk_sso::Client::new(config)
            .get_role_credentials()
            .account_id(&self.account)
            .role_name(&self.name)
            .access_token(token.access_token.expose())
    }

    pub(crate) fn refusal(&self, token: &SsoToken, code: &str, said: &str) -> Error {
        let refusal = Error::refused(
            format!("AWS SSO refused {self}: {said}"),
            "check the account and the role (sso_account_id and sso_role_name, or their flags), \
             and that the role is assigned to you",
        );
        self.portal.unless_ended(token, code, refusal)
    }

    pub(crate) fn session_in(&self, output: GetRoleCredentialsOutput) -> Result<Expiring<Keys>> {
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
        session.ok_or_else(|| self.portal.endpoint.incomplete_reply())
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
