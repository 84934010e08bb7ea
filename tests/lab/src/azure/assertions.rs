//! How an application authenticates: a secret, a certificate, or another issuer's token.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::json;
use webpki::EndEntityCert;
use webpki::ring::{RSA_PKCS1_2048_8192_SHA256, RSA_PSS_2048_8192_SHA256_LEGACY_KEY};

use super::entra::{Refusal, TenantRequest};
use super::{AKS_CLIENT, Entra, secret_of};
use crate::jwt::{self, Jwt};
use crate::server::{Request, Response};

const ISSUER: &str = "https://ci.lab.test";
const AUDIENCE: &str = "api://AzureADTokenExchange";
const JOB_TOKEN: &str = "marker-job-token";

/// One of the files in `tests/lab/fixtures`.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures")
        .join(name)
}

/// A token from the lab's CI issuer. The applications trust subjects that start with `trusted`.
pub fn federated_token(subject: &str, seconds: i64) -> String {
    token_for(AUDIENCE, subject, seconds)
}

fn token_for(audience: &str, subject: &str, seconds: i64) -> String {
    let id = crate::random_word(8);
    jwt::sign(
        &json!({"iss": ISSUER, "aud": audience, "sub": subject, "exp": crate::now() + seconds, "jti": id}),
    )
}

impl Entra {
    /// What GitHub Actions sets for a job that may ask for an id token.
    pub fn github_variables(&self) -> [(&'static str, String); 2] {
        [
            (
                "ACTIONS_ID_TOKEN_REQUEST_URL",
                format!("{}/github?job=7", self.url),
            ),
            ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", JOB_TOKEN.to_owned()),
        ]
    }

    /// What an Azure Pipelines job has, with the service connection `connection`.
    pub fn pipelines_variables(&self) -> [(&'static str, String); 3] {
        [
            ("SYSTEM_OIDCREQUESTURI", format!("{}/pipelines", self.url)),
            ("SYSTEM_ACCESSTOKEN", JOB_TOKEN.to_owned()),
            (
                "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID",
                "connection".to_owned(),
            ),
        ]
    }
}

pub(super) fn vouch_for_a_job(service: &str, request: &Request) -> Response {
    if request.bearer() != Some(JOB_TOKEN) {
        return Response::json(401, json!({"message": "bad job token"}));
    }
    let is = |name, value: &str| request.param(name).as_deref() == Some(value);
    match (service, request.method.as_str()) {
        // GitHub signs for any audience. It is Entra that refuses the wrong one.
        ("github", "GET") if is("job", "7") => {
            let audience = request.param("audience").unwrap_or_default();
            let token = token_for(&audience, "trusted-github", 300);
            Response::json(200, json!({"value": token}))
        }
        ("pipelines", "POST")
            if is("api-version", "7.1") && is("serviceConnectionId", "connection") =>
        {
            Response::json(
                200,
                json!({"oidcToken": federated_token("trusted-pipeline", 600)}),
            )
        }
        _ => Response::json(400, json!({"message": "no such job or connection"})),
    }
}

pub(super) fn authenticate(ask: &TenantRequest) -> Result<(), Refusal> {
    let field = |name| ask.request.field(name);
    let refused = |code| Err(("invalid_client", code));
    if ask.client == AKS_CLIENT {
        return refused(700_025);
    }
    let assertion = match (field("client_secret"), field("client_assertion")) {
        (Some(secret), None) if secret == secret_of(&ask.client) => return Ok(()),
        (Some(_), None) => return refused(7_000_215),
        (None, Some(assertion)) => assertion,
        _ => return refused(7_000_216),
    };
    let is_typed = field("client_assertion_type").as_deref()
        == Some("urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
    let Some(token) = Jwt::parse(&assertion).filter(|_| is_typed) else {
        return refused(50_027);
    };
    if !token.is_current() {
        refused(700_024)
    } else if token.claims["iss"] == ask.client {
        if is_certificate_assertion(ask, &token) {
            Ok(())
        } else {
            refused(700_027)
        }
    } else if !token.is_ours() || token.claims["iss"] != ISSUER {
        refused(700_211)
    } else if token.claims["aud"] != AUDIENCE {
        refused(700_212)
    } else if token.claims["sub"]
        .as_str()
        .is_some_and(|subject| subject.starts_with("trusted"))
    {
        Ok(())
    } else {
        refused(700_213)
    }
}

fn is_certificate_assertion(ask: &TenantRequest, token: &Jwt) -> bool {
    let registered = CertificateDer::from_pem_file(fixture("app-pkcs8.pem")).unwrap();
    let names = |name: &str, algorithm| {
        let thumbprint = digest(algorithm, &registered);
        [jwt::encode(thumbprint), STANDARD.encode(thumbprint)]
            .iter()
            .any(|form| token.header[name] == *form)
    };
    let algorithm = match token.header["alg"].as_str() {
        Some("RS256") if names("x5t", &SHA1_FOR_LEGACY_USE_ONLY) => RSA_PKCS1_2048_8192_SHA256,
        Some("PS256") if names("x5t#S256", &SHA256) => RSA_PSS_2048_8192_SHA256_LEGACY_KEY,
        _ => return false,
    };
    let endpoint = format!(
        "https://{}{}",
        ask.request.header("host").unwrap(),
        ask.request.path
    );
    let chain = &token.header["x5c"];
    let key = EndEntityCert::try_from(&registered).unwrap();
    key.verify_signature(algorithm, &token.message, &token.signature)
        .is_ok()
        && (chain.is_null() || chain[0] == STANDARD.encode(&registered))
        && token.claims["aud"]
            .as_str()
            .is_some_and(|audience| audience.split('?').next() == Some(&endpoint))
        && token.claims["sub"] == ask.client
        && token.claims["jti"].is_string()
}
