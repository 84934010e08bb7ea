//! A service principal, which signs in as itself.

mod certificate;
mod issuer;
mod sdk;

use std::fmt;

use kubecred_core::cache::{Fetched, Key, KeyBuilder, Renewal};
use kubecred_core::{Context, Error, Expiring, Identity, Result, Secret, Token, jwt};

use self::certificate::CertificateFile;
pub(crate) use self::issuer::Issuer;
use crate::entra::{Client, Refusal};
use crate::target::{For, Grant, Target};
use crate::{Credentials, Format, PROVIDER};

pub(crate) struct Application {
    pub(crate) client: Client,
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

/// A proof, ready to send.
enum Presented {
    Secret(Secret),
    Assertion(Secret),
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
    fn fetch(&self, cx: &Context) -> Result<Expiring<Grant>> {
        let Self {
            client,
            target,
            proof,
        } = self;
        let presented = match proof {
            Proof::Secret(secret) => Presented::Secret(secret.clone()),
            Proof::Certificate(file) => Presented::Assertion(file.assertion(
                &client.id,
                &target.url(client, "token"),
                cx.now(),
            )?),
            Proof::Federated(token) => Presented::Assertion(token.clone()),
            Proof::Issued(issuer) => Presented::Assertion(issuer.ask(cx)?),
        };
        let grant = if target.format == Format::Bearer {
            sdk::token(cx, client, &target.server, &presented).map(|token| token.map(Grant::bearer))
        } else {
            self.ask_without_the_sdk(cx, &presented)
        };
        let (Presented::Secret(secret) | Presented::Assertion(secret)) = &presented;
        grant.map_err(|error| error.masking(secret))
    }

    /// azure_identity knows neither the v1 endpoint nor proof of possession.
    fn ask_without_the_sdk(&self, cx: &Context, presented: &Presented) -> Result<Expiring<Grant>> {
        let mut fields = vec![("grant_type", "client_credentials")];
        match presented {
            Presented::Secret(secret) => fields.push(("client_secret", secret.expose())),
            Presented::Assertion(assertion) => fields.extend([
                (
                    "client_assertion_type",
                    "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
                ),
                ("client_assertion", assertion.expose()),
            ]),
        }
        let issued = self
            .target
            .ask(cx, &self.client, For::Application, &fields)?;
        Ok(issued.map_err(Refusal::into_error)?.grant)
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
        let key = self
            .target
            .add_to(self.client.add_to(Key::of(PROVIDER, "application")));
        let key = self.proof.add_to(key).describing(self).renewal(renewal);
        let grant = cx.cached(&key, |cx| self.fetch(cx).map(Fetched::Store))?;
        self.target.finish(cx, grant)
    }
}

impl fmt::Display for Application {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Client { tenant, id, .. } = &self.client;
        write!(
            f,
            "application {id} in tenant {tenant}, for {}",
            self.target.server
        )
    }
}
