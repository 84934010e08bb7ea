//! What is wrong with one provider configuration, given the `KUBE_*` variables.

use kubecred_core::Context;
use serde_json::{Map, Value};

use super::provider::{Kind, Nested, Provider};
use super::suggest;
use crate::commands::doctor::check::Check;
use crate::formats::exec_credential::{ApiVersion, version_problem};
use crate::formats::shell::{command, note};
use crate::formats::terraform;
use crate::kubeconfig::{Stanza, StaticCredential, program};
use crate::platforms::finding::{Id, Severity};
use crate::platforms::{self, Plugin};

/// A setting, and the variable that fills it in when it is left out.
type Setting = (&'static str, &'static str);

const ADDRESS_SETTINGS: [Setting; 3] = [
    ("host", "KUBE_HOST"),
    ("config_path", "KUBE_CONFIG_PATH"),
    ("config_paths", "KUBE_CONFIG_PATHS"),
];

/// `user` is a resource that gets this configuration, if any does.
pub(super) fn check(cx: &Context, provider: &Provider, user: Option<&String>, check: &mut Check) {
    if matches!(provider.connection(), Nested::Unknown) {
        return check.step(
            "provider",
            format_args!("{provider} is configured by an expression, which is not evaluated"),
        );
    }
    let source = |&(key, variable): &Setting| {
        let in_env = cx.env.path(variable).map(|_| variable);
        provider.setting(key).map(|_| key).or(in_env)
    };
    let places: Vec<_> = ADDRESS_SETTINGS.iter().filter_map(source).collect();
    let mut credentials: Vec<_> = StaticCredential::ALL
        .iter()
        .filter_map(|it| source(it.terraform.first()?))
        .collect();
    let has_exec = !matches!(provider.exec(), Nested::Absent);
    if has_exec {
        check_shadows(cx, provider, check);
        credentials.push("exec");
    }
    if let Some(exec) = provider.exec_settings() {
        check_exec(cx, provider, exec, check);
    }
    let reads_kubeconfig = ADDRESS_SETTINGS
        .iter()
        .skip(1)
        .any(|it| source(it).is_some())
        || provider.kind == Kind::Kubectl && !has_exec && loads_the_usual_kubeconfig(cx, provider);
    credentials.extend(reads_kubeconfig.then_some("a kubeconfig"));
    let list = |words: &[&str]| {
        if words.is_empty() {
            "nothing".to_owned()
        } else {
            words.join(" and ")
        }
    };
    check.step(
        "provider",
        format_args!(
            "{provider}: address from {}; credential from {}",
            list(&places),
            list(&credentials)
        ),
    );

    let severity = Severity::error_if(user.is_some_and(|user| !super::is_offline(user)));
    if places.is_empty() && !reads_kubeconfig {
        let state = match provider.block {
            None => "has no block",
            Some(_) if provider.is_a_placeholder() => "has an empty block",
            Some(_) => "has neither host nor config_path",
        };
        let user = user.map_or("whatever uses it", String::as_str);
        let message = format!(
            "{provider} {state}, so {user} would use the CI pod's own service account, or dial \
             localhost"
        );
        check.find(
            severity,
            Id::TerraformUnconfigured,
            message,
            suggest::whole_block(provider),
        );
    } else if credentials.is_empty() {
        // A host on loopback may be `kubectl proxy`, which adds the credential itself.
        let host = provider
            .setting("host")
            .and_then(|host| provider.module.literal(host));
        if !host.is_some_and(|host| host.starts_with("http://")) {
            let message = format!(
                "{provider} has a host but no credential, so requests arrive as system:anonymous \
                 unless one is set where Terraform runs"
            );
            check.find(severity, Id::Anonymous, message, suggest::export(provider));
        }
    }
    if !has_exec {
        check_token(provider, check);
    }
}

fn loads_the_usual_kubeconfig(cx: &Context, provider: &Provider) -> bool {
    match provider.setting("load_config_file") {
        Some(value) => {
            !matches!(provider.module.resolve(value), Value::Bool(false))
                && provider.module.literal(value) != Some("false")
        }
        None => cx
            .env
            .raw("KUBE_LOAD_CONFIG_FILE")
            .is_none_or(|value| value != "false"),
    }
}

