//! IAM Identity Center: which portal a profile signs in to, and where its token is kept.

mod login;
mod start_url;
mod token;

use std::fmt;
use std::path::PathBuf;

use kubecred_core::{Context, Error, Result};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde::Deserialize;
use url::Url;

pub use self::start_url::StartUrl;
pub(crate) use self::token::SsoToken;
use super::token_file::TokenFile;
use crate::Region;
use crate::config::{Config, Profile, expand_path};
use crate::sdk::{Api, Endpoint};

const PORTAL: Api = Api {
    name: "AWS SSO",
    id: "sso",
};
const OIDC: Api = Api {
    name: "AWS SSO OIDC",
    id: "sso_oidc",
};
/// It gives access to the accounts, and a refresh token.
pub(super) const DEFAULT_SCOPE: &str = "sso:account:access";

pub(crate) struct Portal {
    name: Name,
    start_url: String,
    pub(crate) region: Region,
    scopes: Vec<String>,
    pub(crate) endpoint: Endpoint,
    oidc: Endpoint,
    pub(super) file: TokenFile,
}

/// What the token file is named after.
enum Name {
    Session(String),
    /// A profile without `sso_session`. Its token is never refreshed.
    StartUrl,
    /// A session that the config does not have.
    Unknown,
}

impl Portal {
    /// The portal that `profile` names. Here and below, `selected` has the endpoint settings.
    pub(crate) fn of_profile<'a>(
        cx: &Context,
        config: &Config<'a>,
        selected: &Profile,
        profile: &Profile<'a>,
    ) -> Result<(Self, Profile<'a>)> {
        let session = profile.get("sso_session")?;
        let settings = match session {
            Some(name) => with_session(config, profile, name)?,
            None => profile.clone(),
        };
        let portal = Self::from_settings(cx, config, selected, session, &settings)?;
        Ok((portal, settings))
    }

    /// The portal that `--sso-session` names.
    pub(crate) fn of_session(
        cx: &Context,
        config: &Config,
        selected: &Profile,
        name: &str,
    ) -> Result<Self> {
        let settings = config.sso_session(name)?.ok_or_else(|| {
            let message = format!("--sso-session names {name:?}, which is not in the AWS config");
            Error::unusable(message, how_to_add(config, name))
        })?;
        Self::from_settings(cx, config, selected, Some(name), &settings)
    }

    fn from_settings(
        cx: &Context,
        config: &Config,
        selected: &Profile,
        session: Option<&str>,
        settings: &Profile,
    ) -> Result<Self> {
        let start_url = settings.require("sso_start_url")?;
        let region = (settings.require("sso_region")?.parse()).map_err(|error: Error| {
            settings.invalid("sso_region", &error.message(), &error.hint())
        })?;
        let mut portal = Self::new(cx, config, selected, session, start_url, region)?;
        let scopes = settings.merged.get("sso_registration_scopes");
        let scopes = scopes.unwrap_or_default().split(',').map(str::trim);
        let scopes: Vec<_> = scopes.filter(|it| !it.is_empty()).map(Into::into).collect();
        if session.is_some() && !scopes.is_empty() {
            portal.scopes = scopes;
        }
        Ok(portal)
    }

    pub(super) fn new(
        cx: &Context,
        config: &Config,
        selected: &Profile,
        session: Option<&str>,
        start_url: &str,
        region: Region,
    ) -> Result<Self> {
        // Ids and hints show the address.
        if Url::parse(start_url).is_ok_and(|url| url.password().is_some()) {
            let hint = "remove it; the address looks like https://example.awsapps.com/start";
            return Err(Error::unusable("sso_start_url has a password in it", hint));
        }
        let [flag, value] = match session {
            Some(name) => ["--sso-session", name],
            None => ["--start-url", start_url],
        };
        Ok(Self {
            name: session.map_or(Name::StartUrl, |name| Name::Session(name.to_owned())),
            start_url: start_url.to_owned(),
            region,
            scopes: session.iter().map(|_| DEFAULT_SCOPE.into()).collect(),
            endpoint: Endpoint::resolve(cx, config, selected, PORTAL)?,
            oidc: Endpoint::resolve(cx, config, selected, OIDC)?,
            file: TokenFile::new(cx, &directory(cx)?, &sha1(value), [flag, value]),
        })
    }

    /// Whether this is the portal at that address and in that region.
    pub(super) fn is_at(&self, start_url: &StartUrl, region: &Region) -> bool {
        self.start_url == start_url.as_str() && self.region == *region
    }

    pub(super) fn stored_files(cx: &Context) -> Result<Vec<TokenFile>> {
        Ok(TokenFile::all_in(&directory(cx)?, 40))
    }

    pub(super) fn stored(
        cx: &Context,
        config: &Config,
        selected: &Profile,
        file: TokenFile,
    ) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Origin {
            start_url: String,
            region: String,
        }
        let origin: Origin = file.parse(file.text(cx)?.as_deref())?;
        let (url, region) = (&origin.start_url, origin.region.parse()?);
        let mut sessions = config.sso_session_names();
        let name = match sessions.find(|name| sha1(name) == file.stem()) {
            Some(name) => Name::Session(name),
            None if sha1(url) == file.stem() => Name::StartUrl,
            None => Name::Unknown,
        };
        Ok(Self {
            name,
            file,
            ..Self::new(cx, config, selected, None, url, region)?
        })
    }
}

impl fmt::Display for Portal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Name::Session(name) => write!(f, "sso-session/{name}"),
            Name::StartUrl => write!(f, "sso/{}", self.start_url),
            Name::Unknown => write!(f, "sso/{} ({:.8})", self.start_url, self.file.stem()),
        }
    }
}

fn directory(cx: &Context) -> Result<PathBuf> {
    expand_path(cx.env, "~/.aws/sso/cache")
}

fn sha1(name: &str) -> String {
    hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, name.as_bytes()))
}

fn how_to_add(config: &Config, name: &str) -> String {
    let session = kubecred_core::text::shell_word(name);
    let add = format!(
        "add it with `kubecred eks login --sso-session {session} --start-url URL --sso-region \
         REGION`"
    );
    config.near_miss("sso-session", name).unwrap_or(add)
}

/// The profile with the settings of its `[sso-session]`, which must agree with its own.
fn with_session<'a>(config: &Config<'a>, profile: &Profile<'a>, name: &str) -> Result<Profile<'a>> {
    let session = config.named_section("sso-session", name)?.ok_or_else(|| {
        let problem = format!("sso_session names {name:?}, which does not exist");
        profile.invalid("sso_session", &problem, &how_to_add(config, name))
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
