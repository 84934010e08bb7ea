//! Which Rancher server, and which of its clusters.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use kubecred_core::http::{self, Trust, Url};
use kubecred_core::{ClusterConnection, Context, Error, Result};
use serde::{Deserialize, Serialize};

use crate::api::Api;

/// A server's origin, like `https://rancher.example.com`. Two are equal only if they are the same server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Server(String);

impl Server {
    /// The URL of a path on this server. Each segment is percent-encoded.
    pub(crate) fn url(&self, segments: &[&str]) -> Result<Url> {
        let mut url = http::parse_url("the Rancher server", &self.0)?;
        if let Ok(mut path) = url.path_segments_mut() {
            path.clear().extend(segments);
        }
        Ok(url)
    }

    /// Whether a stored key shows that this is a Rancher server.
    pub fn is_known(&self, cx: &Context) -> bool {
        crate::stored_keys(cx).is_ok_and(|keys| keys.iter().any(|key| key.server == *self))
    }

    /// The address without `https://`.
    pub(crate) fn host(&self) -> &str {
        self.0.trim_start_matches("https://")
    }

    pub(crate) fn new_key_hint(&self) -> String {
        format!(
            "make a key at {self}/dashboard/account/create-key, or sign in with `kubecred rancher \
             login --server {self}`, which also stores a key"
        )
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A bare host, a `/v3` address, or a whole proxy address, which also names a cluster.
#[derive(Clone, Debug)]
pub struct Address {
    pub server: Server,
    pub cluster: Option<String>,
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let scheme = if text.contains("://") { "" } else { "https://" };
        let url = Url::parse(&format!("{scheme}{text}")).ok().filter(|url| {
            let is_safe =
                url.scheme() == "https" || url.scheme() == "http" && http::is_loopback(url);
            is_safe && url.username().is_empty() && url.password().is_none()
        });
        let url = url.ok_or_else(|| {
            let message = "the Rancher server is not a host or an https:// address without a user";
            Error::usage(message, "write it like https://rancher.example.com")
        })?;
        let cluster = url
            .path()
            .strip_prefix("/k8s/clusters/")
            .and_then(|rest| rest.split('/').next());
        Ok(Self {
            server: Server(url.origin().ascii_serialization()),
            cluster: cluster.filter(|id| !id.is_empty()).map(str::to_owned),
        })
    }
}

/// Whether `text` is like the ids that Rancher generates. This decides only where the server cannot
/// be asked, since an administrator can choose any id and any display name.
pub(crate) fn has_the_form_of_an_id(text: &str) -> bool {
    let is_random = |it: u8| it.is_ascii_lowercase() || it.is_ascii_digit();
    let has_form = |prefix, length| {
        let rest = text.strip_prefix(prefix);
        rest.is_some_and(|rest| rest.len() == length && rest.bytes().all(is_random))
    };
    text == "local" || has_form("c-m-", 8) || has_form("c-", 5)
}

/// The server, cluster and CA that the flags give.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub address: Option<Address>,
    /// An id or a display name.
    pub cluster: Option<String>,
    pub ca_file: Option<PathBuf>,
}

/// A [`Place`], completed from environment variables and the client's cluster information.
pub(crate) struct Target {
    pub(crate) server: Option<Server>,
    /// An id or a display name.
    pub(crate) cluster: Option<String>,
    /// The same, if it is from an address or has the form of an id.
    pub(crate) cluster_id: Option<String>,
    /// How to connect to the server: as the client does, if it talks to the same one.
    connection: ClusterConnection,
    /// The server that the `RANCHER_*` variables are for, if it is another one.
    pub(crate) other_server_in_env: Option<Server>,
}

