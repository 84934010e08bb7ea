//! A stand-in for the EKS and Account Management APIs of many accounts. The account is the
//! signer's, and the region is that of the signature.

use std::collections::{BTreeMap, HashMap};
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{SignIn, caller};
use crate::paging::{Quota, page};
use crate::pki::LAB_CA;
use crate::server::{Request, Response, Server};

/// Those that every account has.
pub const REGIONS: [&str; 17] = [
    "ap-northeast-1",
    "ap-northeast-2",
    "ap-northeast-3",
    "ap-south-1",
    "ap-southeast-1",
    "ap-southeast-2",
    "ca-central-1",
    "eu-central-1",
    "eu-north-1",
    "eu-west-1",
    "eu-west-2",
    "eu-west-3",
    "sa-east-1",
    "us-east-1",
    "us-east-2",
    "us-west-1",
    "us-west-2",
];

/// An account and a region.
type Place = (String, String);

#[derive(Default)]
struct State {
    clusters: HashMap<Place, BTreeMap<String, Value>>,
    opted_in: Vec<Place>,
    /// The start of `ACTION ACCOUNT REGION NAME`, and what such a call gets.
    faults: Vec<(String, Response)>,
    page_size: usize,
    quota: Quota,
}

pub struct Organization {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Deref for Organization {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

fn error(status: u16, code: &str, message: &str) -> Response {
    SignIn::error(status, code, json!({"message": message}))
}

impl Organization {
    pub fn start() -> Self {
        let state = Arc::new(Mutex::new(State {
            page_size: 2,
            ..State::default()
        }));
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

    pub fn variables(&self) -> [(&'static str, String); 2] {
        ["AWS_ENDPOINT_URL_EKS", "AWS_ENDPOINT_URL_ACCOUNT"].map(|name| (name, self.url.clone()))
    }

    pub fn add(&self, account: &str, region: &str, name: &str) {
        self.add_with(account, region, name, json!({}));
    }

    /// Adds or replaces a cluster, with `fields` in place of the usual ones.
    pub fn add_with(&self, account: &str, region: &str, name: &str, fields: Value) {
        let mut cluster = json!({
            "name": name,
            "arn": format!("arn:aws:eks:{region}:{account}:cluster/{name}"),
            "status": "ACTIVE",
            "endpoint": Self::address(account, region, name),
            "certificateAuthority": {"data": STANDARD.encode(LAB_CA.pem())},
        });
        (cluster.as_object_mut().unwrap()).extend(fields.as_object().unwrap().clone());
        let mut state = self.state();
        let clusters = state.clusters.entry((account.into(), region.into()));
        clusters.or_default().insert(name.to_owned(), cluster);
    }

    pub fn address(account: &str, region: &str, name: &str) -> String {
        let id = crate::sha256_hex(format!("{account} {name}"));
        format!("https://{id:.32}.gr7.{region}.eks.lab.test")
    }

    pub fn remove(&self, account: &str, region: &str, name: &str) {
        let mut state = self.state();
        let clusters = state.clusters.get_mut(&(account.into(), region.into()));
        clusters.unwrap().remove(name).unwrap();
    }

    pub fn opt_in(&self, account: &str, region: &str) {
        self.state().opted_in.push((account.into(), region.into()));
    }

    /// Denies the calls that start like `ListClusters 111122223333 us-`.
    pub fn deny(&self, calls: &str) {
        let message = "not authorized, with an explicit deny in a service control policy";
        self.answer_with(calls, error(403, "AccessDeniedException", message));
    }

    pub fn answer_with(&self, calls: &str, response: Response) {
        self.state().faults.push((calls.to_owned(), response));
    }

    pub fn mend(&self) {
        self.state().faults.clear();
    }

    pub fn set_page_size(&self, size: usize) {
        self.state().page_size = size;
    }

    pub fn allow_a_second(&self, requests: usize) {
        self.state().quota.per_second = Some(requests);
    }

    /// How many requests got 429.
    pub fn throttled(&self) -> usize {
        self.state().quota.refused
    }
}

impl State {
    fn answer(&mut self, request: &Request) -> Result<Response, Response> {
        let name = request.path.strip_prefix("/clusters/");
        let (service, action) = match (request.method.as_str(), request.path.as_str(), name) {
            ("POST", "/listRegions", _) => ("account", "ListRegions"),
            ("GET", "/clusters", _) => ("eks", "ListClusters"),
            ("GET", _, Some(_)) => ("eks", "DescribeCluster"),
            _ => return Err(error(404, "UnknownOperationException", "no such call")),
        };
        let signer = caller(request, service)
            .map_err(|(_, message)| error(403, "InvalidSignatureException", &message))?;
        let authorization = request.header("authorization").unwrap();
        let (account, region) = (signer.account(), authorization.split('/').nth(2).unwrap());
        if !self.regions_of(account).contains(&region) {
            let message = "The security token included in the request is invalid";
            return Err(error(403, "UnrecognizedClientException", message));
        }
        if !self.quota.admits() {
            return Err(error(429, "TooManyRequestsException", "Too Many Requests"));
        }
        let call = format!("{action} {account} {region} {}", name.unwrap_or_default());
        if let Some((_, fault)) = self.faults.iter().find(|(it, _)| call.starts_with(it)) {
            return Err(fault.clone());
        }

        let none = BTreeMap::new();
        let clusters = self.clusters.get(&(account.into(), region.into()));
        let clusters = clusters.unwrap_or(&none);
        let reply = match (service, name) {
            ("account", _) => self.list_regions(account, &request.json()),
            (_, None) => self.list_clusters(clusters, request),
            (_, Some(name)) => {
                let missing = || error(404, "ResourceNotFoundException", "No cluster found");
                Some(json!({"cluster": clusters.get(name).ok_or_else(missing)?}))
            }
        };
        let reply = reply.ok_or_else(|| error(400, "InvalidParameterException", "bad paging"))?;
        Ok(Response::json(200, reply))
    }

    fn regions_of(&self, account: &str) -> Vec<&str> {
        let opted_in = self.opted_in.iter().filter(|(it, _)| it == account);
        let opted_in = opted_in.map(|(_, region)| region.as_str());
        REGIONS.into_iter().chain(opted_in).collect()
    }

    fn list_regions(&self, account: &str, body: &Value) -> Option<Value> {
        let mut regions: Vec<_> = self.regions_of(account);
        if body["RegionOptStatusContains"] != json!(["ENABLED", "ENABLED_BY_DEFAULT"]) {
            regions.push("ap-east-2");
        }
        let asked = body["MaxResults"].as_u64().unwrap_or(20) as usize;
        let size = Some(asked).filter(|it| (1..=50).contains(it))?;
        let size = size.min(self.page_size * 5);
        let (names, next) = page(&regions, body["NextToken"].as_str(), size)?;
        let regions: Vec<_> = names.iter().map(|it| json!({"RegionName": it})).collect();
        Some(json!({"Regions": regions, "NextToken": next}))
    }

    fn list_clusters(
        &self,
        clusters: &BTreeMap<String, Value>,
        request: &Request,
    ) -> Option<Value> {
        let asked = request.param("maxResults").map_or(Ok(100), |it| it.parse());
        let asked = asked.ok().filter(|it| (1..=100).contains(it))?;
        let (names, token) = (
            clusters.keys().collect::<Vec<_>>(),
            request.param("nextToken"),
        );
        let (names, next) = page(&names, token.as_deref(), self.page_size.min(asked))?;
        Some(json!({"clusters": names, "nextToken": next}))
    }
}
