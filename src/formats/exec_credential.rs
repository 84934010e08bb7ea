//! client-go's ExecCredential protocol: what the client says, and what it gets.

use std::str::FromStr;

use chrono::SecondsFormat;
use kubecred_core::http::Trust;
use kubecred_core::{ClusterConnection, Env, Error, Result, Secret, Token};
use serde_json::{Value, json};

use super::json::{decode_base64, is_on, text_in};

const GROUP: &str = "client.authentication.k8s.io/";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ApiVersion {
    V1,
    /// What the most clients accept, and so the answer to those that do not say.
    #[default]
    V1Beta1,
    V1Alpha1,
}

impl ApiVersion {
    fn short_name(self) -> &'static str {
        match self {
            Self::V1 => "v1",
            Self::V1Beta1 => "v1beta1",
            Self::V1Alpha1 => "v1alpha1",
        }
    }

    pub(crate) fn full_name(self) -> String {
        format!("{GROUP}{}", self.short_name())
    }
}

impl FromStr for ApiVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let short_name = text.strip_prefix(GROUP).unwrap_or(text);
        let mut versions = [Self::V1, Self::V1Beta1, Self::V1Alpha1].into_iter();
        versions
            .find(|version| version.short_name() == short_name)
            .ok_or_else(|| {
                Error::usage(
                    format!("{text:?} is not a version of ExecCredential"),
                    "use v1, v1beta1 or v1alpha1",
                )
            })
    }
}

/// What a client would have against this `apiVersion`, if anything.
pub(crate) fn version_problem(text: Option<&str>) -> Option<String> {
    let text = text.unwrap_or_default();
    match text
        .parse::<ApiVersion>()
        .ok()
        .filter(|it| it.full_name() == text)
    {
        Some(ApiVersion::V1 | ApiVersion::V1Beta1) => None,
        Some(ApiVersion::V1Alpha1) => {
            Some("asks for v1alpha1, which clients have refused since Kubernetes 1.24".to_owned())
        }
        None if text.is_empty() => Some("has no API version".to_owned()),
        None => Some(format!(
            "asks for {text:?}, which is no version of ExecCredential"
        )),
    }
}

/// `KUBERNETES_EXEC_INFO`. Clients differ in what they put there, so nothing in it is an error.
#[derive(Default)]
pub(crate) struct ExecInfo<'a> {
    /// `None` if the client sent nothing.
    pub(crate) raw: Option<&'a str>,
    pub(crate) api_version: Option<ApiVersion>,
    pub(crate) cluster_address: Option<String>,
    pub(crate) cluster_connection: Option<ClusterConnection>,
}

impl<'a> ExecInfo<'a> {
    pub(crate) fn read(env: &'a Env) -> Self {
        let raw = env.get("KUBERNETES_EXEC_INFO").unwrap_or_default();
        let json: Value = raw
            .and_then(|raw| serde_json::from_str(raw).ok())
            .unwrap_or_default();
        let text = |pointer| json.pointer(pointer).and_then(Value::as_str);
        Self {
            raw,
            api_version: text("/apiVersion").and_then(|version| version.parse().ok()),
            cluster_address: text("/spec/cluster/server").map(str::to_owned),
            cluster_connection: json.pointer("/spec/cluster").map(connection_to),
        }
    }
}

/// `cluster` is as in `spec.cluster`.
pub(crate) fn connection_to(cluster: &Value) -> ClusterConnection {
    let data = text_in(cluster, "certificate-authority-data").and_then(decode_base64);
    let inline = data.map(|text| Trust::Pem {
        origin: "the cluster's certificate-authority-data".to_owned(),
        text,
    });
    // Python's client passes the kubeconfig's entry as it is written. A relative path works, since
    // that client runs the plugin in the kubeconfig's directory.
    let file = text_in(cluster, "certificate-authority").map(|path| Trust::File(path.into()));
    ClusterConnection {
        authority: inline.or(file),
        is_insecure: is_on(cluster, "insecure-skip-tls-verify"),
        tls_server_name: text_in(cluster, "tls-server-name").map(str::to_owned),
        proxy_url: text_in(cluster, "proxy-url").map(Secret::from),
    }
}

/// What is printed of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reply {
    ExecCredential(ApiVersion),
    BareToken,
    /// The token as a JSON string, as the AWS CLI prints `--query status.token`.
    QuotedToken,
}

impl Reply {
    pub(crate) fn render(self, token: &Token) -> String {
        let value = token.value.expose();
        match self {
            Self::BareToken => format!("{value}\n"),
            Self::QuotedToken => format!("{}\n", json!(value)),
            Self::ExecCredential(version) => format!(
                r#"{{"kind":"ExecCredential","apiVersion":{},"spec":{{}},"status":{{"expirationTimestamp":{},"token":{}}}}}{}"#,
                json!(version.full_name()),
                // Cutting the fraction off rounds down, so the time is never too late.
                json!(token.expires_at.to_rfc3339_opts(SecondsFormat::Secs, true)),
                json!(value),
                '\n',
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reply_is_exact() {
        let token = Token {
            value: "a\"b".into(),
            expires_at: "2026-01-02T04:04:05.999+01:00".parse().unwrap(),
        };
        assert_eq!(
            Reply::ExecCredential(ApiVersion::V1).render(&token),
            concat!(
                r#"{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1","spec":{},"#,
                r#""status":{"expirationTimestamp":"2026-01-02T03:04:05Z","token":"a\"b"}}"#,
                "\n"
            )
        );
    }
}
