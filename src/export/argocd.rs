//! A declarative cluster Secret in which nothing depends on this computer.

use std::any::Any;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_aks::{AKS_CLIENT, Aks, Cloud, Format, Mode, NativeAks};
use kubecred_core::{Context, Error, Result, sha256_hex};
use kubecred_eks::{Dialect, Eks, Region, Role, SessionName};
use kubecred_rancher::Address;
use serde_json::{Map, Value, json};

use super::{Subject, note_left_out, variable_for};
use crate::cli::{self, Invocation};
use crate::dialect::Explained;
use crate::kubeconfig::Stanza;
use crate::protocol::ApiVersion;
use crate::{dialect, output, token, yaml};

#[derive(clap::Args)]
pub(super) struct Options {
    /// For EKS: the role that Argo CD's pods assume
    #[arg(long, value_name = "ARN")]
    role_arn: Option<String>,

    /// For AKS: how the pods sign in: workloadidentity, msi or spn
    #[arg(long, value_name = "MODE", conflicts_with = "role_arn")]
    login: Option<Mode>,

    /// For AKS: the application or managed identity [default: the pod's AZURE_CLIENT_ID]
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,

    /// Use the pods' own AWS role or Azure workload identity
    #[arg(long, conflicts_with_all = ["role_arn", "login"])]
    pod_identity: bool,

    /// For Rancher: read the key from this file in the pods, and not from a variable
    #[arg(long, value_name = "FILE")]
    token_file: Option<String>,

    /// Argo CD's namespace
    #[arg(long, default_value = "argocd")]
    namespace: String,

    /// Also print secrets: a Rancher key as a Secret of its own, others in the cluster's
    #[arg(long)]
    include_secrets: bool,
}

