//! IAM Identity Center: the token from `aws sso login`, exchanged for a role's session.

use std::fmt;
use std::time::Duration;

use chrono::TimeDelta;
use kubecred_core::cache::KeyBuilder;
use kubecred_core::text::shell_word;
use kubecred_core::{Context, Error, ErrorKind, Expiring, Result, Secret, Timestamp, after};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde::Deserialize;

use super::token_file::{self, TokenFile};
use crate::Region;
use crate::config::{Config, Profile, expand_path};
use crate::keys::{Keys, format_time, parse_time};
use crate::sdk::{Api, Endpoint};

const PORTAL: Api = Api {
    name: "AWS SSO",
    id: "sso",
};
const OIDC: Api = Api {
    name: "AWS SSO OIDC",
    id: "sso_oidc",
};
/// Short, because a refresh moves every session to a new cache key.
const REFRESH_WINDOW: TimeDelta = TimeDelta::minutes(5);

#[derive(Clone)]
pub(crate) struct Sso {
    account: String,
    role: String,
    region: Region,
    portal: Endpoint,
    /// Where to refresh. `None` for a profile without `sso_session`, and once it has been tried.
    oidc: Option<Endpoint>,
    file: TokenFile,
    sign_in: SignIn,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SignIn {
    access_token: Secret,
    #[serde(deserialize_with = "token_file::time")]
    expires_at: Timestamp,
    refresh_token: Option<Secret>,
    client_id: Option<String>,
    client_secret: Option<Secret>,
    registration_expires_at: Option<String>,
}

impl SignIn {
    fn expires_soon(&self, now: Timestamp) -> bool {
        self.expires_at.signed_duration_since(now) < REFRESH_WINDOW
    }

    /// The refresh token, client id and client secret, while they can be used.
    fn refresh_grant(&self, now: Timestamp) -> Option<(&Secret, &str, &Secret)> {
        parse_time(self.registration_expires_at.as_ref()?).filter(|end| *end > now)?;
        Some((
            self.refresh_token.as_ref()?,
            self.client_id.as_ref()?,
            self.client_secret.as_ref()?,
        ))
    }
}

impl Sso {
    pub(crate) fn resolve<'a>(
        cx: &Context,
        config: &Config<'a>,
        profile: &Profile<'a>,
        endpoint: impl Fn(Api) -> Result<Endpoint>,
    ) -> Result<Self> {
        let session_name = profile.get("sso_session")?;
        let settings = match session_name {
            Some(name) => with_session(config, profile, name)?,
            None => profile.clone(),
        };
        let start_url = settings.require("sso_start_url")?;
        let region = settings.require("sso_region")?.parse();
        let name = digest(
            &SHA1_FOR_LEGACY_USE_ONLY,
            session_name.unwrap_or(start_url).as_bytes(),
        );
        let file = TokenFile {
            path: expand_path(cx.env, "~/.aws/sso/cache")?
                .join(format!("{}.json", hex::encode(name))),
            login_command: format!("aws sso login --profile {}", shell_word(&profile.name)),
        };
        Ok(Self {
            account: settings.require("sso_account_id")?.to_owned(),
            role: settings.require("sso_role_name")?.to_owned(),
            region: region.map_err(|error: Error| {
                settings.invalid("sso_region", &error.message(), &error.hint())
            })?,
            portal: endpoint(PORTAL)?,
            oidc: session_name.map(|_| endpoint(OIDC)).transpose()?,
            sign_in: file.read(cx)?,
            file,
        })
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        self.portal
            .add_to(key)
            .with_secret("sso token", &self.sign_in.access_token)
            .with("sso token end", format_time(self.sign_in.expires_at))
            .with("sso region", self.region.as_str())
            .with("sso account", &self.account)
            .with("sso role", &self.role)
    }

