//! Requests to a token endpoint.

use kubecred_core::http::{self, Service, Url};
use kubecred_core::{Context, Secret};
use serde::de::DeserializeOwned;

use crate::authorization_code::AuthorizationCode;
use crate::{Outcome, TokenResponse, parse};

const DEVICE_CODE: &str = "urn:ietf:params:oauth:grant-type:device_code";
const JWT_ASSERTION: &str = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";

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
        let fields: &[_] = match grant {
            Grant::AuthorizationCode(code) => &[
                ("grant_type", "authorization_code"),
                ("code", code.code.expose()),
                ("code_verifier", code.verifier.expose()),
                ("redirect_uri", &code.redirect_uri),
            ],
            Grant::ClientCredentials(ClientCredential::Secret(secret)) => &[
                ("grant_type", "client_credentials"),
                ("client_secret", secret.expose()),
            ],
            Grant::ClientCredentials(ClientCredential::Assertion(jwt)) => &[
                ("grant_type", "client_credentials"),
                ("client_assertion_type", JWT_ASSERTION),
                ("client_assertion", jwt.expose()),
            ],
            Grant::DeviceCode(code) => {
                &[("grant_type", DEVICE_CODE), ("device_code", code.expose())]
            }
            Grant::Password(name, password) => &[
                ("grant_type", "password"),
                ("username", name),
                ("password", password.expose()),
            ],
            Grant::RefreshToken(token) => &[
                ("grant_type", "refresh_token"),
                ("refresh_token", token.expose()),
            ],
            Grant::Custom(fields) => fields,
        };
        self.post(cx, &self.token_url, fields)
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
