//! Requests that a client makes to a provider's endpoints.

use std::cell::Cell;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::http::{self, Response};
use kubecred_core::{Cause, Context, Error, Result, Secret};
use kubecred_oauth::{ErrorResponse, Outcome, parse};
use serde::de::{DeserializeOwned, IgnoredAny};
use url::form_urlencoded::byte_serialize;

use crate::client::Client;
use crate::discovery::{Endpoint, Metadata};

/// A person gets minutes to sign in, but a single request does not.
pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) type Fields<'a> = [(&'a str, &'a str)];

/// A client, and its provider's discovery document.
pub(crate) struct Session<'a> {
    pub(crate) client: &'a Client,
    pub(crate) metadata: Metadata,
    /// Whether the client secret goes in the form, and not in a Basic header.
    pub(crate) is_secret_in_body: Cell<bool>,
}

impl<'a> Session<'a> {
    pub(crate) fn open(cx: &Context, client: &'a Client) -> Result<Self> {
        let metadata = Metadata::fetch(cx, client)?;
        Ok(Self {
            is_secret_in_body: metadata.takes_secrets_only_in_the_body().into(),
            client,
            metadata,
        })
    }

    /// For a grant that works only once: it is tried again only if no connection was made.
    pub(crate) fn redeem<T: DeserializeOwned>(&self, cx: &Context, fields: &Fields) -> Outcome<T> {
        cx.retry(|| {
            self.post(cx, Endpoint::Token, fields)
                .map_err(|error| match error.cause() {
                    Some(Cause::NotSent) => error,
                    _ => error.permanent(),
                })
        })
    }

    /// Sends one form, as the client.
    ///
    /// Discovery does not say in which way this client must give its secret. A provider checks
    /// the client before it looks at the grant, so trying the other way uses nothing up.
    pub(crate) fn post<T: DeserializeOwned>(
        &self,
        cx: &Context,
        endpoint: Endpoint,
        fields: &Fields,
    ) -> Outcome<T> {
        let mut reply = self.send(cx, endpoint, fields)?;
        if self.client.secret.is_some() && self.is_client_refused(&reply) {
            self.is_secret_in_body.update(|it| !it);
            reply = self.send(cx, endpoint, fields)?;
        }
        // RFC 7009 lets a success have any body, or none.
        if matches!(endpoint, Endpoint::Revocation) && reply.status().is_success() {
            *reply.body_mut() = b"null".into();
        }
        parse(&self.client.service(), &reply)
    }

    /// A 401 alone does not say so: Dex also answers a wrong password with one.
    fn is_client_refused(&self, reply: &Response) -> bool {
        let is_unauthorized = reply.status() == 401;
        match parse::<IgnoredAny>(&self.client.service(), reply) {
            Ok(Err(refusal)) if refusal.error == "invalid_client" => true,
            Ok(Err(refusal)) => is_unauthorized && refusal.error == "unauthorized_client",
            _ => is_unauthorized,
        }
    }

    fn send(&self, cx: &Context, endpoint: Endpoint, fields: &Fields) -> Result<Response> {
        let id = self.client.settings.client_id.as_str();
        let (mut form, mut headers) = (fields.to_vec(), self.client.headers());
        let basic;
        match &self.client.secret {
            Some(secret) if !self.is_secret_in_body.get() => {
                basic = basic_authorization(id, secret);
                headers.push(("authorization", &basic));
            }
            Some(secret) => form.extend([("client_id", id), ("client_secret", secret.expose())]),
            None => form.push(("client_id", id)),
        }
        let request = http::form(&self.metadata.url(endpoint)?, &headers, &form)?;
        cx.within(REQUEST_TIMEOUT)
            .send(&self.client.service(), request)
    }

    /// `what` is like "the password". Any secret of the grant must still be masked.
    pub(crate) fn refused(&self, what: &str, refusal: &ErrorResponse) -> Error {
        let hint = match refusal.error.as_str() {
            "invalid_client" => "check the client id, and the client secret if the client has one",
            "unauthorized_client" | "unsupported_grant_type" => {
                "allow this kind of sign-in for the client, or use another login mode"
            }
            "invalid_scope" => {
                "check the scopes; if the client may not have offline_access, add \
                 --no-offline-access"
            }
            "access_denied" => "approve the request, with an account that may use this client",
            "expired_token" => "try again, and enter the code sooner",
            _ => "check the credential, and the client's settings at the provider",
        };
        let said = match refusal.error_description.as_str() {
            "" => refusal.error.clone(),
            description => format!("{}: {description}", refusal.error),
        };
        let issuer = &self.client.settings.issuer;
        let error = Error::refused(format!("{issuer} refused {what}: {said}"), hint);
        self.client.secret.iter().fold(error, Error::masking)
    }
}

/// RFC 6749 form-encodes both parts first.
fn basic_authorization(id: &str, secret: &Secret) -> Secret {
    let [id, secret]: [String; 2] =
        [id, secret.expose()].map(|part| byte_serialize(part.as_bytes()).collect());
    format!("Basic {}", STANDARD.encode(format!("{id}:{secret}"))).into()
}

/// `defaults`, except those that the user's own parameters replace, and then the user's.
pub(crate) fn with_parameters<'a>(
    defaults: &Fields<'a>,
    own: &'a [(String, String)],
) -> Vec<(&'a str, &'a str)> {
    let is_kept = |(name, value): &(&str, &str)| {
        !value.is_empty() && own.iter().all(|(other, _)| other != name)
    };
    (defaults.iter().copied().filter(is_kept))
        .chain(own.iter().map(|(name, value)| (&**name, &**value)))
        .collect()
}
