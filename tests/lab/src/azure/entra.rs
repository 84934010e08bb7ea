//! A stand-in for Entra's token endpoints, with the CI services that issue a job's ID token.

use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::people::People;
use super::{
    AKS_CLIENT, AKS_SERVER, APP, OTHER_APP, OTHER_SERVER, OTHER_TENANT, OWN_CLIENT, TENANT,
    assertions,
};
use crate::jwt;
use crate::server::{Request, Response, Server};

/// Entra's `error`, and its AADSTS code.
pub(super) type Refusal = (&'static str, u64);

pub(super) struct State {
    lifetime: i64,
    pub people: People,
}

/// What a request to a tenant's endpoint has in common with all others.
pub(super) struct TenantRequest<'a> {
    pub request: &'a Request,
    pub tenant: &'a str,
    pub client: String,
    pub is_v1: bool,
}

pub struct Entra {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Deref for Entra {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Entra {
    pub(crate) fn start() -> Self {
        let state = Arc::new(Mutex::new(State {
            lifetime: 3599,
            people: People::default(),
        }));
        let shared = state.clone();
        let server = Server::https(move |request| {
            shared
                .lock()
                .unwrap()
                .answer(request)
                .unwrap_or_else(|(error, code)| {
                    // The reply quotes a wrong secret, so that tests can check that kubecred does
                    // not print it.
                    let secret = request.field("client_secret").or(request.field("password"));
                    let quoted = secret.filter(|_| matches!(code, 7_000_215 | 50_126));
                    Self::error(
                        error,
                        code,
                        &format!("The lab refuses '{}'.", quoted.unwrap_or_default()),
                    )
                })
        });
        Self { server, state }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn set_lifetime(&self, seconds: i64) {
        self.state().lifetime = seconds;
    }

    /// The requests for a token, without discovery and the like.
    pub fn token_requests(&self) -> Vec<Request> {
        let mut requests = self.requests();
        requests.retain(|request| request.path.ends_with("/token"));
        requests
    }

    pub fn error(error: &str, code: u64, text: &str) -> Response {
        Response::json(
            if error == "invalid_client" { 401 } else { 400 },
            json!({
                "error": error,
                "error_description": format!("AADSTS{code}: {text}\r\nTrace ID: 7ace\r\nCorrelation ID: c0441e1a"),
                "error_codes": [code],
                "trace_id": "7ace",
                "correlation_id": "c0441e1a",
            }),
        )
    }
}

impl State {
    fn answer(&mut self, request: &Request) -> Result<Response, Refusal> {
        let (first, rest) = request.path[1..]
            .split_once('/')
            .unwrap_or((&request.path[1..], ""));
        match first {
            "subscriptions" => return Ok(Response::json(200, json!({"value": []}))),
            "github" | "pipelines" => return Ok(assertions::vouch_for_a_job(first, request)),
            "common" if rest.to_lowercase().starts_with("userrealm/") => return Ok(managed_realm()),
            _ => {}
        }
        // An AD FS server takes the v2 requests, but at paths that have no version.
        let is_adfs = first == "adfs";
        let version = if is_adfs { "" } else { "/v2.0" };
        if is_adfs && rest.contains("v2.0") {
            return Ok(Response::text(404, "<html>Not Found"));
        }
        let tenant = match first {
            TENANT | "lab.test" | "adfs" => TENANT,
            OTHER_TENANT => OTHER_TENANT,
            "organizations" if rest.contains(".well-known") => first,
            _ => return Err(("invalid_request", 90_002)),
        };
        if request.path == format!("/{first}{version}/.well-known/openid-configuration") {
            let name = if is_adfs { first } else { tenant };
            return Ok(discovery(request, name, version));
        }
        let ask = TenantRequest {
            request,
            tenant,
            client: request
                .field("client_id")
                .or(request.param("client_id"))
                .unwrap_or_default(),
            is_v1: match is_adfs {
                true => request.param("api-version").is_some(),
                false => !rest.contains("v2.0"),
            },
        };
        // The lab's cluster gives a `powerless` name no rights.
        let is_known = [APP, OTHER_APP, AKS_CLIENT, OWN_CLIENT].contains(&ask.client.as_str());
        if !is_known && !ask.client.starts_with("powerless") {
            return Err(("unauthorized_client", 700_016));
        }
        match (request.method.as_str(), rest) {
            ("POST", "oauth2/v2.0/token" | "oauth2/token") => self.token(&ask),
            ("POST", "oauth2/v2.0/devicecode" | "oauth2/devicecode") => {
                self.people.start_device_flow(&ask)
            }
            ("GET", "oauth2/v2.0/authorize" | "oauth2/authorize") if !ask.is_v1 => {
                self.people.authorize(&ask)
            }
            _ => Err(("invalid_request", 900_561)),
        }
    }

