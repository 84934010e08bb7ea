//! A person's refresh token, as `gcloud auth application-default login` saves it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::http::{self, Url};
use kubecred_core::{Context, ErrorKind, Result, Secret, Token};
use serde::Deserialize;

use super::file::{CredentialsFile, is_an_email};
use super::service_account::SERVICE;
use crate::google;

pub(crate) struct User {
    /// gcloud often leaves it empty.
    pub(super) account: Option<String>,
    pub(super) token_url: Url,
    client_id: String,
    client_secret: Secret,
    refresh_token: Secret,
    /// A workforce identity's endpoint takes the client in a header, and Google's own in the body.
    is_federated: bool,
}

#[derive(Deserialize)]
struct Fields {
    account: Option<String>,
    client_id: String,
    client_secret: Secret,
    refresh_token: Secret,
    token_uri: Option<String>,
    token_url: Option<String>,
}

impl User {
    pub(super) fn read(cx: &Context, file: &CredentialsFile) -> Result<Self> {
        let fields: Fields = file.fields()?;
        let token_url = file.token_url(cx, fields.token_uri.clone())?;
        Ok(Self::new(fields, token_url))
    }

    pub(super) fn read_federated(file: &CredentialsFile) -> Result<Self> {
        let fields: Fields = file.fields()?;
        let token_url = file.url("token_url", fields.token_url.as_deref().unwrap_or_default())?;
        Ok(Self {
            is_federated: true,
            ..Self::new(fields, token_url)
        })
    }

    fn new(fields: Fields, token_url: Url) -> Self {
        Self {
            account: fields.account.filter(|it| is_an_email(it)),
            token_url,
            client_id: fields.client_id,
            client_secret: fields.client_secret,
            refresh_token: fields.refresh_token,
            is_federated: false,
        }
    }

    /// The scopes were fixed when the person signed in.
    pub(super) fn fetch(&self, cx: &Context) -> Result<Token> {
        let mut fields = vec![
            ("grant_type", "refresh_token"),
            ("refresh_token", self.refresh_token.expose()),
        ];
        let basic = basic(&self.client_id, &self.client_secret);
        let mut headers = Vec::new();
        if self.is_federated {
            headers.push(("authorization", &basic));
        } else {
            fields.push(("client_id", &self.client_id));
            fields.push(("client_secret", self.client_secret.expose()));
        }
        let request = http::form(&self.token_url, &headers, &fields)?;
        let secrets = [&self.refresh_token, &self.client_secret, &basic];
        google::grant(cx, &SERVICE, &request, &secrets, |refusal| {
            let kind = match refusal.code.as_str() {
                "invalid_grant" => ErrorKind::SignedOut,
                _ => ErrorKind::Refused,
            };
            let hint =
                "run `gcloud auth application-default login`, and use the file that it writes";
            let error = refusal.into_error(&SERVICE, "the saved sign-in", hint);
            error.with_kind(kind)
        })
    }
}

/// The `Authorization` header of an OAuth client.
pub(super) fn basic(id: &str, secret: &Secret) -> Secret {
    let encoded = STANDARD.encode(format!("{id}:{}", secret.expose()));
    format!("Basic {encoded}").into()
}
