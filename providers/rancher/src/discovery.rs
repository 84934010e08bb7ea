//! Finding a server's clusters. It makes no token: one key serves them all through the proxy.

use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::discovery::{Account, Filter, Found, Listing};
use kubecred_core::http::{Trust, Url};
use kubecred_core::{Cause, Context, Error, Result, text};
use serde_json::Value;

use crate::api::{Api, Cluster, Endpoint};
use crate::api_key::ApiKey;
use crate::login::default_name;
use crate::{Rancher, Server, Source};

/// What the name and the id of a cluster end in, for its Authorized Cluster Endpoint.
const DIRECT: &str = "-direct";

pub struct Search {
    pub request: Rancher,
    /// Whether each Authorized Cluster Endpoint is listed too.
    pub with_endpoints: bool,
}

pub struct Access {
    pub address: String,
    /// In PEM. `None` if the system's authorities vouch for the address.
    pub authority: Option<String>,
    pub server: Server,
    /// Set if the address does not show it.
    pub cluster: Option<String>,
    pub source: Source,
    pub user: String,
}

struct Lister<'a> {
    api: &'a Api,
    key: &'a ApiKey,
    source: Source,
    user_id: &'a str,
    user: String,
}

impl Search {
    pub fn run(&self, cx: &Context, filter: &Filter) -> Result<Listing<Access>> {
        let target = self.request.place.resolve(cx)?;
        let server = target.required_server()?;
        let (key, source) = self.request.pinned_key(cx, &target)?;
        let api = (key.api.as_ref()).ok_or_else(|| Error::internal("the key has no server"))?;
        (cx.progress)("listing clusters", 0, 1);
        let reply = api.clusters(cx, &key.key, None);
        let (clusters, is_whole) = reply.map_err(|error| match &key.sign_in {
            Some(sign_in) if error.cause() == Some(Cause::DeadKey) => sign_in.ended(cx, error),
            _ => error,
        })?;
        let (user_id, user_name) = api.current_user(cx, &key.key)?;
        let authority = proxy_authority(cx, api)?;
        let lister = Lister {
            api,
            key: &key.key,
            source,
            user_id: &user_id,
            user: user_name.unwrap_or_else(|| user_id.clone()),
        };

        let scope = format!("{}/{user_id}", server.host());
        let mut listing = Listing::default();
        let mut ids = Vec::new();
        for (done, cluster) in clusters.iter().enumerate() {
            (cx.progress)("reading clusters", done, clusters.len());
            let name = cluster.name.as_ref().unwrap_or(&cluster.id);
            let found = |suffix: &str, access| Found {
                id: format!("{}{suffix}", cluster.id),
                scope: scope.clone(),
                name: format!("{name}{suffix}"),
                account: Account::new(server.host(), None),
                location: String::new(),
                group: Some(cluster.id.clone()),
                access,
            };
            ids.push(cluster.id.clone());
            ids.extend((cluster.endpoint.iter()).map(|_| format!("{}{DIRECT}", cluster.id)));
            let is_wanted = filter.has_cluster(name, "");
            if is_wanted {
                let proxied = lister.through_the_proxy(cluster, authority.as_ref());
                listing.clusters.push(found("", proxied));
            }
            let is_wanted = is_wanted || filter.has_cluster(&format!("{name}{DIRECT}"), "");
            if let Some(endpoint) = &cluster.endpoint
                && self.with_endpoints
                && is_wanted
            {
                let direct = lister.direct(&cx.next_step(), &cluster.id, endpoint);
                listing.clusters.push(found(DIRECT, direct));
            }
        }
        if is_whole {
            listing.complete.insert(scope, ids.into_iter().collect());
            return Ok(listing);
        }
        let error = api.service.bad_reply("its list of clusters does not end");
        let failure = Listing::failed(format!("server {}", server.host()), None, error);
        Ok([listing, failure].into_iter().collect())
    }
}

impl Lister<'_> {
    fn through_the_proxy(&self, cluster: &Cluster, authority: Option<&String>) -> Result<Access> {
        let server = &self.api.server;
        Ok(Access {
            address: server.url(&["k8s", "clusters", &cluster.id])?.into(),
            authority: authority.cloned(),
            server: server.clone(),
            cluster: None,
            source: self.source.clone(),
            user: self.user.clone(),
        })
    }

    fn direct(&self, cx: &Context, id: &str, endpoint: &Endpoint) -> Result<Access> {
        let (address, authority) = match endpoint {
            Endpoint::Named { fqdn, ca } => (format!("https://{fqdn}"), ca.clone()),
            Endpoint::OnNodes { ca } => {
                let pem = STANDARD.decode(ca.as_deref().unwrap_or_default()).ok();
                let pem = pem.and_then(text::decode).unwrap_or_default();
                (self.control_plane_address(cx, id)?, Some(pem))
            }
        };
        Ok(Access {
            address,
            authority,
            server: self.api.server.clone(),
            cluster: Some(id.to_owned()),
            // An endpoint takes only a key that is scoped to its cluster. `kubecred login` makes one.
            source: Source::Stored(format!("{}/{}", default_name(Some(id)), self.user_id)),
            user: self.user.clone(),
        })
    }

    /// That of the first node by name, so that it stays the same from one search to the next.
    fn control_plane_address(&self, cx: &Context, id: &str) -> Result<String> {
        let url = self.api.server.url(&["v3", "clusters", id, "nodes"])?;
        let (nodes, _) = self.api.collection(cx, self.key, url)?;
        let address_of = |node: &Value| {
            let text = |key| node.get(key)?.as_str();
            let ip = ["externalIpAddress", "ipAddress"].into_iter();
            let ip = ip
                .filter_map(text)
                .find_map(|it| it.parse::<IpAddr>().ok())?;
            (node.get("controlPlane")? == true).then(|| (text("nodeName").map(str::to_owned), ip))
        };
        let (_, ip) = nodes.iter().filter_map(address_of).min().ok_or_else(|| {
            Error::unusable(
                "Rancher shows this user none of its control-plane nodes",
                "give the endpoint an FQDN, or ask for the right to view nodes",
            )
        })?;
        Ok(format!("https://{}", std::net::SocketAddr::new(ip, 6443)))
    }
}

/// Rancher's own CA if the server's certificate is from it, which behind a load balancer it may not
/// be. Otherwise whatever private CA this connection was verified with.
fn proxy_authority(cx: &Context, api: &Api) -> Result<Option<String>> {
    let url = api.server.url(&["v3", "settings", "cacerts"])?;
    let setting = api.json(&api.get(cx, &url, None)?)?;
    let own = setting.get("value").and_then(Value::as_str);
    if let Some(own) = own.filter(|it| !it.trim().is_empty())
        && vouches_for(cx, own, api, &url)?
    {
        return Ok(Some(own.to_owned()));
    }
    match &api.service.trust {
        Trust::File(path) => cx.read_text("the CA file", path).map(Some),
        Trust::Pem { text, .. } => Ok(Some(text.clone())),
        _ => Ok(None),
    }
}

fn vouches_for(cx: &Context, authority: &str, api: &Api, url: &Url) -> Result<bool> {
    let trust = Trust::Pem {
        origin: "Rancher's cacerts setting".to_owned(),
        text: authority.to_owned(),
    };
    match Api::new(&api.server, Some(trust)).get(cx, url, None) {
        Err(error) if error.is_transient() || cx.deadline.remaining().is_zero() => Err(error),
        outcome => Ok(outcome.is_ok()),
    }
}
