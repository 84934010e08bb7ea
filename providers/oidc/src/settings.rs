//! What a command line says about the provider, the client and the login.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use kubecred_core::Secret;

use crate::SecretSource;

/// A client that is registered with a provider, and what it asks for.
#[derive(Clone, Default)]
pub struct Settings {
    /// Exactly as the provider writes it in its tokens.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<SecretSource>,
    /// All of them, including any `openid`.
    pub scopes: Vec<String>,
    /// For the authorization request. A login without one sends them with its token request.
    pub parameters: Vec<(String, String)>,
    /// For every request to the provider.
    pub headers: Vec<(String, Secret)>,
    /// If there are any, they replace the system's.
    pub authorities: Vec<Authority>,
    pub token: TokenKind,
}

#[derive(Clone)]
pub enum Authority {
    File(PathBuf),
    /// PEM, in base64.
    Data(String),
}

/// Which of the provider's tokens goes to the cluster.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum TokenKind {
    #[default]
    Id,
    Access,
    /// An access token that only the cluster checks, as kubelogin gives for client credentials.
    UnverifiedAccess,
}

#[derive(Clone)]
pub enum Login {
    Person(PersonLogin),
    /// Every call has the password, so no sign-in is kept.
    Password {
        username: String,
        password: SecretSource,
    },
    ClientCredentials,
    /// RFC 8693.
    Exchange(JobToken),
}

/// How a person signs in, and which of the stored sign-ins is theirs.
#[derive(Clone)]
pub struct PersonLogin {
    pub flow: Flow,
    pub browser: Browser,
    pub pkce: PkceUse,
    /// The account that must sign in.
    pub hint: Option<String>,
    /// Keeps this sign-in apart from those that have the same issuer, client and scopes.
    pub name: Option<String>,
    /// Whether to add `offline_access` to the scopes, if the provider lists it.
    pub asks_for_offline_access: bool,
    pub is_stored: bool,
}

#[derive(Clone)]
pub enum Flow {
    /// The browser if there is one, and else a device code if the provider has them.
    Auto,
    Browser,
    /// The person copies the code from the page at this redirect address.
    CopiedCode {
        redirect_uri: String,
    },
    DeviceCode {
        opens_browser: bool,
    },
    /// The person is asked for what is missing.
    Password {
        username: Option<String>,
        password: Option<Secret>,
    },
}

#[derive(Clone)]
pub struct Browser {
    /// The first that is free gets the redirect.
    pub listen_on: Vec<SocketAddr>,
    /// Sent exactly as it is, except that `{port}` stands for the port that was free.
    pub redirect_uri: String,
    /// If not, the address is only shown.
    pub opens: bool,
    pub timeout: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PkceUse {
    Always,
    /// If the provider's discovery document lists S256.
    IfListed,
    Never,
}

/// Where a CI job's token comes from.
#[derive(Clone)]
pub enum JobToken {
    GitHub {
        audience: String,
    },
    Given {
        source: SecretSource,
        /// What the token must be for, if that was said.
        audience: Option<String>,
    },
}

impl Flow {
    pub(crate) fn username(&self) -> Option<&str> {
        match self {
            Self::Password { username, .. } => username.as_deref(),
            _ => None,
        }
    }
}

impl Browser {
    pub const PORT: &str = "{port}";
}

/// kubelogin's addresses, which most clients are already registered with.
impl Default for Browser {
    fn default() -> Self {
        let on_loopback = |port| SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        Self {
            listen_on: [8000, 18000].map(on_loopback).into(),
            redirect_uri: format!("http://localhost:{}", Self::PORT),
            opens: true,
            timeout: None,
        }
    }
}