impl Place {
    pub(crate) fn resolve(&self, cx: &Context) -> Result<Target> {
        let in_variable: Option<Address> = (cx.env.get("RANCHER_URL")?.map(str::parse).transpose())
            .map_err(|error: Error| {
                Error::unusable(format!("RANCHER_URL: {error}"), error.hint())
            })?;
        // The client's address is used only if it is a Rancher proxy address or a known server. Any
        // other may be an Authorized Cluster Endpoint.
        let clients = cx.cluster_address.and_then(|it| it.parse::<Address>().ok());
        let from_client =
            (clients.clone()).filter(|it| it.cluster.is_some() || it.server.is_known(cx));
        if let (Some(named), Some(real)) = (&self.address, &from_client)
            && named.server != real.server
        {
            return Err(Error::unusable(
                format!(
                    "--server is {}, but the client would send the token to {}",
                    named.server, real.server
                ),
                "give each Rancher server its own user in the kubeconfig",
            ));
        }

        // The client knows where the token will go; a variable may be left over from other work.
        let known = [
            self.address.as_ref(),
            from_client.as_ref(),
            in_variable.as_ref(),
        ];
        let server = known
            .into_iter()
            .flatten()
            .next()
            .map(|address| address.server.clone());
        let id_in = |address: Option<&Address>| {
            address
                .filter(|it| Some(&it.server) == server.as_ref())?
                .cluster
                .clone()
        };
        let real_id = id_in(from_client.as_ref());
        let named_id = self.cluster.clone().filter(|it| has_the_form_of_an_id(it));
        if let (Some(named), Some(real)) = (&named_id, &real_id)
            && named != real
        {
            return Err(Error::unusable(
                format!("--cluster is {named}, but the client is talking to {real}"),
                "give each cluster its own user in the kubeconfig, and its id in --cluster",
            ));
        }
        let cluster_id = (real_id.or(named_id))
            .or_else(|| id_in(self.address.as_ref()))
            .or_else(|| id_in(in_variable.as_ref()).filter(|_| self.cluster.is_none()));
        let other_server_in_env = in_variable
            .as_ref()
            .map(|it| it.server.clone())
            .filter(|it| Some(it) != server.as_ref());

        let pem = cx
            .env
            .get("RANCHER_CA_CERTS")?
            .filter(|_| other_server_in_env.is_none());
        let from_variable = pem.map(|text| Trust::Pem {
            origin: "RANCHER_CA_CERTS".to_owned(),
            text: text.to_owned(),
        });
        let from_flag = (self.ca_file.as_ref()).map(|path| Trust::File(cx.env.expand_home(path)));
        let is_same_server = clients.is_some_and(|it| Some(it.server) == server);
        let connection = cx.cluster_connection.filter(|_| is_same_server);
        let mut connection = connection.cloned().unwrap_or_default();
        connection.authority = from_flag.or(connection.authority).or(from_variable);
        Ok(Target {
            server,
            cluster: cluster_id.clone().or_else(|| self.cluster.clone()),
            cluster_id,
            connection,
            other_server_in_env,
        })
    }
}

impl Target {
    /// The server's API, with its certificate always verified. `stored` is the CA that is kept
    /// with a key.
    pub(crate) fn api(&self, stored: Option<Trust>) -> Result<Api> {
        Ok(self.api_of(self.required_server()?, stored))
    }

    /// The API for checking a key that the client is about to send. `stored` is the CA that is kept
    /// with the key. If the client sends the key to an unverified server, so may the check.
    pub(crate) fn api_for_checks(&self, server: &Server, stored: Option<Trust>) -> Api {
        let unverified = (self.connection.is_insecure).then_some(Trust::InsecureSkipVerify);
        self.api_of(server, stored.or(unverified))
    }

    fn api_of(&self, server: &Server, fallback: Option<Trust>) -> Api {
        let connection = self.connection.clone();
        let mut api = Api::new(server, connection.authority.or(fallback));
        api.service.server_name = connection.tls_server_name;
        api.service.proxy = connection.proxy_url;
        api
    }

    /// Whether the client talks to the cluster directly, at an Authorized Cluster Endpoint.
    pub(crate) fn is_bypassed(&self, cx: &Context) -> bool {
        let clients = cx.cluster_address.and_then(|it| it.parse::<Address>().ok());
        clients.is_some_and(|it| Some(it.server) != self.server)
    }

    /// The private CA that was given, in PEM.
    pub(crate) fn ca(&self, cx: &Context) -> Result<Option<String>> {
        match &self.connection.authority {
            Some(Trust::File(path)) => cx.read_text("the CA file", path).map(Some),
            Some(Trust::Pem { text, .. }) => Ok(Some(text.clone())),
            _ => Ok(None),
        }
    }

    pub(crate) fn required_server(&self) -> Result<&Server> {
        self.server.as_ref().ok_or_else(|| {
            Error::usage(
                "no Rancher server is named",
                "pass --server, or set RANCHER_URL",
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_an_address_is_one_server() {
        for (text, cluster) in [
            ("Rancher.example", None),
            ("https://rancher.example:443/v3/", None),
            (" rancher.example/dashboard/home ", None),
            ("https://rancher.example/k8s/clusters/c-1/", Some("c-1")),
        ] {
            let address: Address = text.parse().unwrap();
            assert_eq!(
                (address.server.0.as_str(), address.cluster.as_deref()),
                ("https://rancher.example", cluster)
            );
        }
        for text in [
            "",
            "http://rancher.example",
            "https://token-a:b@rancher.example",
            "a b",
        ] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }
}
