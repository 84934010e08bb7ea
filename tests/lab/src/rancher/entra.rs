//! Rancher's application in Entra, and Rancher's check of its ID tokens.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::jwt::{self, Jwt};
use crate::random_word;
use crate::server::{Request, Response, Server};

const CLIENT: &str = "dddddddd-0000-4000-8000-00000000000a";
const SCOPES: [&str; 3] = ["openid", "profile", "email"];

#[derive(Default)]
struct State {
    /// What the person does: sign in as this user, or cause this error. `None` is nothing yet.
    answer: Option<Result<String, &'static str>>,
    /// Authorization codes with their challenge and redirect address, and device codes without.
    codes: HashMap<String, Option<(String, String)>>,
}

pub struct Application {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

impl Application {
    pub(super) fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::https(move |request| {
            let reply = shared.lock().unwrap().answer(request);
            reply.unwrap_or_else(|error| Response::json(400, json!({"error": error})))
        });
        Self { server, state }
    }

    /// `Ok` with the user who signs in, or an OAuth error such as `expired_token`.
    pub fn answer_with(&self, answer: Result<&str, &'static str>) {
        self.state.lock().unwrap().answer = Some(answer.map(str::to_owned));
    }

    /// The claims of a good ID token.
    pub fn id_claims(&self, user: &str) -> Value {
        id_claims(&self.server.url, user)
    }

    /// The entry in Rancher's list. The paths are not Entra's own, as an administrator may choose.
    pub(super) fn provider(&self) -> Value {
        let url = &self.server.url;
        json!({
            "type": "azureADProvider", "clientId": CLIENT, "tenantId": "tenant", "scopes": SCOPES,
            "authUrl": format!("{url}/authorize"),
            "tokenUrl": format!("{url}/token"),
            "deviceAuthUrl": format!("{url}/device"),
        })
    }

    pub(super) fn user_of(&self, id_token: &str) -> Option<String> {
        let token = Jwt::parse(id_token).filter(|it| it.is_ours() && it.is_current())?;
        let (claims, good) = (&token.claims, self.id_claims(""));
        let is_for_rancher = claims["aud"] == good["aud"] && claims["iss"] == good["iss"];
        Some(claims["oid"].as_str().filter(|_| is_for_rancher)?.into())
    }
}

fn id_claims(url: &str, user: &str) -> Value {
    json!({"aud": CLIENT, "iss": format!("{url}/tenant/v2.0"), "oid": user, "exp": crate::now() + 3600})
}

impl State {
    fn answer(&mut self, request: &Request) -> Result<Response, &'static str> {
        let get = |name| (request.field(name).or(request.param(name))).ok_or("invalid_request");
        if get("client_id")? != CLIENT || request.header("authorization").is_some() {
            return Err("invalid_client");
        }
        if request.path != "/token" && get("scope")? != SCOPES.join(" ") {
            return Err("invalid_scope");
        }
        let code = format!("marker-code-{}", random_word(16));
        match (request.method.as_str(), request.path.as_str()) {
            ("POST", "/device") => {
                self.codes.insert(code.clone(), None);
                let reply = json!({
                    "device_code": code, "user_code": "RANCH3R", "expires_in": 900, "interval": 1,
                    "verification_uri": "https://lab.test/device",
                });
                Ok(Response::json(200, reply))
            }
            ("GET", "/authorize") => {
                let redirect = get("redirect_uri")?;
                let port = redirect.strip_prefix("http://localhost:");
                if port.is_none_or(|it| it.parse::<u16>().is_err())
                    || get("response_type")? != "code"
                    || get("code_challenge_method")? != "S256"
                {
                    return Err("invalid_request");
                }
                let mut back = url::Url::parse(&redirect).unwrap();
                let outcome = match &self.answer {
                    Some(Err(error)) => ("error", *error),
                    _ => ("code", code.as_str()),
                };
                (back.query_pairs_mut()).extend_pairs([outcome, ("state", &get("state")?)]);
                self.codes
                    .insert(code, Some((get("code_challenge")?, redirect)));
                Ok(Response::text(302, "").with("location", back.as_str()))
            }
            ("POST", "/token") => {
                let user = self.answer.clone().ok_or("authorization_pending")??;
                let (code, proof) = match get("grant_type")?.as_str() {
                    "urn:ietf:params:oauth:grant-type:device_code" => (get("device_code")?, None),
                    "authorization_code" => {
                        let hash = digest(&SHA256, get("code_verifier")?.as_bytes());
                        let proof = (jwt::encode(hash), get("redirect_uri")?);
                        (get("code")?, Some(proof))
                    }
                    _ => return Err("unsupported_grant_type"),
                };
                if self.codes.remove(&code) != Some(proof) {
                    return Err("invalid_grant");
                }
                let url = format!("https://{}", request.header("host").unwrap());
                let mut claims = id_claims(&url, &user);
                let id_token = jwt::sign(&claims);
                claims["aud"] = "00000003-0000-0000-c000-000000000000".into();
                let reply = json!({
                    "token_type": "Bearer", "expires_in": 3600,
                    "id_token": id_token, "access_token": jwt::sign(&claims),
                });
                Ok(Response::json(200, reply))
            }
            _ => Err("invalid_request"),
        }
    }
}
