//! `azure_identity`'s credentials, run over core's HTTP.

use std::error::Error as StdError;
use std::fmt;
use std::sync::{Arc, OnceLock};

use azure_core::cloud::{CloudConfiguration, CustomConfiguration};
use azure_core::credentials::TokenCredential;
use azure_core::error::ErrorKind;
use azure_core::http::headers::Headers;
use azure_core::http::{
    AsyncRawResponse, Body, ClientMethodOptions, ClientOptions, HttpClient, Request, RetryOptions,
};
use azure_identity::{
    ClientAssertion, ClientAssertionCredential, ClientAssertionCredentialOptions,
    ClientSecretCredential, ClientSecretCredentialOptions,
};
use kubecred_core::http::{Response, Transport};
use kubecred_core::{Context, Error, Result, Secret, Token};
use kubecred_oauth::{ClientCredential, TokenResponse, parse};

use crate::entra::{ENTRA, refused, token_in};
use crate::target::Target;

/// Gets a bearer token, and retries transient failures.
///
/// The crate makes the exchange, but the result is read from the reply that it was given. Its own
/// reading loses an error whose description has a JSON escape, as Entra's do, accepts `{}` as a
/// token, and counts the lifetime from the reply instead of the request.
pub(super) fn token(cx: &Context, target: &Target, secret: &ClientCredential) -> Result<Token> {
    cx.retry(|| {
        let asked_at = cx.now();
        let reply = cx.with_transport(&ENTRA, async |transport| {
            let reply = OnceLock::new();
            let adapter = Arc::new(Adapter { transport, reply });
            let credential = credential(target, secret, adapter.clone()).map_err(to_error)?;
            let outcome = credential.get_token(&[&target.server.scope()], None).await;
            adapter.reply.get().cloned().ok_or_else(|| {
                let no_request = || Error::internal("azure_identity sent no request");
                outcome.err().map_or_else(no_request, to_error)
            })
        })?;
        let response = parse(&ENTRA, &reply)?.map_err(|refusal| refused(&refusal))?;
        token_in(&response, &ENTRA, asked_at)
    })
}

fn credential(
    target: &Target,
    secret: &ClientCredential,
    adapter: Arc<Adapter>,
) -> azure_core::Result<Arc<dyn TokenCredential>> {
    let mut cloud = CustomConfiguration::default();
    cloud.authority_host = target.authority.to_string();
    let client_options = ClientOptions {
        cloud: Some(Arc::new(CloudConfiguration::Custom(cloud))),
        retry: RetryOptions::none(),
        transport: Some(azure_core::http::Transport::new(adapter)),
        ..ClientOptions::default()
    };
    let (tenant, id) = (target.tenant.to_string(), target.client_id.clone());
    Ok(match secret {
        ClientCredential::Secret(secret) => {
            let options = ClientSecretCredentialOptions { client_options };
            let secret = secret.expose().to_owned().into();
            ClientSecretCredential::new(&tenant, id, secret, Some(options))?
        }
        ClientCredential::Assertion(assertion) => {
            let options = ClientAssertionCredentialOptions { client_options };
            ClientAssertionCredential::new(tenant, id, Assertion(assertion.clone()), Some(options))?
        }
    })
}

#[derive(Debug)]
struct Assertion(Secret);

#[async_trait::async_trait]
impl ClientAssertion for Assertion {
    async fn secret(&self, _: Option<ClientMethodOptions<'_>>) -> azure_core::Result<String> {
        Ok(self.0.expose().to_owned())
    }
}

fn from_error(error: impl Into<Box<dyn StdError + Send + Sync>>) -> azure_core::Error {
    azure_core::Error::new(ErrorKind::Other, error)
}

#[expect(clippy::needless_pass_by_value, reason = "for `map_err`")]
fn to_error(error: azure_core::Error) -> Error {
    Error::find_in(&error).unwrap_or_else(|| {
        Error::unusable(
            format!("cannot ask {}: {error}", ENTRA.name),
            "check the client's settings",
        )
    })
}

/// Sends the crate's request through core's transport, and keeps a copy of the reply.
struct Adapter {
    transport: Transport,
    reply: OnceLock<Response>,
}

/// Leaves out the reply, which holds a token.
impl fmt::Debug for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.transport.fmt(f)
    }
}

#[async_trait::async_trait]
impl HttpClient for Adapter {
    async fn execute_request(&self, request: &Request) -> azure_core::Result<AsyncRawResponse> {
        let Body::Bytes(body) = request.body() else {
            return Err(from_error("a token request has no streamed body"));
        };
        let mut builder = http::Request::builder()
            .method(request.method().as_str())
            .uri(request.url().as_str());
        for (name, value) in request.headers().iter() {
            builder = builder.header(name.as_str(), value.as_str());
        }
        let request = builder.body(body.to_vec()).map_err(from_error)?;
        let reply = self.transport.send(request).await.map_err(from_error)?;
        let reply = self.reply.get_or_init(|| reply);

        // The crate panics if the lifetime overflows its dates, so it must not see such a reply.
        let lifetime = parse::<TokenResponse>(&ENTRA, reply)
            .ok()
            .and_then(|it| it.ok()?.expires_in?.as_i64());
        if reply.status().is_success() && lifetime.is_none_or(|it| i32::try_from(it).is_err()) {
            return Err(from_error("the reply has no usable lifetime"));
        }
        let mut headers = Headers::new();
        for (name, value) in reply.headers() {
            headers.insert(
                name.to_string(),
                String::from_utf8_lossy(value.as_bytes()).into_owned(),
            );
        }
        let (status, body) = (reply.status().as_u16().into(), reply.body().clone());
        Ok(AsyncRawResponse::from_bytes(status, headers, body))
    }
}