    fn token(&mut self, ask: &TenantRequest) -> Result<Response, Refusal> {
        let is_for_an_app =
            ask.request.field("grant_type").as_deref() == Some("client_credentials");
        let (name, audience, mut reply) = if is_for_an_app {
            assertions::authenticate(ask)?;
            (ask.client.clone(), ask.audience()?, json!({}))
        } else {
            self.people.grant(ask)?
        };
        let mut claims = super::access_claims(&name, ask.tenant, &audience, self.lifetime);
        reply["token_type"] = "Bearer".into();
        if ask.request.field("token_type").as_deref() == Some("pop") {
            let wanted = ask
                .request
                .field("req_cnf")
                .and_then(|text| jwt::decode(&text));
            let wanted: Value = wanted
                .and_then(|json| serde_json::from_slice(&json).ok())
                .unwrap_or_default();
            claims["cnf"] =
                json!({"kid": wanted["kid"].as_str().ok_or(("invalid_request", 900_144))?});
            reply["token_type"] = "pop".into();
        }
        reply["access_token"] = jwt::sign(&claims).into();
        reply["expires_in"] = self.lifetime.into();
        if ask.is_v1 {
            reply["expires_in"] = self.lifetime.to_string().into();
            reply["expires_on"] = claims["exp"].to_string().into();
        }
        Ok(Response::json(200, reply))
    }
}

impl TenantRequest<'_> {
    pub(super) fn scope(&self) -> String {
        self.request
            .field("scope")
            .or(self.request.param("scope"))
            .unwrap_or_default()
    }

    /// The audience that the request's scope or resource asks for.
    pub(super) fn audience(&self) -> Result<String, Refusal> {
        let scope = self.scope();
        let mut asked = scope
            .split(' ')
            .filter(|word| !["openid", "profile", "offline_access"].contains(word));
        let resource = match (self.is_v1, asked.next(), asked.next()) {
            (true, ..) => self
                .request
                .field("resource")
                .ok_or(("invalid_request", 900_144))?,
            (false, Some(scope), None) => scope
                .strip_suffix("/.default")
                .ok_or(("invalid_scope", 1_002_012))?
                .to_owned(),
            _ => return Err(("invalid_scope", 70_011)),
        };
        // `az` asks for the lab's own address, which is its resource manager.
        if ![AKS_SERVER, OTHER_SERVER].contains(&resource.as_str())
            && !resource.starts_with("https://127.0.0.1:")
        {
            return Err(("invalid_resource", 500_011));
        }
        if self.client == AKS_CLIENT && resource.starts_with("https://") {
            return Err(("invalid_client", 650_057));
        }
        let is_legacy = self.is_v1 && self.request.param("api-version").as_deref() == Some("1.0");
        Ok(if is_legacy {
            format!("spn:{resource}")
        } else {
            resource
        })
    }
}

fn discovery(request: &Request, tenant: &str, version: &str) -> Response {
    let base = format!("https://{}/{tenant}", request.header("host").unwrap());
    Response::json(
        200,
        json!({
            "issuer": format!("{base}{version}"),
            "authorization_endpoint": format!("{base}/oauth2{version}/authorize"),
            "token_endpoint": format!("{base}/oauth2{version}/token"),
            "device_authorization_endpoint": format!("{base}/oauth2{version}/devicecode"),
        }),
    )
}

fn managed_realm() -> Response {
    Response::json(
        200,
        json!({
            "account_type": "Managed",
            "domain_name": "lab.test",
            "cloud_instance_name": "lab.test",
            "cloud_audience_urn": "urn:lab",
        }),
    )
}
