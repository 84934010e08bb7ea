//! Fixes in HCL.

use serde_json::{Map, Value};

use super::provider::{Kind, Nested, Provider};
use crate::commands::doctor::check::Fix;
use crate::formats::exec_credential::ApiVersion;
use crate::formats::shell::{command, note};
use crate::formats::terraform::{block, expression, quote};
use crate::kubeconfig::{Stanza, StaticCredential, is_secret_variable};

const CONNECTION: [&str; 10] = [
    "host",
    "cluster_ca_certificate",
    "tls_server_name",
    "insecure",
    "proxy_url",
    "config_path",
    "config_paths",
    "config_context",
    "config_context_auth_info",
    "config_context_cluster",
];
/// Only in the arguments of these can a secret be told from the rest.
const KNOWN_PLUGINS: [&str; 5] = [
    "aws",
    "aws-iam-authenticator",
    "gke-gcloud-auth-plugin",
    "kubecred",
    "kubelogin",
];
const MASK: &str = "[secret]";

pub(super) fn export(provider: &Provider) -> Fix {
    let alias = provider
        .address
        .split_once('.')
        .map(|(_, alias)| format!("--alias={alias}"));
    let words = [
        "kubecred",
        "export",
        "terraform",
        "--provider",
        provider.kind.name(),
    ];
    vec![
        note("this prints a whole block, with a plugin, for the current context:"),
        command(words.into_iter().chain(alias.as_deref())),
    ]
}

/// The settings of a sibling that has them, as `helm` often does.
pub(super) fn whole_block(provider: &Provider) -> Fix {
    let alias_of = |it: &Provider| {
        it.address
            .split_once('.')
            .map(|(_, alias)| alias.to_owned())
    };
    let has_a_place = |it: &Provider| {
        ["host", "config_path", "config_paths"]
            .iter()
            .any(|key| it.setting(key).is_some())
    };
    let sibling = Provider::all_in(provider.module).find(|it| {
        alias_of(it) == alias_of(provider)
            && has_a_place(it)
            && !matches!(it.exec(), Nested::Unknown)
    });
    let Some(sibling) = sibling else {
        let inherit = (provider.block.is_some() && provider.is_a_placeholder()).then(|| {
            note("in a child module, remove the block, which keeps it from inheriting; otherwise")
        });
        return inherit.into_iter().chain(export(provider)).collect();
    };
    let own_exec = sibling.exec_settings();
    let name = own_exec.and_then(|exec| sibling.literal(exec.get("command")?));
    if own_exec.is_some() && !name.is_some_and(|name| KNOWN_PLUGINS.contains(&name)) {
        return vec![note(format!(
            "give it the host, the CA and the exec block of {sibling}"
        ))];
    }
    // Beside exec, they would switch it off.
    let credentials = (StaticCredential::ALL.iter().flat_map(|it| it.terraform))
        .map(|(key, _)| *key)
        .filter(|_| own_exec.is_none());
    let mut settings: Vec<_> = (CONNECTION.into_iter().chain(credentials))
        .filter_map(|key| Some((key, expression(&masked(key, sibling.setting(key)?)))))
        .collect();
    if provider.kind == Kind::Kubectl && sibling.setting("host").is_some() {
        settings.push(("load_config_file", "false".to_owned()));
    }
    let exec = own_exec
        .map(|exec| exec_block(provider, exec))
        .unwrap_or_default();
    let name = provider.address.split('.').next().unwrap_or_default();
    let head = format!("provider {}", quote(name));
    let alias = Vec::from_iter(alias_of(provider).map(|alias| ("alias", quote(&alias))));
    let text = if provider.kind == Kind::Helm {
        block(&head, &alias, &block("kubernetes =", &settings, &exec))
    } else {
        block(&head, &[alias, settings].concat(), &exec)
    };
    with_note(provider, &format!("use the settings of {sibling}:"), &text)
}

pub(super) fn exec_for_token(provider: &Provider, args: Value) -> Fix {
    let exec = Map::from_iter([
        (
            "api_version".to_owned(),
            ApiVersion::V1Beta1.full_name().into(),
        ),
        ("command".to_owned(), "kubecred".into()),
        ("args".to_owned(), args),
    ]);
    with_note(
        provider,
        &format!("in {provider}, put this in place of token:"),
        &exec_block(provider, &exec),
    )
}

fn with_note(provider: &Provider, words: &str, hcl: &str) -> Fix {
    let for_helm = (provider.kind == Kind::Helm)
        .then(|| note("for helm before version 3, leave out the = before each {"));
    let notes = [note(words)].into_iter().chain(for_helm);
    notes.chain(hcl.lines().map(str::to_owned)).collect()
}

fn exec_block(provider: &Provider, exec: &Map<String, Value>) -> String {
    let settings: Vec<_> = (["api_version", "command", "args", "env"].into_iter())
        .filter_map(|key| Some((key, expression(&masked(key, exec.get(key)?)))))
        .collect();
    block(
        if provider.kind == Kind::Helm {
            "exec ="
        } else {
            "exec"
        },
        &settings,
        "",
    )
}

/// A reference to a secret is no secret, but one that is written out must not be repeated.
fn masked(key: &str, value: &Value) -> Value {
    let is_a_reference =
        |text: &str| text.starts_with("${") && text.ends_with('}') && !has_a_long_literal(text);
    match value {
        Value::String(text) if key == "api_version" => text.replace("v1alpha1", "v1beta1").into(),
        Value::String(text) if may_be_secret(key, text) && !is_a_reference(text) => MASK.into(),
        Value::Object(map) => map
            .iter()
            .map(|(key, value)| (key.clone(), masked(key, value)))
            .collect(),
        Value::Array(_) if key == "args" => {
            let flags = Stanza::of(&serde_json::json!({"args": value}))
                .flags()
                .into_iter();
            let words = flags.flat_map(|flag| match &flag.value {
                Some(value) if flag.is_secret() && !is_a_reference(value) => {
                    vec![flag.name, MASK.to_owned()]
                }
                _ => flag.words,
            });
            words.collect()
        }
        other => other.clone(),
    }
}

/// As in `base64decode("...")`. A path is let through, for `file("...")`.
fn has_a_long_literal(text: &str) -> bool {
    let mut literals = text.split('"').skip(1).step_by(2);
    !text.contains("file(") && literals.any(|literal| literal.len() >= 8)
}

/// Of variables, only those that name a place or an identity are shown.
fn may_be_secret(key: &str, text: &str) -> bool {
    let is_a_variable = !CONNECTION.contains(&key)
        && !["args", "command", "env", "username", "client_certificate"].contains(&key);
    let is_harmless = ["_PROFILE", "_REGION", "_ID", "_DIR", "_FILE", "_ARN"]
        .iter()
        .any(|end| key.ends_with(end));
    is_secret_variable(key, text) || is_a_variable && !is_harmless
}
