//! A stand-in for Azure Resource Manager: tenants, subscriptions and AKS clusters.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::jwt::Jwt;
use crate::paging::page;
use crate::pki::LAB_CA;
use crate::server::{Request, Response, Server};

const KIND: &str = "providers/Microsoft.ContainerService/managedClusters";
const PAGE_SIZE: usize = 2;

#[derive(Default)]
struct State {
    /// By id: the tenant and the name.
    subscriptions: BTreeMap<String, (String, String)>,
    /// By resource id.
    clusters: BTreeMap<String, Value>,
    /// Each principal, and a part of the ids that it may not see.
    hidden: Vec<(String, String)>,
    /// A part of a path, and what such a request gets.
    faults: Vec<(String, Response)>,
}

pub struct ResourceManager {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Deref for ResourceManager {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl ResourceManager {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::https(move |request| {
            let answer = shared.lock().unwrap().answer(request);
            answer.unwrap_or_else(|refusal| refusal)
        });
        server.keep_connections();
        Self { server, state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn error(status: u16, code: &str) -> Response {
        let error = json!({"code": code, "message": "The lab refuses."});
        Response::json(status, json!({"error": error}))
    }

    pub fn add_subscription(&self, tenant: &str, id: &str, name: &str) {
        (self.state().subscriptions).insert(id.to_owned(), (tenant.to_owned(), name.to_owned()));
    }

    /// Adds a cluster that uses the Entra tenant of its subscription.
    pub fn add(&self, subscription: &str, group: &str, name: &str) {
        let tenant = self.state().subscriptions[subscription].0.clone();
        let entra = json!({"managed": true, "tenantID": tenant, "serverAppID": null});
        let server = format!("https://{name}.{group}.aks.lab.test:443");
        self.add_with(
            subscription,
            group,
            name,
            json!({"aadProfile": entra, "fqdn": server}),
        );
    }

    /// Its `fqdn` is the whole address.
    pub fn add_with(&self, subscription: &str, group: &str, name: &str, properties: Value) {
        let id = format!("/subscriptions/{subscription}/resourcegroups/{group}/{KIND}/{name}");
        let cluster =
            json!({"id": id, "name": name, "location": "westeurope", "properties": properties});
        self.state().clusters.insert(id, cluster);
    }

    pub fn remove(&self, name: &str) {
        self.state().clusters.retain(|_, it| it["name"] != name);
    }

    /// Leaves the clusters with `part` in their ids out of what `principal` is shown.
    pub fn hide(&self, principal: &str, part: &str) {
        self.state().hidden.push((principal.into(), part.into()));
    }

    /// Gives `response` to the requests that have `part` in their paths.
    pub fn answer_with(&self, part: &str, response: Response) {
        self.state().faults.push((part.to_owned(), response));
    }
}

impl State {
    fn answer(&self, request: &Request) -> Result<Response, Response> {
        let error = ResourceManager::error;
        let own_url = format!("https://{}", request.header("host").unwrap());
        let token = request.bearer().and_then(Jwt::parse);
        let token = token.filter(|it| it.is_ours() && it.is_current());
        let claims = token
            .ok_or(error(401, "InvalidAuthenticationToken"))?
            .claims;
        if claims["aud"].as_str().unwrap().trim_end_matches('/') != own_url {
            return Err(error(401, "InvalidAuthenticationTokenAudience"));
        }
        let version = request.param("api-version");
        let version = version.ok_or(error(400, "MissingApiVersionParameter"))?;
        let path = request.path.as_str();
        let known_version = if path.contains(KIND) {
            "2024-09-01"
        } else {
            "2022-12-01"
        };
        if version != known_version {
            return Err(error(400, "InvalidApiVersionParameter"));
        }
        if let Some((_, fault)) = self.faults.iter().find(|(part, _)| path.contains(part)) {
            return Err(fault.clone());
        }
        if let Some((tenant, _)) = path
            .split('/')
            .nth(2)
            .and_then(|id| self.subscriptions.get(id))
            && claims["tid"] != *tenant
        {
            return Err(error(401, "InvalidAuthenticationTokenTenant"));
        }

        let cluster = path.strip_suffix("/listClusterUserCredential");
        if let (Some(id), "POST") = (cluster, request.method.as_str()) {
            let cluster = self
                .clusters
                .get(id)
                .ok_or(error(404, "ResourceNotFound"))?;
            let kubeconfig = json!({"name": "clusterUser", "value": kubeconfig_of(cluster)});
            return Ok(Response::json(200, json!({"kubeconfigs": [kubeconfig]})));
        }
        let items = self.items(request, &claims).ok_or(error(404, "NotFound"))?;
        let token = request.param("$skiptoken");
        let (value, next) =
            page(&items, token.as_deref(), PAGE_SIZE).ok_or(error(400, "InvalidSkipToken"))?;
        let link = next.map(|token| {
            let query = [("api-version", version), ("$skiptoken", token)];
            String::from(url::Url::parse_with_params(&format!("{own_url}{path}"), query).unwrap())
        });
        Ok(Response::json(
            200,
            json!({"value": value, "nextLink": link}),
        ))
    }

    fn items(&self, request: &Request, claims: &Value) -> Option<Vec<Value>> {
        let principal = claims["upn"].as_str().or(claims["appid"].as_str())?;
        let subscriptions = self.subscriptions.iter();
        Some(match (request.method.as_str(), request.path.as_str()) {
            ("GET", "/tenants") => {
                let mut tenants: Vec<_> = subscriptions.map(|(_, (tenant, _))| tenant).collect();
                tenants.sort();
                tenants.dedup();
                tenants.iter().map(|id| json!({"tenantId": id})).collect()
            }
            ("GET", "/subscriptions") => subscriptions
                .filter(|(_, (tenant, _))| claims["tid"] == *tenant)
                .map(|(id, (_, name))| json!({"subscriptionId": id, "displayName": name}))
                .collect(),
            ("GET", path) => {
                let subscription = path.strip_suffix(KIND)?;
                let is_hidden = |id: &str| {
                    (self.hidden.iter()).any(|(from, part)| from == principal && id.contains(part))
                };
                (self.clusters.iter())
                    .filter(|(id, _)| id.starts_with(subscription) && !is_hidden(id))
                    .map(|(_, cluster)| cluster.clone())
                    .collect()
            }
            _ => return None,
        })
    }
}

/// Without Entra, its user is the administrator.
fn kubeconfig_of(cluster: &Value) -> String {
    let user = match cluster["properties"]["aadProfile"].is_null() {
        true => "token: marker-administrator",
        false => "exec: {command: kubelogin, args: [get-token]}",
    };
    STANDARD.encode(format!(
        "apiVersion: v1\nclusters:\n- cluster:\n    certificate-authority-data: {}\n    server: {}\n  \
         name: c\nkind: Config\nusers:\n- name: u\n  user:\n    {user}\n",
        STANDARD.encode(LAB_CA.pem()),
        cluster["properties"]["fqdn"]
    ))
}
