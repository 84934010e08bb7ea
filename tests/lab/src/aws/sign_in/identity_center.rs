//! IAM Identity Center: its OIDC service, and logging out.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Grant, SSO_START_URL, SignIn, State, is_callback};
use crate::random_word;
use crate::server::{Request, Response};

const SCOPES: [&str; 2] = ["sso:account:access", "codewhisperer:completions"];
const DEVICE_GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";
const INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Client {
    pub(super) secret: String,
    pub(super) scopes: Vec<String>,
    /// Registered for the authorization code grant, and so not for the device code grant.
    pub(super) redirects: bool,
}

pub(super) struct DeviceCode {
    client: String,
    expires_at: i64,
    last_poll: Option<Instant>,
}

fn refusal(exception: &str, error: &str) -> Response {
    let status = if error == "invalid_client" { 401 } else { 400 };
    SignIn::error(status, exception, json!({"error": error}))
}

fn invalid_request() -> Response {
    refusal("InvalidRequestException", "invalid_request")
}

fn invalid_grant() -> Response {
    refusal("InvalidGrantException", "invalid_grant")
}

impl State {
    pub(super) fn register(&mut self, request: &Request) -> Result<Response, Response> {
        let body = request.json();
        let scopes: Vec<String> =
            serde_json::from_value(body["scopes"].clone()).unwrap_or_default();
        if !scopes.iter().all(|scope| SCOPES.contains(&scope.as_str())) {
            return Err(refusal("InvalidScopeException", "invalid_scope"));
        }
        let redirects = !body["grantTypes"].is_null();
        let is_complete = body["grantTypes"] == json!(["authorization_code", "refresh_token"])
            && body["redirectUris"] == json!(["http://127.0.0.1/oauth/callback"])
            && body["issuerUrl"] == SSO_START_URL
            && !scopes.is_empty();
        if !body["clientName"].is_string()
            || body["clientType"] != "public"
            || redirects && !is_complete
        {
            return Err(invalid_request());
        }
        let (id, secret) = (random_word(22), format!("marker-{}", random_word(32)));
        let reply = json!({
            "clientId": id,
            "clientSecret": secret,
            "clientIdIssuedAt": crate::now(),
            "clientSecretExpiresAt": crate::now() + 90 * 86_400,
        });
        let client = Client {
            secret,
            scopes,
            redirects,
        };
        self.clients.insert(id, client);
        Ok(Response::json(200, reply))
    }

    /// The id of the client whose secret the body holds.
    fn client(&self, body: &Value) -> Result<String, Response> {
        let id = body["clientId"].as_str().unwrap_or_default();
        match self.clients.get(id) {
            Some(client) if body["clientSecret"] == client.secret => Ok(id.to_owned()),
            _ => Err(refusal("InvalidClientException", "invalid_client")),
        }
    }

    pub(super) fn authorize_sso(&mut self, request: &Request) -> Result<Response, Response> {
        let param = |name| request.param(name).unwrap_or_default();
        let client = self.clients.get(&param("client_id"));
        let is_valid = client
            .is_some_and(|it| it.redirects && param("scopes") == it.scopes.join(" "))
            && param("code_challenge_method") == "S256"
            && is_callback(&param("redirect_uri"));
        let answer = is_valid.then(|| self.ask_the_person(request)).flatten();
        let location = format!(
            "{}?{}",
            param("redirect_uri"),
            answer.ok_or_else(invalid_request)?
        );
        Ok(Response::text(302, "").with("location", &location))
    }

    pub(super) fn authorize_device(&mut self, request: &Request) -> Result<Response, Response> {
        let body = request.json();
        let client = self.client(&body)?;
        if self.clients[&client].redirects {
            return Err(refusal(
                "UnauthorizedClientException",
                "unauthorized_client",
            ));
        }
        if body["startUrl"] != SSO_START_URL {
            return Err(invalid_request());
        }
        let code = format!("marker-device-{}", random_word(24));
        let pending = DeviceCode {
            client,
            expires_at: crate::now() + 600,
            last_poll: None,
        };
        self.device_codes.insert(code.clone(), pending);
        self.sign_ins += 1;
        let page = format!("https://{}/device", request.header("host").unwrap());
        let reply = json!({
            "deviceCode": code,
            "userCode": "LABC-0DE5",
            "verificationUri": page,
            "verificationUriComplete": format!("{page}?user_code=LABC-0DE5"),
            "expiresIn": 600,
            "interval": INTERVAL.as_secs(),
        });
        Ok(Response::json(200, reply))
    }

    pub(super) fn sso_token(&mut self, request: &Request) -> Result<Response, Response> {
        let body = request.json();
        let client = self.client(&body)?;
        let grant = match body["grantType"].as_str().unwrap_or_default() {
            "authorization_code" => self.redeem_code(&body).map(|it| Grant::new(&it, &client)),
            DEVICE_GRANT => Some(Grant::new(&self.poll(&body, &client)?, &client)),
            "refresh_token" => {
                let token = body["refreshToken"].as_str().unwrap_or_default();
                (self.refresh_tokens.remove(token)).filter(|grant| grant.client == client)
            }
            _ => {
                return Err(refusal(
                    "UnsupportedGrantTypeException",
                    "unsupported_grant_type",
                ));
            }
        };
        let grant = grant.ok_or_else(invalid_grant)?;
        let mut reply = json!({
            "accessToken": self.access_token(&grant, 3600),
            "tokenType": "Bearer",
            "expiresIn": 3600,
        });
        if !self.clients[&client].scopes.is_empty() {
            reply["refreshToken"] = self.refresh_token(grant).into();
        }
        Ok(Response::json(200, reply))
    }

    /// The person who approved the device code.
    fn poll(&mut self, body: &Value, client: &str) -> Result<String, Response> {
        let code = body["deviceCode"].as_str().unwrap_or_default();
        let pending = self.device_codes.get_mut(code);
        let pending = (pending.filter(|it| it.client == client)).ok_or_else(invalid_grant)?;
        let earlier = pending.last_poll.replace(Instant::now());
        if pending.expires_at <= crate::now() {
            Err(refusal("ExpiredTokenException", "expired_token"))
        } else if earlier.is_some_and(|then| then.elapsed() < INTERVAL) {
            Err(refusal("SlowDownException", "slow_down"))
        } else if self.declines {
            Err(refusal("AccessDeniedException", "access_denied"))
        } else if let Some(person) = self.at_the_browser.clone() {
            self.device_codes.remove(code);
            Ok(person)
        } else {
            Err(refusal(
                "AuthorizationPendingException",
                "authorization_pending",
            ))
        }
    }

    pub(super) fn bearer(&self, request: &Request) -> Result<Grant, Response> {
        let token = request.header("x-amz-sso_bearer_token").unwrap_or_default();
        match self.access_tokens.get(token) {
            Some((grant, end)) if *end > crate::now() => Ok(grant.clone()),
            _ => {
                let body = json!({"message": "Session token not found or invalid"});
                Err(SignIn::error(401, "UnauthorizedException", body))
            }
        }
    }

    pub(super) fn logout(&mut self, request: &Request) -> Result<Response, Response> {
        let id = self.bearer(request)?.id;
        self.access_tokens.retain(|_, (grant, _)| grant.id != id);
        self.refresh_tokens.retain(|_, grant| grant.id != id);
        Ok(Response::text(200, ""))
    }
}
