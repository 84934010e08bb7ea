//! A stand-in for Rancher: its tokens, its logins, and its proxy to one cluster.
//!
//! Every user exists, with the password of [`password_of`]. `outsider` has access to no cluster,
//! `disabled` is disabled, and `stranger` is not among those who may sign in.
//! `keyless` may not make API keys.
//! Three wrong passwords in a row lock an account, as a directory does.

mod clusters;
mod entra;
mod saml;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::server::{Fault, Request, Response, Server};
use crate::{random_word, time_in};

pub const CLUSTER_ID: &str = "c-m-lab12345";
pub const CLUSTER_NAME: &str = "production";
pub const OTHER_CLUSTER_ID: &str = "c-other";
/// The only one with an Authorized Cluster Endpoint.
pub const ENDPOINT_CLUSTER_ID: &str = "c-x7k2p";
/// Ids and display names. An administrator can choose either, so its form does not tell which it is.
pub const CLUSTERS: [(&str, &str); 5] = [
    (CLUSTER_ID, CLUSTER_NAME),
    (OTHER_CLUSTER_ID, "staging"),
    ("c-m-lab67890", "c-prod"),
    (ENDPOINT_CLUSTER_ID, "c-stage"),
    ("chosen-id", "edge"),
];
const DAY: i64 = 86_400;
const MAX_LIFETIME: i64 = 90 * DAY;
const PAGE_SIZE: usize = 2;
const LOCKOUT_THRESHOLD: u32 = 3;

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
    /// By user, since the last right one.
    wrong_passwords: BTreeMap<String, u32>,
    /// The starts of `METHOD /path` that get 503.
    outages: Vec<&'static str>,
    /// The encrypted tokens of SAML sign-ins, by request id.
    auth_tokens: BTreeMap<String, Value>,
    /// Started on first use.
    entra: Option<Arc<entra::Application>>,
    clusters: Vec<Value>,
    /// The setting that holds Rancher's own CA.
    cacerts: String,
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
            wrong_passwords: BTreeMap::new(),
            outages: Vec::new(),
            auth_tokens: BTreeMap::new(),
            entra: None,
            clusters: clusters::at_first(),
            cacerts: String::new(),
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

    /// Makes Entra the server's provider, beside local accounts.
    pub fn use_entra(&self) -> Arc<entra::Application> {
        self.set_providers(&["localProvider", "azureADProvider"]);
        let application = Arc::new(entra::Application::start());
        self.state().entra.insert(application).clone()
    }

    pub fn set_login_lifetime(&self, seconds: i64) {
        self.state().login_lifetime = seconds;
    }

    /// Answers the next request as Rancher does when its own look-up of a token fails.
    pub fn fail_one_lookup(&self) {
        self.fail_once(Fault::Reply(
            must_authenticate().with("x-api-cattle-auth", "false"),
        ));
    }

    /// Answers 503 to requests that start like one of these, such as `GET /v3/clusters`.
    pub fn set_outages(&self, requests: &[&'static str]) {
        self.state().outages = requests.to_vec();
    }

    pub fn wrong_passwords(&self, user: &str) -> u32 {
        self.state().wrong_passwords.get(user).copied().unwrap_or(0)
    }

    /// The id of the cluster that a key is scoped to.
    pub fn scope_of(&self, key: &str) -> Option<String> {
        self.state().tokens[key.split(':').next().unwrap()]
            .cluster
            .clone()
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
    let line = format!("{} {}", request.method, request.path);
    if state.outages.iter().any(|start| line.starts_with(start)) {
        return Response::text(503, "Service Unavailable");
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
                .map(|kind| match &self.entra {
                    Some(entra) if *kind == "azureADProvider" => entra.provider(),
                    _ => json!({"type": kind}),
                })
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
        let (collection, id) = request.path.rsplit_once('/').unwrap();
        let is_an_auth_token = has_v1 && collection == "/v1-public/authtokens"
            || has_v3 && collection == "/v3-public/authTokens";
        Some(match (request.method.as_str(), request.path.as_str()) {
            ("GET", _) if is_an_auth_token => match self.auth_tokens.get(id) {
                Some(record) => Response::json(200, record.clone()),
                None if has_v1 => Response::text(404, "Not Found"),
                // An old server may show a record that has no token yet.
                None => Response::json(200, json!({"id": id, "token": ""})),
            },
            ("DELETE", _) if is_an_auth_token => match self.auth_tokens.remove(id) {
                Some(_) => Response::text(204, ""),
                None => Response::text(404, "Not Found"),
            },
            ("GET", "/v3/settings/cacerts") => {
                Response::json(200, json!({"id": "cacerts", "value": self.cacerts}))
            }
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

    fn check_password(&mut self, user: &str, password: &str) -> Option<String> {
        let wrong = self.wrong_passwords.entry(user.to_owned()).or_default();
        let is_right = password == password_of(user) && *wrong < LOCKOUT_THRESHOLD;
        *wrong = if is_right { 0 } else { *wrong + 1 };
        is_right.then(|| user.to_owned())
    }

    fn login(&mut self, request: &Request, kind: &str) -> Response {
        let body = request.json();
        let text = |name: &str| body[name].as_str().unwrap_or_default();
        if !self.providers.contains(&kind)
            || request.header("content-type") != Some("application/json")
        {
            return error(422, "InvalidBodyContent", "bad body");
        }
        let user = match kind {
            "localProvider"
            | "openLdapProvider"
            | "freeIpaProvider"
            | "activeDirectoryProvider" => self.check_password(text("username"), text("password")),
            "azureADProvider" => (self.entra.as_ref()).and_then(|it| it.user_of(text("id_token"))),
            _ => None,
        };
        let Some(user) = user.as_deref().filter(|it| *it != "stranger") else {
            return error(401, "Unauthorized", "authentication failed");
        };
        if user == "disabled" {
            return error(403, "PermissionDenied", "Permission Denied");
        }
        let (prefix, lifetime) = (format!("kubeconfig-{user}"), self.login_lifetime);
        // Logins are due to move to these tokens.
        if self.minor_version >= 16 {
            let key = self.issue("ext/token-", user, None, lifetime, false);
            let reply = json!({
                "apiVersion": "ext.cattle.io/v1", "kind": "Token", "spec": {"userID": user},
                "status": {"bearerToken": key, "expiresAt": time_in(lifetime)},
            });
            return Response::json(201, reply);
        }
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
        let clusters = self.clusters.clone();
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
                Response::json(200, page_of(&data, request))
            }
            ("GET", "/v3", _) if id == "users" && request.query == "me=true" => {
                let name = caller.user.to_uppercase();
                let me = json!({"id": caller.user, "name": name, "me": true});
                Response::json(200, json!({"type": "collection", "data": [me]}))
            }
            ("GET", "/v3/clusters", _) => match visible.find(|it| it["id"] == id) {
                Some(cluster) => Response::json(200, cluster),
                // Only a user who may see every cluster learns that one does not exist.
                None if caller.user == "admin" => not_found,
                None => error(403, "Forbidden", "cannot get resource clusters"),
            },
            ("GET", _, _) if id == "nodes" && collection.starts_with("/v3/clusters/") => {
                Response::json(200, page_of(&clusters::nodes(), request))
            }
            ("POST", "/v3", _) if id == "tokens" => self.derive(request, caller),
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

    /// Like a login, this does not check that the cluster exists.
    fn derive(&mut self, request: &Request, caller: &Token) -> Response {
        if caller.user == "keyless" {
            return error(403, "Forbidden", "forbidden by policy");
        }
        let body = request.json();
        let (Some("token"), Some(millis)) = (body["type"].as_str(), body["ttl"].as_i64()) else {
            return error(422, "InvalidFormat", "bad body");
        };
        let lifetime = Some(millis / 1000).filter(|it| (1..MAX_LIFETIME).contains(it));
        let (lifetime, cluster) = (lifetime.unwrap_or(MAX_LIFETIME), body["clusterId"].as_str());
        let key = self.issue("token-", &caller.user, cluster, lifetime, false);
        let name = key.split(':').next().unwrap();
        let mut reply = v3_record(name, &self.tokens[name]);
        reply["expiresAt"] = "".into();
        reply["token"] = key.as_str().into();
        Response::json(201, reply)
    }
}

/// An unknown marker starts at the top.
fn page_of(items: &[Value], request: &Request) -> Value {
    let marker = request.param("marker").unwrap_or_default();
    let start = items.iter().position(|it| it["id"] == marker).unwrap_or(0);
    let data: Vec<_> = items[start..].iter().take(PAGE_SIZE).collect();
    let mut page = json!({"type": "collection", "data": data, "pagination": {"partial": true}});
    if let Some(next) = items.get(start + PAGE_SIZE) {
        let (host, id) = (
            request.header("host").unwrap(),
            next["id"].as_str().unwrap(),
        );
        page["pagination"]["next"] = format!("https://{host}{}?marker={id}", request.path).into();
    }
    page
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
