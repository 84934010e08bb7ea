//! What a client sends to say who it is.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::http::{self, ClientCertificate};
use kubecred_core::{Context, Error, Result, Secret};

use super::user::Impersonation;
use super::{Entry, User};

#[derive(Default)]
pub(crate) struct Credential {
    pub(crate) token: Option<Secret>,
    /// A user name and a password.
    pub(crate) basic: Option<(String, Secret)>,
    pub(crate) certificate: Option<ClientCertificate>,
    pub(crate) impersonation: Vec<Impersonation>,
}

impl Entry<User> {
    /// What kubectl sends for this user without running its plugin.
    pub(crate) fn static_credential(&self, cx: &Context) -> Result<Credential> {
        let from_file = (self.token_file.as_ref())
            .map(|path| Ok::<_, Error>(cx.read_text("the tokenFile", path)?.trim().into()));
        let written =
            (self.token.clone()).or_else(|| self.auth_provider.as_ref()?.setting("id-token"));
        let token = match from_file {
            Some(Err(_)) if written.is_some() => written,
            from_file => from_file.transpose()?.or(written),
        };
        let password = self.password.clone().unwrap_or_else(|| "".into());
        let basic = self.username.clone().map(|name| (name, password));
        if basic.is_some() && token.is_some() {
            let message = format!(
                "the user {} has both a token and a username, which kubectl refuses",
                self.name
            );
            let hint = "keep only the one that this cluster should get";
            return Err(Error::unusable(message, hint));
        }
        // kubectl does not look at a key that has no certificate.
        let certificate = match self.certificate.load(cx)? {
            None => None,
            chain => client_certificate(chain, self.key.load(cx)?)?,
        };
        Ok(Credential {
            token,
            basic,
            certificate,
            impersonation: self.impersonation.clone(),
        })
    }
}

impl Credential {
    pub(crate) fn is_empty(&self) -> bool {
        self.token.is_none() && self.basic.is_none() && self.certificate.is_none()
    }

    /// In a few words, like "a token and a client certificate".
    pub(crate) fn kinds(&self) -> String {
        let kinds = [
            self.certificate.as_ref().map(|_| "a client certificate"),
            self.token.as_ref().map(|_| "a token"),
            self.basic.as_ref().map(|_| "a user name and password"),
        ];
        kinds
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" and ")
    }

    pub(crate) fn headers(&self) -> Vec<(String, Secret)> {
        let bearer = (self.token.as_ref()).map(|token| format!("Bearer {}", token.expose()));
        let basic = self
            .basic_text()
            .map(|text| format!("Basic {}", text.expose()));
        let own = bearer
            .or(basic)
            .map(|value| ("authorization".to_owned(), value));
        let others = (self.impersonation.iter()).map(|it| (it.header.clone(), it.value.clone()));
        (own.into_iter().chain(others))
            .map(|(name, value)| (name, value.into()))
            .collect()
    }

    fn basic_text(&self) -> Option<Secret> {
        let (name, password) = self.basic.as_ref()?;
        Some(
            STANDARD
                .encode(format!("{name}:{}", password.expose()))
                .into(),
        )
    }

    /// Servers and proxies quote requests in their errors.
    pub(crate) fn mask_in(&self, text: &str) -> String {
        // A shorter one would also match the words and the JSON around it.
        const SHORTEST: usize = 8;
        let password = self.basic.as_ref().map(|(_, password)| password.clone());
        let half = (self.token.as_ref()).and_then(|it| Some(it.expose().split_once(':')?.1.into()));
        ([self.token.clone(), half, self.basic_text(), password]
            .into_iter()
            .flatten())
        .filter(|secret| secret.expose().len() >= SHORTEST)
        .fold(text.to_owned(), |text, secret| secret.mask_in(&text))
    }
}

/// A key alone is ignored, but a certificate alone is an error.
pub(crate) fn client_certificate(
    chain: Option<String>,
    key: Option<String>,
) -> Result<Option<ClientCertificate>> {
    match (chain, key) {
        (None, _) => Ok(None),
        (Some(chain), Some(key)) if !http::certificates_in(&chain).is_empty() => {
            Ok(Some(ClientCertificate {
                chain,
                key: key.into(),
            }))
        }
        _ => Err(Error::unusable(
            "the client certificate is not in PEM, or has no key beside it",
            "give both, or remove both",
        )),
    }
}
