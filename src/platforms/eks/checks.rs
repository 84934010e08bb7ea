//! What can be said of an EKS stanza without running it.

use kubecred_core::{Context, Env};
use kubecred_eks::Cluster;

use super::{authenticator, aws_cli, native};
use crate::formats::shell::note;
use crate::kubeconfig::KubeContext;
use crate::platforms::Plugin;
use crate::platforms::finding::{Finding, Id, Severity};
use crate::platforms::refusal::{set_flag, set_flag_for_the_cluster};

const KEY_ID: &str = "AWS_ACCESS_KEY_ID";
const KEY_VARIABLES: [&str; 3] = [KEY_ID, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];

/// Unlike `--profile` and `--sso-session`, `AWS_PROFILE` gives way to keys in the environment.
pub(super) fn profile(cx: &Context, plugin: &Plugin, context: &KubeContext) -> Option<Finding> {
    let stanza = &plugin.stanza;
    let (profile, key_id) = (
        stanza.expose_variable("AWS_PROFILE")?,
        cx.env.get(KEY_ID).ok()??,
    );
    if stanza.env.iter().any(|(name, _)| name == KEY_ID)
        || ["--profile", "--sso-session"]
            .iter()
            .any(|flag| plugin.flags().get(flag).is_some())
    {
        return None;
    }
    let env = stanza.environment(cx.env);
    let without_keys = (KEY_VARIABLES.iter()).fold(env.clone(), |env, name| env.with(name, ""));
    let principal = |env: &Env| plugin.identity(cx, env).ok()?.principal();
    let is_the_same = principal(&without_keys).is_some_and(|it| Some(it) == principal(&env));
    Some(Finding::new(
        Severity::error_if(!is_the_same),
        Id::EksProfileShadowed,
        format!(
            "the stanza sets AWS_PROFILE={profile}, but the exported key {key_id} comes first and \
             signs in its place"
        ),
        [note(format!(
            "this hides the exported key from the plugin, which then signs as {profile}:"
        ))]
        .into_iter()
        .chain((context.user).set_commands(&[format!("--exec-env={KEY_ID}=")])),
    ))
}

/// A profile that works although a key is misspelt. If it does not work, the error names the key.
pub(super) fn misspelt_key(cx: &Context, plugin: &Plugin) -> Option<Finding> {
    let env = &plugin.stanza.environment(cx.env);
    let cx = &Context { env, ..cx.clone() };
    let misspelt = kubecred_eks::misspelt_key(cx, plugin.flags().value_of("--profile"))?;
    plugin.identity(cx, env).ok()?;
    Some(Finding::new(
        Severity::Warning,
        Id::SettingInvalid,
        format!("the AWS tools ignore a misspelt key: {misspelt}"),
        [note("correct the key; that may change who signs in")],
    ))
}

/// The name that is signed for, where the kubeconfig shows that the cluster has another.
pub(super) fn cluster_name(plugin: &Plugin, context: &KubeContext) -> Option<Finding> {
    let real = name_in(&context.cluster.name).or_else(|| name_in(&context.name))?;
    let flag = if *plugin.command == authenticator::COMMAND {
        "--cluster-id"
    } else {
        "--cluster-name"
    };
    let flags = plugin.flags();
    let given = flags.value_of(flag)?;
    // Only `kubecred eks` takes the name out of an ARN; the others sign the text as it is.
    let signed = name_in(given).filter(|_| *plugin.command == native::COMMAND);
    let signed = signed.unwrap_or_else(|| given.to_owned());
    (signed != real).then(|| {
        Finding::error(
            Id::EksClusterName,
            format!("the token is signed for the cluster {signed}, but this one is named {real}"),
            set_flag_for_the_cluster(context, flags, flag, &real),
        )
    })
}

/// The AWS CLI prints a credential in the format that its user prefers for everything else.
pub(super) fn output(cx: &Context, plugin: &Plugin, context: &KubeContext) -> Option<Finding> {
    let mut flags = Some(plugin.flags()).filter(|_| *plugin.command == aws_cli::COMMAND)?;
    let env = &plugin.stanza.environment(cx.env);
    let configured =
        || kubecred_eks::output_format(&Context { env, ..cx.clone() }, flags.value_of("--profile"));
    let cause = if flags.get("--query").is_some() {
        "--query makes the AWS CLI print only a part of the credential".to_owned()
    } else {
        let given = flags
            .value_of("--output")
            .map(|it| (it.to_owned(), "--output".to_owned()));
        let (format, setting) = given.or_else(configured)?;
        let format = ["text", "table", "yaml-stream", "off"]
            .into_iter()
            .find(|it| *it == format)?;
        format!("{setting} is {format}, so the AWS CLI does not print the credential as JSON")
    };
    let mut fix = Vec::from_iter(flags.get("--query").map(|_| note("drop --query, and:")));
    flags.retain(|flag| flag.name != "--query");
    fix.extend(set_flag(&context.user, flags, "--output", "json"));
    Some(Finding::error(Id::PluginFailed, cause, fix))
}

/// The cluster's name in an ARN, or in eksctl's `USER@NAME.REGION.eksctl.io`.
fn name_in(label: &str) -> Option<String> {
    if let Some(rest) = label.strip_suffix(".eksctl.io") {
        return Some(rest.rsplit_once('.')?.0.rsplit('@').next()?.to_owned());
    }
    let cluster = Cluster::from_name(label).ok()?;
    cluster.region().map(|_| cluster.name().to_owned())
}
