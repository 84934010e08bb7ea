//! Signing in through the browser: an authorization code with PKCE (RFC 7636).

use kubecred_core::http::Url;
use kubecred_core::jwt::base64url;
use kubecred_core::{Context, Error, ErrorKind, Person, Secret, random};
use oauth2::basic::BasicClient;
use oauth2::{AuthUrl, ClientId, CsrfToken, PkceCodeChallenge, PkceCodeVerifier};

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
        // oauth2's own generators panic if the system gives no random numbers.
        let state = CsrfToken::new(base64url(random::bytes::<16>()?));
        let verifier = PkceCodeVerifier::new(base64url(random::bytes::<32>()?));
        url.query_pairs_mut().extend_pairs(&self.parameters);
        let (url, state) = BasicClient::new(ClientId::new(self.id.clone()))
            .set_auth_uri(AuthUrl::from_url(url))
            .authorize_url(|| state)
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&verifier))
            .add_extra_param("redirect_uri", &redirect_uri)
            .url();

        let is_open = browser::open(cx, &url);
        if let Some(person) = person {
            person.tell_address("sign in with your browser", &url);
        } else if !is_open {
            let name = self.service.name;
            return Err(Error::new(
                ErrorKind::NeedsPerson,
                format!("a sign-in to {name} is needed, and no browser could be opened"),
                "run the command once in a terminal, set BROWSER, or install xdg-utils",
            ));
        }

        let mut query = callback.wait(cx, state.secret())?;
        let mut take = |name: &str| query.remove(name).unwrap_or_default();
        Ok(match take("code") {
            code if code.is_empty() => Err(ErrorResponse {
                error: take("error"),
                error_description: take("error_description"),
                extensions: serde_json::Map::new(),
            }),
            code => Ok(AuthorizationCode {
                code: code.into(),
                verifier: verifier.into_secret().into(),
                redirect_uri,
            }),
        })
    }
}
