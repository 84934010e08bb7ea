//! The kinds of default credentials.

use std::fmt;

use kubecred_core::cache::KeyBuilder;
use kubecred_core::{Context, Result, Secret, Token};

use super::external::ExternalAccount;
use super::impersonation::TokenRequest;
use super::metadata::Metadata;
use super::service_account::ServiceAccount;
use super::user::User;
use crate::{Account, token};

pub(super) const TOKEN_VARIABLE: &str = "GOOGLE_OAUTH_ACCESS_TOKEN";

pub(crate) enum Credentials {
    AccessToken(Secret),
    Key(Box<ServiceAccount>),
    User(User),
    External(Box<ExternalAccount>),
    Impersonated {
        source: Box<Credentials>,
        request: TokenRequest,
    },
    Metadata(Metadata),
}

impl Credentials {
    /// The account's email address, if local evidence shows it.
    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Key(key) => Some(&key.email),
            Self::User(user) => user.account.as_deref(),
            Self::Impersonated { request, .. } => Some(request.target()),
            Self::Metadata(metadata) => metadata.account.as_ref().map(Account::as_str),
            Self::AccessToken(_) | Self::External(_) => None,
        }
    }

    /// What earns the first token, before any impersonation.
    fn root(&self) -> &Self {
        match self {
            Self::Impersonated { source, .. } => source.root(),
            other => other,
        }
    }

    pub(super) fn is_a_key(&self) -> bool {
        matches!(self.root(), Self::Key(_))
    }

    pub(crate) fn is_a_persons(&self) -> bool {
        matches!(self.root(), Self::User(_))
    }

    /// Whether the file and what [`Self::add_to`] adds determine the identity.
    pub(crate) fn is_visible(&self) -> bool {
        match self {
            Self::AccessToken(_) | Self::Key(_) | Self::User(_) => true,
            Self::External(external) => external.is_visible(),
            Self::Impersonated { source, .. } => source.is_visible(),
            Self::Metadata(_) => false,
        }
    }

    /// Adds the inputs that are not in the credentials file.
    pub(crate) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        match self {
            Self::AccessToken(token) => key.with_secret("token", token),
            Self::Key(own) => key.with("url", own.token_url.as_str()),
            Self::User(User { token_url: url, .. }) | Self::Metadata(Metadata { url, .. }) => {
                key.with("url", url.as_str())
            }
            Self::External(external) => external.add_to(key),
            Self::Impersonated { source, .. } => source.add_to(key),
        }
    }

    pub(super) fn fetch(&self, cx: &Context) -> Result<Token> {
        match self {
            Self::AccessToken(token) => token::given(cx, TOKEN_VARIABLE, token),
            Self::Key(key) => key.fetch(cx),
            Self::User(user) => user.fetch(cx),
            Self::External(external) => external.fetch(cx),
            Self::Impersonated { source, request } => request.send(cx, &source.fetch(cx)?.value),
            Self::Metadata(metadata) => metadata.fetch(cx),
        }
    }
}

impl fmt::Display for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.name()) {
            (Self::Impersonated { source, request }, _) => {
                write!(f, "{}, impersonated by {source}", request.target())
            }
            (Self::AccessToken(_), _) => f.write_str("the token"),
            (Self::Key(key), _) => write!(f, "the key of {}", key.email),
            (Self::User(_), Some(name)) => write!(f, "the sign-in of {name}"),
            (Self::User(_), None) => f.write_str("a person's sign-in"),
            (Self::External(_), _) => f.write_str("the federated identity"),
            (Self::Metadata(_), Some(name)) => write!(f, "this machine's service account {name}"),
            (Self::Metadata(_), None) => f.write_str("this machine's service account"),
        }
    }
}
