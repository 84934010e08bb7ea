//! The few calls of Rancher's API that kubecred makes with a key.

use std::collections::HashSet;
use std::time::Duration;

use kubecred_core::cache::KeyBuilder;
use kubecred_core::http::{self, Method, Reach, Response, Service, StatusCode, Trust, Url};
use kubecred_core::{Cause, Context, Error, Result, Secret, Timestamp, after, text};
use serde_json::{Value, json};

use crate::address::has_the_form_of_an_id;
use crate::api_key::ApiKey;
use crate::{AuthProvider, Server};

/// How long a check of a key waits for each answer.
pub(crate) const CHECK_TIMEOUT: Duration = Duration::from_secs(2);
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_millis(300);

pub(crate) struct Api {
    pub(crate) server: Server,
    pub(crate) service: Service,
}

/// What the server reports about a key.
#[derive(Clone, Default)]
pub(crate) struct TokenInfo {
    /// Who it is, in a form that a person knows, if there is one.
    pub(crate) user: Option<String>,
    pub(crate) user_id: Option<String>,
    /// What kubecred signed in with to get it.
    pub(crate) auth_provider: Option<AuthProvider>,
    pub(crate) expires_at: Option<Timestamp>,
    /// The id of the cluster that it is scoped to.
    pub(crate) scope: Option<String>,
    /// That cluster's display name.
    pub(crate) scope_name: Option<String>,
}

pub(crate) struct Cluster {
    pub(crate) id: String,
    /// Its display name.
    pub(crate) name: Option<String>,
    /// An Authorized Cluster Endpoint.
    pub(crate) endpoint: Option<Endpoint>,
}

pub(crate) enum Endpoint {
    /// Behind a load balancer. Its CA is in PEM, and is missing if a public one signs.
    Named { fqdn: String, ca: Option<String> },
    /// On each control-plane node. Its CA is in base64.
    OnNodes { ca: Option<String> },
}

impl Cluster {
    fn of(json: &Value) -> Option<Self> {
        let text = |pointer| {
            let text = json.pointer(pointer)?.as_str()?;
            (!text.is_empty()).then(|| text.to_owned())
        };
        let endpoint = || match text("/localClusterAuthEndpoint/fqdn") {
            Some(fqdn) => Endpoint::Named {
                fqdn,
                ca: text("/localClusterAuthEndpoint/caCerts"),
            },
            None => Endpoint::OnNodes {
                ca: text("/caCert"),
            },
        };
        let is_enabled = json.pointer("/localClusterAuthEndpoint/enabled") == Some(&true.into());
        Some(Self {
            id: text("/id")?,
            name: text("/name"),
            endpoint: is_enabled.then(endpoint),
        })
    }
}

impl TokenInfo {
    /// Reads a v3 token, an ext token, or the reply to a login.
    pub(crate) fn of(json: &Value) -> Self {
        let text = |pointers: &[&str]| pointers.iter().find_map(|it| json.pointer(it)?.as_str());
        let time = |pointers: &[&str]| text(pointers)?.parse::<Timestamp>().ok();
        // A new v3 token has no `expiresAt` until a controller fills it in.
        let computed = || {
            let millis = json.get("ttl")?.as_u64().filter(|millis| *millis > 0)?;
            Some(after(time(&["/created"])?, Duration::from_millis(millis)))
        };
        Self {
            user_id: (text(&["/userId", "/spec/userID"]).filter(|id| !id.is_empty()))
                .map(str::to_owned),
            scope: text(&["/spec/clusterName"])
                .filter(|id| !id.is_empty())
                .map(str::to_owned),
            expires_at: time(&["/expiresAt", "/status/expiresAt"]).or_else(computed),
            ..Self::default()
        }
    }
}

impl Api {
    pub(crate) fn new(server: &Server, trust: Option<Trust>) -> Self {
        Self {
            server: server.clone(),
            service: Service {
                trust: trust.unwrap_or(Trust::Default),
                ca_setting: "--ca-file",
                ..Service::new("Rancher", Reach::Remote)
            },
        }
    }

