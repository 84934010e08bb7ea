//! A declarative cluster Secret in which nothing depends on this computer.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_aks::Mode;
use kubecred_core::{Context, Error, Result, sha256_hex};
use serde_json::{Map, Value, json};

use super::{Subject, remove_secrets};
use crate::formats::exec_credential::ApiVersion;
use crate::formats::yaml;
use crate::kubeconfig::Stanza;
use crate::platforms::{Plugin, TokenCall, aks, eks, rancher};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// For EKS: the role that Argo CD's pods assume
    #[arg(long, value_name = "ARN")]
    pub(crate) role_arn: Option<String>,

    /// For AKS: how the pods sign in: workloadidentity, msi or spn
    #[arg(long, value_name = "MODE", conflicts_with = "role_arn")]
    pub(crate) login: Option<Mode>,

    /// For AKS: the application or managed identity [default: the pod's AZURE_CLIENT_ID]
    #[arg(long, value_name = "ID")]
    pub(crate) client_id: Option<String>,

    /// Use the pods' own AWS role or Azure workload identity
    #[arg(long, conflicts_with_all = ["role_arn", "login"])]
    pub(crate) pod_identity: bool,

    /// For Rancher: read the key from this file in the pods, and not from a variable
    #[arg(long, value_name = "FILE")]
    pub(crate) token_file: Option<String>,

    /// Argo CD's namespace
    #[arg(long, default_value = "argocd")]
    namespace: String,

    /// Also print secrets: a Rancher key as a Secret of its own, others in the cluster's
    #[arg(long)]
    pub(crate) include_secrets: bool,
}

pub(super) fn render(cx: &Context, subject: &Subject, options: &Options) -> Result<String> {
    let (local, key) = subject.stanza(cx)?;
    let mut documents = Vec::new();
    let mut stanza = match Plugin::of(&local).map(|it| it.command.name) {
        Some("rancher") => rancher::pod::stanza(cx, subject, &local, key, options, &mut documents)?,
        Some("aks" | "get-token" | "azure") => aks::pod::stanza(cx, &local, options)?,
        _ => eks::pod::stanza(cx, subject, &local, options)?,
    };
    if !options.include_secrets {
        remove_secrets(&mut stanza);
    }

    let mut exec = Map::from_iter([
        ("apiVersion".into(), ApiVersion::V1Beta1.full_name().into()),
        ("command".into(), "kubecred".into()),
        ("args".into(), stanza.expose_args().into()),
    ]);
    exec.extend(
        (!stanza.env.is_empty()).then(|| ("env".into(), Value::from_iter(stanza.expose_env()))),
    );
    let mut tls = Map::from_iter([("insecure".into(), subject.cluster.is_insecure.into())]);
    tls.extend(
        subject
            .authority
            .as_ref()
            .map(|pem| ("caData".into(), STANDARD.encode(pem).into())),
    );
    tls.extend(
        subject
            .cluster
            .tls_server_name
            .as_deref()
            .map(|name| ("serverName".into(), name.into())),
    );
    let mut config = Map::from_iter([
        ("execProviderConfig".into(), exec.into()),
        ("tlsClientConfig".into(), tls.into()),
    ]);
    config.extend(
        subject
            .proxy_url(options.include_secrets)
            .map(|url| ("proxyUrl".into(), url.into())),
    );

    let data = json!({"name": subject.name, "server": subject.server, "config": Value::from(config).to_string()});
    let labels = json!({"argocd.argoproj.io/secret-type": "cluster"});
    documents.insert(
        0,
        secret(
            &object_name("cluster", subject.name),
            options,
            &labels,
            &data,
        ),
    );
    Ok(documents.join("---\n"))
}

pub(crate) fn secret(name: &str, options: &Options, labels: &Value, data: &Value) -> String {
    let metadata = json!({"name": name, "namespace": options.namespace, "labels": labels});
    yaml::document(
        &json!({"apiVersion": "v1", "kind": "Secret", "type": "Opaque", "metadata": metadata, "stringData": data}),
    )
}

/// A valid name for an object. Where letters had to go, a hash keeps two such names apart.
fn object_name(prefix: &str, text: &str) -> String {
    let words: Vec<_> = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let plain: String = words
        .join("-")
        .to_ascii_lowercase()
        .chars()
        .take(200)
        .collect();
    let hash: String = sha256_hex(text.as_bytes()).chars().take(8).collect();
    if plain == text {
        format!("{prefix}-{plain}")
    } else {
        format!("{prefix}-{plain}-{hash}")
    }
}

pub(crate) fn only_here(what: &str, flags: &str) -> Error {
    Error::usage(
        format!("this context signs in with {what}, which Argo CD's pods do not have"),
        format!("say who they should be, with {flags}"),
    )
}

pub(crate) fn request_of(cx: &Context, stanza: &Stanza) -> Result<TokenCall> {
    let plugin = Plugin::of(stanza).ok_or_else(|| Error::internal("no plugin"))?;
    plugin.call(&stanza.own_environment(cx.env))
}

pub(crate) fn command(
    name: &str,
    flags: impl IntoIterator<Item = (&'static str, Option<String>)>,
) -> Vec<kubecred_core::Secret> {
    let given = flags
        .into_iter()
        .filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
    [name.to_owned()]
        .into_iter()
        .chain(given.flatten())
        .map(Into::into)
        .collect()
}
