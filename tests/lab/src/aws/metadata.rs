//! Stand-ins for the instance metadata service and, at `/container`, the container endpoint.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::Principal;
use crate::server::{Request, Response, Server};

pub const CONTAINER_TOKEN: &str = "marker-container-token";
const SESSION_TOKEN: &str = "marker-imds-session";
const LIFETIME_HEADER: &str = "x-aws-ec2-metadata-token-ttl-seconds";
const ROLES: &str = "/latest/meta-data/iam/security-credentials/";

#[derive(Default)]
struct State {
    instance: Option<Principal>,
    container: Option<Principal>,
    only_v1: bool,
    in_an_outage: bool,
}

pub struct Metadata {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Deref for Metadata {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Metadata {
    /// The instance starts without a role.
    pub(crate) fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::http(move |request| shared.lock().unwrap().answer(request));
        Self { server, state }
    }

    pub fn set_instance(&self, keys: Principal) {
        self.state.lock().unwrap().instance = Some(keys);
    }

    /// Returns the variables that point a client at the container endpoint.
    pub fn set_container(&self, keys: Principal) -> [(&'static str, String); 2] {
        self.state.lock().unwrap().container = Some(keys);
        [
            (
                "AWS_CONTAINER_CREDENTIALS_FULL_URI",
                format!("{}/container", self.url),
            ),
            (
                "AWS_CONTAINER_AUTHORIZATION_TOKEN",
                CONTAINER_TOKEN.to_owned(),
            ),
        ]
    }

    /// The instance's keys stay valid, but their stated expiry has passed.
    pub fn start_outage(&self) {
        self.state.lock().unwrap().in_an_outage = true;
    }

    pub fn serve_only_v1(&self) {
        self.state.lock().unwrap().only_v1 = true;
    }
}

impl State {
    fn answer(&self, request: &Request) -> Response {
        let not_found = Response::text(404, "not found");
        let credentials = |keys: &Principal| {
            Response::json(
                200,
                json!({
                    "Code": "Success",
                    "AccessKeyId": keys.key_id,
                    "SecretAccessKey": keys.secret,
                    "Token": keys.session_token,
                    "Expiration": if self.in_an_outage { crate::time_in(-3600) } else { keys.expiration() },
                }),
            )
        };
        let has_session = request.header("x-aws-ec2-metadata-token") == Some(SESSION_TOKEN);
        let lifetime = request.header(LIFETIME_HEADER).unwrap_or_default();
        match (request.method.as_str(), request.path.as_str()) {
            ("GET", "/container") if request.header("authorization") != Some(CONTAINER_TOKEN) => {
                Response::text(
                    403,
                    format!("no such token: {:?}", request.header("authorization")),
                )
            }
            ("GET", "/container") => self.container.as_ref().map_or(not_found, credentials),
            ("PUT", "/latest/api/token") if self.only_v1 => not_found,
            ("PUT", "/latest/api/token") if matches!(lifetime.parse(), Ok(1..=21_600)) => {
                Response::text(200, SESSION_TOKEN).with(LIFETIME_HEADER, lifetime)
            }
            ("PUT", _) => Response::text(400, "bad request"),
            _ if !has_session && !self.only_v1 => Response::text(401, ""),
            ("GET", "/latest/meta-data/placement/region") => Response::text(200, "ap-south-1"),
            ("GET", "/latest/meta-data/placement/availability-zone/") => {
                Response::text(200, "ap-south-1a")
            }
            ("GET", ROLES) if self.instance.is_some() => Response::text(200, "node"),
            ("GET", path) if path.strip_prefix(ROLES) == Some("node") => {
                self.instance.as_ref().map_or(not_found, credentials)
            }
            _ => not_found,
        }
    }
}
