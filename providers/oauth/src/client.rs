//! Requests to a token endpoint.

use kubecred_core::http::{self, Response, Service, Url};
use kubecred_core::{Context, Error, Secret};
use oauth2::basic::BasicTokenIntrospectionResponse as Introspection;
use oauth2::{
    ClientId, RefreshToken, RequestTokenError, ResourceOwnerPassword, ResourceOwnerUsername,
    StandardRevocableToken as Revocable, TokenUrl,
};
use serde::de::DeserializeOwned;

use crate::authorization_code::AuthorizationCode;
use crate::{ErrorResponse, Outcome, TokenResponse, parse};

const DEVICE_CODE: &str = "urn:ietf:params:oauth:grant-type:device_code";
const JWT_ASSERTION: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

type Messages =
    oauth2::Client<ErrorResponse, TokenResponse, Introspection, Revocable, ErrorResponse>;

/// An application that is registered with an authorization server.
pub struct Client {
    pub service: Service,
    pub id: String,
    pub token_url: Url,
    /// Sent with every request, such as `scope`.
    pub parameters: Vec<(&'static str, String)>,
}

/// What a client exchanges for a token.
pub enum Grant<'a> {
    AuthorizationCode(&'a AuthorizationCode),
    ClientCredentials(&'a ClientCredential),
    DeviceCode(&'a Secret),
    Password(&'a str, &'a Secret),
    RefreshToken(&'a Secret),
    /// The form fields of a grant that is in no RFC, including `grant_type`.
    Custom(&'a [(&'a str, &'a str)]),
}

/// How a confidential client authenticates.
pub enum ClientCredential {
    Secret(Secret),
    /// A signed JWT (RFC 7523).
    Assertion(Secret),
}

impl Client {
    /// Sends one request. The caller decides whether its grant is safe to send again.
    pub fn request_token(&self, cx: &Context, grant: &Grant) -> Outcome<TokenResponse> {
        let send = |request| {
            let reply = cx.send(&self.service, request)?;
            if !reply.status().is_success() {
                ErrorResponse::parse(&self.service, &reply)?;
            }
            Ok::<_, Error>(reply)
        };
        // Each grant has its own builder, and they share no trait.
        macro_rules! send {
            ($request:expr) => {
                (self.parameters.iter())
                    .fold($request, |it, (name, value)| {
                        it.add_extra_param(*name, value)
                    })
                    .request(&send)
            };
        }
        let plain = |secret: &Secret| secret.expose().to_owned();
        let client = Messages::new(ClientId::new(self.id.clone()))
            .set_token_uri(TokenUrl::from_url(self.token_url.clone()));

        let outcome = match grant {
            Grant::AuthorizationCode(code) => {
                let request =
                    client.exchange_code(oauth2::AuthorizationCode::new(plain(&code.code)));
                send!(
                    (code.fields().into_iter()).fold(request, |it, (name, value)| {
                        it.add_extra_param(name, value)
                    })
                )
            }
            Grant::ClientCredentials(ClientCredential::Secret(secret)) => send!(
                (client.exchange_client_credentials())
                    .add_extra_param("client_secret", secret.expose())
            ),
            Grant::ClientCredentials(ClientCredential::Assertion(jwt)) => send!(
                (client.exchange_client_credentials())
                    .add_extra_param("client_assertion_type", JWT_ASSERTION)
                    .add_extra_param("client_assertion", jwt.expose())
            ),
            Grant::Password(name, password) => send!(client.exchange_password(
                &ResourceOwnerUsername::new((*name).to_owned()),
                &ResourceOwnerPassword::new(plain(password)),
            )),
            Grant::RefreshToken(token) => {
                send!(client.exchange_refresh_token(&RefreshToken::new(plain(token))))
            }
            // oauth2 sends this only from its own polling loop, which retries every failure.
            Grant::DeviceCode(code) => {
                let fields = [("grant_type", DEVICE_CODE), ("device_code", code.expose())];
                return self.post(cx, &self.token_url, &fields);
            }
            Grant::Custom(fields) => return self.post(cx, &self.token_url, fields),
        };
        match outcome {
            Ok(tokens) => Ok(Ok(tokens)),
            Err(RequestTokenError::ServerResponse(refusal)) => Ok(Err(refusal)),
            Err(RequestTokenError::Request(error)) => Err(error),
            // oauth2's message could quote a token, so the body is parsed again for one of ours.
            Err(RequestTokenError::Parse(_, body)) => parse(&self.service, &Response::new(body)),
            Err(RequestTokenError::Other(problem)) => Err(self.service.bad_reply(&problem)),
        }
    }

    pub(crate) fn post<T: DeserializeOwned>(
        &self,
        cx: &Context,
        url: &Url,
        fields: &[(&str, &str)],
    ) -> Outcome<T> {
        let mut form = [&[("client_id", self.id.as_str())], fields].concat();
        form.extend(
            self.parameters
                .iter()
                .map(|(name, value)| (*name, &**value)),
        );
        let reply = cx.send(&self.service, http::form(url, &[], &form)?)?;
        parse(&self.service, &reply)
    }
}