pub(super) fn render(cx: &Context, subject: &Subject, options: &Options) -> Result<String> {
    let (local, key) = subject.stanza(cx)?;
    let mut documents = Vec::new();
    let mut stanza = match dialect::token_command_name(&local.args) {
        Some("rancher") => for_rancher(cx, subject, &local, key, options, &mut documents)?,
        Some("aks" | "get-token" | "azure") => for_aks(cx, &local, options)?,
        _ => for_eks(cx, subject, &local, options)?,
    };
    if !options.include_secrets {
        note_left_out(&stanza.remove_secrets());
    }

    let mut exec = Map::from_iter([
        ("apiVersion".into(), ApiVersion::V1Beta1.full_name().into()),
        ("command".into(), "kubecred".into()),
        ("args".into(), stanza.args.into()),
    ]);
    exec.extend((!stanza.env.is_empty()).then(|| ("env".into(), Value::from_iter(stanza.env))));
    let mut tls = Map::from_iter([("insecure".into(), subject.is_insecure().into())]);
    tls.extend(
        subject
            .authority
            .as_ref()
            .map(|pem| ("caData".into(), STANDARD.encode(pem).into())),
    );
    tls.extend(
        subject
            .cluster
            .text("tls-server-name")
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

fn secret(name: &str, options: &Options, labels: &Value, data: &Value) -> String {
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

fn only_here(what: &str, flags: &str) -> Error {
    Error::usage(
        format!("this context signs in with {what}, which Argo CD's pods do not have"),
        format!("say who they should be, with {flags}"),
    )
}

fn request_of(cx: &Context, stanza: &Stanza) -> Result<token::Request> {
    match cli::parse(&stanza.environment(cx.env), &stanza.args)? {
        Invocation::Token(request) => Ok(request),
        _ => Err(Error::unusable(
            "the stanza's arguments ask for no token",
            "correct the kubeconfig",
        )),
    }
}

fn command(
    name: &str,
    flags: impl IntoIterator<Item = (&'static str, Option<String>)>,
) -> Vec<String> {
    let given = flags
        .into_iter()
        .filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
    [name.to_owned()]
        .into_iter()
        .chain(given.flatten())
        .collect()
}

fn for_eks(cx: &Context, subject: &Subject, local: &Stanza, options: &Options) -> Result<Stanza> {
    let request = request_of(cx, local)?;
    let eks: &Eks = (&*request.provider as &dyn Any)
        .downcast_ref()
        .ok_or_else(|| Error::internal("an AWS stanza is not for EKS"))?;
    let is_local = |name: &str| {
        name.starts_with("AWS_")
            && ["PROFILE", "_KEY", "_KEY_ID", "_FILE"]
                .iter()
                .any(|end| name.ends_with(end))
    };
    let has_a_profile = eks.profile.is_some() || local.env.iter().any(|(name, _)| is_local(name));
    let role = match (&options.role_arn, &eks.role) {
        (Some(arn), Some(role)) if role.arn == *arn => Some(role.clone()),
        (Some(arn), _) => Some(Role::from_flag(arn, Dialect::Native)),
        (None, _) if options.pod_identity => None,
        (None, Some(role)) if !has_a_profile => Some(role.clone()),
        _ => {
            return Err(only_here(
                "this computer's AWS profile or keys",
                "--role-arn or --pod-identity",
            ));
        }
    };
    let in_env = local
        .variable("AWS_REGION")
        .or(local.variable("AWS_DEFAULT_REGION"))
        .map(str::to_owned);
    let region = eks
        .region
        .as_ref()
        .or(eks.cluster.region())
        .map(Region::to_string)
        .or(in_env);
    let session_name = role.as_ref().and_then(|role| match &role.session_name {
        SessionName::Fixed(name) if name != "kubecred" => Some(name.clone()),
        _ => None,
    });
    let args = command(
        "eks",
        [
            ("--cluster-name", Some(eks.cluster.name().to_owned())),
            (
                "--region",
                region.or_else(|| {
                    Region::of_cluster_address(subject.server).map(|it| it.to_string())
                }),
            ),
            ("--role-arn", role.as_ref().map(|role| role.arn.clone())),
            ("--external-id", role.and_then(|role| role.external_id)),
            ("--session-name", session_name),
        ],
    );
    let portable = |(name, _): &&(String, String)| {
        ["AWS_USE_FIPS_ENDPOINT", "AWS_USE_DUALSTACK_ENDPOINT"].contains(&name.as_str())
    };
    Ok(Stanza {
        args,
        env: local.env.iter().filter(portable).cloned().collect(),
    })
}

/// The stanza's request, with its flags and its own variables weighed as a run would weigh them.
fn aks_request_of(cx: &Context, local: &Stanza) -> Result<Aks> {
    let request = request_of(cx, local)?;
    let provider: &dyn Any = &*request.provider;
    if let Some(native) = provider.downcast_ref::<NativeAks>() {
        // What `auto` would find is on this computer, like a person's sign-in.
        return native.request(
            &Context::new(&local.environment(cx.env)),
            native.mode.unwrap_or(Mode::AzureCli),
        );
    }
    let aks = provider
        .downcast_ref()
        .or_else(|| Some(&provider.downcast_ref::<Explained<Aks>>()?.inner));
    aks.cloned()
        .ok_or_else(|| Error::internal("an Azure stanza is not for AKS"))
}

fn for_aks(cx: &Context, local: &Stanza, options: &Options) -> Result<Stanza> {
    let Aks {
        mode: own_mode,
        settings,
    } = aks_request_of(cx, local)?;
    let own_client = settings.client_id.filter(|id| id != AKS_CLIENT);
    let is_portable = own_client.is_some() && settings.credentials.certificate.is_none();
    let mode = match (options.login, own_mode) {
        (
            Some(mode @ (Mode::WorkloadIdentity | Mode::ManagedIdentity | Mode::ServicePrincipal)),
            _,
        ) => mode,
        (Some(mode), _) => {
            return Err(Error::usage(
                format!("a pod cannot sign in with {mode}"),
                "use workloadidentity, msi or spn",
            ));
        }
        (None, _) if options.pod_identity => Mode::WorkloadIdentity,
        (None, Mode::ServicePrincipal | Mode::WorkloadIdentity) if is_portable => own_mode,
        _ => {
            return Err(only_here(
                "a login, a file or an identity of this computer's",
                "--login or --pod-identity",
            ));
        }
    };
    let is_the_same = own_mode == mode && !options.pod_identity && options.client_id.is_none();
    let client = options
        .client_id
        .clone()
        .or(own_client.filter(|_| is_the_same));
    let resource_id = settings
        .identity_resource_id
        .filter(|_| is_the_same && client.is_none() && mode == Mode::ManagedIdentity);
    let secret = settings
        .credentials
        .secret
        .filter(|_| is_the_same && mode == Mode::ServicePrincipal);
    if mode == Mode::ServicePrincipal && secret.is_none() {
        output::remark(format_args!(
            "the pods need AZURE_CLIENT_SECRET or a certificate, and any client id or tenant that is not in args"
        ));
    }
    let mut args = command(
        "aks",
        [
            ("--login", Some(mode.to_string())),
            ("--server-id", Some(settings.server.resource().to_owned())),
            (
                "--tenant-id",
                settings.tenant.map(|tenant| tenant.to_string()),
            ),
            ("--client-id", client),
            ("--identity-resource-id", resource_id),
            (
                "--environment",
                (settings.cloud != Cloud::Public).then(|| settings.cloud.name().to_owned()),
            ),
            ("--authority-host", settings.authority_host),
        ],
    );
    match settings.format {
        format if !mode.can_give(&format) => {
            return Err(Error::usage(
                format!("this context uses {format}, which {mode} cannot give"),
                "use --login spn",
            ));
        }
        Format::Bearer => {}
        Format::Legacy => args.push("--legacy".to_owned()),
        Format::ProofOfPossession { cluster } => {
            args.extend(["--pop-claims".to_owned(), format!("u={cluster}")]);
        }
    }
    let env = secret.map(|secret| ("AZURE_CLIENT_SECRET".to_owned(), secret.expose().to_owned()));
    Ok(Stanza {
        args,
        env: env.into_iter().collect(),
    })
}

fn for_rancher(
    cx: &Context,
    subject: &Subject,
    local: &Stanza,
    key: Option<String>,
    options: &Options,
    documents: &mut Vec<String>,
) -> Result<Stanza> {
    let address = if subject.is_behind_rancher() {
        Some(subject.server.to_owned())
    } else {
        local.value_of("--server")
    };
    let address = address.ok_or_else(|| {
        Error::unusable(
            "the stanza does not name its Rancher server",
            "add --server to it",
        )
    })?;
    let variable = variable_for(&address.parse::<Address>()?.server.to_string());
    let name = variable.to_ascii_lowercase().replace('_', "-");
    if options.include_secrets && local.flag("--username").is_some() {
        output::remark(format_args!(
            "this user signs in with a password, so there is no key to print; make one in Rancher"
        ));
    } else if options.include_secrets {
        let stored = || {
            let env = local.environment_here(cx.env);
            let cx = Context {
                env: &env,
                ..cx.clone()
            };
            Ok::<_, Error>(
                request_of(&cx, local)?
                    .provider
                    .resolve(&cx)?
                    .token(&cx)?
                    .value
                    .expose()
                    .to_owned(),
            )
        };
        documents.push(secret(
            &name,
            options,
            &json!({}),
            &json!({variable.clone(): key.map_or_else(stored, Ok)?}),
        ));
    }
    let source = options
        .token_file
        .clone()
        .map_or(("--token-env", Some(variable.clone())), |path| {
            ("--token-file", Some(path))
        });
    output::remark(format_args!(
        "the application controller and the server need a Rancher key in {}, such as from the Secret {name}",
        options.token_file.as_ref().unwrap_or(&variable)
    ));
    let cluster = local
        .value_of("--cluster")
        .filter(|_| !subject.is_behind_rancher());
    Ok(Stanza {
        args: command(
            "rancher",
            [("--server", Some(address)), ("--cluster", cluster), source],
        ),
        env: Vec::new(),
    })
}
