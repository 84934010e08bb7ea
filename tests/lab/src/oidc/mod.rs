//! An OpenID provider that refuses whatever any of the common ones refuses. [`Behaviour`] gives it
//! one provider's quirks, or makes it forge its replies.

mod grants;
mod keys;
#[cfg(unix)]
pub mod real;

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};

use self::grants::{Approval, Family};
use self::keys::Keys;
pub use self::keys::Signing;
use crate::jwt::Jwt;
use crate::server::{Request, Response, Server};
use crate::{MARKER, wait_until};

/// A client with no secret.
pub const CLIENT: &str = "kubernetes";
/// A client that must give [`SECRET`] in a Basic header.
pub const CONFIDENTIAL: &str = "confidential";
/// A client that must give it in the form.
pub const FORM_ONLY: &str = "form-only";
/// It changes when it is form-encoded.
pub const SECRET: &str = "marker-s3cret/+%:";
/// A redirect address that is registered for any port.
pub const ANY_PORT: &str = "http://127.0.0.1/callback";

/// The subject of an ID token for [`CLIENT`], from any provider of the lab.
pub fn verify(token: &str) -> Option<String> {
    let token = Jwt::parse(token).filter(|it| it.is_current() && keys::is_rs256(it))?;
    let subject = token.claims["sub"].as_str()?.to_owned();
    (token.claims["aud"] == CLIENT).then_some(subject)
}

pub fn password_of(user: &str) -> String {
    format!("{MARKER}password of {user}")
}

pub struct Behaviour {
    /// Who approves each sign-in. With nobody, a device code waits and a browser is refused.
    pub person: Option<&'static str>,
    /// Of ID and access tokens, in seconds.
    pub lifetime: i64,
    pub signing: Signing,
    /// These replace a token's own claims, and `null` removes one.
    pub claims: Value,
    /// The same for the fields of a token reply.
    pub reply: Value,
    /// The same for the discovery document.
    pub discovery: Value,
    /// Google does not know `offline_access`, and reads `access_type` instead.
    pub is_google: bool,
    /// Dex takes a device flow's client secret only from the form, and notices at the end if it
    /// was not there. It answers 401 for a wrong password and, in older versions, for a poll.
    pub is_dex: bool,
    /// Keycloak can demand it.
    pub device_needs_pkce: bool,
    /// Dex says `invalid_request`.
    pub spent_token_error: &'static str,
    /// These replace the fields of a refusal, and `null` is sent as it is.
    pub refusal: Value,
    pub keys_are_down: bool,
    /// A refresh is carried out, and then its reply is held back for as long as this is set.
    pub holds_replies: bool,
    /// A refresh is carried out, but a gateway answers 504.
    pub loses_replies: bool,
    /// For this long, a refresh token may be used again, as at Okta.
    pub grace: Duration,
}

struct State {
    behaviour: Behaviour,
    keys: Keys,
    /// By authorization code or device code.
    approvals: HashMap<String, Approval>,
    families: Vec<Family>,
    reuses: usize,
}

