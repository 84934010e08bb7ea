//! A declarative cluster Secret in which nothing depends on this computer.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::{Context, Error, Result, sha256_hex};
use serde_json::{Map, Value, json};

use super::Subject;
use super::label::{Label, TYPE_KEY, parse_namespace};
use super::redact::{Part, Redacted};
use crate::formats::exec_credential::ApiVersion;
use crate::formats::yaml;
use crate::kubeconfig::Stanza;
use crate::platforms::Plugin;
use crate::platforms::pod::{Pod, PodFlags, PodSecret, PodStanza};

#[derive(clap::Args)]
pub(super) struct Options {
    #[command(flatten)]
    pod: PodFlags,

    /// Print a Secret for every context
    #[arg(long)]
    pub(super) all: bool,

    /// The cluster's name in Argo CD [default: the context's]
    #[arg(long, value_name = "NAME", conflicts_with = "all")]
    name: Option<String>,

    /// A label for the cluster's Secret, as ApplicationSets select by; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    label: Vec<Label>,

    /// Argo CD's namespace
    #[arg(long, default_value = "argocd", value_parser = parse_namespace)]
    namespace: String,

    /// Also print secrets: a Rancher key as a Secret of its own, others in the cluster's
    #[arg(long)]
    include_secrets: bool,
}

/// What Argo CD needs for one context.
pub(super) struct Secrets {
    pub(super) cluster: String,
    pub(super) key: Option<PodSecret>,
    pub(super) source: Option<TokenSource>,
}

/// A file or a variable in the pods, and who is sent the token in it.
pub(super) struct TokenSource {
    pub(super) place: String,
    pub(super) recipient: String,
}

impl TokenSource {
    fn of(stanza: &Stanza, server: Option<String>) -> Option<Self> {
        let plugin = Plugin::of(stanza)?;
        let flags = plugin.flags();
        let place = (flags.value_of("--token-file")).or(flags.value_of("--token-env"))?;
        Some(Self {
            place: place.to_owned(),
            recipient: server.unwrap_or_else(|| format!("{} clusters", plugin.platform.name())),
        })
    }
}

pub(super) fn render(cx: &Context, subject: &Subject, options: &Options) -> Result<String> {
    let Secrets { cluster, key, .. } = secrets(cx, subject, options)?;
    let documents = [cluster]
        .into_iter()
        .chain(key.map(|it| key_secret(&it, options)));
    Ok(documents.collect::<Vec<_>>().join("---\n"))
}

pub(super) fn secrets(cx: &Context, subject: &Subject, options: &Options) -> Result<Secrets> {
    let local = subject.plugin(cx)?;
    let pod = Pod {
        local: &local,
        server: subject.server,
        flags: &options.pod,
        include_secrets: options.include_secrets,
    };
    let call = local.call(&local.stanza.own_environment(cx.env))?;
    let PodStanza {
        stanza,
        secret: own_secret,
        key_server,
    } = call.request.for_a_pod(cx, &pod)?;
    let Redacted { args, env } = Redacted::of(&stanza, options.include_secrets);
    let args: Vec<_> = args.into_iter().map(text_of).collect::<Result<_>>()?;
    let env = env
        .into_iter()
        .map(|(name, part)| Ok((name, text_of(part)?)));
    let env: Map<_, _> = env.collect::<Result<_>>()?;

    let mut exec = Map::from_iter([
        ("apiVersion".into(), ApiVersion::V1Beta1.full_name().into()),
        ("command".into(), "kubecred".into()),
        ("args".into(), args.into()),
    ]);
    exec.extend((!env.is_empty()).then(|| ("env".into(), env.into())));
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

    let name = options.name.as_deref().unwrap_or(subject.name);
    let labels = options.label.iter().map(|it| (&*it.key, &*it.value));
    let labels: Value = labels.chain([(TYPE_KEY, "cluster")]).collect();
    let data = json!({"name": name, "server": subject.server});
    let config = yaml::json_block("config", &config.into()).join("\n  ");
    Ok(Secrets {
        cluster: secret(&object_name("cluster", name), options, &labels, &data)
            + "  "
            + &config
            + "\n",
        key: own_secret,
        source: TokenSource::of(&stanza, key_server),
    })
}

pub(super) fn key_secret(PodSecret { name, key, value }: &PodSecret, options: &Options) -> String {
    secret(name, options, &json!({}), &json!({key: value.expose()}))
}

/// A Secret has no way to ask for a value.
fn text_of(part: Part) -> Result<Value> {
    match part {
        Part::Text(text) => Ok(text.into()),
        Part::Withheld(name) => Err(Error::unusable(
            format!("the pods need the value of {name}, which may be a secret"),
            "pass --include-secrets to print it",
        )),
    }
}

/// `stringData` comes last, so that more can follow.
fn secret(name: &str, options: &Options, labels: &Value, data: &Value) -> String {
    let metadata = json!({"name": name, "namespace": options.namespace, "labels": labels});
    let head =
        json!({"apiVersion": "v1", "kind": "Secret", "type": "Opaque", "metadata": metadata});
    yaml::document(&head) + &yaml::document(&json!({"stringData": data}))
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