fn check_shadows(cx: &Context, provider: &Provider, check: &mut Check) {
    for (key, variable) in ADDRESS_SETTINGS.into_iter().skip(1) {
        let (name, fix) = match (provider.setting(key), cx.env.path(variable)) {
            (Some(_), _) => (
                key,
                note(format!(
                    "remove {key} from {provider}, and give host and cluster_ca_certificate"
                )),
            ),
            (None, Some(_)) => (variable, command(["unset", variable])),
            (None, None) => continue,
        };
        let message = format!(
            "{provider} also reads the kubeconfig in {name}, where a token or a client \
             certificate would silently switch the plugin off"
        );
        check.warn(Id::ExecShadowed, message, [fix]);
    }
    for group in StaticCredential::ALL.iter().map(|it| it.terraform) {
        let Some(&(key, variable)) = group.first() else {
            continue;
        };
        let keys: Vec<_> = (group.iter().map(|(key, _)| *key))
            .filter(|key| provider.setting(key).is_some())
            .collect();
        if let Some(value) = provider.setting(key) {
            let is_certain =
                !provider.module.may_be_empty(value) && matches!(provider.exec(), Nested::Known(_));
            let when = if is_certain {
                ""
            } else {
                " whenever both are given"
            };
            check.find(
                Severity::error_if(is_certain),
                Id::ExecShadowed,
                format!(
                    "{provider} has {key} beside exec, which silently switches the plugin \
                     off{when}"
                ),
                [note(format!(
                    "remove these from {provider}: {}",
                    keys.join(" ")
                ))],
            );
        }
        if cx.env.path(variable).is_some() {
            let variables = group.iter().map(|(_, variable)| *variable);
            check.error(
                Id::ExecShadowed,
                format!("{variable} is set, which silently switches the plugin off in {provider}"),
                [command(["unset"].into_iter().chain(variables))],
            );
        }
    }
}

fn check_exec<'a>(
    cx: &Context,
    provider: &Provider<'a>,
    exec: &'a Map<String, Value>,
    check: &mut Check,
) {
    let version = exec
        .get("api_version")
        .map(|value| provider.module.literal(value));
    if let Some(problem) = (version != Some(None))
        .then(|| version_problem(version.flatten()))
        .flatten()
    {
        let setting = format!(
            "api_version = {}",
            terraform::quote(&ApiVersion::V1Beta1.full_name())
        );
        check.error(
            Id::ApiVersion,
            format!("the exec block of {provider} {problem}"),
            [setting],
        );
    }
    let name = exec
        .get("command")
        .and_then(|value| provider.module.literal(value));
    if let Some(name) =
        name.filter(|name| program::is_bare(name) && program::look_up(cx.env, name).is_none())
    {
        check.warn(
            Id::CommandMissing,
            format!(
                "{provider} runs {:?}, which is not on PATH here",
                program::shown(name)
            ),
            [note("see that it is installed where Terraform runs")],
        );
    }
    let args = exec
        .get("args")
        .and_then(|args| provider.module.resolve(args).as_array());
    let args = args
        .into_iter()
        .flatten()
        .map(|arg| provider.module.literal(arg).unwrap_or("?").to_owned());
    let stanza = Stanza::new(args);
    check.add(Plugin::check_arguments(&stanza, &provider.to_string()));
}

fn check_token(provider: &Provider, check: &mut Check) {
    let Some((kind, name)) = provider
        .setting("token")
        .and_then(|it| provider.data_source_in(it))
    else {
        return;
    };
    // What a store of secrets holds lasts until somebody changes it.
    if ["vault", "secret", "parameter"]
        .iter()
        .any(|word| kind.contains(word))
    {
        return;
    }
    let args =
        (platforms::ALL.iter()).find_map(|it| it.replace_data_source(provider.module, kind, name));
    check.warn(
        Id::TerraformStaticToken,
        format!(
            "{provider} takes its token from data.{kind}.{name}, which is read once: it goes \
             stale in a saved plan or a long apply, and is absent while the cluster changes, when \
             requests arrive as system:anonymous"
        ),
        args.map_or_else(
            || suggest::export(provider),
            |args| suggest::exec_for_token(provider, args.into()),
        ),
    );
}
