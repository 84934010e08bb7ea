//! Stand-ins for the services behind `aws sso login` and `aws login`.
//! Both rotate refresh tokens: each works once.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use serde_json::{Value, json};

use super::{ACCOUNT, Principal, session};
use crate::jwt::{self, Jwt};
use crate::pki::{new_key, sec1_pem};
use crate::server::{Request, Response, Server};
use crate::{World, random_word, time_in};

pub const SSO_START_URL: &str = "https://lab.test/start";
const CLIENT_SECRET: &str = "marker-sso-client";
const LOGIN_CLIENT: &str = "arn:aws:signin:::devtools/same-device";

#[derive(Default)]
struct State {
    /// The owner and the expiry of each access token.
    access_tokens: HashMap<String, (String, i64)>,
    /// The owner of each refresh token, and for `aws login` the key that it is bound to.
    refresh_tokens: HashMap<String, (String, Vec<u8>)>,
    proofs: Vec<Value>,
}

pub struct SignIn {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Deref for SignIn {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl SignIn {
    pub(crate) fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::https(move |request| {
            let mut state = shared.lock().unwrap();
            match (request.method.as_str(), request.path.as_str()) {
                ("GET", "/federation/credentials") => state.role_credentials(request),
                ("POST", "/token") => state.refresh_sso(request),
                ("POST", "/v1/token") => state.refresh_login(request),
                _ => Response::text(404, "no such call"),
            }
        });
        Self { server, state }
    }

    pub fn end_all_sign_ins(&self) {
        *self.state.lock().unwrap() = State::default();
    }

    pub fn error(status: u16, code: &str, body: Value) -> Response {
        Response::json(status, body).with("x-amzn-errortype", code)
    }
}

impl World {
    /// Writes the token file of `aws sso login` for a session name or start URL, and returns its
    /// name.
    pub fn aws_sso_login(&self, session: &str, person: &str, seconds: i64) -> String {
        let mut state = self.sso.state.lock().unwrap();
        let file = json!({
            "startUrl": SSO_START_URL,
            "region": "eu-west-1",
            "accessToken": state.access_token(person, seconds),
            "expiresAt": time_in(seconds),
            "clientId": "lab-client",
            "clientSecret": CLIENT_SECRET,
            "registrationExpiresAt": time_in(86_400),
            "refreshToken": state.refresh_token(person, Vec::new()),
        });
        let hash = hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, session.as_bytes()));
        let name = format!(".aws/sso/cache/{hash}.json");
        self.write(&name, file.to_string());
        name
    }

    /// Writes the token file of `aws login` for `person`'s ARN, and returns its name.
    pub fn aws_login(&self, person: &str, seconds: i64) -> String {
        let key = new_key();
        let keys = session(&format!("login {person}"), "console", person, seconds);
        let mut access_token = keys_json(&keys);
        access_token["accountId"] = ACCOUNT.into();
        access_token["expiresAt"] = time_in(seconds).into();
        let file = json!({
            "accessToken": access_token,
            "tokenType": "aws_sigv4",
            "clientId": LOGIN_CLIENT,
            "refreshToken": self.sso.state.lock().unwrap().refresh_token(person, key.public_key_raw().to_vec()),
            "idToken": "an-id-token",
            "dpopKey": sec1_pem(&key),
        });
        let hash = hex::encode(digest(&SHA256, super::user(person).arn.as_bytes()));
        let name = format!(".aws/login/cache/{hash}.json");
        self.write(&name, file.to_string());
        name
    }
}

fn keys_json(keys: &Principal) -> Value {
    json!({"accessKeyId": keys.key_id, "secretAccessKey": keys.secret, "sessionToken": keys.session_token})
}

impl State {
    fn access_token(&mut self, person: &str, seconds: i64) -> String {
        let token = format!("marker-sso-{}", random_word(24));
        self.access_tokens
            .insert(token.clone(), (person.to_owned(), crate::now() + seconds));
        token
    }

    fn refresh_token(&mut self, person: &str, key: Vec<u8>) -> String {
        let token = format!("marker-refresh-{}", random_word(24));
        self.refresh_tokens
            .insert(token.clone(), (person.to_owned(), key));
        token
    }