    pub(super) fn refreshed(&self, cx: &Context) -> Result<Option<Self>> {
        let now = cx.now();
        let worth_trying =
            self.sign_in.expires_soon(now) && self.sign_in.refresh_grant(now).is_some();
        let Some(oidc) = self.oidc.as_ref().filter(|_| worth_trying) else {
            return Ok(None);
        };
        let sign_in =
            match self.refresh_file(&token_file::for_refresh(cx, self.sign_in.expires_at), oidc) {
                Ok(sign_in) => sign_in,
                // A refresh can be refused while the token still works, so let the portal decide.
                Err(error) if self.sign_in.expires_at > cx.now() => {
                    cx.note(format_args!("keeping the SSO token, because {error}"));
                    return Ok(None);
                }
                Err(error) => return Err(error),
            };
        let changed = sign_in.access_token.expose() != self.sign_in.access_token.expose()
            || sign_in.expires_at != self.sign_in.expires_at;
        Ok(changed.then(|| Self {
            sign_in,
            oidc: None,
            ..self.clone()
        }))
    }

    fn refresh_file(&self, cx: &Context, oidc: &Endpoint) -> Result<SignIn> {
        let mut file = self.file.open::<SignIn>(cx)?;
        let asked_at = cx.now();
        let untouched = file.contents.access_token.expose() == self.sign_in.access_token.expose();
        let grant = file.contents.refresh_grant(asked_at).filter(|_| untouched);
        let Some((refresh_token, client_id, client_secret)) = grant else {
            return Ok(file.contents);
        };
        let output = oidc.call(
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
            |_, code, _| {
                let message = format!("the AWS SSO sign-in has ended ({code})");
                self.file.sign_in_error(ErrorKind::SignedOut, message)
            },
        )?;
        let (Some(access_token), Ok(lifetime @ 1..)) =
            (output.access_token, output.expires_in.try_into())
        else {
            return Err(oidc.service.bad_reply("it holds no token, or no lifetime"));
        };
        let expires_at = format_time(after(asked_at, Duration::from_secs(lifetime)));
        file.json.insert("accessToken".into(), access_token.into());
        file.json.insert("expiresAt".into(), expires_at.into());
        if let Some(refresh_token) = output.refresh_token {
            file.json
                .insert("refreshToken".into(), refresh_token.into());
        }
        file.save(&self.file)
    }

    pub(super) fn role_session(&self, cx: &Context) -> Result<Expiring<Keys>> {
        let SignIn {
            access_token,
            expires_at,
            ..
        } = &self.sign_in;
        if *expires_at <= cx.now() {
            let message = format!("the AWS SSO sign-in ended at {}", format_time(*expires_at));
            return Err(self.file.sign_in_error(ErrorKind::NeedsPerson, message));
        }
        let output = self.portal.call(
            cx,
            &self.region,
            async |config| {
                aws_sdk_sso::Client::new(&config)
                    .get_role_credentials()
                    .account_id(&self.account)
                    .role_name(&self.role)
                    .access_token(access_token.expose())
                    .send()
                    .await
            },
            |_, code, said| match code {
                "UnauthorizedException" => {
                    let message = "the AWS SSO sign-in has ended or was revoked";
                    self.file.sign_in_error(ErrorKind::SignedOut, message)
                }
                _ => Error::refused(
                    format!("AWS SSO refused {self}: {said}"),
                    "check sso_account_id and sso_role_name, and that the role is assigned to you",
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
        session.ok_or_else(|| self.portal.incomplete_reply())
    }
}

/// The profile with the settings of its `[sso-session]`, which must agree with its own.
fn with_session<'a>(config: &Config<'a>, profile: &Profile<'a>, name: &str) -> Result<Profile<'a>> {
    let session = config.named_section("sso-session", name)?.ok_or_else(|| {
        let problem = format!("sso_session names {name:?}, which does not exist");
        profile.invalid(
            "sso_session",
            &problem,
            "run `aws configure sso-session` to add it",
        )
    })?;
    let disagrees = |key: &&str| {
        profile
            .merged
            .get(key)
            .is_some_and(|own| Some(own) != session.get(key))
    };
    if let Some(key) = session.keys().find(disagrees) {
        let problem = format!("{key} differs from that in [sso-session {name}]");
        return Err(profile.invalid(key, &problem, &format!("remove {key} from the profile")));
    }
    let mut profile = profile.clone();
    profile.merged = profile.merged.over(&session);
    Ok(profile)
}

impl fmt::Display for Sso {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the SSO role {} in account {}", self.role, self.account)
    }
}
