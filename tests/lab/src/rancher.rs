//! A stand-in for Rancher: its tokens, its logins, and its proxy to one cluster.
//!
//! Every user exists, with the password of [`password_of`]. `outsider` has access to no cluster.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::server::{Request, Response, Server};
use crate::{random_word, time_in};

pub const CLUSTER_ID: &str = "c-m-lab12345";
pub const CLUSTER_NAME: &str = "production";
pub const OTHER_CLUSTER_ID: &str = "c-other";
const DAY: i64 = 86_400;

pub fn password_of(user: &str) -> String {
    format!("marker-pass \"word\" {user}")
}

#[derive(Clone)]
struct Token {
    secret: String,
    user: String,
    cluster: Option<String>,
    created: i64,
    lifetime: i64,
    is_session: bool,
}

type Forward = dyn Fn(&Request, &str, &str) -> Response + Send + Sync;

struct State {
    /// By name, with `ext/` where it has one.
    tokens: BTreeMap<String, Token>,
    /// For example, 9 for Rancher 2.9.
    minor_version: u32,
    providers: Vec<&'static str>,
    login_lifetime: i64,
    forward: Option<Arc<Forward>>,
}

pub struct Rancher {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Deref for Rancher {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Rancher {
    pub fn start() -> Self {
        Self::start_as(&crate::pki::LAB_CA.issue("rancher"))
    }

