//! Signing in with a user name and a password, on both generations of Rancher's login API.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use kubecred_core::http::{Method, StatusCode};
use kubecred_core::{Context, Error, Result, Secret};
use serde_json::{Value, json};

use crate::address::Target;
use crate::api::{Api, items};
use crate::session::Session;

/// The lifetime to assume if the server gives no expiry: Rancher's default for such tokens.
pub(crate) const ASSUMED_LIFETIME: Duration = Duration::from_hours(30 * 24);

/// A kind of account that has a password, by Rancher's name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AuthProvider(&'static str);

impl AuthProvider {
    const ALL: [Self; 4] = [
        Self("localProvider"),
        Self("openLdapProvider"),
        Self("freeIpaProvider"),
        Self("activeDirectoryProvider"),
    ];

    pub(crate) fn id(self) -> String {
        self.0.trim_end_matches("Provider").to_lowercase()
    }

    fn list(providers: &[Self]) -> String {
        providers
            .iter()
            .map(|it| it.id())
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl FromStr for AuthProvider {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_named =
            |it: &Self| it.0.eq_ignore_ascii_case(text) || it.id().eq_ignore_ascii_case(text);
        Self::ALL.into_iter().find(is_named).ok_or_else(|| {
            let hint = format!(
                "use one of {}; with single sign-on, use an API key",
                Self::list(&Self::ALL)
            );
            Error::usage("--auth-provider is not one that takes a password", hint)
        })
    }
}

#[derive(Clone, Debug)]
pub enum PasswordSource {
    File(PathBuf),
    Variable(String),
    /// `RANCHER_PASSWORD`.
    Unnamed,
}

#[derive(Clone, Debug)]
pub struct PasswordLogin {
    pub user: String,
    pub password: PasswordSource,
    /// `None` means the only one that the server offers.
    pub provider: Option<AuthProvider>,
}

impl PasswordLogin {
    /// `None` if no source is named and the default one is empty.
    pub(crate) fn read_password(&self, cx: &Context, target: &Target) -> Result<Option<Secret>> {
        let (password, origin) = match &self.password {
            PasswordSource::Unnamed if target.other_server_in_env.is_some() => return Ok(None),
            PasswordSource::Unnamed => return cx.env.password("RANCHER_PASSWORD"),
            PasswordSource::Variable(name) => (
                cx.env.password(name)?,
                "the variable that --password-env names is unset or",
            ),
            PasswordSource::File(path) => {
                let path = cx.env.expand_home(path);
                // The error leaves the path out, in case it is the password itself.
                let text = cx
                    .read_text_if_present("the password file", &path)?
                    .unwrap_or_default();
                let line = text.lines().next().filter(|line| !line.is_empty());
                (
                    line.map(Secret::from),
                    "the file that --password-file names is missing or",
                )
            }
        };
        let hint = "give the name of the file or variable, and put the password in it";
        password
            .map(Some)
            .ok_or_else(|| Error::unusable(format!("{origin} empty"), hint))
    }

    /// Makes a new token on the server. The password is sent once.
    pub(crate) fn sign_in(&self, cx: &Context, api: &Api, password: &Secret) -> Result<Session> {
        let server = &api.server;
        let mut providers = api.get(cx, &server.url(&["v1-public", "authproviders"])?, None)?;
        // Before 2.13 the path is unknown, which some servers answer with 401.
        let is_old =
            [StatusCode::NOT_FOUND, StatusCode::UNAUTHORIZED].contains(&providers.status());
        if is_old {
            providers = api.get(cx, &server.url(&["v3-public", "authProviders"])?, None)?;
        }
        let provider = self.choose(api, &api.json(&providers)?)?;
        let mut url = server.url(&["v1-public", "login"])?;
        if is_old {
            url = server.url(&["v3-public", &format!("{}s", provider.0), &provider.id()])?;
            url.set_query(Some("action=login"));
        }
        let body = json!({
            "type": provider.0,
            "responseType": "kubeconfig",
            "username": self.user,
            "password": password.expose(),
        });
        // Not retried: an attempt that seemed to fail may have left a token.
        let reply = api.send(cx, &Method::POST, &url, None, Some(&body))?;
        let hint = match reply.status() {
            StatusCode::UNAUTHORIZED => format!(
                "check the user name and password; with single sign-on, {}",
                server.new_key_hint()
            ),
            StatusCode::FORBIDDEN => {
                "the user is disabled or may not sign in; ask an administrator".to_owned()
            }
            _ => {
                let (key, mut info) = api.new_key(&reply)?;
                // Not every server gives the user's id here, so the user name is stored in its
                // place.
                info.user = Some(format!("{} ({})", self.user, provider.id()));
                return Ok(Session { key, info });
            }
        };
        let message = format!(
            "{server} refused the {} user {} ({})",
            provider.id(),
            self.user,
            reply.status()
        );
        Err(Error::refused(message, hint))
    }

    /// One name can be two people in two directories, so a choice is never guessed.
    fn choose(&self, api: &Api, providers: &Value) -> Result<AuthProvider> {
        let is_offered = |it: &AuthProvider| {
            items(providers).any(|item| item.get("type").is_some_and(|kind| kind == it.0))
        };
        let offered: Vec<_> = AuthProvider::ALL.into_iter().filter(is_offered).collect();
        let (server, list) = (&api.server, AuthProvider::list(&offered));
        match (self.provider, offered.as_slice()) {
            (_, []) => Err(Error::unusable(
                format!("{server} offers only single sign-on"),
                server.new_key_hint(),
            )),
            (Some(provider), _) if offered.contains(&provider) => Ok(provider),
            (None, [only]) => Ok(*only),
            _ => Err(Error::unusable(
                format!("{server} has these kinds of account: {list}"),
                "choose one with --auth-provider",
            )),
        }
    }
}
