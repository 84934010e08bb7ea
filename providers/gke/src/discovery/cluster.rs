//! A cluster as the API describes it, and which of its addresses to use.

use kubecred_core::http::Url;
use kubecred_core::{Error, Result};
use serde::Deserialize;

/// Which of a cluster's addresses is wanted. These are the choices of `gcloud container clusters
/// get-credentials`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Address {
    /// Its main IP address, or its DNS name if IP access is off.
    Usual,
    InternalIp,
    Dns,
}

pub struct Connection {
    pub server: String,
    /// PEM in base64. A DNS endpoint has a public certificate, and so has none.
    pub authority: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Cluster {
    pub(super) name: String,
    pub(super) location: String,
    endpoint: Option<String>,
    #[serde(default)]
    master_auth: MasterAuth,
    #[serde(default, rename = "privateClusterConfig")]
    private: IpEndpoints,
    #[serde(default, rename = "controlPlaneEndpointsConfig")]
    endpoints: Endpoints,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct MasterAuth {
    cluster_ca_certificate: Option<String>,
}

#[derive(Default, Deserialize)]
struct Endpoints {
    #[serde(rename = "ipEndpointsConfig")]
    ip: Option<IpEndpoints>,
    #[serde(default, rename = "dnsEndpointConfig")]
    dns: DnsEndpoint,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct IpEndpoints {
    enabled: bool,
    private_endpoint: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DnsEndpoint {
    endpoint: Option<String>,
    allow_external_traffic: bool,
}

impl Cluster {
    pub(super) fn connection(&self, address: Address) -> Result<Connection> {
        let Endpoints { ip, dns } = &self.endpoints;
        let has_ip_access = ip.as_ref().is_none_or(|ip| ip.enabled);
        let server = match address {
            Address::Dns if !dns.allow_external_traffic => {
                return Err(Error::unusable(
                    "its DNS endpoint takes no users' traffic",
                    "run `gcloud container clusters update --enable-dns-access`",
                ));
            }
            Address::InternalIp if !has_ip_access => {
                return Err(Error::unusable(
                    "its IP access is off",
                    "leave --internal-ip out",
                ));
            }
            Address::Usual if has_ip_access => server_at(self.endpoint.as_deref(), "address")?,
            Address::InternalIp => {
                let host = self.private.private_endpoint.as_deref();
                let host = host.or_else(|| ip.as_ref()?.private_endpoint.as_deref());
                server_at(host, "internal address")?
            }
            Address::Usual | Address::Dns => {
                return Ok(Connection {
                    server: server_at(dns.endpoint.as_deref(), "DNS endpoint")?,
                    authority: None,
                });
            }
        };
        let authority = self.master_auth.cluster_ca_certificate.clone();
        let authority = authority.filter(|it| !it.is_empty());
        Ok(Connection {
            server,
            authority: Some(authority.ok_or_else(|| lacks("certificate authority"))?),
        })
    }
}

fn server_at(host: Option<&str>, what: &str) -> Result<String> {
    let is_a_host = |host: &&str| !host.contains(['/', '@', '?', '#']);
    let server = host.filter(is_a_host).map(|host| format!("https://{host}"));
    (server.filter(|it| Url::parse(it).is_ok())).ok_or_else(|| lacks(what))
}

fn lacks(what: &str) -> Error {
    let hint = "if it is still being created, try again later";
    Error::unusable(format!("it has no {what}"), hint)
}