pub struct Provider {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Deref for Provider {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Provider {
    pub fn start() -> Self {
        let behaviour = Behaviour {
            person: Some("ada"),
            lifetime: 300,
            signing: Signing::Rs256,
            claims: json!({}),
            reply: json!({}),
            discovery: json!({}),
            is_google: false,
            is_dex: false,
            device_needs_pkce: false,
            spent_token_error: "invalid_grant",
            refusal: json!({}),
            keys_are_down: false,
            holds_replies: false,
            loses_replies: false,
            grace: Duration::ZERO,
        };
        let state = Arc::new(Mutex::new(State {
            behaviour,
            keys: Keys::new(),
            approvals: HashMap::new(),
            families: Vec::new(),
            reuses: 0,
        }));
        let shared = state.clone();
        let server = Server::https(move |request| {
            let response = shared.lock().unwrap().answer(request);
            if request.field("refresh_token").is_none() {
                return response;
            }
            wait_until("the reply may go", || {
                !shared.lock().unwrap().behaviour.holds_replies
            });
            if shared.lock().unwrap().behaviour.loses_replies {
                return Response::text(504, "upstream timed out");
            }
            response
        });
        Self { server, state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn issuer(&self) -> String {
        format!("{}/realms/lab", self.url)
    }

    pub fn set(&self, change: impl FnOnce(&mut Behaviour)) {
        change(&mut self.state().behaviour);
    }

    pub fn rotate_keys(&self) {
        self.state().keys = Keys::new();
    }

    /// As an administrator would.
    pub fn end_sign_ins(&self) {
        for family in &mut self.state().families {
            family.is_revoked = true;
        }
    }

    /// How many sign-ins got a refresh token.
    pub fn sign_ins(&self) -> usize {
        self.state().families.len()
    }

    pub fn live_sign_ins(&self) -> usize {
        let state = self.state();
        state.families.iter().filter(|it| !it.is_revoked).count()
    }

    /// How many refreshes were carried out.
    pub fn refreshes(&self) -> usize {
        let state = self.state();
        state.families.iter().map(|it| it.spent.len()).sum()
    }

    /// How often a spent refresh token was sent.
    pub fn reuses(&self) -> usize {
        self.state().reuses
    }

    pub fn requests_to(&self, endpoint: &str) -> Vec<Request> {
        let mut requests = self.requests();
        requests.retain(|it| it.path.ends_with(endpoint));
        requests
    }

    /// Whose current token this is, if it is one that this provider signed with RS256.
    pub fn subject_of(&self, token: &str) -> Option<String> {
        let token = Jwt::parse(token).filter(|it| it.is_current() && keys::is_rs256(it))?;
        let subject = token.claims["sub"].as_str()?.to_owned();
        (token.claims["iss"] == self.issuer()).then_some(subject)
    }

    /// The reply that another program got when `person` signed in to it.
    pub fn sign_in_elsewhere(&self, client: &str, person: &str) -> Value {
        let approval = Approval::of(client, person, "openid email offline_access");
        self.state().issue(&self.issuer(), &approval)
    }
}

impl State {
    fn answer(&mut self, request: &Request) -> Response {
        let issuer = format!("https://{}/realms/lab", request.header("host").unwrap());
        let path = request.path.strip_prefix("/realms/lab");
        let outcome = match (request.method.as_str(), path.unwrap_or_default()) {
            ("GET", "/.well-known/openid-configuration") => Ok(self.discovery(&issuer)),
            ("GET", "/keys") if self.behaviour.keys_are_down => return Response::text(404, ""),
            ("GET", "/keys") => Ok(self.keys.published()),
            ("GET", "/authorize") => return self.authorize(&issuer, request),
            ("POST", "/device") => self.authorize_device(&issuer, request),
            ("POST", "/token") => self.token(&issuer, request),
            ("POST", "/revoke") => match self.revoke(request) {
                Ok(()) => return Response::text(200, ""),
                Err(refusal) => Err(refusal),
            },
            _ => return Response::text(404, "no such realm or endpoint"),
        };
        match outcome {
            Ok(body) => Response::json(200, body),
            Err((error, why)) => self.refuse(request, error, why),
        }
    }

    /// Like some real ones, it quotes what it was sent.
    fn refuse(&self, request: &Request, error: &str, why: &str) -> Response {
        let status = match error {
            "invalid_client" => 401,
            "access_denied" | "authorization_pending" if self.behaviour.is_dex => 401,
            _ => 400,
        };
        let description = format!("{why}, in {}", String::from_utf8_lossy(&request.body));
        let mut body = json!({"error": error, "error_description": description});
        for (name, value) in self.behaviour.refusal.as_object().unwrap() {
            body[name] = value.clone();
        }
        Response::json(status, body)
    }

    fn discovery(&self, issuer: &str) -> Value {
        let document = json!({
            "issuer": issuer,
            "jwks_uri": format!("{issuer}/keys"),
            "authorization_endpoint": format!("{issuer}/authorize"),
            "device_authorization_endpoint": format!("{issuer}/device"),
            "token_endpoint": format!("{issuer}/token"),
            "revocation_endpoint": format!("{issuer}/revoke"),
            "scopes_supported": self.scopes(),
            "code_challenge_methods_supported": ["plain", "S256"],
            "token_endpoint_auth_methods_supported": ["client_secret_basic", "client_secret_post"],
        });
        overlaid(document, &self.behaviour.discovery)
    }

    fn scopes(&self) -> Vec<&'static str> {
        let offline = (!self.behaviour.is_google).then_some("offline_access");
        let always = ["openid", "email", "profile", "groups"];
        always.into_iter().chain(offline).collect()
    }
}

fn overlaid(mut object: Value, changes: &Value) -> Value {
    let fields = object.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    object
}
