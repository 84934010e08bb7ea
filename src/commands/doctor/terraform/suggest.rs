//! Fixes in HCL.

use serde_json::{Map, Value};

use super::provider::{Kind, Nested, Provider};
use crate::formats::exec_credential::ApiVersion;
use crate::formats::shell::{command, note};
use crate::formats::terraform::{block, expression, quote};
use crate::kubeconfig::{Stanza, StaticCredential};
use crate::platforms::Plugin;
use crate::platforms::finding::Fix;
use crate::platforms::secrets::{self, MASK};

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
    let exec = match own_exec.map(|exec| masked_exec(&sibling, exec)) {
        Some(Some(exec)) => exec_block(provider, &exec),
        Some(None) => {
            return vec![note(format!(
                "give it the host, the CA and the exec block of {sibling}"
            ))];
        }
        None => String::new(),
    };
    // Beside exec, they would switch it off.
    let credentials = (StaticCredential::ALL.iter().flat_map(|it| it.terraform))
        .map(|(key, _)| *key)
        .filter(|_| own_exec.is_none());
    let mut settings: Vec<_> = (CONNECTION.into_iter().chain(credentials))
        .filter_map(|key| Some((key, expression(&masked_setting(key, sibling.setting(key)?)))))
        .collect();
    if provider.kind == Kind::Kubectl && sibling.setting("host").is_some() {
        settings.push(("load_config_file", "false".to_owned()));
    }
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
        .filter_map(|key| Some((key, expression(exec.get(key)?))))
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

/// A setting of the connection, if it is a reference or harmless, and else a mask.
fn masked_setting(key: &str, value: &Value) -> Value {
    let is_harmless = |text: &str| {
        (CONNECTION.contains(&key) || key == "username") && secrets::looks_harmless(text, false)
            || key == "cluster_ca_certificate" && !text.contains("PRIVATE")
    };
    match value {
        Value::String(text) if is_a_reference(text) || is_harmless(text) => value.clone(),
        Value::Array(items) => items.iter().map(|it| masked_setting(key, it)).collect(),
        Value::Bool(_) => value.clone(),
        _ => MASK.into(),
    }
}

/// A sibling's exec block, with a mask for each value that is not harmless.
/// `None` if it is written so that its secrets cannot be told from the rest.
fn masked_exec<'a>(
    sibling: &Provider<'a>,
    exec: &'a Map<String, Value>,
) -> Option<Map<String, Value>> {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let mut masked = Map::new();
    for (key, value) in exec {
        let value = match (key.as_str(), value) {
            (_, Value::String(text)) if is_a_reference(text) => value.clone(),
            ("api_version", _) => sibling
                .module
                .literal(value)?
                .replace("v1alpha1", "v1beta1")
                .into(),
            ("command", _) => sibling
                .module
                .literal(value)
                .filter(|it| !it.contains(' '))?
                .into(),
            ("args", Value::Array(args)) => {
                let stanza = Stanza::new(args.iter().map(text));
                Plugin::of(&stanza)?;
                secrets::masked_args(&stanza, is_a_reference).into()
            }
            ("env", Value::Object(env)) => (env.iter())
                .map(|(name, value)| match text(value) {
                    text if is_a_reference(&text) => (name.clone(), text),
                    text => (
                        name.clone(),
                        secrets::masked_variable(name, &text).to_owned(),
                    ),
                })
                .collect(),
            ("args" | "env", _) => return None,
            _ => continue,
        };
        masked.insert(key.clone(), value);
    }
    Some(masked)
}

/// Whether an expression only refers to values. Any text in it could be a secret, except a
/// file's path and an index such as `["eks"]`.
fn is_a_reference(text: &str) -> bool {
    let Some(inner) = text.strip_prefix("${").and_then(|it| it.strip_suffix('}')) else {
        return false;
    };
    let pieces: Vec<_> = inner.split('"').collect();
    let names_a_place = |[before, _]: &[&str; 2]| {
        let is_index = before
            .strip_suffix('[')
            .is_some_and(|it| it.ends_with(char::is_alphanumeric));
        is_index || before.ends_with("file(")
    };
    let is_template = pieces
        .iter()
        .step_by(2)
        .any(|code| code.contains("${") || code.contains("<<"));
    !is_template && pieces.as_chunks().0.iter().all(names_a_place)
}
