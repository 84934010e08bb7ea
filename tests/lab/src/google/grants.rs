//! Tokens for a key, for a refresh token, and by impersonation.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::json;
use webpki::EndEntityCert;
use webpki::ring::RSA_PKCS1_2048_8192_SHA256;

use super::files::{CLIENT_ID, CLIENT_SECRET, KEY_FIXTURE, REFRESH_PREFIX, key_id};
use super::{
    CLOUD_SCOPE, EMAIL_SCOPE, Holder, State, access_token, api_error, granted, oauth_error,
};
use crate::azure::fixture;
use crate::jwt::{self, Jwt};
use crate::server::{Request, Response};

/// Google's Python library names this audience wherever it sends the assertion.
const REAL_ENDPOINT: &str = "https://oauth2.googleapis.com/token";

pub(super) fn token(request: &Request, state: &State) -> Response {
    let field = |name| request.field(name).unwrap_or_default();
    match field("grant_type").as_str() {
        "urn:ietf:params:oauth:grant-type:jwt-bearer" => with_assertion(request, state),
        "refresh_token"
            if [field("client_id"), field("client_secret")] != [CLIENT_ID, CLIENT_SECRET] =>
        {
            oauth_error(401, "invalid_client", "The OAuth client was not found.")
        }
        "refresh_token" => refresh(request, state),
        _ => oauth_error(400, "unsupported_grant_type", "Invalid grant_type"),
    }
}

pub(super) fn workforce_refresh(request: &Request, state: &State) -> Response {
    let client = STANDARD.encode(format!("{CLIENT_ID}:{CLIENT_SECRET}"));
    if request.header("authorization") != Some(&format!("Basic {client}")) {
        return oauth_error(401, "invalid_client", "Client authentication failed.");
    }
    refresh(request, state)
}

fn refresh(request: &Request, state: &State) -> Response {
    let token = request.field("refresh_token").unwrap_or_default();
    match token.strip_prefix(REFRESH_PREFIX) {
        Some(account) if !state.revoked.contains(account) => {
            granted(account, &[CLOUD_SCOPE, EMAIL_SCOPE])
        }
        // It quotes the request, so that tests see whether a client masks it.
        _ => oauth_error(
            400,
            "invalid_grant",
            &format!("Token {token} has been expired or revoked."),
        ),
    }
}

fn with_assertion(request: &Request, state: &State) -> Response {
    let refuse = |why| oauth_error(400, "invalid_grant", why);
    let Some(assertion) = request.field("assertion").as_deref().and_then(Jwt::parse) else {
        return oauth_error(400, "invalid_request", "Bad Request");
    };
    let (header, claims) = (&assertion.header, &assertion.claims);
    let account = claims["iss"].as_str().unwrap_or_default();
    let certificate = CertificateDer::from_pem_file(fixture(KEY_FIXTURE)).unwrap();
    let is_signed = (EndEntityCert::try_from(&certificate).unwrap())
        .verify_signature(
            RSA_PKCS1_2048_8192_SHA256,
            &assertion.message,
            &assertion.signature,
        )
        .is_ok();
    let time = |claim: &str| claims[claim].as_i64().unwrap_or_default();
    let here = format!(
        "http://{}/token",
        request.header("host").unwrap_or_default()
    );
    let scopes: Vec<_> = claims["scope"]
        .as_str()
        .unwrap_or_default()
        .split(' ')
        .collect();

    if header["alg"] != "RS256" || header["kid"] != key_id(account) || !is_signed {
        refuse("Invalid JWT Signature.")
    } else if state.revoked.contains(account) {
        refuse("Invalid grant: account not found")
    } else if claims["aud"] != here && claims["aud"] != REAL_ENDPOINT {
        refuse("Invalid JWT: Failed audience check.")
    } else if !assertion.is_current()
        || time("iat") > crate::now() + 300
        || time("exp") - time("iat") > 3600
    {
        refuse("Invalid JWT: Token must be a short-lived token (60 minutes)")
    } else if claims["target_audience"].is_string() {
        Response::json(200, json!({"id_token": id_token(account)}))
    } else if !scopes.iter().all(|it| is_a_scope(it)) {
        oauth_error(
            400,
            "invalid_scope",
            "Invalid OAuth scope or ID token audience provided.",
        )
    } else {
        granted(account, &scopes)
    }
}

pub(super) fn is_a_scope(text: &str) -> bool {
    let name = text.strip_prefix("https://www.googleapis.com/auth/");
    text == "openid" || name.is_some_and(|it| !it.contains([',', ' ']))
}

/// gcloud asks for one beside each access token.
fn id_token(account: &str) -> String {
    jwt::sign(&json!({"email": account, "iat": crate::now(), "exp": crate::now() + 3600}))
}

/// Anyone may impersonate any service account whose name does not start with `forbidden`.
pub(super) fn impersonate(request: &Request, call: &str) -> Response {
    let scopes = [CLOUD_SCOPE, "https://www.googleapis.com/auth/iam"];
    let Ok(caller) = Holder::of(request.bearer().unwrap_or_default(), &scopes) else {
        return api_error(
            401,
            "UNAUTHENTICATED",
            "Request had invalid authentication credentials.",
        );
    };
    let (target, method) = call.split_once(':').unwrap_or_default();
    let body = request.json();
    let texts = |key: &str| -> Vec<&str> {
        let list = body[key].as_array().into_iter().flatten();
        list.map(|it| it.as_str().unwrap_or_default()).collect()
    };
    let delegates = texts("delegates").into_iter();
    let delegates = delegates.map(|it| it.trim_start_matches("projects/-/serviceAccounts/"));
    let chain: Vec<_> = delegates.chain([target]).collect();
    let is_allowed =
        |name: &&str| name.ends_with(".gserviceaccount.com") && !name.starts_with("forbidden");
    if !chain.iter().all(is_allowed) {
        let message = "Permission 'iam.serviceAccounts.getAccessToken' denied on resource (or it may not exist).";
        return api_error(403, "PERMISSION_DENIED", message);
    }
    let lifetime = body["lifetime"]
        .as_str()
        .unwrap_or("3600s")
        .strip_suffix('s');
    let scopes = texts("scope");
    match (method, lifetime.and_then(|it| it.parse().ok())) {
        ("generateIdToken", _) => Response::json(200, json!({"token": id_token(target)})),
        ("generateAccessToken", Some(seconds @ 1..=3600))
            if !scopes.is_empty() && scopes.iter().all(|it| is_a_scope(it)) =>
        {
            let lineage = format!("{} > {}", caller.lineage, chain.join(" > "));
            let token = access_token(&lineage, &scopes, seconds);
            Response::json(
                200,
                json!({"accessToken": token, "expireTime": crate::time_in(seconds)}),
            )
        }
        _ => api_error(
            400,
            "INVALID_ARGUMENT",
            "Request contains an invalid argument.",
        ),
    }
}
