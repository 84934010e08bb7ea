//! AWS Sign-In, which turns a console session into keys.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use super::{Grant, SignIn, State, is_callback, keys_json};
use crate::aws::{session, user};
use crate::jwt::{self, Jwt};
use crate::server::{Request, Response};

pub(super) const SAME_DEVICE: &str = "arn:aws:signin:::devtools/same-device";
const CROSS_DEVICE: &str = "arn:aws:signin:::devtools/cross-device";

fn invalid() -> Response {
    let body = json!({"error": "INVALID_REQUEST", "message": "The request or its DPoP proof is not valid."});
    SignIn::error(400, "ValidationException", body)
}

fn expired(error: &str) -> Response {
    let body = json!({"error": error, "message": "The token or code has expired."});
    SignIn::error(401, "AccessDeniedException", body)
}

pub(super) fn id_token(person: &str) -> String {
    jwt::sign(&json!({"sub": user(person).arn}))
}

impl State {
    /// For another device, the reply is the code that the person is to paste.
    pub(super) fn authorize_console(&mut self, request: &Request) -> Result<Response, Response> {
        let param = |name| request.param(name).unwrap_or_default();
        let (client, redirect) = (param("client_id"), param("redirect_uri"));
        let host = request.header("host").unwrap();
        let is_valid = param("code_challenge_method") == "SHA-256"
            && param("scope") == "openid"
            && match client.as_str() {
                SAME_DEVICE => is_callback(&redirect),
                CROSS_DEVICE => redirect == format!("https://{host}/v1/sessions/confirmation"),
                _ => false,
            };
        let answer = is_valid.then(|| self.ask_the_person(request)).flatten();
        let answer = answer.ok_or_else(invalid)?;
        Ok(if client == CROSS_DEVICE {
            Response::text(200, STANDARD.encode(answer))
        } else {
            Response::text(302, "").with("location", &format!("{redirect}?{answer}"))
        })
    }

    pub(super) fn console_token(&mut self, request: &Request) -> Result<Response, Response> {
        let body = request.json();
        let key = self.proven_key(request).ok_or_else(invalid)?;
        let is_first = body["grantType"] == "authorization_code";
        let grant = if is_first {
            let person = self.redeem_code(&body);
            let person = person.ok_or_else(|| expired("AUTHCODE_EXPIRED"))?;
            Grant {
                key,
                ..Grant::new(&person, body["clientId"].as_str().unwrap())
            }
        } else {
            let token = body["refreshToken"].as_str().unwrap_or_default();
            let grant = self.refresh_tokens.get(token);
            let grant = grant.ok_or_else(|| expired("TOKEN_EXPIRED"))?;
            if body["grantType"] != "refresh_token"
                || body["clientId"] != grant.client
                || grant.key != key
            {
                return Err(invalid());
            }
            self.refresh_tokens.remove(token).unwrap()
        };
        let person = grant.person.clone();
        let mut reply = json!({
            "accessToken": keys_json(&session(&format!("login {person}"), "console", &person, 900)),
            "refreshToken": self.refresh_token(grant),
            "tokenType": "aws_sigv4",
            "expiresIn": 900,
        });
        if is_first {
            reply["idToken"] = id_token(&person).into();
        }
        Ok(Response::json(200, reply))
    }

    /// The public key in the request's DPoP proof, if that is valid and new.
    fn proven_key(&mut self, request: &Request) -> Option<Vec<u8>> {
        let proof = Jwt::parse(request.header("dpop")?)?;
        let (jwk, claims) = (&proof.header["jwk"], &proof.claims);
        let [x, y] = ["x", "y"].map(|name| jwt::decode(jwk[name].as_str()?));
        let key = [vec![4], x?, y?].concat();
        let is_valid = proof.is_signed_by_p256(&key)
            && proof.header["typ"] == "dpop+jwt"
            && *jwk == json!({"kty": "EC", "crv": "P-256", "x": jwk["x"], "y": jwk["y"]})
            && claims["htm"] == "POST"
            && claims["htu"] == format!("https://{}/v1/token", request.header("host")?)
            && (claims["iat"].as_i64()? - crate::now()).abs() < 60
            && claims["jti"].is_string()
            && !self.proofs.contains(&claims["jti"]);
        self.proofs.push(claims["jti"].clone());
        is_valid.then_some(key)
    }
}
