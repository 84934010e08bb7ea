//! A server's auth providers, and both generations of its login API.

use std::str::FromStr;

use kubecred_core::http::{Method, StatusCode, Url};
use kubecred_core::{Context, Error, Result};
use serde_json::Value;

use super::Session;
use crate::api::{Api, items};

/// An auth provider that a command line can sign in with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AuthProvider {
    /// Rancher's `type` for it.
    name: &'static str,
    pub(super) protocol: Protocol,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    Password,
    Saml,
    Entra,
}

impl AuthProvider {
    const ALL: [Self; 11] = [
        Self::new("localProvider", Protocol::Password),
        Self::new("openLdapProvider", Protocol::Password),
        Self::new("freeIpaProvider", Protocol::Password),
        Self::new("activeDirectoryProvider", Protocol::Password),
        Self::new("adfsProvider", Protocol::Saml),
        Self::new("keyCloakProvider", Protocol::Saml),
        Self::new("oktaProvider", Protocol::Saml),
        Self::new("pingProvider", Protocol::Saml),
        Self::new("shibbolethProvider", Protocol::Saml),
        Self::new("genericSAMLProvider", Protocol::Saml),
        Self::new("azureADProvider", Protocol::Entra),
    ];

    const fn new(name: &'static str, protocol: Protocol) -> Self {
        Self { name, protocol }
    }

    fn of_type(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.name == name)
    }

    pub(crate) fn id(self) -> String {
        id_of(self.name)
    }

    pub fn takes_a_password(self) -> bool {
        self.protocol == Protocol::Password
    }

    pub(super) fn list(providers: &[Self]) -> String {
        let ids: Vec<_> = providers.iter().map(|it| it.id()).collect();
        ids.join(", ")
    }
}

fn id_of(name: &str) -> String {
    name.trim_end_matches("Provider").to_lowercase()
}

impl FromStr for AuthProvider {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_named =
            |it: &Self| it.name.eq_ignore_ascii_case(text) || it.id().eq_ignore_ascii_case(text);
        Self::ALL.into_iter().find(is_named).ok_or_else(|| {
            Error::usage(
                "--auth-provider is not one that Rancher lets a command line sign in with",
                format!(
                    "use one of {}; with any other, use an API key",
                    Self::list(&Self::ALL)
                ),
            )
        })
    }
}

/// The part of a server's API that needs no credential.
pub(super) struct LoginApi<'a> {
    pub(super) api: &'a Api,
    /// The id of the cluster to scope a login's token to.
    pub(super) scope: Option<&'a str>,
    /// The server is older than 2.13, and has only `/v3-public`.
    is_old: bool,
    providers: Value,
}

impl<'a> LoginApi<'a> {
    pub(super) fn discover(cx: &Context, api: &'a Api) -> Result<Self> {
        let server = &api.server;
        let mut reply = api.get(cx, &server.url(&["v1-public", "authproviders"])?, None)?;
        // Some old servers answer an unknown path with 401.
        let is_old = [StatusCode::NOT_FOUND, StatusCode::UNAUTHORIZED].contains(&reply.status());
        if is_old {
            reply = api.get(cx, &server.url(&["v3-public", "authProviders"])?, None)?;
        }
        Ok(Self {
            api,
            scope: None,
            is_old,
            providers: api.json(&reply)?,
        })
    }

    fn types(&self) -> impl Iterator<Item = &str> {
        items(&self.providers).filter_map(|item| item.get("type")?.as_str())
    }

    /// The enabled providers that a command line can use.
    pub(super) fn offered(&self) -> Vec<AuthProvider> {
        let is_enabled = |it: &AuthProvider| self.types().any(|name| name == it.name);
        AuthProvider::ALL.into_iter().filter(is_enabled).collect()
    }

    /// An enabled provider that only the dashboard can use, such as GitHub.
    pub(super) fn dashboard_only(&self) -> Option<String> {
        let mut others = (self.types()).filter(|name| AuthProvider::of_type(name).is_none());
        others.next().map(id_of)
    }

    pub(super) fn settings_of(&self, provider: AuthProvider) -> Option<&Value> {
        items(&self.providers).find(|item| item.get("type").is_some_and(|it| it == provider.name))
    }

    /// Where the server leaves the token of a SAML sign-in.
    pub(super) fn auth_token_url(&self, request_id: &str) -> Result<Url> {
        let (root, collection) = if self.is_old {
            ("v3-public", "authTokens")
        } else {
            ("v1-public", "authtokens")
        };
        self.api.server.url(&[root, collection, request_id])
    }

    /// Makes a new token on the server. `who` and `advice` are for the error if it refuses.
    pub(super) fn login(
        &self,
        cx: &Context,
        provider: AuthProvider,
        credentials: &[(&str, &str)],
        who: &str,
        advice: &str,
    ) -> Result<Session> {
        let Self { api, .. } = self;
        let server = &api.server;
        let mut url = server.url(&["v1-public", "login"])?;
        if self.is_old {
            url = server.url(&["v3-public", &format!("{}s", provider.name), &provider.id()])?;
            url.set_query(Some("action=login"));
        }
        let kind = (self.scope).map_or("kubeconfig".to_owned(), |id| format!("kubeconfig_{id}"));
        let fields = [("type", provider.name), ("responseType", &kind)];
        let body = fields.iter().chain(credentials).copied().collect();
        // Not retried: an attempt that seemed to fail may have left a token.
        let reply = api.send(cx, &Method::POST, &url, None, Some(&body))?;
        let hint = match reply.status() {
            StatusCode::UNAUTHORIZED => advice,
            StatusCode::FORBIDDEN => {
                "the user is disabled or may not sign in; ask an administrator"
            }
            _ => {
                let (key, mut info) = api.new_key(&reply)?;
                info.auth_provider = Some(provider);
                return Ok(Session {
                    key,
                    info,
                    password: None,
                });
            }
        };
        let message = format!("{server} refused {who} ({})", reply.status());
        Err(Error::refused(message, hint))
    }
}
