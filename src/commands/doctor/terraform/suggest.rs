//! Fixes in HCL.

use serde_json::{Map, Value};

use super::provider::{Kind, Nested, Provider};
use super::rules::Rules;
use crate::commands::doctor::check::Check;
use crate::formats::exec_credential::ApiVersion;
use crate::formats::shell::{command, note};
use crate::formats::terraform::{Object, Reference, block, expression, quote};
use crate::kubeconfig::{Stanza, StaticCredential};
use crate::platforms::Plugin;
use crate::platforms::finding::{Fix, Id, Severity};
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

impl Rules<'_> {
    /// Whether helm takes `kubernetes { ... }`, as before version 3. `None` if nothing shows that.
    fn helm_takes_blocks(&self) -> Option<bool> {
        let block = self.provider.block.as_ref();
        if self.versions.is_before(Kind::Helm, [3, 0])
            || block.is_some_and(|it| it.has_block("kubernetes"))
        {
            return Some(true);
        }
        self.provider.connection.settings().map(|_| false)
    }

    /// What goes before the `{` of a nested block.
    fn head(&self, name: &str) -> String {
        let needs_a_sign =
            self.provider.kind == Kind::Helm && self.helm_takes_blocks() != Some(true);
        format!("{name}{}", if needs_a_sign { " =" } else { "" })
    }

    pub(super) fn export(&self) -> Fix {
        let kind = self.provider.kind;
        let alias = self.provider.alias().map(|it| format!("--alias={it}"));
        let is_old_helm = kind == Kind::Helm && self.helm_takes_blocks() == Some(true);
        let words = ["kubecred", "export", "terraform", "--provider", kind.name()].into_iter();
        vec![
            note(
                "this prints a whole block, with a plugin, that signs in as the current context does:",
            ),
            command(
                words
                    .chain(is_old_helm.then_some("--helm-version=2"))
                    .chain(alias.as_deref()),
            ),
        ]
    }

    /// The settings of a sibling that has them, as `helm` often does.
    pub(super) fn whole_block(&self, sibling: Option<&Provider>) -> Fix {
        let provider = self.provider;
        let Some(sibling) = sibling else {
            let is_empty = provider.block.is_some() && provider.is_a_placeholder();
            let advice = is_empty.then(|| note(if provider.scope.is_the_root() {
                "if the pod's account or KUBE_* is meant, say so with a kubecred:ignore comment; otherwise"
            } else {
                "in a child module, remove the block, which keeps it from inheriting; otherwise"
            }));
            return advice.into_iter().chain(self.export()).collect();
        };
        if self.is_faulty(sibling) {
            return vec![note(format!(
                "correct {sibling} first; doctor then prints a block with its settings"
            ))];
        }
        match self.copy_of(sibling) {
            Some(text) => self.with_note(&format!("use the settings of {sibling}:"), &text),
            None => vec![note(format!(
                "give it the host, the CA and the credential of {sibling}"
            ))],
        }
    }

    /// Whether a copy of its settings would fail. A copy gets a current `api_version` in any case.
    fn is_faulty(&self, sibling: &Provider) -> bool {
        let mut check = Check::of("terraform", "");
        let mut rules = Rules {
            provider: sibling,
            check: &mut check,
            run: self.run,
            versions: self.versions,
        };
        rules.check_encodings();
        rules.check_exec();
        (check.findings.iter()).any(|it| it.severity == Severity::Error && it.id != Id::ApiVersion)
    }

    /// `None` if a setting cannot be repeated here, or its secrets cannot be told from the rest.
    fn copy_of(&self, sibling: &Provider) -> Option<String> {
        let provider = self.provider;
        let exec = match (sibling.field("exec"), sibling.exec()) {
            (None, _) => None,
            (Some(field), Nested::Present(exec)) if field.is_unconditional() => {
                Some(self.exec_block(&masked_exec(sibling, &exec)?))
            }
            _ => return None,
        };
        // Beside exec, they would switch it off.
        let credentials = (StaticCredential::ALL.iter().flat_map(|it| it.terraform))
            .map(|(key, _)| *key)
            .filter(|_| exec.is_none());
        let fields = (CONNECTION.into_iter().chain(credentials))
            .filter_map(|key| Some((key, sibling.field(key)?)));
        let mut settings: Vec<_> = fields
            .map(|(key, field)| {
                Some((
                    key,
                    expression(&masked_setting(key, &sibling.scope.written(field)?)),
                ))
            })
            .collect::<Option<_>>()?;
        if provider.kind == Kind::Kubectl && sibling.setting("host").is_some() {
            settings.push(("load_config_file", "false".to_owned()));
        }
        let name = provider.address.split('.').next().unwrap_or_default();
        let head = format!("provider {}", quote(name));
        let alias = Vec::from_iter(provider.alias().map(|alias| ("alias", quote(alias))));
        let exec = exec.unwrap_or_default();
        Some(if provider.kind == Kind::Helm {
            block(
                &head,
                &alias,
                &block(&self.head("kubernetes"), &settings, &exec),
            )
        } else {
            block(&head, &[alias, settings].concat(), &exec)
        })
    }

    /// With `args`, kubecred gets the same token as the data source.
    pub(super) fn in_place_of_token(&self, source: &Reference, args: Option<Vec<Value>>) -> Fix {
        let Some(args) = args else {
            let caution = note(format!(
                "this may change who signs in, so use a context with the same identity as {}",
                source.owner()
            ));
            return [caution].into_iter().chain(self.export()).collect();
        };
        let (scope, data) = self.provider.scope.follow(source);
        let cloud = data.provider();
        let caution = scope.provider(&cloud).is_none().then(|| {
            note(format!(
                "if a caller or a generated file gives the provider {cloud} an identity, repeat it \
                 in args, or this changes who signs in"
            ))
        });
        let exec = Map::from_iter([
            (
                "api_version".to_owned(),
                ApiVersion::V1Beta1.full_name().into(),
            ),
            ("command".to_owned(), "kubecred".into()),
            ("args".to_owned(), args.into()),
        ]);
        let words = format!("in {}, put this in place of token:", self.provider);
        let fix = self.with_note(&words, &self.exec_block(&exec));
        caution.into_iter().chain(fix).collect()
    }

    fn with_note(&self, words: &str, hcl: &str) -> Fix {
        let for_helm = (self.provider.kind == Kind::Helm && self.helm_takes_blocks().is_none())
            .then(|| note("for helm before version 3, leave out the = before each {"));
        let notes = [note(words)].into_iter().chain(for_helm);
        notes.chain(hcl.lines().map(str::to_owned)).collect()
    }

    fn exec_block(&self, exec: &Map<String, Value>) -> String {
        let settings: Vec<_> = (["api_version", "command", "args", "env"].into_iter())
            .filter_map(|key| Some((key, expression(exec.get(key)?))))
            .collect();
        block(&self.head("exec"), &settings, "")
    }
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
fn masked_exec(sibling: &Provider, exec: &Object) -> Option<Map<String, Value>> {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let mut masked = Map::new();
    for (key, field) in exec {
        let value = &sibling.scope.written(field)?;
        let value = match (&**key, value) {
            (_, Value::String(text)) if is_a_reference(text) => value.clone(),
            ("api_version", _) => field.value.text()?.replace("v1alpha1", "v1beta1").into(),
            ("command", _) => field.value.text().filter(|it| !it.contains(' '))?.into(),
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
        masked.insert(key.to_string(), value);
    }
    Some(masked)
}

pub(super) fn is_only_references(written: &Value) -> bool {
    written.as_str().is_some_and(is_a_reference)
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
