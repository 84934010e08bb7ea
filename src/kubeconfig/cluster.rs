//! A cluster of a kubeconfig.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::{Context, Secret};
use serde_json::Value;

use super::pem::Pem;
use crate::formats::json::{is_on, list_in, text_in};
use crate::formats::yaml::Node;

#[derive(Clone, Default)]
pub(crate) struct Cluster {
    pub(crate) server: Option<String>,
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
        Self {
            server: text("server"),
            authority: Pem::under("certificate-authority", &json, file),
            is_insecure: is_on(&json, "insecure-skip-tls-verify"),
            tls_server_name: text("tls-server-name"),
            proxy_url: text("proxy-url").map(Secret::from),
            disables_compression: is_on(&json, "disable-compression"),
            exec_extension: extension.cloned().unwrap_or_default(),
        }
    }

    /// What client-go tells a plugin that has `provideClusterInfo`. It may hold secrets.
    pub(crate) fn expose_exec_info(&self, cx: &Context) -> Value {
        let authority = self.authority.load(cx).ok().flatten();
        let if_on = |switch: bool| switch.then_some(Value::Bool(true));
        let fields = [
            ("server", self.server.as_deref().map(Value::from)),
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
