//! Signing in with a user name and a password, on both generations of Rancher's login API.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use kubecred_core::cache::{Fetched, Key};
use kubecred_core::http::{Method, StatusCode};
use kubecred_core::{Context, Error, ErrorKind, Expiring, Identity, Result, Secret, Token, after};
use serde_json::{Value, json};

use crate::PROVIDER;
use crate::address::{Target, is_cluster_id};
use crate::api::{Api, Record, items};
use crate::api_key::ApiKey;
use crate::liveness::{self, ANY_CLUSTER};

/// For a token whose end the server does not give: Rancher's default for this kind.
const ASSUMED_LIFE: Duration = Duration::from_hours(30 * 24);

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

    fn id(self) -> String {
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
    /// `None` if the server is to have only one.
    pub provider: Option<AuthProvider>,
}

impl PasswordLogin {
    /// `None` if no source is named and the default one is empty.
    pub(crate) fn read_password(&self, cx: &Context, target: &Target) -> Result<Option<Secret>> {
        let (password, origin) = match &self.password {
            PasswordSource::Unnamed if target.variables_belong_to.is_some() => return Ok(None),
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

    /// Makes a new token on the server, scoped to `cluster` if that gives an id or a display name.
    pub(crate) fn sign_in(
        &self,
        cx: &Context,
        api: &Api,
        password: &Secret,
        cluster: Option<&str>,
    ) -> Result<(ApiKey, Record)> {
        let scope = match cluster {
            // Only a token that is not scoped can look a name up, so one is made for that alone.
            Some(name) if !is_cluster_id(name) => {
                let (key, _) = self.create_token(cx, api, password, None)?;
                let id = api.cluster_id(cx, &key, name);
                if !api.delete(cx, &key).unwrap_or(false) {
                    cx.person().inspect(|person| {
                        person.tell(&format!("the token {} could not be deleted", key.name));
                    });
                }
                Some(id?)
            }
            id => id.map(str::to_owned),
        };
        let (key, record) = self.create_token(cx, api, password, scope.as_deref())?;
        Ok((key, Record { scope, ..record }))
    }

    fn create_token(
        &self,
        cx: &Context,
        api: &Api,
        password: &Secret,
        scope: Option<&str>,
    ) -> Result<(ApiKey, Record)> {
        let server = &api.server;
        let mut offer = api.call(
            cx,
            &Method::GET,
            &server.url(&["v1-public", "authproviders"])?,
            None,
            None,
        )?;
        // Before 2.13 the path is unknown, which some servers answer with 401.
        let is_old = [StatusCode::NOT_FOUND, StatusCode::UNAUTHORIZED].contains(&offer.status());
        if is_old {
            offer = api.call(
                cx,
                &Method::GET,
                &server.url(&["v3-public", "authProviders"])?,
                None,
                None,
            )?;
        }
        let provider = self.choose(api, &api.json(&offer)?)?;
        let mut url = server.url(&["v1-public", "login"])?;
        if is_old {
            url = server.url(&["v3-public", &format!("{}s", provider.0), &provider.id()])?;
            url.set_query(Some("action=login"));
        }
        let body = json!({
            "type": provider.0,
            "responseType": scope.map_or("kubeconfig".to_owned(), |id| format!("kubeconfig_{id}")),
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
                let json = api.json(&reply)?;
                let key = ApiKey::parse(
                    json.get("token")
                        .and_then(Value::as_str)
                        .unwrap_or_default(),
                    "it",
                );
                // Not every server gives the user's id here, so the name stands for it.
                let record = Record {
                    user: Some(format!("{} ({})", self.user, provider.id())),
                    ..Record::of(&json)
                };
                return Ok((
                    key.map_err(|error| api.service.bad_reply(&error.message()))?,
                    record,
                ));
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
    fn choose(&self, api: &Api, offer: &Value) -> Result<AuthProvider> {
        let is_offered = |it: &AuthProvider| {
            items(offer).any(|item| item.get("type").is_some_and(|kind| kind == it.0))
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

/// A user who signs in without being asked, and again whenever the token ends.
pub(crate) struct Unattended {
    pub(crate) login: PasswordLogin,
    pub(crate) password: Secret,
    pub(crate) api: Api,
    pub(crate) scope: Option<String>,
}

impl Unattended {
    fn session(&self, cx: &Context) -> Result<Token> {
        let key = Key::of(PROVIDER, "password")
            .with("server", self.api.server.to_string())
            .with("user", &self.login.user)
            .with_password(cx, &self.password)
            .with_optional("provider", self.login.provider.map(AuthProvider::id))
            .with_optional("scope", self.scope.as_ref())
            .describing(self);
        cx.cached_token(&key, |cx| {
            let (key, record) =
                self.login
                    .sign_in(cx, &self.api, &self.password, self.scope.as_deref())?;
            Ok(Fetched::Store(Token {
                value: key.bearer,
                expires_at: record
                    .expires_at
                    .unwrap_or_else(|| after(cx.now(), ASSUMED_LIFE)),
            }))
        })
    }

    fn checked(&self, cx: &Context, session: &Token) -> Result<Token> {
        let key = ApiKey::parse(session.value.expose(), "the cached session")?;
        // A token that is scoped by a display name has no id here to be checked with.
        let cluster = self.scope.as_deref().unwrap_or(ANY_CLUSTER);
        if is_cluster_id(cluster) {
            liveness::check(cx, &self.api, &key, cluster)?;
        }
        Ok(liveness::token(cx, &key, Some(session.expires_at)))
    }
}

impl Identity for Unattended {
    fn token(&self, cx: &Context) -> Result<Token> {
        let session = self.session(cx)?;
        match self.checked(cx, &session) {
            Err(error) if error.kind() == ErrorKind::Refused => {}
            outcome => return outcome,
        }
        // Of a crowd that holds one dead token, one replaces it.
        let replacement = Key::of(PROVIDER, "replaced")
            .with_secret("token", &session.value)
            .describing(format_args!("the replacement of a dead token of {self}"));
        cx.cached(&replacement, |cx| {
            let mut afresh = cx.clone();
            afresh.cache.refresh = true;
            self.session(&afresh)?;
            Ok(Fetched::Store(Expiring {
                value: (),
                expires_at: after(cx.now(), Duration::from_hours(1)),
            }))
        })?;
        self.checked(cx, &self.session(cx)?)
    }
}

impl fmt::Display for Unattended {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "user {} on {}", self.login.user, self.api.server)
    }
}
