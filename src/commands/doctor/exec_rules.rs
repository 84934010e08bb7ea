//! What can be said of an exec stanza without running it.

use kubecred_aks::{AKS_CLIENT, AKS_SERVER};
use kubecred_core::{Context, Env};
use kubecred_eks::Cluster;

use super::check::{Check, Fix, Id, Severity};
use crate::formats::exec_credential::ApiVersion;
use crate::formats::shell::{command, note};
use crate::kubeconfig::{KubeContext, Stanza};
use crate::platforms::Plugin;
use crate::platforms::flags::Flag;

const AWS_KEYS: [&str; 3] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
];

/// What a client would have against this `apiVersion`, if anything.
pub(super) fn version_problem(text: Option<&str>) -> Option<String> {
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

/// For a stanza that cannot be run: the one wrong server id that is sure to be wrong.
pub(super) fn check_server_id(stanza: &Stanza, owner: &str, check: &mut Check) {
    let flags = Plugin::of(stanza).map(|it| it.flags()).unwrap_or_default();
    if (flags.value_of("--server-id")).is_some_and(|id| id.eq_ignore_ascii_case(AKS_CLIENT)) {
        check.error(
            Id::AksAudience,
            format!("{owner} gives AKS's client id as its --server-id"),
            [
                note("in args, use:"),
                format!("\"--server-id\", \"{AKS_SERVER}\""),
            ],
        );
    }
}

/// Who a stanza that kubecred understands would sign in as, from local evidence alone.
pub(super) fn source(cx: &Context, env: &Env, stanza: &Stanza) -> Option<String> {
    Some(Plugin::of(stanza)?.identity(cx, env).ok()?.to_string())
}

fn is_for_eks(stanza: &Stanza) -> bool {
    matches!(
        Plugin::of(stanza).map(|it| it.command.name),
        Some("eks" | "eks get-token" | "token" | "aws")
    )
}

/// Unlike `--profile`, `AWS_PROFILE` gives way to keys in the environment.
pub(super) fn check_profile(cx: &Context, stanza: &Stanza, check: &mut Check) {
    let [id_name, ..] = AWS_KEYS;
    let (Some(profile), Ok(Some(key_id))) =
        (stanza.expose_variable("AWS_PROFILE"), cx.env.get(id_name))
    else {
        return;
    };
    let sets_keys = stanza.env.iter().any(|(name, _)| name == id_name);
    if !is_for_eks(stanza)
        || sets_keys
        || Plugin::of(stanza).is_some_and(|it| it.flags().get("--profile").is_some())
    {
        return;
    }
    let without_keys =
        (AWS_KEYS.iter()).fold(stanza.environment(cx.env), |env, name| env.with(name, ""));
    let intended = source(cx, &without_keys, stanza);
    let now = source(cx, &stanza.environment(cx.env), stanza);
    // Only the place that the key is read from may differ.
    let who =
        |source: Option<String>| Some(source?.split_once(&format!("key {key_id} "))?.0.to_owned());
    let is_the_same = who(intended).is_some_and(|intended| Some(intended) == who(now));
    check.find(
        Severity::error_if(!is_the_same),
        Id::EksProfileShadowed,
        format!(
            "the stanza sets AWS_PROFILE={profile}, but the exported key {key_id} comes first and \
             signs in its place"
        ),
        [command(["unset"].into_iter().chain(AWS_KEYS))],
    );
}

/// The name that is signed for, where the kubeconfig shows that the cluster has another.
pub(super) fn check_cluster_name(context: &KubeContext, stanza: &Stanza, check: &mut Check) {
    let name_in = |text: &str| match text.strip_suffix(".eksctl.io") {
        Some(rest) => Some(rest.rsplit_once('.')?.0.rsplit('@').next()?.to_owned()),
        None => Some(
            Cluster::from_name(text)
                .ok()
                .filter(|it| it.region().is_some())?
                .name()
                .to_owned(),
        ),
    };
    let Some(real) = name_in(&context.cluster.name).or_else(|| name_in(&context.name)) else {
        return;
    };
    let Some(plugin) = Plugin::of(stanza).filter(|_| is_for_eks(stanza)) else {
        return;
    };
    let flag = if plugin.command.name == "token" {
        "--cluster-id"
    } else {
        "--cluster-name"
    };
    let Some(given) = plugin.flags().value_of(flag).map(str::to_owned) else {
        return;
    };
    // Only `kubecred eks` takes the name out of an ARN; the others sign the text as it is.
    let is_native = Plugin::of(stanza).map(|it| it.command.name) == Some("eks");
    let signed = name_in(&given).filter(|_| is_native).unwrap_or(given);
    if signed != real {
        check.error(
            Id::EksClusterName,
            format!("the token is signed for the cluster {signed}, but this one is named {real}"),
            with_flag(context, stanza, flag, &real),
        );
    }
}

/// The fix that gives a flag this value, in its place or else at the end.
pub(super) fn with_flag(context: &KubeContext, stanza: &Stanza, name: &str, value: &str) -> Fix {
    let mut flags = Plugin::of(stanza).map(|it| it.flags()).unwrap_or_default();
    flags.set(Flag::new(name, value));
    let changed = Stanza::new(flags.to_args());
    context.set_args(&changed, &format!("set {name} to {value}"))
}
