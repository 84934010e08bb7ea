//! A client's settings, with its secret and its CAs read.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::cache::{Key, KeyBuilder};
use kubecred_core::http::{self, Reach, Service, Trust};
use kubecred_core::{Context, Error, Result, Secret, text};

use crate::discovery::DISCOVERY_PATH;
use crate::{Authority, PROVIDER, Settings, TokenKind};

#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) settings: Settings,
    pub(crate) secret: Option<Secret>,
    /// PEM. `None` means the system's CAs.
    pub(crate) authority: Option<String>,
}

impl Client {
    pub(crate) fn resolve(cx: &Context, settings: &Settings) -> Result<Self> {
        let secret = settings.client_secret.as_ref();
        Ok(Self {
            secret: (secret.map(|it| it.read(cx, "the client secret"))).transpose()?,
            authority: settings.read_authorities(cx)?,
            settings: settings.clone(),
        })
    }

    pub(crate) fn service(&self) -> Service {
        Service {
            trust: self.authority.clone().map_or(Trust::Default, |text| {
                let origin = "the provider's CA".to_owned();
                Trust::Pem { origin, text }
            }),
            ca_setting: "--certificate-authority",
            ..Service::new("the OpenID provider", Reach::Remote)
        }
    }

    /// Starts the cache key of a token.
    pub(crate) fn key(&self, kind: &str) -> KeyBuilder {
        let key = self.settings.add_to(Key::of(PROVIDER, kind));
        let scopes = self.settings.scopes.iter();
        // The stored sign-in ignores `openid`, but with client credentials it changes the token.
        key.with("openid", [scopes.clone().any(|it| it == "openid").into()])
            .with_optional("secret", self.secret.as_ref().map(Secret::expose))
            .with_optional("authority", self.authority.as_ref())
            .with(
                "token",
                match self.settings.token {
                    TokenKind::Id => "id",
                    TokenKind::Access => "access",
                    TokenKind::UnverifiedAccess => "unverified access",
                },
            )
    }
}

impl Settings {
    /// Fails for an address that cannot be an issuer's. The error does not repeat it.
    pub fn check_issuer(&self) -> Result<()> {
        let url = http::parse_url("the issuer", &self.issuer)?;
        let problem = if url.scheme() == "http" && !http::is_loopback(&url) {
            "is not https://"
        } else if !url.username().is_empty() || url.password().is_some() {
            "has a user name in it"
        } else if url.query().or(url.fragment()).is_some() {
            "has a query or a fragment"
        } else if url.path().ends_with(DISCOVERY_PATH) {
            "is that of the discovery document, which kubecred adds itself"
        } else {
            return Ok(());
        };
        let hint = "give it as the provider writes it in the `iss` of its tokens";
        Err(Error::usage(
            format!("the issuer's address {problem}"),
            hint,
        ))
    }

    /// All of the CAs as one PEM text, if there are any.
    pub fn read_authorities(&self, cx: &Context) -> Result<Option<String>> {
        let read = |authority: &Authority| match authority {
            Authority::File(path) => cx.read_text("the CA file", &cx.env.expand_home(path)),
            Authority::Data(data) => {
                let bytes = STANDARD.decode(data.split_whitespace().collect::<String>());
                bytes.ok().and_then(text::decode).ok_or_else(|| {
                    Error::unusable(
                        "--certificate-authority-data is not PEM in base64",
                        "encode the CA's whole PEM file in base64, on one line",
                    )
                })
            }
        };
        let texts: Vec<_> = self.authorities.iter().map(read).collect::<Result<_>>()?;
        Ok((!texts.is_empty()).then(|| texts.join("\n")))
    }

    /// The scopes that decide what a token says, in order and once each.
    pub(crate) fn significant_scopes(&self) -> Vec<&str> {
        let scopes = self.scopes.iter().map(String::as_str);
        let mut scopes: Vec<_> =
            (scopes.filter(|it| !["openid", "offline_access"].contains(it))).collect();
        scopes.sort_unstable();
        scopes.dedup();
        scopes
    }

    /// Adds all that decides who signs in, and to what. The names of stored files depend on this,
    /// so changing it would sign everyone out.
    pub(crate) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        let mut key = (key.with("issuer", &self.issuer))
            .with("client", &self.client_id)
            .with("scopes", self.significant_scopes().join(" "));
        let mut parameters: Vec<_> = self.parameters.iter().collect();
        parameters.sort();
        for (name, value) in parameters {
            key = key.with("parameter", name).with("value", value);
        }
        // A gateway may choose the tenant by a header.
        for (name, value) in &self.headers {
            key = key.with("header", name).with_secret("value", value);
        }
        key
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings {
            issuer, client_id, ..
        } = &self.settings;
        write!(f, "client {client_id} of {issuer}")
    }
}
