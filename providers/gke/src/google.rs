//! Google's token endpoints: where they are, and how they answer.

use std::time::Duration;

use kubecred_core::http::{self, Reach, Request, Response, Service, Url};
use kubecred_core::{Context, Error, Result, Secret, Timestamp, Token, after, text};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::token;

pub(crate) const CLOUD_SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
/// Without it, GKE names a service account by its numeric id, and RBAC bindings by email miss.
pub const EMAIL_SCOPE: &str = "https://www.googleapis.com/auth/userinfo.email";
pub(crate) const SCOPES: [&str; 2] = [CLOUD_SCOPE, EMAIL_SCOPE];

pub(crate) const fn service(name: &'static str, reach: Reach) -> Service {
    let mut service = Service::new(name, reach);
    service.reason_in = reason_in;
    service
}

/// A default address, and the variable by which gcloud lets it be changed.
pub(crate) struct Endpoint {
    pub(crate) variable: &'static str,
    pub(crate) default: &'static str,
}

impl Endpoint {
    pub(crate) fn url(&self, cx: &Context) -> Result<Url> {
        let address = cx.env.get(self.variable)?;
        http::parse_url(self.variable, address.unwrap_or(self.default))
    }

    /// The address with more segments after its path, which are percent-encoded.
    pub(crate) fn url_with(&self, cx: &Context, segments: &[&str]) -> Result<Url> {
        let mut url = self.url(cx)?;
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        Ok(url)
    }
}

/// An error reply, in OAuth's form or in that of Google's other APIs.
pub(crate) struct Refusal {
    /// Like `invalid_grant` or `PERMISSION_DENIED`.
    pub(crate) code: String,
    description: String,
    /// Whether the API has not been turned on in a project.
    pub(crate) is_service_disabled: bool,
}

impl Refusal {
    pub(crate) fn read(reply: &Response) -> Option<Self> {
        let json: Value = text::parse_json(reply.body()).ok()?;
        let text = |pointer| json.pointer(pointer)?.as_str().map(str::to_owned);
        let details = json.pointer("/error/details").and_then(Value::as_array);
        let mut reasons = details
            .into_iter()
            .flatten()
            .filter_map(|it| it.get("reason"));
        Some(Self {
            is_service_disabled: reasons.any(|reason| reason == "SERVICE_DISABLED"),
            code: text("/error").or_else(|| text("/error/status"))?,
            description: (text("/error_description").or_else(|| text("/error/message")))
                .unwrap_or_default(),
        })
    }

    fn reason(&self) -> String {
        match self.description.as_str() {
            "" => self.code.clone(),
            description => format!("{description} ({})", self.code),
        }
    }

    pub(crate) fn into_error(self, service: &Service, what: &str, hint: &str) -> Error {
        let message = format!("{} refused {what}: {}", service.name, self.reason());
        Error::refused(message, hint)
    }
}

fn reason_in(reply: &Response) -> Option<String> {
    Some(Refusal::read(reply)?.reason())
}

/// Sends a request, with retries. The outer error is a request that failed, and the inner one is
/// the service's refusal.
pub(crate) fn ask<T: DeserializeOwned>(
    cx: &Context,
    service: &Service,
    request: &Request,
) -> Result<Result<T, Refusal>> {
    let reply = cx.retry(|| cx.send(service, request.clone()))?;
    if !reply.status().is_success() {
        let unexplained = || service.bad_reply(&format!("HTTP {}", reply.status()));
        return Refusal::read(&reply).map(Err).ok_or_else(unexplained);
    }
    let parsed = text::parse_json(reply.body());
    parsed.map(Ok).map_err(|it| service.bad_reply(&it))
}

/// An OAuth token reply.
#[derive(Deserialize)]
pub(crate) struct Granted {
    access_token: Secret,
    expires_in: u64,
}

impl Granted {
    pub(crate) fn into_token(self, service: &Service, asked_at: Timestamp) -> Result<Token> {
        let expiry = after(asked_at, Duration::from_secs(self.expires_in));
        token::usable(self.access_token, Some(expiry), asked_at).map_err(|it| service.bad_reply(it))
    }
}

/// Asks an OAuth token endpoint. `secrets` are masked in any error, as a service may quote them.
pub(crate) fn grant(
    cx: &Context,
    service: &Service,
    request: &Request,
    secrets: &[&Secret],
    refused: impl FnOnce(Refusal) -> Error,
) -> Result<Token> {
    let asked_at = cx.now();
    let granted = ask::<Granted>(cx, service, request).and_then(|it| it.map_err(refused));
    let masked = |error| secrets.iter().copied().fold(error, Error::masking);
    granted.map_err(masked)?.into_token(service, asked_at)
}

pub(crate) fn bearer(token: &Secret) -> Secret {
    format!("Bearer {}", token.expose()).into()
}

#[cfg(test)]
mod tests {
    use kubecred_core::Env;

    use super::*;

    #[test]
    fn segments_stay_inside_the_path() {
        let endpoint = Endpoint {
            variable: "IT",
            default: "https://api.example/",
        };
        let url = |env: Env| endpoint.url_with(&Context::new(&env), &["v1", "a/b?c"]);
        assert_eq!(
            url(Env::default()).unwrap().as_str(),
            "https://api.example/v1/a%2Fb%3Fc"
        );
        let env = Env::from_iter([("IT", "https://private.example/base")]);
        assert_eq!(
            url(env).unwrap().as_str(),
            "https://private.example/base/v1/a%2Fb%3Fc"
        );
    }
}
