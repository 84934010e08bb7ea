//! The few calls of Azure Resource Manager that list clusters.

use kubecred_core::discovery::all_pages;
use kubecred_core::http::{self, Host, Method, Pool, Reach, Response, Service, Url};
use kubecred_core::{Cause, Error, Result, Secret, text};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

const SUBSCRIPTIONS_API: &str = "2022-12-01";
/// Old enough for every cloud to have it.
const CLUSTERS_API: &str = "2024-09-01";

/// Resource Manager, with a token for one tenant.
pub(super) struct Arm {
    pub(super) url: Url,
    token: Secret,
    service: Service,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TenantEntry {
    pub(super) tenant_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Subscription {
    pub(super) subscription_id: String,
    pub(super) display_name: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct ManagedCluster {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) location: String,
    #[serde(default)]
    pub(super) properties: Properties,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Properties {
    pub(super) aad_profile: Option<EntraProfile>,
}

#[derive(Deserialize)]
pub(super) struct EntraProfile {
    #[serde(rename = "tenantID")]
    pub(super) tenant: Option<String>,
    /// Only with self-managed integration, as is `client`.
    #[serde(rename = "serverAppID")]
    pub(super) server: Option<String>,
    #[serde(rename = "clientAppID")]
    pub(super) client: Option<String>,
}

impl ManagedCluster {
    pub(super) fn resource_group(&self) -> Option<&str> {
        self.id.split('/').nth(4)
    }
}

impl Arm {
    pub(super) fn new(url: Url, token: Secret) -> Self {
        Self {
            url,
            token,
            service: Service {
                reason_in,
                ..Service::new("Azure Resource Manager", Reach::Remote)
            },
        }
    }

    pub(super) async fn tenants(&self, pool: &Pool<'_>) -> Result<Vec<TenantEntry>> {
        let url = self.url_of("/tenants", SUBSCRIPTIONS_API);
        self.list(pool, url).await
    }

    pub(super) async fn subscriptions(&self, pool: &Pool<'_>) -> Result<Vec<Subscription>> {
        let url = self.url_of("/subscriptions", SUBSCRIPTIONS_API);
        self.list(pool, url).await
    }

    pub(super) async fn clusters(
        &self,
        pool: &Pool<'_>,
        subscription: &str,
    ) -> Result<Vec<ManagedCluster>> {
        let kind = "Microsoft.ContainerService/managedClusters";
        let path = format!("/subscriptions/{subscription}/providers/{kind}");
        self.list(pool, self.url_of(&path, CLUSTERS_API)).await
    }

    /// A kubeconfig in base64. It is the only place that has the cluster's CA.
    pub(super) async fn user_kubeconfig(&self, pool: &Pool<'_>, id: &str) -> Result<Secret> {
        #[derive(Deserialize)]
        struct Reply {
            kubeconfigs: Vec<Kubeconfig>,
        }
        #[derive(Deserialize)]
        struct Kubeconfig {
            value: Secret,
        }
        let url = self.url_of(&format!("{id}/listClusterUserCredential"), CLUSTERS_API);
        let reply: Reply = self.send(pool, Method::POST, &url).await?;
        let first = reply.kubeconfigs.into_iter().next();
        (first.map(|it| it.value)).ok_or_else(|| self.service.bad_reply("it has no kubeconfig"))
    }

    fn url_of(&self, path: &str, version: &str) -> Url {
        let mut url = self.url.clone();
        url.set_path(path);
        url.set_query(Some(&format!("api-version={version}")));
        url
    }

    async fn list<T: DeserializeOwned>(&self, pool: &Pool<'_>, first: Url) -> Result<Vec<T>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page<T> {
            value: Vec<T>,
            next_link: Option<String>,
        }
        let page = async |link: Option<&str>| {
            let url = link.map_or(Ok(first.clone()), Url::parse).ok();
            let url = (url.filter(|it| it.origin() == first.origin())).ok_or_else(|| {
                self.service
                    .bad_reply("its next page is on another host, which will not get the token")
            })?;
            let page: Page<T> = self.send(pool, Method::GET, &url).await?;
            Ok((page.value, page.next_link))
        };
        all_pages(&self.service, page).await
    }

    async fn send<T: DeserializeOwned>(
        &self,
        pool: &Pool<'_>,
        method: Method,
        url: &Url,
    ) -> Result<T> {
        let bearer = Secret::from(format!("Bearer {}", self.token.expose()));
        let request = http::request(method, url, &[("authorization", &bearer)], Vec::new())?;
        let reply = pool.send(Host::of(&self.service), request).await;
        let reply = reply.map_err(|error| error.masking(&self.token))?;
        if reply.status().is_success() {
            return text::parse_json(reply.body())
                .map_err(|problem| self.service.bad_reply(&problem));
        }
        let reason = reason_in(&reply);
        let reason =
            reason.ok_or_else(|| self.service.bad_reply(&format!("HTTP {}", reply.status())))?;
        let refusal = |hint| Error::refused(format!("Azure refused: {reason}"), hint);
        let error = match reply.status().as_u16() {
            // 404 and 409 are for a subscription that is disabled, or has never had a cluster.
            403 | 404 | 409 => {
                refusal("ask for the roles Reader and Azure Kubernetes Service Cluster User Role")
                    .with_cause(Cause::Denied)
            }
            _ => refusal("check this machine's clock, the cloud and --resource-manager"),
        };
        Err(error.masking(&self.token))
    }
}

/// The error is nested in most replies, but not in those of AKS itself.
fn reason_in(reply: &Response) -> Option<String> {
    let json: Value = text::parse_json(reply.body()).ok()?;
    let error = json.get("error").unwrap_or(&json);
    let [code, message] = ["code", "message"].map(|key| error.get(key)?.as_str());
    Some(format!("{}: {}", code?, message.unwrap_or_default()))
}