    pub fn start_as(leaf: &crate::pki::Leaf) -> Self {
        let state = Arc::new(Mutex::new(State {
            tokens: BTreeMap::new(),
            minor_version: 15,
            providers: vec!["localProvider"],
            login_lifetime: 30 * DAY,
            forward: None,
        }));
        let shared = state.clone();
        let server = Server::https_as(leaf, move |request| answer(request, shared.lock().unwrap()));
        Self { server, state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn proxy_url(&self) -> String {
        format!("{}/k8s/clusters/{CLUSTER_ID}", self.url)
    }

    /// Makes [`CLUSTER_ID`] lead to a real API server, where Rancher impersonates the user.
    #[cfg(unix)]
    pub fn attach(&self, cluster: &'static crate::cluster::Cluster) {
        self.state().forward = Some(Arc::new(move |request, path, user| {
            let mut headers = request.headers.clone();
            headers.retain(|(name, _)| ["accept", "content-type"].contains(&name.as_str()));
            let admin = format!("Bearer {}", crate::cluster::ADMIN_TOKEN);
            let identity = [
                ("authorization", admin.as_str()),
                ("impersonate-user", user),
                ("impersonate-group", "system:masters"),
            ];
            headers.extend(identity.map(|(name, value)| (name.to_owned(), value.to_owned())));
            let url = format!("{}{path}?{}", cluster.url, request.query);
            crate::server::fetch(cluster.ca, &request.method, &url, &headers, &request.body)
                .unwrap()
        }));
    }

    pub fn set_minor_version(&self, minor: u32) {
        self.state().minor_version = minor;
    }

    pub fn set_providers(&self, providers: &[&'static str]) {
        self.state().providers = providers.to_vec();
    }

    pub fn set_login_lifetime(&self, seconds: i64) {
        self.state().login_lifetime = seconds;
    }

    /// An unscoped v3 API key.
    pub fn key(&self, user: &str) -> String {
        self.key_lasting(user, 90 * DAY)
    }

    pub fn key_lasting(&self, user: &str, seconds: i64) -> String {
        self.state().issue("token-", user, None, seconds, false)
    }

    pub fn scoped_key(&self, user: &str, cluster: &str) -> String {
        self.state()
            .issue("token-", user, Some(cluster), 90 * DAY, false)
    }

    pub fn ext_key(&self, user: &str) -> String {
        self.state()
            .issue("ext/token-", user, None, 90 * DAY, false)
    }

    pub fn revoke(&self, key: &str) {
        self.state()
            .tokens
            .remove(key.split(':').next().unwrap())
            .unwrap();
    }

    pub fn token_names(&self) -> Vec<String> {
        self.state().tokens.keys().cloned().collect()
    }

    /// The user that a key authenticates as on the proxy to [`CLUSTER_ID`].
    pub fn user_of(&self, key: &str) -> Option<String> {
        let state = self.state();
        Some(
            state
                .check(key, &format!("/k8s/clusters/{CLUSTER_ID}"))?
                .1
                .user
                .clone(),
        )
    }
}

fn error(status: u16, code: &str, message: &str) -> Response {
    Response::json(
        status,
        json!({"type": "error", "baseType": "error", "status": status, "code": code, "message": message}),
    )
}

fn must_authenticate() -> Response {
    Response::json(
        401,
        json!({"type": "error", "status": "401", "message": "Unauthorized 401: must authenticate"}),
    )
}

fn forbidden(cluster: &str, user: &str) -> Response {
    let message = format!(
        "clusters.management.cattle.io \"{cluster}\" is forbidden: User \"{user}\" cannot get resource"
    );
    Response::json(
        403,
        json!({"Code": {"Code": "Forbidden", "Status": 403}, "Message": message, "Cause": null, "FieldName": ""}),
    )
}

fn answer(request: &Request, mut state: MutexGuard<State>) -> Response {
    if request
        .header("user-agent")
        .is_some_and(|agent| agent.contains("Mozilla"))
    {
        return Response::text(200, "<html>");
    }
    if let Some(response) = state.public(request) {
        return response;
    }
    let caller = request
        .bearer()
        .and_then(|key| state.check(key, &request.path));
    let caller = caller.map(|(name, token)| (name.to_owned(), token.clone()));
    let accepted = caller.is_some().to_string();
    let response = match (request.path.strip_prefix("/k8s/clusters/"), caller) {
        (Some(rest), caller) => {
            let (cluster, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            match (caller, state.forward.clone()) {
                (None, _) if cluster == "local" => Response::text(401, "not authorized"),
                (None, _) if state.minor_version < 9 => must_authenticate(),
                (None, _) => forbidden(cluster, "system:unauthenticated"),
                (Some((_, token)), _) if cluster != CLUSTER_ID || token.user == "outsider" => {
                    forbidden(cluster, &token.user)
                }
                (Some(_), None) => error(503, "ClusterUnavailable", "cluster agent disconnected"),
                (Some((_, token)), Some(forward)) => {
                    drop(state);
                    forward(request, path, &token.user)
                }
            }
        }
        (None, None) if request.path.starts_with("/apis/") => Response::text(401, "not authorized"),
        (None, None) => must_authenticate(),
        (None, Some((name, token))) => state.api(request, &name, &token),
    };
    response.with("x-api-cattle-auth", &accepted)
}

impl State {
    fn issue(
        &mut self,
        prefix: &str,
        user: &str,
        cluster: Option<&str>,
        lifetime: i64,
        is_session: bool,
    ) -> String {
        let (name, secret) = (
            format!("{prefix}{}", random_word(5)),
            format!("marker-{}", random_word(47)),
        );
        let key = format!("{name}:{secret}");
        let cluster = cluster.map(str::to_owned);
        self.tokens.insert(
            name,
            Token {
                secret,
                user: user.to_owned(),
                cluster,
                created: crate::now(),
                lifetime,
                is_session,
            },
        );
        key
    }

    fn check<'a>(&self, key: &'a str, path: &str) -> Option<(&'a str, &Token)> {
        let (name, secret) = key.split_once(':')?;
        let token = self
            .tokens
            .get(name)
            .filter(|token| token.secret == secret)?;
        let in_scope = token.cluster.as_ref().is_none_or(|id| {
            ["/k8s/clusters", "/v3/clusters", "/v3/cluster"]
                .iter()
                .any(|base| format!("{path}/").starts_with(&format!("{base}/{id}/")))
        });
        let ext_on_v3_tokens =
            name.starts_with("ext/") && path.starts_with("/v3/tokens") && self.minor_version < 15;
        (in_scope && !ext_on_v3_tokens && token.created + token.lifetime > crate::now())
            .then_some((name, token))
    }

    fn public(&mut self, request: &Request) -> Option<Response> {
        let has_v1 = self.minor_version >= 13;
        // From 2.14 the v3 login API can be switched off, so the stand-in switches it off.
        let has_v3 = self.minor_version < 14;
        let providers = || {
            let data: Vec<_> = self
                .providers
                .iter()
                .map(|kind| json!({"type": kind}))
                .collect();
            Response::json(200, json!({"type": "collection", "data": data}))
        };
        let kind = request.json()["type"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        let old_login = format!(
            "/v3-public/{kind}s/{}",
            kind.replace("Provider", "").to_lowercase()
        );
        Some(match (request.method.as_str(), request.path.as_str()) {
            ("GET", "/ping") => Response::text(200, "pong"),
            ("GET", "/v1-public/authproviders") if has_v1 => providers(),
            ("GET", "/v3-public/authProviders") if has_v3 => providers(),
            ("POST", "/v1-public/login") if has_v1 => self.login(request, &kind),
            ("POST", path) if has_v3 && path == old_login && request.query == "action=login" => {
                self.login(request, &kind)
            }
            (_, path) if path.starts_with("/v") && path.contains("-public/") => {
                error(404, "NotFound", "not found")
            }
            _ => return None,
        })
    }

    fn login(&mut self, request: &Request, kind: &str) -> Response {
        let body = request.json();
        let text = |name: &str| body[name].as_str().unwrap_or_default();
        let user = text("username");
        if !self.providers.contains(&kind)
            || request.header("content-type") != Some("application/json")
        {
            return error(422, "InvalidBodyContent", "bad body");
        }
        if text("password") != password_of(user) {
            return error(401, "Unauthorized", "authentication failed");
        }
        if user == "disabled" {
            return error(403, "PermissionDenied", "Permission Denied");
        }
        let (prefix, lifetime) = (format!("kubeconfig-{user}"), self.login_lifetime);
        let key = match text("responseType").strip_prefix("kubeconfig") {
            Some(scope) => self.issue(&prefix, user, scope.strip_prefix('_'), lifetime, false),
            None => self.issue("token-", user, None, 16 * 3600, true),
        };
        let name = key.split(':').next().unwrap();
        let mut reply = json!({"id": name, "expiresAt": time_in(self.tokens[name].lifetime)});
        if self.minor_version < 13 {
            reply = v3_record(name, &self.tokens[name]);
            reply["expiresAt"] = "".into();
        }
        reply["token"] = key.as_str().into();
        Response::json(201, reply)
    }

    fn api(&mut self, request: &Request, own_name: &str, caller: &Token) -> Response {
        let clusters = [(CLUSTER_ID, CLUSTER_NAME), (OTHER_CLUSTER_ID, "staging")]
            .map(|(id, name)| json!({"id": id, "name": name}));
        let mut visible = clusters.into_iter().filter(|_| caller.user != "outsider");
        let not_found = error(404, "NotFound", "not found");
        let (collection, id) = request.path.rsplit_once('/').unwrap();
        let name = if collection.starts_with("/apis/") {
            format!("ext/{id}")
        } else {
            id.to_owned()
        };
        let record = self
            .tokens
            .get(&name)
            .filter(|token| token.user == caller.user);
        match (request.method.as_str(), collection, record) {
            ("GET", "/v3", _) if id == "clusters" => {
                // Old servers ignore a filter that they do not know.
                let wanted = request.param("name").filter(|_| self.minor_version >= 9);
                let data: Vec<_> = visible
                    .filter(|it| wanted.as_ref().is_none_or(|name| it["name"] == *name))
                    .collect();
                Response::json(200, json!({"type": "collection", "data": data}))
            }
            ("GET", "/v3/clusters", _) => visible
                .find(|it| it["id"] == id)
                .map_or(not_found, |it| Response::json(200, it)),
            ("GET", "/v3/tokens", Some(token)) => Response::json(200, v3_record(id, token)),
            ("GET", "/apis/ext.cattle.io/v1/tokens", Some(token)) => Response::json(
                200,
                json!({
                    "spec": {"userID": token.user, "ttl": token.lifetime * 1000, "enabled": true},
                    "status": {"expiresAt": time_in(token.created + token.lifetime - crate::now()), "expired": false},
                }),
            ),
            ("DELETE", "/v3/tokens", Some(token)) if token.is_session && name == own_name => error(
                400,
                "BadRequest",
                "Cannot delete token for current session. Use logout instead",
            ),
            ("DELETE", "/v3/tokens" | "/apis/ext.cattle.io/v1/tokens", Some(_)) => {
                self.tokens.remove(&name);
                Response::text(204, "")
            }
            _ => not_found,
        }
    }
}

fn v3_record(name: &str, token: &Token) -> Value {
    json!({
        "id": name,
        "name": name,
        "userId": token.user,
        "clusterId": token.cluster,
        "ttl": token.lifetime * 1000,
        "created": time_in(token.created - crate::now()),
        "expiresAt": time_in(token.created + token.lifetime - crate::now()),
        "expired": false,
        "isDerived": !token.is_session,
    })
}
