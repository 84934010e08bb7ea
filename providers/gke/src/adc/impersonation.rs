//! Acting as a service account, through the IAM Credentials API.

use kubecred_core::cache::KeyBuilder;
use kubecred_core::http::{self, Method, Reach, Service, Url};
use kubecred_core::{Context, Result, Secret, Timestamp, Token};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::json;

use super::{Credentials, CredentialsFile};
use crate::google::{self, Endpoint, SCOPES};
use crate::{Impersonation, token};

const SERVICE: Service = google::service("the IAM Credentials API", Reach::Remote);
const ENDPOINT: Endpoint = Endpoint {
    variable: "CLOUDSDK_API_ENDPOINT_OVERRIDES_IAMCREDENTIALS",
    default: "https://iamcredentials.googleapis.com/",
};
const METHOD: &str = ":generateAccessToken";
const DEFAULT_LIFETIME: u32 = 3600;

/// A call of `generateAccessToken`.
pub(crate) struct TokenRequest {
    url: Url,
    target: String,
    delegates: Vec<String>,
    lifetime_seconds: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    access_token: Secret,
    expire_time: Timestamp,
}

impl TokenRequest {
    pub(super) fn for_chain(cx: &Context, chain: Impersonation) -> Result<Self> {
        let call = format!("{}{METHOD}", chain.target);
        Ok(Self {
            url: ENDPOINT.url_with(cx, &["v1", "projects", "-", "serviceAccounts", &call])?,
            target: chain.target,
            delegates: chain.delegates,
            lifetime_seconds: DEFAULT_LIFETIME,
        })
    }

    /// From a file's `service_account_impersonation_url`.
    pub(super) fn at(
        file: &CredentialsFile,
        address: &str,
        delegates: Vec<String>,
        lifetime_seconds: Option<u32>,
    ) -> Result<Self> {
        let field = "service_account_impersonation_url";
        let url = file.url(field, address)?;
        let call = url.path().rsplit('/').next().unwrap_or_default();
        let call = percent_decode_str(call).decode_utf8_lossy();
        let named = call.strip_suffix(METHOD).map(str::parse::<Impersonation>);
        let Some(Ok(Impersonation { target, .. })) = named else {
            return Err(file.damaged(&format!("its `{field}` does not end in ACCOUNT{METHOD}")));
        };
        Ok(Self {
            url,
            target,
            delegates,
            lifetime_seconds: (lifetime_seconds.filter(|it| *it > 0)).unwrap_or(DEFAULT_LIFETIME),
        })
    }

    pub(super) fn made_by(self, source: Credentials) -> Credentials {
        Credentials::Impersonated {
            source: Box::new(source),
            request: self,
        }
    }

    pub(super) fn target(&self) -> &str {
        &self.target
    }

    pub(super) fn chain(&self) -> Impersonation {
        Impersonation {
            delegates: self.delegates.clone(),
            target: self.target.clone(),
        }
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        let key = key.with("impersonation", self.url.as_str());
        (self.delegates.iter()).fold(key, |key, it| key.with("delegate", it))
    }

    pub(super) fn send(&self, cx: &Context, source: &Secret) -> Result<Token> {
        let full_name = |name: &String| {
            let name = name.rsplit('/').next().unwrap_or_default();
            format!("projects/-/serviceAccounts/{name}")
        };
        let body = json!({
            "scope": SCOPES,
            "lifetime": format!("{}s", self.lifetime_seconds),
            "delegates": self.delegates.iter().map(full_name).collect::<Vec<_>>(),
        });
        let (bearer, kind) = (google::bearer(source), "application/json".into());
        let headers = [("authorization", &bearer), ("content-type", &kind)];
        let request = http::request(Method::POST, &self.url, &headers, body.to_string().into())?;

        let reply = google::ask::<Reply>(cx, &SERVICE, &request).and_then(|outcome| {
            outcome.map_err(|refusal| {
                let hint = "the caller needs roles/iam.serviceAccountTokenCreator on that service \
                            account, or roles/iam.workloadIdentityUser if it is federated";
                refusal.into_error(&SERVICE, &format!("to impersonate {}", self.target), hint)
            })
        });
        let reply = reply.map_err(|error| error.masking(source))?;
        token::usable(reply.access_token, Some(reply.expire_time), cx.now())
            .map_err(|problem| SERVICE.bad_reply(problem))
    }
}

#[cfg(test)]
mod tests {
    use kubecred_core::Env;

    use super::*;

    #[test]
    fn the_default_address_is_googles() {
        let chain = "a@p.test,b@p.test".parse().unwrap();
        let request = TokenRequest::for_chain(&Context::new(&Env::default()), chain).unwrap();
        assert_eq!(
            request.url.as_str(),
            "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/b@p.test:generateAccessToken"
        );
    }
}