    fn role_credentials(&self, request: &Request) -> Response {
        let holder = request
            .header("x-amz-sso_bearer_token")
            .and_then(|token| self.access_tokens.get(token));
        let Some((person, _)) = holder.filter(|(_, end)| *end > crate::now()) else {
            return SignIn::error(
                401,
                "UnauthorizedException",
                json!({"message": "Session token not found or invalid"}),
            );
        };
        let role = request.param("role_name").unwrap_or_default();
        if request.param("account_id").as_deref() != Some(ACCOUNT)
            || !["Admin", "Viewer"].contains(&role.as_str())
        {
            return SignIn::error(403, "ForbiddenException", json!({"message": "No access"}));
        }
        let keys = session(&format!("sso {person} > {role}"), &role, person, 3600);
        let mut credentials = keys_json(&keys);
        credentials["expiration"] = (keys.expires_at.unwrap() * 1000).into();
        Response::json(200, json!({"roleCredentials": credentials}))
    }

    fn refresh_sso(&mut self, request: &Request) -> Response {
        let body = request.json();
        if body["clientId"] != "lab-client" || body["clientSecret"] != CLIENT_SECRET {
            return SignIn::error(
                401,
                "InvalidClientException",
                json!({"error": "invalid_client"}),
            );
        }
        let token = body["refreshToken"]
            .as_str()
            .filter(|_| body["grantType"] == "refresh_token");
        let Some((person, _)) = token.and_then(|token| self.refresh_tokens.remove(token)) else {
            return SignIn::error(
                400,
                "InvalidGrantException",
                json!({"error": "invalid_grant"}),
            );
        };
        Response::json(
            200,
            json!({
                "accessToken": self.access_token(&person, 3600),
                "refreshToken": self.refresh_token(&person, Vec::new()),
                "tokenType": "Bearer",
                "expiresIn": 3600,
            }),
        )
    }

    fn refresh_login(&mut self, request: &Request) -> Response {
        let body = request.json();
        let token = body["refreshToken"].as_str().unwrap_or_default();
        let Some((person, key)) = self.refresh_tokens.get(token).cloned() else {
            let body =
                json!({"error": "TOKEN_EXPIRED", "message": "The refresh token has expired."});
            return SignIn::error(401, "AccessDeniedException", body);
        };
        let proof = request
            .header("dpop")
            .and_then(Jwt::parse)
            .filter(|proof| self.is_proof(request, proof, &key));
        let Some(proof) = proof
            .filter(|_| body["clientId"] == LOGIN_CLIENT && body["grantType"] == "refresh_token")
        else {
            let body = json!({"error": "INVALID_REQUEST", "message": "The request or its DPoP proof is not valid."});
            return SignIn::error(400, "ValidationException", body);
        };
        self.proofs.push(proof.claims["jti"].clone());
        self.refresh_tokens.remove(token);
        Response::json(
            200,
            json!({
                "accessToken": keys_json(&session(&format!("login {person}"), "console", &person, 900)),
                "refreshToken": self.refresh_token(&person, key),
                "tokenType": "aws_sigv4",
                "expiresIn": 900,
            }),
        )
    }

    fn is_proof(&self, request: &Request, proof: &Jwt, key: &[u8]) -> bool {
        let jwk = json!({"kty": "EC", "crv": "P-256", "x": jwt::encode(&key[1..33]), "y": jwt::encode(&key[33..])});
        let claims = &proof.claims;
        proof.is_signed_by_p256(key)
            && proof.header["typ"] == "dpop+jwt"
            && proof.header["jwk"] == jwk
            && claims["htm"] == "POST"
            && claims["htu"]
                == format!(
                    "https://{}/v1/token",
                    request.header("host").unwrap_or_default()
                )
            && claims["iat"]
                .as_i64()
                .is_some_and(|time| (time - crate::now()).abs() < 60)
            && claims["jti"].is_string()
            && !self.proofs.contains(&claims["jti"])
    }
}
