//! `azure_identity`'s credentials, run over core's HTTP.

use std::error::Error as StdError;
use std::sync::Arc;

use azure_core::cloud::{CloudConfiguration, CustomConfiguration};
use azure_core::credentials::TokenCredential;
use azure_core::error::ErrorKind;
use azure_core::http::headers::Headers;
use azure_core::http::{
    AsyncRawResponse, Body, ClientMethodOptions, ClientOptions, HttpClient, RetryOptions,
};
use azure_core::time::OffsetDateTime;
use azure_identity::{
    ClientAssertion, ClientAssertionCredential, ClientAssertionCredentialOptions,
    ClientSecretCredential, ClientSecretCredentialOptions,
};
use kubecred_core::http::{Response, Transport};
use kubecred_core::{Context, Error, Result, Secret, Timestamp, Token, after};
use kubecred_oauth::{ClientCredential, parse};

use crate::entra::{ENTRA, refused, token_in};
use crate::target::Target;

/// Gets a bearer token, and retries what is transient.
pub(super) fn token(cx: &Context, target: &Target, presented: &ClientCredential) -> Result<Token> {
    cx.retry(|| {
        let asked_at = cx.now();
        cx.with_transport(&ENTRA, async |transport| {
            let credential = credential(target, presented, options(target, transport, asked_at))
                .map_err(ours)?;
            let token = credential
                .get_token(&[&target.server.scope()], None)
                .await
                .map_err(ours)?;
            // The crate counts the lifetime from the reply, but it began when we asked.
            let life = token.expires_on - OffsetDateTime::now_utc();
            Ok(Token {
                value: token.token.secret().into(),
                expires_at: after(asked_at, life.try_into().unwrap_or_default()),
            })
        })
    })
}

fn credential(
    target: &Target,
    presented: &ClientCredential,
    client_options: ClientOptions,
) -> azure_core::Result<Arc<dyn TokenCredential>> {
    let (tenant, id) = (target.tenant.to_string(), target.client_id.clone());
    Ok(match presented {
        ClientCredential::Secret(secret) => {
            let options = ClientSecretCredentialOptions { client_options };
            ClientSecretCredential::new(
                &tenant,
                id,
                secret.expose().to_owned().into(),
                Some(options),
            )?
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

fn options(target: &Target, transport: Transport, asked_at: Timestamp) -> ClientOptions {
    let mut cloud = CustomConfiguration::default();
    cloud.authority_host = target.authority.to_string();
    ClientOptions {
        cloud: Some(Arc::new(CloudConfiguration::Custom(cloud))),
        retry: RetryOptions::none(),
        transport: Some(azure_core::http::Transport::new(Arc::new(Adapter {
            transport,
            asked_at,
        }))),
        ..ClientOptions::default()
    }
}

#[expect(clippy::needless_pass_by_value, reason = "for `map_err`")]
fn ours(error: azure_core::Error) -> Error {
    Error::find_in(&error).unwrap_or_else(|| {
        Error::unusable(
            format!("cannot ask {}: {error}", ENTRA.name),
            "check the client's settings",
        )
    })
}

#[derive(Debug)]
struct Adapter {
    transport: Transport,
    asked_at: Timestamp,
}

#[async_trait::async_trait]
impl HttpClient for Adapter {
    async fn execute_request(
        &self,
        request: &azure_core::http::Request,
    ) -> azure_core::Result<AsyncRawResponse> {
        let body = self.exchange(request).await;
        let body = body.map_err(|error| azure_core::Error::new(ErrorKind::Other, error))?;
        Ok(AsyncRawResponse::from_bytes(
            200.into(),
            Headers::new(),
            body,
        ))
    }
}

impl Adapter {
    async fn exchange(
        &self,
        request: &azure_core::http::Request,
    ) -> Result<Vec<u8>, Box<dyn StdError + Send + Sync>> {
        let mut builder = http::Request::builder()
            .method(request.method().as_str())
            .uri(request.url().as_str());
        for (name, value) in request.headers().iter() {
            builder = builder.header(name.as_str(), value.as_str());
        }
        let body = match request.body() {
            Body::Bytes(bytes) => bytes.to_vec(),
            Body::SeekableStream(_) => return Err("a token request has no streamed body".into()),
        };
        let reply = self.transport.send(builder.body(body)?).await?;
        Ok(self.checked(&reply)?)
    }

    /// Judges the reply before the crate sees it. The crate loses an error whose description
    /// holds a JSON escape, takes `{}` for a token, and panics on a huge lifetime.
    fn checked(&self, reply: &Response) -> Result<Vec<u8>> {
        let response = parse(&ENTRA, reply)?.map_err(|refusal| refused(&refusal))?;
        let token = token_in(&response, &ENTRA, self.asked_at)?;
        let life = token
            .expires_at
            .signed_duration_since(self.asked_at)
            .num_seconds();
        let plain = serde_json::json!({"access_token": token.value.expose(), "expires_in": life});
        Ok(plain.to_string().into_bytes())
    }
}
