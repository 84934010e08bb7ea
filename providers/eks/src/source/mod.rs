//! Where the first credentials of a chain come from.

mod container;
mod instance;
mod login;
mod process;
mod sso;
mod token_file;
mod web_identity;

use std::fmt;

use kubecred_core::cache::{KeyBuilder, Renewal};
use kubecred_core::{Context, Error, Expiring, Result, Secret, Timestamp, text};
use serde::Deserialize;

pub(crate) use self::container::Container;
pub(crate) use self::instance::Instance;
pub(crate) use self::login::Login;
pub(crate) use self::process::Process;
pub(crate) use self::sso::Sso;
pub(crate) use self::web_identity::WebIdentity;
use crate::keys::{Credentials, Keys, parse_time};
use crate::sts::Sts;
use crate::{Region, Role};

pub(crate) enum Source {
    Local(LocalSource),
    External(ExternalSource),
}

/// A secret that is available locally and determines the identity, so sessions can be cached under
/// it.
pub(crate) enum LocalSource {
    Keys {
        credentials: Credentials,
        origin: String,
    },
    WebIdentity(WebIdentity),
    Sso(Box<Sso>),
    Login(Box<Login>),
}

/// A program or endpoint that could return any identity. It is asked every time, and its keys are
/// never stored.
pub(crate) enum ExternalSource {
    Process(Process),
    Container(Container),
    Instance(Instance),
}

impl LocalSource {
    pub(crate) fn add_to(&self, key: KeyBuilder, sts: &Sts) -> KeyBuilder {
        match self {
            Self::Keys { credentials, .. } => credentials.keys.add_to(key),
            Self::WebIdentity(web) => {
                sts.add_to(key.with_secret("web identity", &web.token), &web.role)
            }
            Self::Sso(sso) => sso.add_to(key),
            Self::Login(login) => login.add_to(key),
        }
    }

    pub(crate) fn role(&self) -> Option<&Role> {
        match self {
            Self::WebIdentity(web) => Some(&web.role),
            _ => None,
        }
    }

    pub(crate) fn renewal(&self, now: Timestamp) -> Renewal {
        match self {
            Self::WebIdentity(web) if web.has_expired(now) => Renewal::Impossible,
            Self::WebIdentity(_) | Self::Sso(_) => Renewal::AlsoWhenRejected,
            Self::Keys { .. } | Self::Login(_) => Renewal::WhenDue,
        }
    }

    /// This source with a refreshed token, if it is a sign-in that was about to expire.
    pub(crate) fn refreshed(&self, cx: &Context, region: &Region) -> Result<Option<Self>> {
        Ok(match self {
            Self::Sso(sso) => sso.refreshed(cx)?.map(|sso| Self::Sso(Box::new(sso))),
            Self::Login(login) => login
                .refreshed(cx, region)?
                .map(|login| Self::Login(Box::new(login))),
            Self::Keys { .. } | Self::WebIdentity(_) => None,
        })
    }

    /// Exchanges the secret for a session.
    pub(crate) fn exchange(&self, cx: &Context, sts: &Sts) -> Result<Expiring<Keys>> {
        match self {
            Self::Keys { .. } => Err(Error::internal("plain keys must not reach the cache")),
            Self::WebIdentity(web) => sts.assume_role_with_web_identity(cx, &web.token, &web.role),
            Self::Sso(sso) => sso.role_session(cx),
            Self::Login(login) => Ok(login.session()),
        }
    }
}

impl ExternalSource {
    /// Adds all that is known locally about the source, for `--cache-for`.
    pub(crate) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        match self {
            Self::Process(process) => process.add_to(key),
            Self::Container(container) => container.add_to(key),
            Self::Instance(instance) => instance.add_to(key),
        }
    }

    /// The keys, and the region too if it is wanted and this source knows it.
    pub(crate) fn ask(
        &self,
        cx: &Context,
        want_region: bool,
    ) -> Result<(Credentials, Option<Region>)> {
        match self {
            Self::Process(process) => Ok((process.run(cx)?, None)),
            Self::Container(container) => Ok((container.ask(cx)?, None)),
            Self::Instance(instance) => instance.ask(cx, want_region),
        }
    }
}

/// Reads the reply of a container or instance endpoint. The error says what is wrong with it.
fn parse_endpoint_reply(body: &[u8]) -> Result<Credentials, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Reply {
        access_key_id: String,
        secret_access_key: Secret,
        token: Secret,
        expiration: String,
    }
    let reply: Reply = text::parse_json(body)?;
    let (secret, token) = (reply.secret_access_key.expose(), reply.token.expose());
    Ok(Credentials {
        keys: Keys::new(&reply.access_key_id, secret, Some(token)).ok_or("its keys are empty")?,
        expires_at: Some(parse_time(&reply.expiration).ok_or("its Expiration is not a time")?),
    })
}

impl From<LocalSource> for Source {
    fn from(source: LocalSource) -> Self {
        Self::Local(source)
    }
}

impl From<ExternalSource> for Source {
    fn from(source: ExternalSource) -> Self {
        Self::External(source)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(source) => source.fmt(f),
            Self::External(source) => source.fmt(f),
        }
    }
}

impl fmt::Display for LocalSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Keys { origin, .. } => f.write_str(origin),
            Self::WebIdentity(web) => write!(f, "{} via a web identity token", web.role.arn),
            Self::Sso(sso) => sso.fmt(f),
            Self::Login(login) => login.fmt(f),
        }
    }
}

impl fmt::Display for ExternalSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Process(process) => f.write_str(&process.name),
            Self::Container(_) => f.write_str("the container's credentials"),
            Self::Instance(_) => f.write_str("the instance's role"),
        }
    }
}