    /// Adds the server to a cache key, with the settings that decide whether it can be reached.
    pub(crate) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        let key = match &self.service.trust {
            Trust::Default => key,
            Trust::File(path) => key.with("ca-file", path.as_os_str().as_encoded_bytes()),
            Trust::Pem { text, .. } | Trust::Thumbprint(text) => key.with("ca", text),
            Trust::InsecureSkipVerify => key.with("ca", "any"),
        };
        key.with("server", self.server.to_string())
            .with_optional("server-name", self.service.server_name.as_ref())
            .with("has-proxy", [self.service.proxy.is_some().into()])
    }

    /// Whether the server accepts `key` for `cluster`. This is the only check that works for every
    /// kind of key. It gives up soon, and does not wait out an outage.
    pub(crate) fn accepts(&self, cx: &Context, key: &ApiKey, cluster: &str) -> Result<bool> {
        let url = self.server.url(&["v3", "clusters", cluster])?;
        let reply = confirming_a_refusal(cx, || {
            self.send_once(
                &cx.within(CHECK_TIMEOUT),
                &Method::GET,
                &url,
                Some(key),
                None,
            )
        })?;
        Ok(reply.status() != StatusCode::UNAUTHORIZED)
    }

    /// `None` if the key is dead or scoped to a cluster: Rancher answers both with 401.
    pub(crate) fn token_info(&self, cx: &Context, key: &ApiKey) -> Result<Option<TokenInfo>> {
        let reply = self.get(cx, &self.token_url(key)?, Some(key))?;
        match reply.status() {
            StatusCode::UNAUTHORIZED => Ok(None),
            StatusCode::OK => Ok(Some(TokenInfo::of(&self.json(&reply)?))),
            // Only the header tells a key without rights from a server that is not Rancher.
            _ if reply
                .headers()
                .get("x-api-cattle-auth")
                .is_some_and(|it| it == "true") =>
            {
                Ok(Some(TokenInfo::default()))
            }
            status => Err(self
                .service
                .bad_reply(&format!("HTTP {status} for the key's record"))),
        }
    }

    /// The id of the user who has `key`, if the server shows its record to `caller`.
    pub(crate) fn owner_of(&self, cx: &Context, caller: &ApiKey, key: &ApiKey) -> Option<String> {
        let url = self.token_url(key).ok()?;
        let reply = self.send_once(cx, &Method::GET, &url, Some(caller), None);
        TokenInfo::of(&self.json(&reply.ok()?).ok()?).user_id
    }

    /// The id and the name of the user who has `key`, which must not be scoped.
    pub(crate) fn current_user(
        &self,
        cx: &Context,
        key: &ApiKey,
    ) -> Result<(String, Option<String>)> {
        let mut url = self.server.url(&["v3", "users"])?;
        url.set_query(Some("me=true"));
        let list = self.json(&self.get(cx, &url, Some(key))?)?;
        let me = items(&list).find(|user| user.get("me").is_some_and(|it| it == true));
        let text = |key| Some(me?.get(key)?.as_str()?.to_owned()).filter(|it| !it.is_empty());
        let id = text("id").ok_or_else(|| self.service.bad_reply("it names no user"))?;
        Ok((id, text("username").or_else(|| text("name"))))
    }

    /// What can be known of a key that is scoped to the cluster `id`. `None` if it is refused there.
    pub(crate) fn scoped_token_info(
        &self,
        cx: &Context,
        key: &ApiKey,
        id: &str,
    ) -> Result<Option<TokenInfo>> {
        let (status, cluster) = self.cluster_by_id(cx, key, id)?;
        Ok((status != StatusCode::UNAUTHORIZED).then(|| TokenInfo {
            scope: Some(id.to_owned()),
            scope_name: cluster.and_then(|it| it.name),
            ..TokenInfo::default()
        }))
    }

    /// The cluster that has `wanted` as its id, or else as its display name.
    pub(crate) fn cluster(&self, cx: &Context, key: &ApiKey, wanted: &str) -> Result<Cluster> {
        if let (_, Some(cluster)) = self.cluster_by_id(cx, key, wanted)? {
            return Ok(cluster);
        }
        // A server ignores a filter that it does not know.
        let mut named = (self.clusters(cx, key, Some(wanted))?.0.into_iter())
            .filter(|it| it.name.as_deref() == Some(wanted));
        let problem = match (named.next(), named.next()) {
            (Some(cluster), None) => return Ok(cluster),
            (Some(_), Some(_)) => format!("several clusters named {wanted:?}"),
            (None, _) if has_the_form_of_an_id(wanted) => format!("no cluster {wanted}"),
            (None, _) => format!("no cluster named {wanted:?}"),
        };
        Err(Error::unusable(
            format!("{} has {problem} for this user", self.server),
            "give the id that follows /k8s/clusters/ in the cluster's address",
        ))
    }

    /// The clusters that the user of `key` can see, and whether the list was read to its end.
    pub(crate) fn clusters(
        &self,
        cx: &Context,
        key: &ApiKey,
        name: Option<&str>,
    ) -> Result<(Vec<Cluster>, bool)> {
        let mut url = self.server.url(&["v3", "clusters"])?;
        if let Some(name) = name {
            url.query_pairs_mut().append_pair("name", name);
        }
        let (items, is_whole) = self.collection(cx, key, url)?;
        Ok((items.iter().filter_map(Cluster::of).collect(), is_whole))
    }

    /// The members of a collection from all its pages, and whether its end was reached.
    pub(crate) fn collection(
        &self,
        cx: &Context,
        key: &ApiKey,
        mut url: Url,
    ) -> Result<(Vec<Value>, bool)> {
        let (mut members, mut ids) = (Vec::new(), HashSet::new());
        loop {
            let reply = self.get(cx, &url, Some(key))?;
            if reply.status() == StatusCode::UNAUTHORIZED {
                let message = format!(
                    "{} refused to give the key {} a list",
                    self.server, key.name
                );
                let hint = format!(
                    "the key is dead, or scoped to one cluster; {}",
                    self.server.new_key_hint()
                );
                return Err(Error::refused(message, hint).with_cause(Cause::DeadKey));
            }
            let page = self.json(&reply)?;
            if !page.get("data").is_some_and(Value::is_array) {
                return Err(self.service.bad_reply("it is not a list"));
            }
            let known = members.len();
            // After a marker that it does not know, a server starts again at the top.
            let is_new = |it: &&Value| ids.insert(it.get("id").map(Value::to_string));
            members.extend(items(&page).filter(is_new).cloned());
            let Some(next) = page.pointer("/pagination/next").and_then(Value::as_str) else {
                return Ok((members, true));
            };
            match Url::parse(next) {
                // Only its query is used, so that the key goes to no other address.
                Ok(next) if members.len() > known => url.set_query(next.query()),
                _ => return Ok((members, false)),
            }
        }
    }

    fn cluster_by_id(
        &self,
        cx: &Context,
        key: &ApiKey,
        id: &str,
    ) -> Result<(StatusCode, Option<Cluster>)> {
        let reply = self.get(cx, &self.server.url(&["v3", "clusters", id])?, Some(key))?;
        let json = (reply.status().is_success().then(|| self.json(&reply))).transpose()?;
        Ok((reply.status(), json.as_ref().and_then(Cluster::of)))
    }

    /// Makes a key that is scoped to the cluster `id`. Without an expiry, it gets the server's maximum.
    pub(crate) fn create_key(
        &self,
        cx: &Context,
        caller: &ApiKey,
        id: &str,
        expires_at: Option<Timestamp>,
    ) -> Result<(ApiKey, TokenInfo)> {
        let seconds = expires_at.map_or(0, |end| (end - cx.now()).num_seconds().max(1));
        let body = json!({
            "type": "token",
            "description": "kubecred",
            "clusterId": id,
            "ttl": seconds * 1000,
        });
        let url = self.server.url(&["v3", "tokens"])?;
        // Not retried: an attempt that seemed to fail may have left a token.
        let reply = self.send(cx, &Method::POST, &url, Some(caller), Some(&body))?;
        if !reply.status().is_client_error() {
            return self.new_key(&reply);
        }
        let json: Value = text::parse_json(reply.body()).unwrap_or_default();
        let said = (json.get("message").or(json.get("Message"))).and_then(Value::as_str);
        let message = format!(
            "{} refused to make a key for the cluster {id} ({}): {}",
            self.server,
            reply.status(),
            said.unwrap_or("no reason given")
        );
        let hint = "ask an administrator to let this user create API keys, or leave the cluster \
                    out for a token that is not scoped";
        Err(Error::refused(message, hint).masking(&caller.bearer))
    }

    /// Reads the reply to a request that makes a token.
    pub(crate) fn new_key(&self, reply: &Response) -> Result<(ApiKey, TokenInfo)> {
        let json = self.json(reply)?;
        let token =
            (json.pointer("/status/bearerToken").or(json.get("token"))).and_then(Value::as_str);
        let key = ApiKey::parse(token.unwrap_or_default(), "it")
            .map_err(|error| self.service.bad_reply(&error.message()))?;
        Ok((key, TokenInfo::of(&json)))
    }

    /// Whether `key` is now gone. A `caller` that is scoped to a cluster can delete none.
    pub(crate) fn delete(&self, cx: &Context, caller: &ApiKey, key: &ApiKey) -> Result<bool> {
        let url = self.token_url(key)?;
        let reply = cx.retry(|| self.send(cx, &Method::DELETE, &url, Some(caller), None))?;
        // 404 does not mean gone: Rancher also answers so when it fails to read the token.
        Ok(reply.status().is_success())
    }

    fn token_url(&self, key: &ApiKey) -> Result<Url> {
        match key.name.strip_prefix("ext/") {
            Some(name) => self
                .server
                .url(&["apis", "ext.cattle.io", "v1", "tokens", name]),
            None => self.server.url(&["v3", "tokens", &key.name]),
        }
    }

    pub(crate) fn json(&self, reply: &Response) -> Result<Value> {
        let problem = match text::parse_json(reply.body()) {
            Ok(json) if reply.status().is_success() => return Ok(json),
            Ok(_) => format!("HTTP {}", reply.status()),
            Err(problem) => format!("HTTP {}, and {problem}", reply.status()),
        };
        Err(self.service.bad_reply(&problem))
    }

    /// Retries what is transient.
    pub(crate) fn get(&self, cx: &Context, url: &Url, key: Option<&ApiKey>) -> Result<Response> {
        cx.retry(|| self.send(cx, &Method::GET, url, key, None))
    }

    pub(crate) fn send(
        &self,
        cx: &Context,
        method: &Method,
        url: &Url,
        key: Option<&ApiKey>,
        body: Option<&Value>,
    ) -> Result<Response> {
        let attempt = || self.send_once(cx, method, url, key, body);
        match key {
            Some(_) => confirming_a_refusal(cx, attempt),
            // A password that was refused is never sent again.
            None => attempt(),
        }
    }

    fn send_once(
        &self,
        cx: &Context,
        method: &Method,
        url: &Url,
        key: Option<&ApiKey>,
        body: Option<&Value>,
    ) -> Result<Response> {
        let json = Secret::from("application/json");
        let bearer = key.map(|key| Secret::from(format!("Bearer {}", key.bearer.expose())));
        let mut headers = vec![("accept", &json)];
        headers.extend(body.map(|_| ("content-type", &json)));
        headers.extend(bearer.as_ref().map(|bearer| ("authorization", bearer)));
        let body = body.map(Value::to_string).unwrap_or_default();
        cx.send(
            &self.service,
            http::request(method.clone(), url, &headers, body.into())?,
        )
    }
}

/// Rancher also answers 401 when its own look-up of a key fails, so one such answer proves nothing.
/// It has not acted on the request, which is therefore safe to repeat.
fn confirming_a_refusal(cx: &Context, attempt: impl Fn() -> Result<Response>) -> Result<Response> {
    let reply = attempt()?;
    if reply.status() != StatusCode::UNAUTHORIZED {
        return Ok(reply);
    }
    cx.pause(PAUSE_AFTER_REFUSAL, "Rancher to confirm a refusal")?;
    attempt()
}

/// The members of a collection.
pub(crate) fn items(collection: &Value) -> impl Iterator<Item = &Value> {
    collection
        .get("data")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
}
