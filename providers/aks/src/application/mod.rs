//! A service principal, which signs in as itself.

mod certificate;
mod issuer;
mod sdk;

use std::fmt;

use kubecred_core::cache::{Fetched, KeyBuilder, Renewal};
use kubecred_core::{Context, Error, Expiring, Identity, Result, Secret, Token, jwt};
use kubecred_oauth::{ClientCredential, Grant};

use self::certificate::CertificateFile;
pub(crate) use self::issuer::Issuer;
use crate::entra::refused;
use crate::target::{AccessToken, Target};
use crate::{Credentials, Format};

pub(crate) struct Application {
    pub(crate) target: Target,
    pub(crate) proof: Proof,
}

/// How an application shows that it is itself.
pub(crate) enum Proof {
    Secret(Secret),
    Certificate(CertificateFile),
    /// Another issuer's token, in hand.
    Federated(Secret),
    /// Another issuer's token, to be asked for each time, as it lasts only minutes.
    Issued(Box<Issuer>),
}

impl Proof {
    /// A certificate, or else a secret.
    pub(crate) fn own(cx: &Context, credentials: &Credentials) -> Result<Option<Self>> {
        Ok(match &credentials.certificate {
            Some(source) => {
                let password = credentials.certificate_password.clone();
                Some(Self::Certificate(CertificateFile::read(
                    cx, source, password,
                )?))
            }
            None => credentials.secret.clone().map(Self::Secret),
        })
    }

    pub(crate) fn federated(cx: &Context, credentials: &Credentials) -> Result<Option<Self>> {
        let path = match (
            &credentials.federated_token,
            &credentials.federated_token_file,
        ) {
            (Some(token), _) => return Ok(Some(Self::Federated(token.clone()))),
            (None, Some(path)) => cx.env.expand_home(path),
            (None, None) => {
                return Ok(Issuer::github(cx.env, credentials)?.map(|it| Self::Issued(it.into())));
            }
        };
        match cx.read_text("the federated token file", &path)?.trim() {
            "" => Err(Error::unusable(
                format!("the federated token file {} is empty", path.display()),
                "check the step or the volume that writes it",
            )),
            token => Ok(Some(Self::Federated(token.into()))),
        }
    }

    fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        match self {
            Self::Secret(secret) => key.with_secret("secret", secret),
            Self::Certificate(file) => file.add_to(key),
            Self::Federated(token) => key.with_secret("federated token", token),
            Self::Issued(issuer) => issuer.add_to(key),
        }
    }
}

impl Application {
    fn fetch(&self, cx: &Context) -> Result<Expiring<AccessToken>> {
        let target = &self.target;
        let credential = match &self.proof {
            Proof::Secret(secret) => ClientCredential::Secret(secret.clone()),
            Proof::Certificate(file) => {
                ClientCredential::Assertion(file.assertion(target, cx.now())?)
            }
            Proof::Federated(token) => ClientCredential::Assertion(token.clone()),
            Proof::Issued(issuer) => ClientCredential::Assertion(issuer.ask(cx)?),
        };
        // azure_identity supports neither the v1 endpoint nor proof of possession.
        let token = if target.format == Format::Bearer {
            sdk::token(cx, target, &credential).map(|token| token.map(AccessToken::bearer))
        } else {
            let outcome = target.request_token(cx, &Grant::ClientCredentials(&credential));
            outcome.and_then(|tokens| Ok(tokens.map_err(|it| refused(&it))?.access))
        };
        let (ClientCredential::Secret(secret) | ClientCredential::Assertion(secret)) = &credential;
        token.map_err(|error| error.masking(secret))
    }
}

impl Identity for Application {
    fn token(&self, cx: &Context) -> Result<Token> {
        let renewal = match &self.proof {
            // A CI job's token lasts minutes, and the access token that it earned an hour.
            Proof::Federated(token) if jwt::expiry(token).is_some_and(|end| end <= cx.now()) => {
                Renewal::Impossible
            }
            _ => Renewal::AlsoWhenRejected,
        };
        let key = self.proof.add_to(self.target.key("application"));
        let key = key.describing(self).renewal(renewal);
        let token = cx.cached(&key, |cx| self.fetch(cx).map(Fetched::Store))?;
        self.target.finish(cx, token)
    }
}

impl fmt::Display for Application {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "application {} {}", self.target.client_id, self.target)
    }
}
