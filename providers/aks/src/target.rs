//! What a token is requested for, and the request to Entra that gets it.

use std::fmt;

use kubecred_core::cache::{Key, KeyBuilder};
use kubecred_core::http::Url;
use kubecred_core::{Context, Error, Expiring, Result, Secret, Token};
use kubecred_oauth::{Client, Grant, Outcome};
use serde::{Deserialize, Serialize};

use crate::entra::{ENTRA, token_in};
use crate::pop::PopKey;
use crate::{PROVIDER, ServerId, Tenant};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Bearer,
    /// From the v1 endpoint, with the `spn:` audience that self-managed integrations expect.
    Legacy,
    /// Bound to a key, and signed on each call for the cluster with this ARM id.
    ProofOfPossession { cluster: String },
}

impl Format {
    /// From `key=value` pairs with commas between them. Only `u` is used.
    pub fn from_pop_claims(claims: &str) -> Result<Self> {
        let pairs: Option<Vec<_>> = claims.split(',').map(|pair| pair.split_once('=')).collect();
        let cluster = pairs
            .into_iter()
            .flatten()
            .rfind(|(key, _)| key.trim() == "u");
        match cluster.map(|(_, value)| value.trim()) {
            None | Some("") => Err(Error::usage(
                "--pop-claims must be key=value pairs, and include u",
                "write it as u=/subscriptions/…, with the cluster's ARM id",
            )),
            Some(cluster) => Ok(Self::ProofOfPossession {
                cluster: cluster.to_owned(),
            }),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bearer => "a bearer token",
            Self::Legacy => "a legacy token",
            Self::ProofOfPossession { .. } => "a proof-of-possession token",
        })
    }
}

/// Which client asks which tenant for a token, for which server, and in which format.
pub(crate) struct Target {
    pub(crate) authority: Url,
    pub(crate) tenant: Tenant,
    pub(crate) client_id: String,
    pub(crate) server: ServerId,
    pub(crate) format: Format,
}

/// What is cached: Entra's token, and the key that it is bound to, if any.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct AccessToken {
    #[serde(serialize_with = "Secret::serialize_exposed")]
    token: Secret,
    key: Option<PopKey>,
}

impl AccessToken {
    pub(crate) fn bearer(token: Secret) -> Self {
        Self { token, key: None }
    }
}

/// A token response that has been checked.
pub(crate) struct Tokens {
    pub(crate) access: Expiring<AccessToken>,
    pub(crate) refresh: Option<Secret>,
    pub(crate) id: Option<Secret>,
}

/// Who the token will stand for. Only a person gets a refresh token and an ID token.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Application,
    Person,
}

impl Target {
    /// Starts a cache key. It has no cluster: one proof-of-possession token serves them all.
    pub(crate) fn key(&self, kind: &str) -> KeyBuilder {
        Key::of(PROVIDER, kind)
            .with("authority", self.authority.as_str())
            .with("tenant", self.tenant.as_str())
            .with("client", &self.client_id)
            .with("server", self.server.resource())
            .with("format", [self.is_legacy(), self.is_pop()].map(u8::from))
    }

    pub(crate) fn is_legacy(&self) -> bool {
        self.format == Format::Legacy
    }

    fn is_pop(&self) -> bool {
        matches!(self.format, Format::ProofOfPossession { .. })
    }

    /// The address of an endpoint such as `token`.
    pub(crate) fn url(&self, endpoint: &str) -> Url {
        let mut url = self.authority.clone();
        let is_unversioned = self.is_legacy() || self.tenant.is_adfs();
        let version = if is_unversioned { "" } else { "v2.0/" };
        url.set_path(&format!("{}/oauth2/{version}{endpoint}", self.tenant));
        url.set_query(self.is_legacy().then_some("api-version=1.0"));
        url
    }

    pub(crate) fn oauth_client(&self, subject: Subject) -> Client {
        let scope = self.server.scope();
        Client {
            service: ENTRA,
            id: self.client_id.clone(),
            token_url: self.url("token"),
            parameters: vec![match subject {
                _ if self.is_legacy() => ("resource", self.server.resource().to_owned()),
                Subject::Application => ("scope", scope),
                Subject::Person => ("scope", scope + " openid offline_access profile"),
            }],
        }
    }

    /// Exchanges `grant` at the token endpoint, and retries transient failures.
    pub(crate) fn request_token(&self, cx: &Context, grant: &Grant) -> Outcome<Tokens> {
        let mut client = self.oauth_client(match grant {
            Grant::ClientCredentials(_) => Subject::Application,
            _ => Subject::Person,
        });
        let key = self.is_pop().then(PopKey::generate).transpose()?;
        if let Some(key) = &key {
            client.parameters.push(("token_type", "pop".to_owned()));
            client.parameters.push(("req_cnf", key.confirmation()?));
        }
        let (asked_at, response) = cx.retry(|| Ok((cx.now(), client.request_token(cx, grant)?)))?;
        let response = match response {
            Ok(response) => response,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let token = token_in(&response, &ENTRA, asked_at)?;
        Ok(Ok(Tokens {
            access: token.map(|token| AccessToken { token, key }),
            refresh: response.refresh(),
            id: response.id_token,
        }))
    }

    /// Turns what was cached into the token to print. This needs no network.
    pub(crate) fn finish(&self, cx: &Context, cached: Expiring<AccessToken>) -> Result<Token> {
        let Expiring { value, expires_at } = cached.with_safety_margin(cx.now());
        let token = Token {
            value: value.token,
            expires_at,
        };
        match (&self.format, value.key) {
            (Format::ProofOfPossession { cluster }, Some(key)) => {
                key.wrap(&token, cluster, cx.now())
            }
            _ => Ok(token),
        }
    }
}

/// The end of a description, such as "user ada@example.com in tenant T, for AKS".
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in tenant {}, for {}", self.tenant, self.server)
    }
}
