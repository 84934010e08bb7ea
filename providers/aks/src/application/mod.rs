//! A service principal, which signs in with the client credentials grant.

mod certificate;
mod issuer;
mod sdk;

use std::fmt;

use kubecred_core::cache::{Fetched, KeyBuilder, Renewal};
use kubecred_core::{
    Context, Error, Expiring, Identity, Inspection, Result, Secret, State, Token, jwt,
};
use kubecred_oauth::{ClientCredential, Grant};

use self::certificate::CertificateFile;
pub(crate) use self::issuer::Issuer;
use crate::entra::refused;
use crate::request::{Inspect, unattended};
use crate::target::{AccessToken, Target};
use crate::{Credentials, Format};

pub(crate) struct Application {
    pub(crate) target: Target,
    pub(crate) source: CredentialSource,
}

/// Where an application's secret or assertion comes from.
pub(crate) enum CredentialSource {
    Secret(Secret),
    Certificate(CertificateFile),
    /// Another issuer's token, from a file or a variable.
    Federated(Secret),
    /// Another issuer's token, requested for each exchange because it lasts only minutes.
    Issued(Box<Issuer>),
}

impl CredentialSource {
    /// A certificate, or else a secret.
    pub(crate) fn secret_or_certificate(
        cx: &Context,
        credentials: &Credentials,
    ) -> Result<Option<Self>> {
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
        let given = credentials.federated_token.as_ref();
        let path = match (given, &credentials.federated_token_file) {
            (_, Some(path)) => cx.env.expand_home(path),
            (Some(token), None) => return Ok(Some(Self::Federated(token.clone()))),
            (None, None) => {
                return Ok(Issuer::github(cx.env, credentials)?.map(|it| Self::Issued(it.into())));
            }
        };
        let what = "the federated token file";
        let key = format!("{what} {}", path.display());
        match cx.memoized(&key, || cx.read_text(what, &path))?.trim() {
            "" => Err(Error::unusable(
                format!("the federated token file {} is empty", path.display()),
                "check the step or the volume that writes it",
            )),
            token if given.is_some_and(|given| given.expose() != token) => Err(Error::unusable(
                format!(
                    "ARM_OIDC_TOKEN differs from the token in {}",
                    path.display()
                ),
                "give only one of them",
            )),
            token => Ok(Some(Self::Federated(token.into()))),
        }
    }

    fn has_expired(&self, cx: &Context) -> bool {
        matches!(self, Self::Federated(token) if jwt::expiry(token).is_some_and(|end| end <= cx.now()))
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
        let credential = match &self.source {
            CredentialSource::Secret(secret) => ClientCredential::Secret(secret.clone()),
            CredentialSource::Certificate(file) => {
                ClientCredential::Assertion(file.assertion(target, cx.now())?)
            }
            CredentialSource::Federated(token) => ClientCredential::Assertion(token.clone()),
            CredentialSource::Issued(issuer) => ClientCredential::Assertion(issuer.ask(cx)?),
        };
        // azure_identity supports neither the v1 endpoint, nor AD FS, nor proof of possession.
        let token = if target.format == Format::Bearer && !target.tenant.is_adfs() {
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
        // A CI job's token expires in minutes, so the cached access token must outlive it.
        let renewal = if self.source.has_expired(cx) {
            Renewal::Impossible
        } else {
            Renewal::AlsoWhenRejected
        };
        let key = self.source.add_to(self.target.key("application"));
        let key = key.describing(self).renewal(renewal);
        let token = cx.cached(&key, |cx| self.fetch(cx).map(Fetched::Store))?;
        self.target.finish(cx, token)
    }
}

impl Inspect for Application {
    fn inspect(self: Box<Self>, cx: &Context) -> Result<Inspection> {
        // An access token may still be cached, and no person could help.
        let state = if self.source.has_expired(cx) {
            State::Unknown
        } else {
            State::Ready { until: None }
        };
        Ok(unattended(&self, state))
    }
}

impl fmt::Display for Application {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "application {} {}", self.target.client_id, self.target)
    }
}
