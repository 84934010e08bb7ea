//! Signing in through the browser: an authorization code with PKCE (RFC 7636).

use kubecred_core::http::Url;
use kubecred_core::jwt::base64url;
use kubecred_core::{Context, Error, ErrorKind, Person, Secret, random};
use ring::digest::{SHA256, digest};

use crate::{Callback, Client, ErrorResponse, Outcome, browser};

/// A code from the browser, with the values that the token request must repeat.
pub struct AuthorizationCode {
    pub code: Secret,
    pub(crate) verifier: Secret,
    pub(crate) redirect_uri: String,
}

impl Client {
    /// Opens the authorization endpoint in a browser, and waits for the redirect to `callback`.
    pub fn authorize(
        &self,
        cx: &Context,
        mut url: Url,
        callback: Callback,
        person: Option<&Person>,
    ) -> Outcome<AuthorizationCode> {
        let redirect_uri = format!("http://localhost:{}", callback.port);
        let state = base64url(random::bytes::<16>()?);
        let verifier = base64url(random::bytes::<32>()?);
        let challenge = base64url(digest(&SHA256, verifier.as_bytes()));
        url.query_pairs_mut()
            .extend_pairs(&self.parameters)
            .extend_pairs([
                ("client_id", self.id.as_str()),
                ("response_type", "code"),
                ("redirect_uri", &redirect_uri),
                ("state", &state),
                ("code_challenge", &challenge),
                ("code_challenge_method", "S256"),
            ]);

        let is_open = browser::open(cx, &url);
        if let Some(person) = person {
            person.tell(&format!("sign in with your browser: {url}"));
        } else if !is_open {
            let name = self.service.name;
            return Err(Error::new(
                ErrorKind::NeedsPerson,
                format!("a sign-in to {name} is needed, and no browser could be opened"),
                "run the command once in a terminal, or install xdg-utils",
            ));
        }

        let mut query = callback.wait(cx, &state)?;
        let mut take = |name: &str| query.remove(name).unwrap_or_default();
        Ok(match take("code") {
            code if code.is_empty() => Err(ErrorResponse {
                error: take("error"),
                error_description: take("error_description"),
                extensions: serde_json::Map::new(),
            }),
            code => Ok(AuthorizationCode {
                code: code.into(),
                verifier: verifier.into(),
                redirect_uri,
            }),
        })
    }
}
