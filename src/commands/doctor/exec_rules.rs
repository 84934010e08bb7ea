//! What can be said of an exec stanza without running it.

use kubecred_aks::{AKS_CLIENT, AKS_SERVER};
use kubecred_core::{Context, Env};
use kubecred_eks::Cluster;

use super::check::{Check, Fix, Id, Severity};
use crate::formats::exec_credential::ApiVersion;
use crate::formats::shell::{command, note};
use crate::kubeconfig::{Flag, KubeContext, Stanza};
use crate::platforms::{self, Invocation};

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
    if (stanza.value_of("--server-id")).is_some_and(|id| id.eq_ignore_ascii_case(AKS_CLIENT)) {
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
pub(super) fn source(cx: &Context, env: &Env, args: &[String]) -> Option<String> {
    let Invocation::Token(request) = platforms::parse(env, args).ok()? else {
        return None;
    };
    let cx = Context { env, ..cx.clone() };
    Some(request.provider.resolve(&cx).ok()?.to_string())
}

fn is_for_eks(stanza: &Stanza) -> bool {
    matches!(
        platforms::token_command_name(&stanza.args),
        Some("eks" | "eks get-token" | "token" | "aws")
    )
}

/// Unlike `--profile`, `AWS_PROFILE` gives way to keys in the environment.
pub(super) fn check_profile(cx: &Context, stanza: &Stanza, check: &mut Check) {
    let [id_name, ..] = AWS_KEYS;
    let (Some(profile), Ok(Some(key_id))) = (stanza.variable("AWS_PROFILE"), cx.env.get(id_name))
    else {
        return;
    };
    let sets_keys = stanza.env.iter().any(|(name, _)| name == id_name);
    if !is_for_eks(stanza) || sets_keys || stanza.flag("--profile").is_some() {
        return;
    }
    let without_keys = (AWS_KEYS.iter()).fold(stanza.environment_here(cx.env), |env, name| {
        env.with(name, "")
    });
    let intended = source(cx, &without_keys, &stanza.args);
    let now = source(cx, &stanza.environment_here(cx.env), &stanza.args);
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
    let flag = stanza.flag("--cluster-name").or_else(|| stanza.flag("-i"));
    let Some(Flag {
        name: flag,
        value: Some(given),
        ..
    }) = flag.filter(|_| is_for_eks(stanza))
    else {
        return;
    };
    // Only `kubecred eks` takes the name out of an ARN; the others sign the text as it is.
    let is_native = platforms::token_command_name(&stanza.args) == Some("eks");
    let signed = name_in(&given).filter(|_| is_native).unwrap_or(given);
    if signed != real {
        check.error(
            Id::EksClusterName,
            format!("the token is signed for the cluster {signed}, but this one is named {real}"),
            with_flag(context, stanza, &flag, &real),
        );
    }
}

/// The fix that gives a flag this value, in its place or else at the end.
pub(super) fn with_flag(context: &KubeContext, stanza: &Stanza, name: &str, value: &str) -> Fix {
    let new = Flag::new(name, Some(value));
    let mut flags = stanza.flags();
    if stanza.flag(name).is_none() {
        flags.push(new.clone());
    }
    let args = flags.into_iter().flat_map(|flag| {
        if flag.name == name {
            new.words.clone()
        } else {
            flag.words
        }
    });
    let changed = Stanza {
        args: args.collect(),
        env: Vec::new(),
    };
    context.set_args(&changed, &format!("set {name} to {value}"))
}
