//! A service account's key, which signs an assertion (RFC 7523).

use kubecred_core::http::{self, Reach, Service, Url};
use kubecred_core::{Context, Error, Result, RsaKey, Secret, Token};
use serde::Deserialize;
use serde_json::json;

use super::file::{CredentialsFile, given, is_an_email};
use crate::google::{self, SCOPES};

pub(super) const SERVICE: Service = google::service("Google's token endpoint", Reach::Remote);
/// Google refuses an assertion from the future, so it is dated a little earlier.
const CLOCK_ALLOWANCE: i64 = 10;
const LIFETIME: i64 = 3600;

pub(crate) struct ServiceAccount {
    pub(super) email: String,
    pub(super) token_url: Url,
    /// The `token_uri` as it is written, which parsing may have changed.
    audience: String,
    key_id: Option<String>,
    /// In PEM. Checking an RSA key is slow, so only a fetch does it.
    private_key: Secret,
    /// The error for a key that then turns out to be damaged.
    bad_key: Error,
}

#[derive(Deserialize)]
struct Fields {
    client_email: String,
    private_key: Secret,
    private_key_id: Option<String>,
    token_uri: Option<String>,
}

impl ServiceAccount {
    pub(super) fn read(cx: &Context, file: &CredentialsFile) -> Result<Self> {
        let fields: Fields = file.fields()?;
        if !is_an_email(&fields.client_email) {
            return Err(file.damaged("its `client_email` is not an email address"));
        }
        let token_url = file.token_url(cx, fields.token_uri.clone())?;
        Ok(Self {
            email: fields.client_email,
            audience: given(fields.token_uri).unwrap_or_else(|| token_url.to_string()),
            token_url,
            key_id: fields.private_key_id,
            private_key: fields.private_key,
            bad_key: file
                .damaged("its `private_key` is not an RSA key of 2048 bits or more in PEM"),
        })
    }

    pub(super) fn fetch(&self, cx: &Context) -> Result<Token> {
        let assertion = self.assertion(cx)?;
        let fields = [
            ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
            ("assertion", assertion.expose()),
        ];
        let request = http::form(&self.token_url, &[], &fields)?;
        google::grant(cx, &SERVICE, &request, &[&assertion], |refusal| {
            let hint = "check that the key and its service account still exist and are enabled, \
                        and that this machine's clock is right";
            refusal.into_error(&SERVICE, &format!("the key of {}", self.email), hint)
        })
    }

    fn assertion(&self, cx: &Context) -> Result<Secret> {
        let pem = pem::parse(self.private_key.expose()).ok();
        let key = pem.and_then(|pem| RsaKey::from_der(pem.contents()));
        let key = key.ok_or_else(|| self.bad_key.clone())?;
        let header = match &self.key_id {
            Some(id) => json!({"alg": "RS256", "typ": "JWT", "kid": id}),
            None => json!({"alg": "RS256", "typ": "JWT"}),
        };
        let issued_at = cx.now().timestamp() - CLOCK_ALLOWANCE;
        let claims = json!({
            "iss": self.email,
            "scope": SCOPES.join(" "),
            "aud": self.audience,
            "iat": issued_at,
            "exp": issued_at + LIFETIME,
        });
        key.sign_rs256(&header, &claims)
    }
}
