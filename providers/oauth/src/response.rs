//! What an authorization server answers (RFC 6749, section 5).

use std::fmt;
use std::time::Duration;

use kubecred_core::http::{Response, Service};
use kubecred_core::{Error, Result, Secret, text};
use oauth2::basic::BasicTokenType;
use oauth2::{AccessToken, RefreshToken, Scope};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

/// The outer error is a request that failed. The inner one is the server's refusal.
pub type Outcome<T> = Result<Result<T, ErrorResponse>>;

/// A number, which some servers send as a string.
#[derive(Debug, Deserialize, Serialize)]
#[serde(untagged)]
pub enum Number {
    Plain(i64),
    Quoted(String),
}

impl Number {
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Plain(number) => Some(*number),
            Self::Quoted(text) => text.trim().parse().ok(),
        }
    }

    pub fn as_duration(&self) -> Option<Duration> {
        self.as_i64()?.try_into().ok().map(Duration::from_secs)
    }
}

/// Used in place of oauth2's own type, which rejects a quoted `expires_in`.
#[derive(Debug, Deserialize, Serialize)]
pub struct TokenResponse {
    #[serde(skip_serializing)]
    access_token: AccessToken,
    #[serde(skip_serializing)]
    refresh_token: Option<RefreshToken>,
    #[serde(skip_serializing)]
    pub id_token: Option<Secret>,
    token_type: Option<BasicTokenType>,
    pub expires_in: Option<Number>,
    /// The time of expiry. It is not in the RFC, but some servers send it.
    pub expires_on: Option<Number>,
}

impl TokenResponse {
    pub fn access(&self) -> Secret {
        self.access_token.secret().as_str().into()
    }

    pub fn refresh(&self) -> Option<Secret> {
        Some(self.refresh_token.as_ref()?.secret().as_str().into())
    }
}

impl oauth2::TokenResponse for TokenResponse {
    type TokenType = BasicTokenType;

    fn access_token(&self) -> &AccessToken {
        &self.access_token
    }
    fn token_type(&self) -> &BasicTokenType {
        self.token_type.as_ref().unwrap_or(&BasicTokenType::Bearer)
    }
    fn expires_in(&self) -> Option<Duration> {
        self.expires_in.as_ref()?.as_duration()
    }
    fn refresh_token(&self) -> Option<&RefreshToken> {
        self.refresh_token.as_ref()
    }
    fn scopes(&self) -> Option<&Vec<Scope>> {
        None
    }
}

#[derive(Debug, Deserialize, Serialize)]
pub struct ErrorResponse {
    pub error: String,
    #[serde(default, deserialize_with = "text_or_null")]
    pub error_description: String,
    /// The fields that this server adds to the RFC's.
    #[serde(flatten)]
    pub extensions: Map<String, Value>,
}

fn text_or_null<'de, D: Deserializer<'de>>(value: D) -> Result<String, D::Error> {
    Option::deserialize(value).map(Option::unwrap_or_default)
}

impl oauth2::ErrorResponse for ErrorResponse {}

impl fmt::Display for ErrorResponse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.error)
    }
}

impl ErrorResponse {
    /// Fails for a reply that is not a refusal: one in another format, which a proxy may have
    /// written, or one that says to try again later.
    pub(crate) fn parse(service: &Service, reply: &Response) -> Result<Self> {
        let refusal: Self = text::parse_json(reply.body()).map_err(|problem| {
            service.bad_reply(&format!("HTTP {}, and {problem}", reply.status()))
        })?;
        if refusal.error == "temporarily_unavailable" {
            let message = format!("{} is temporarily unavailable", service.name);
            return Err(Error::unavailable(message, "try again later").transient());
        }
        Ok(refusal)
    }
}

/// Reads a reply as a `T`, or as a refusal if its status is not a success.
pub fn parse<T: DeserializeOwned>(service: &Service, reply: &Response) -> Outcome<T> {
    if !reply.status().is_success() {
        return ErrorResponse::parse(service, reply).map(Err);
    }
    let parsed = text::parse_json(reply.body());
    parsed
        .map(Ok)
        .map_err(|problem| service.bad_reply(&problem))
}
