//! A cluster of a kubeconfig.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::{Context, Error, Result, Secret};
use serde_json::Value;

use super::pem::Pem;
use crate::formats::json::{is_on, list_in, text_in};
use crate::formats::yaml::Node;

#[derive(Clone, Default)]
pub(crate) struct Cluster {
    /// Without a user, a password or a query, so it may be shown.
    pub(crate) server: Option<String>,
    /// `USER:PASSWORD` in the address. Clients send it in place of any token, and run no plugin.
    pub(crate) server_login: Option<Secret>,
    written_server: Option<Secret>,
    pub(crate) authority: Pem,
    pub(crate) is_insecure: bool,
    pub(crate) tls_server_name: Option<String>,
    /// It may hold a password.
    pub(crate) proxy_url: Option<Secret>,
    disables_compression: bool,
    /// Settings for the user's plugin.
    exec_extension: Value,
}

impl Cluster {
    pub(super) fn read(node: &Node, file: &Path) -> Self {
        let json = node.to_json();
        let text = |key| text_in(&json, key).map(str::to_owned);
        let extension = (list_in(&json, "extensions").iter())
            .find(|it| text_in(it, "name") == Some("client.authentication.k8s.io/exec"))
            .and_then(|it| it.get("extension"));
        let (server, server_login) = text_in(&json, "server").map(split_login).unzip();
        Self {
            server,
            server_login: server_login.flatten(),
            written_server: text("server").map(Secret::from),
            authority: Pem::under("certificate-authority", &json, file),
            is_insecure: is_on(&json, "insecure-skip-tls-verify"),
            tls_server_name: text("tls-server-name"),
            proxy_url: text("proxy-url").map(Secret::from),
            disables_compression: is_on(&json, "disable-compression"),
            exec_extension: extension.cloned().unwrap_or_default(),
        }
    }

    /// The authority's certificates, without a private key that its file may also hold.
    pub(crate) fn certificates(&self, cx: &Context) -> Result<Option<String>> {
        let Some(pem) = self.authority.load(cx)? else {
            return Ok(None);
        };
        let blocks = pem.split_inclusive("-----END CERTIFICATE-----");
        let certificates = blocks.filter_map(|block| {
            let certificate = block.get(block.rfind("-----BEGIN CERTIFICATE-----")?..)?;
            (certificate.ends_with("-----END CERTIFICATE-----")).then(|| format!("{certificate}\n"))
        });
        let certificates: String = certificates.collect();
        if certificates.is_empty() {
            let message = "the cluster's certificate authority holds no certificate";
            return Err(Error::unusable(message, "get the kubeconfig again"));
        }
        Ok(Some(certificates))
    }

    /// What client-go tells a plugin that has `provideClusterInfo`. It may hold secrets.
    pub(crate) fn expose_exec_info(&self, cx: &Context) -> Value {
        let authority = self.authority.load(cx).ok().flatten();
        let if_on = |switch: bool| switch.then_some(Value::Bool(true));
        let fields = [
            (
                "server",
                self.written_server.as_ref().map(|url| url.expose().into()),
            ),
            (
                "tls-server-name",
                self.tls_server_name.as_deref().map(Value::from),
            ),
            (
                "proxy-url",
                self.proxy_url.as_ref().map(|url| url.expose().into()),
            ),
            ("insecure-skip-tls-verify", if_on(self.is_insecure)),
            ("disable-compression", if_on(self.disables_compression)),
            (
                "certificate-authority-data",
                authority.map(|pem| STANDARD.encode(pem).into()),
            ),
            ("config", Some(self.exec_extension.clone())),
        ];
        (fields.into_iter())
            .filter_map(|(key, value)| Some((key, value?)))
            .collect()
    }
}

/// Whether client-go and Argo CD take `url` as a proxy's.
pub(crate) fn has_a_proxy_scheme(url: &str) -> bool {
    let scheme = url.split_once("://").map(|it| it.0.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https" | "socks5"))
}

fn split_login(address: &str) -> (String, Option<Secret>) {
    let after_scheme = address.find("://").map_or(0, |at| at + "://".len());
    let (scheme, rest) = address.split_at(after_scheme);
    // A password may hold a `/`, so this looks past the first one.
    let (login, rest) = match rest.rsplit_once('@') {
        Some((login, rest)) if !login.contains('/') || !is_host(login) => {
            (Some(login.into()), rest)
        }
        _ => (None, rest),
    };
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    (format!("{scheme}{rest}"), login)
}

/// Whether `text` starts with a host and an optional port, and not with `USER:PASSWORD`.
fn is_host(text: &str) -> bool {
    let authority = text.split('/').next().unwrap_or_default();
    (authority.rsplit_once(':'))
        .is_none_or(|(_, port)| port.ends_with(']') || port.parse::<u16>().is_ok())
}
