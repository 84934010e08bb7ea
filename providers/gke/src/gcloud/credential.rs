//! Which credential gcloud would use. A token or a file comes before any account, even `--account`.

use std::fmt;
use std::path::Path;

use kubecred_core::cache::KeyBuilder;
use kubecred_core::{Context, Result, Secret};

use super::Config;
use crate::Account;
use crate::adc::{Credentials, CredentialsFile, Found};

pub(super) const TOKEN_VARIABLE: &str = "CLOUDSDK_AUTH_ACCESS_TOKEN";

pub(crate) enum Credential {
    TokenVariable(Secret),
    TokenFile(Secret),
    /// `auth/credential_file_override`. It is `None` for a form that only gcloud can use.
    File(CredentialsFile, Option<Box<Credentials>>),
    Account(String),
}

impl Credential {
    /// `None` if nothing local names one. gcloud may then still use the metadata server.
    pub(crate) fn chosen(
        cx: &Context,
        config: &Config,
        account: Option<&Account>,
    ) -> Result<Option<Self>> {
        let properties = &config.properties;
        if let Some(token) = cx.env.exact(TOKEN_VARIABLE)?.filter(|it| !it.is_empty()) {
            return Ok(Some(Self::TokenVariable(token.trim().into())));
        }
        if let Some(path) = &properties.access_token_file {
            let token = cx.read_text("gcloud's auth/access_token_file", Path::new(path))?;
            return Ok(Some(Self::TokenFile(token.trim().into())));
        }
        if let Some(path) = &properties.credential_file_override {
            let what = "gcloud's auth/credential_file_override";
            let file = CredentialsFile::read(cx, what, Path::new(path))?;
            let credentials = file.credentials(cx).ok().map(Box::new);
            return Ok(Some(Self::File(file, credentials)));
        }
        let account = account.map(Account::to_string);
        Ok(account.or(properties.account.clone()).map(Self::Account))
    }

    /// A token does not say whose it is.
    pub(super) fn name(&self) -> Option<&str> {
        match self {
            Self::Account(name) => Some(name),
            Self::File(_, credentials) => credentials.as_ref()?.name(),
            Self::TokenVariable(_) | Self::TokenFile(_) => None,
        }
    }

    /// Whether local evidence shows that both are one identity.
    pub(crate) fn is_the_same_as(&self, found: &Found) -> bool {
        match (self, &found.credentials) {
            (Self::TokenVariable(own) | Self::TokenFile(own), Credentials::AccessToken(other)) => {
                own.expose() == other.expose()
            }
            (Self::File(file, _), _) if found.is_from(file) => true,
            (_, other) => (self.name().zip(other.name()))
                .is_some_and(|(own, other)| own.eq_ignore_ascii_case(other)),
        }
    }

    /// Whether what [`Self::add_to`] adds determines the identity.
    pub(super) fn is_visible(&self) -> bool {
        match self {
            Self::File(_, credentials) => {
                credentials.as_deref().is_some_and(Credentials::is_visible)
            }
            _ => true,
        }
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        match self {
            Self::TokenVariable(token) | Self::TokenFile(token) => key.with_secret("token", token),
            Self::File(file, credentials) => {
                (credentials.iter()).fold(file.add_to(key), |key, it| it.add_to(key))
            }
            Self::Account(name) => key.with("account", name),
        }
    }
}

impl fmt::Display for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.name()) {
            (Self::TokenVariable(_), _) => write!(f, "the token in {TOKEN_VARIABLE}"),
            (Self::TokenFile(_), _) => f.write_str("the token in auth/access_token_file"),
            (Self::File(..), Some(name)) => write!(f, "{name} from auth/credential_file_override"),
            (Self::File(..), None) => f.write_str("the file in auth/credential_file_override"),
            (Self::Account(name), _) => write!(f, "the account {name}"),
        }
    }
}
