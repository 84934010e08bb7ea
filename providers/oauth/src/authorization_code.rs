//! Signing in through the browser: an authorization code with PKCE (RFC 7636).

use kubecred_core::http::Url;
use kubecred_core::jwt::base64url;
use kubecred_core::{Context, Error, ErrorKind, Person, Result, Secret, random};
use oauth2::basic::BasicClient;
use oauth2::{AuthUrl, ClientId, CsrfToken, PkceCodeChallenge, PkceCodeVerifier};

use crate::{Callback, Client, ErrorResponse, Outcome, browser};

/// The proof that whoever redeems a code also asked for it.
pub struct Pkce {
    verifier: Secret,
    challenge: PkceCodeChallenge,
}

/// An address for a person to open, and what is needed to accept its result.
pub struct AuthorizationRequest {
    pub url: Url,
    state: String,
    pkce: Option<Pkce>,
    redirect_uri: String,
}

/// A code from the browser, with the values that the token request must repeat.
pub struct AuthorizationCode {
    pub code: Secret,
    /// Who sent the browser back, if it says (RFC 9207).
    pub issuer: Option<String>,
    request: AuthorizationRequest,
}

impl Pkce {
    pub fn new() -> Result<Self> {
        // oauth2's own generators panic if the system gives no random numbers.
        let verifier = PkceCodeVerifier::new(base64url(random::bytes::<32>()?));
        Ok(Self {
            challenge: PkceCodeChallenge::from_code_verifier_sha256(&verifier),
            verifier: verifier.into_secret().into(),
        })
    }

    /// The fields of the request that starts a sign-in.
    pub fn challenge(&self) -> [(&str, &str); 2] {
        [
            ("code_challenge", self.challenge.as_str()),
            ("code_challenge_method", self.challenge.method()),
        ]
    }

    /// The field of the token request.
    pub fn verifier(&self) -> (&str, &str) {
        ("code_verifier", self.verifier.expose())
    }
}

impl AuthorizationRequest {
    /// `endpoint` already has any further parameters, such as `scope`.
    pub fn new(
        endpoint: Url,
        client_id: &str,
        redirect_uri: String,
        pkce: Option<Pkce>,
    ) -> Result<Self> {
        let state = CsrfToken::new(base64url(random::bytes::<16>()?));
        let (mut url, state) = BasicClient::new(ClientId::new(client_id.to_owned()))
            .set_auth_uri(AuthUrl::from_url(endpoint))
            .authorize_url(|| state)
            .add_extra_param("redirect_uri", &redirect_uri)
            .url();
        (url.query_pairs_mut()).extend_pairs(pkce.iter().flat_map(Pkce::challenge));
        Ok(Self {
            url,
            state: state.into_secret(),
            pkce,
            redirect_uri,
        })
    }

    /// Opens the address in a browser, and shows it to the person. One of the two must work.
    pub fn open(&self, cx: &Context, service: &str, person: Option<&Person>) -> Result<()> {
        let is_open = browser::open(cx, &self.url);
        if let Some(person) = person {
            person.tell_address("sign in with your browser", &self.url);
        } else if !is_open {
            return Err(Error::new(
                ErrorKind::NeedsPerson,
                format!("a sign-in to {service} is needed, and no browser could be opened"),
                "run the command once in a terminal, set BROWSER, or install xdg-utils",
            ));
        }
        Ok(())
    }

    /// Waits for the browser to be redirected to `callback`.
    pub fn wait(self, cx: &Context, callback: Callback) -> Outcome<AuthorizationCode> {
        let mut query = callback.wait(cx, &self.state)?;
        let issuer = query.remove("iss");
        let mut take = |name: &str| query.remove(name).unwrap_or_default();
        Ok(match take("code") {
            code if code.is_empty() => Err(ErrorResponse {
                error: take("error"),
                error_description: take("error_description"),
                extensions: serde_json::Map::new(),
            }),
            code => Ok(AuthorizationCode {
                issuer,
                ..self.answered_with(code.into())
            }),
        })
    }

    /// For a code that a person has copied from the browser.
    pub fn answered_with(self, code: Secret) -> AuthorizationCode {
        AuthorizationCode {
            code,
            issuer: None,
            request: self,
        }
    }
}

impl AuthorizationCode {
    /// The fields that the token request has beside the code.
    pub fn fields(&self) -> Vec<(&str, &str)> {
        let request = &self.request;
        let verifier = request.pkce.iter().map(Pkce::verifier);
        verifier
            .chain([("redirect_uri", request.redirect_uri.as_str())])
            .collect()
    }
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
        url.query_pairs_mut().extend_pairs(&self.parameters);
        let request = AuthorizationRequest::new(url, &self.id, redirect_uri, Some(Pkce::new()?))?;
        request.open(cx, self.service.name, person)?;
        request.wait(cx, callback)
    }
}
