//! What a token is asked for, and the request to Entra that gets one in that form.

use std::fmt;

use kubecred_core::cache::KeyBuilder;
use kubecred_core::http;
use kubecred_core::{Context, Error, Expiring, Result, Secret, Token};
use serde::{Deserialize, Serialize};

use crate::ServerId;
use crate::entra::{Client, ENTRA, Refusal, TokenReply};
use crate::pop::PopKey;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Bearer,
    /// From the v1 endpoint, with the `spn:` audience that self-managed integrations expect.
    Legacy,
    /// Bound to a key, and signed afresh for the cluster with this ARM id.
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

pub(crate) struct Target {
    pub(crate) server: ServerId,
    pub(crate) format: Format,
}

/// What is cached: Entra's token, and the key that it is bound to, if any.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Grant {
    #[serde(serialize_with = "Secret::serialize_exposed")]
    token: Secret,
    key: Option<PopKey>,
}

impl Grant {
    pub(crate) fn bearer(token: Secret) -> Self {
        Self { token, key: None }
    }
}

/// A good answer from the token endpoint.
pub(crate) struct Issued {
    pub(crate) grant: Expiring<Grant>,
    pub(crate) refresh_token: Option<Secret>,
    pub(crate) id_token: Option<Secret>,
}

/// Who a request is made for. Only people get a refresh token and an id token.
#[derive(Clone, Copy)]
pub(crate) enum For {
    Application,
    Person,
}

impl Target {
    /// The cluster is left out: one bound token serves them all.
    pub(crate) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        key.with("server", self.server.resource())
            .with("format", [self.is_legacy(), self.is_pop()].map(u8::from))
    }

    pub(crate) fn is_legacy(&self) -> bool {
        self.format == Format::Legacy
    }

    fn is_pop(&self) -> bool {
        matches!(self.format, Format::ProofOfPossession { .. })
    }

    /// The address of an endpoint such as `token`.
    pub(crate) fn url(&self, client: &Client, endpoint: &str) -> http::Url {
        let mut url = client.authority.clone();
        if self.is_legacy() {
            url.set_path(&format!("{}/oauth2/{endpoint}", client.tenant));
            url.set_query(Some("api-version=1.0"));
        } else {
            url.set_path(&format!("{}/oauth2/v2.0/{endpoint}", client.tenant));
        }
        url
    }

    /// The field that names the server.
    pub(crate) fn scope(&self, who: For) -> (&'static str, String) {
        match who {
            _ if self.is_legacy() => ("resource", self.server.resource().to_owned()),
            For::Application => ("scope", self.server.scope()),
            For::Person => (
                "scope",
                format!("{} openid offline_access profile", self.server.scope()),
            ),
        }
    }

    /// Asks the token endpoint with a grant's own `fields`, and retries what is transient.
    pub(crate) fn ask(
        &self,
        cx: &Context,
        client: &Client,
        who: For,
        fields: &[(&str, &str)],
    ) -> Result<Result<Issued, Refusal>> {
        let key = self.is_pop().then(PopKey::generate).transpose()?;
        let binding = key.as_ref().map(PopKey::confirmation).transpose()?;
        let (scope_field, scope) = self.scope(who);
        let mut common = vec![("client_id", client.id.as_str()), (scope_field, &scope)];
        if let Some(binding) = &binding {
            common.extend([("token_type", "pop"), ("req_cnf", binding)]);
        }
        let request = http::form(&self.url(client, "token"), &[], &[&common, fields].concat())?;

        cx.retry(|| {
            let asked_at = cx.now();
            let reply = cx.send(&ENTRA, request.clone())?;
            if !reply.status().is_success() {
                return Refusal::parse(&reply).map(Err);
            }
            let reply = TokenReply::parse(&ENTRA, reply.body())?;
            Ok(Ok(Issued {
                grant: reply.token(&ENTRA, asked_at)?.map(|token| Grant {
                    token,
                    key: key.clone(),
                }),
                refresh_token: reply.refresh_token,
                id_token: reply.id_token,
            }))
        })
    }

    /// The last, offline step.
    pub(crate) fn finish(&self, cx: &Context, grant: Expiring<Grant>) -> Result<Token> {
        let Expiring {
            value: Grant { token, key },
            expires_at,
        } = grant.with_safety_margin(cx.now());
        let token = Token {
            value: token,
            expires_at,
        };
        match (&self.format, key) {
            (Format::ProofOfPossession { cluster }, Some(key)) => {
                key.wrap(&token, cluster, cx.now())
            }
            _ => Ok(token),
        }
    }
}
