//! Workload identity federation: exchanging another issuer's token for Google's (RFC 8693).

mod aws;
mod executable;
mod subject;

use kubecred_core::cache::KeyBuilder;
use kubecred_core::http::{self, Reach, Service, Url};
use kubecred_core::{Context, Result, Secret, Token};
use serde::Deserialize;
use serde_json::json;

use self::subject::{CredentialSource, Subject};
use super::Credentials;
use super::file::{CredentialsFile, given};
use super::impersonation::TokenRequest;
use super::user::basic;
use crate::google::{self, CLOUD_SCOPE, SCOPES};

const SERVICE: Service = google::service("Google's Security Token Service", Reach::Remote);
const DEFAULT_URL: &str = "https://sts.googleapis.com/v1/token";

pub(crate) struct ExternalAccount {
    exchange: Exchange,
    subject: Subject,
    token_url: Url,
    /// The client's `Authorization` header.
    client: Option<Secret>,
    user_project: Option<String>,
}

/// What the subject token is for.
struct Exchange {
    audience: String,
    token_type: String,
    /// The service account that the exchanged token will impersonate.
    impersonated: Option<String>,
}

#[derive(Deserialize)]
struct Fields {
    audience: String,
    subject_token_type: String,
    credential_source: CredentialSource,
    token_url: Option<String>,
    service_account_impersonation_url: Option<String>,
    service_account_impersonation: Option<ImpersonationOptions>,
    client_id: Option<String>,
    client_secret: Option<Secret>,
    workforce_pool_user_project: Option<String>,
}

#[derive(Deserialize)]
struct ImpersonationOptions {
    token_lifetime_seconds: Option<u32>,
}

impl ExternalAccount {
    /// With the impersonation that the file asks for, if any.
    pub(super) fn read(cx: &Context, file: &CredentialsFile) -> Result<Credentials> {
        let fields: Fields = file.fields()?;
        let lifetime =
            (fields.service_account_impersonation).and_then(|it| it.token_lifetime_seconds);
        let impersonation = given(fields.service_account_impersonation_url)
            .map(|url| TokenRequest::at(file, &url, Vec::new(), lifetime))
            .transpose()?;
        let token_url = given(fields.token_url);
        let client_secret = fields.client_secret.unwrap_or_else(|| "".into());
        let external = Credentials::External(Box::new(Self {
            exchange: Exchange {
                audience: fields.audience,
                token_type: fields.subject_token_type,
                impersonated: impersonation.as_ref().map(|it| it.target().to_owned()),
            },
            subject: Subject::resolve(cx, file, fields.credential_source)?,
            token_url: file.url("token_url", token_url.as_deref().unwrap_or(DEFAULT_URL))?,
            client: given(fields.client_id).map(|id| basic(&id, &client_secret)),
            user_project: given(fields.workforce_pool_user_project),
        }));
        Ok(match impersonation {
            Some(request) => request.made_by(external),
            None => external,
        })
    }

    pub(super) fn is_visible(&self) -> bool {
        self.subject.is_visible()
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        self.subject.add_to(key)
    }

    pub(super) fn fetch(&self, cx: &Context) -> Result<Token> {
        let exchange = &self.exchange;
        let subject_token = self.subject.token(cx, exchange)?;
        // The service account's token is the one that needs the email scope.
        let scope = match exchange.impersonated {
            Some(_) => CLOUD_SCOPE.to_owned(),
            None => SCOPES.join(" "),
        };
        let options = (self.user_project.as_ref().filter(|_| self.client.is_none()))
            .map(|project| json!({"userProject": project}).to_string());
        let mut fields = vec![
            (
                "grant_type",
                "urn:ietf:params:oauth:grant-type:token-exchange",
            ),
            (
                "requested_token_type",
                "urn:ietf:params:oauth:token-type:access_token",
            ),
            ("audience", &exchange.audience),
            ("scope", &scope),
            ("subject_token_type", &exchange.token_type),
            ("subject_token", subject_token.expose()),
        ];
        fields.extend(options.as_deref().map(|it| ("options", it)));
        let header = self.client.as_ref().map(|it| ("authorization", it));
        let request = http::form(&self.token_url, header.as_slice(), &fields)?;

        let secrets: Vec<_> = self.client.iter().chain([&subject_token]).collect();
        google::grant(cx, &SERVICE, &request, &secrets, |refusal| {
            let hint = "check the file's audience, and the issuer, allowed audiences and attribute \
                        condition of the pool's provider";
            refusal.into_error(&SERVICE, "the federated credential", hint)
        })
    }
}
