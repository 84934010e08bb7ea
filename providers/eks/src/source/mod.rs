//! Where the first credentials of a chain come from.

mod console;
mod container;
mod instance;
mod process;
mod sso;
mod web_identity;

use std::fmt;
use std::rc::Rc;

use kubecred_core::cache::{KeyBuilder, Renewal};
use kubecred_core::{Context, Error, Expiring, Result, Secret, State, Timestamp, text};
use serde::Deserialize;

use self::console::ConsoleKeys;
pub(crate) use self::container::Container;
pub(crate) use self::instance::Instance;
pub(crate) use self::process::Process;
pub(crate) use self::sso::PortalRole;
use self::sso::Sso;
pub(crate) use self::web_identity::WebIdentity;
use crate::keys::{Credentials, Keys, parse_time};
use crate::sign_in::{Console, Shared};
use crate::sts::Sts;
use crate::{Region, Role};

pub(crate) enum Source {
    Local(LocalSource),
    SignIn(SignInSource),
    External(ExternalSource),
}

/// The settings for a sign-in, which becomes a local source once a person has made it.
pub(crate) enum SignInSource {
    Sso(PortalRole),
    Console(Rc<Console>),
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
    Console(Box<ConsoleKeys>),
}

/// A program or endpoint that could return any identity. It is asked every time, and its keys are
/// never stored.
pub(crate) enum ExternalSource {
    Process(Process),
    Container(Container),
    Instance(Instance),
}

/// A sign-in with a newer token.
pub(crate) struct Refreshed {
    pub(crate) source: LocalSource,
    /// False if someone else may have signed in meanwhile.
    pub(crate) is_same_person: bool,
}

impl Source {
    pub(crate) fn sign_in(&self) -> Option<Shared> {
        match self {
            Self::SignIn(source) => Some(source.sign_in()),
            Self::Local(_) | Self::External(_) => None,
        }
    }
}

impl SignInSource {
    pub(crate) fn sign_in(&self) -> Shared {
        match self {
            Self::Sso(role) => Shared::Sso(Rc::clone(&role.portal)),
            Self::Console(console) => Shared::Console(Rc::clone(console)),
        }
    }

    pub(crate) fn load(&self, token_file: Option<&str>) -> Result<LocalSource> {
        Ok(match self {
            Self::Sso(role) => LocalSource::Sso(Sso::new(role, token_file)?.into()),
            Self::Console(it) => LocalSource::Console(ConsoleKeys::new(it, token_file)?.into()),
        })
    }
}

impl LocalSource {
    /// Whether it would work, as far as its expiry shows.
    pub(crate) fn state(&self, now: Timestamp) -> Result<State> {
        Ok(match self {
            Self::Keys { credentials, .. } => {
                credentials.check_not_expired(now)?;
                match (credentials.expires_at, &credentials.keys.session_token) {
                    (None, Some(_)) => State::Unknown,
                    (until, _) => State::Ready { until },
                }
            }
            Self::WebIdentity(web) if !web.has_expired(now) => State::Ready { until: None },
            Self::WebIdentity(_) | Self::Sso(_) | Self::Console(_) => State::Unknown,
        })
    }

    pub(crate) fn add_to(&self, key: KeyBuilder, sts: &Sts) -> KeyBuilder {
        match self {
            Self::Keys { credentials, .. } => credentials.keys.add_to(key),
            Self::WebIdentity(web) => {
                sts.add_to(key.with_secret("web identity", &web.token), &web.role)
            }
            Self::Sso(sso) => sso.add_to(key),
            Self::Console(keys) => keys.add_to(key),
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
            Self::Keys { .. } | Self::Console(_) => Renewal::WhenDue,
        }
    }

    /// This source with a refreshed token, if it is a sign-in that was about to expire.
    pub(crate) fn refreshed(&self, cx: &Context, region: &Region) -> Result<Option<Refreshed>> {
        match self {
            Self::Sso(sso) => sso.refreshed(cx),
            Self::Console(keys) => keys.refreshed(cx, region),
            Self::Keys { .. } | Self::WebIdentity(_) => Ok(None),
        }
    }

    /// Exchanges the secret for a session.
    pub(crate) fn exchange(&self, cx: &Context, sts: &Sts) -> Result<Expiring<Keys>> {
        match self {
            Self::Keys { .. } => Err(Error::internal("plain keys must not reach the cache")),
            Self::WebIdentity(web) => sts.assume_role_with_web_identity(cx, &web.token, &web.role),
            Self::Sso(sso) => sso.role_session(cx),
            Self::Console(keys) => Ok(keys.session.clone()),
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

impl From<SignInSource> for Source {
    fn from(source: SignInSource) -> Self {
        Self::SignIn(source)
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
            Self::SignIn(source) => source.fmt(f),
            Self::External(source) => source.fmt(f),
        }
    }
}

impl fmt::Display for SignInSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sso(role) => role.fmt(f),
            Self::Console(console) => console.fmt(f),
        }
    }
}

impl fmt::Display for LocalSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Keys { origin, .. } => f.write_str(origin),
            Self::WebIdentity(web) => write!(f, "{} via a web identity token", web.role.arn),
            Self::Sso(sso) => sso.fmt(f),
            Self::Console(keys) => keys.fmt(f),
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
