//! One context, taken out of the kubeconfig, and the commands that edit it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use kubecred_core::{Context, Error, Result};
use serde_json::Value;

use super::check::{Fix, command, note};
use crate::formats::yaml::Node;
use crate::kubeconfig::{self, Entry, Flag, Kubeconfig, Stanza, text_in};

/// The keys of a user that switch its plugin off, or belong with one that does.
const STATIC_KEYS: [&str; 8] = [
    "token",
    "tokenFile",
    "username",
    "password",
    "client-certificate",
    "client-certificate-data",
    "client-key",
    "client-key-data",
];

pub(super) struct Route {
    pub(super) name: String,
    pub(super) file: PathBuf,
    pub(super) namespace: String,
    pub(super) cluster: Item,
    pub(super) user: Item,
    pub(super) is_exec_well_typed: bool,
}

/// A cluster or a user. If nothing defines it, its value is null.
pub(super) struct Item {
    pub(super) name: String,
    pub(super) file: PathBuf,
    pub(super) value: Value,
}

impl Route {
    pub(super) fn of(config: &Kubeconfig, name: &str, context: &Entry) -> Self {
        let item = |kind, entries: &HashMap<String, Entry>| {
            let name = context.text(kind).unwrap_or_default();
            let entry = entries.get(name);
            Item {
                name: name.to_owned(),
                file: config.path_of(entry.unwrap_or(context)).to_owned(),
                value: entry.map(|entry| entry.node.to_json()).unwrap_or_default(),
            }
        };
        let exec = context
            .text("user")
            .and_then(|user| config.users.get(user)?.node.get("exec"));
        Self {
            name: name.to_owned(),
            file: config.path_of(context).to_owned(),
            namespace: context.text("namespace").unwrap_or("default").to_owned(),
            cluster: item("cluster", &config.clusters),
            user: item("user", &config.users),
            is_exec_well_typed: exec.is_none_or(|exec| is_well_typed(exec)),
        }
    }

    pub(super) fn all(config: &Kubeconfig) -> Vec<Self> {
        let mut routes: Vec<_> = (config.contexts.iter())
            .map(|(name, context)| Self::of(config, name, context))
            .collect();
        routes.sort_by(|one, other| one.name.cmp(&other.name));
        routes
    }

    pub(super) fn exec(&self) -> Option<&Value> {
        self.user.value.get("exec").filter(|exec| exec.is_object())
    }

    /// `kubecred convert` for this context. With several files, only `KUBECONFIG` names them all.
    pub(super) fn convert(&self, flags: &[&str]) -> String {
        let file = format!("--kubeconfig={}", self.file.display());
        let is_one_file = self.file == self.user.file && self.file == self.cluster.file;
        let context = format!("--context={}", self.name);
        let words = ["kubecred", "convert", &context].into_iter();
        command(
            words
                .chain(is_one_file.then_some(file.as_str()))
                .chain(flags.iter().copied()),
        )
    }

    pub(super) fn unset_static_credentials(&self) -> impl Iterator<Item = String> {
        let keys = STATIC_KEYS.into_iter();
        keys.filter(|key| self.user.text(key).is_some())
            .map(|key| self.user.unset("users", key))
    }

    /// Gives the user's plugin other arguments. `change` says how, for where they cannot be shown.
    pub(super) fn set_args(&self, stanza: &Stanza, change: &str) -> Fix {
        if stanza.flags().iter().any(Flag::is_secret) {
            let Item { name, file, .. } = &self.user;
            return vec![note(format!(
                "in {}, in the args of the user {name}: {change}",
                file.display()
            ))];
        }
        vec![self.user.set("credentials", exec_args(&stanza.args))]
    }
}

/// kubectl reads each of these flags as a line of CSV.
pub(super) fn exec_args(args: &[impl AsRef<str>]) -> impl Iterator<Item = String> {
    args.iter().map(|arg| match arg.as_ref() {
        arg if arg.is_empty() || arg.contains([',', '"']) => {
            format!("--exec-arg=\"{}\"", arg.replace('"', "\"\""))
        }
        arg => format!("--exec-arg={arg}"),
    })
}

/// Whether `args` and `env` have the types without which kubectl cannot load the file.
fn is_well_typed(exec: &Node) -> bool {
    let [args, env] = ["args", "env"].map(|key| exec.get(key));
    let is_a_list = |node: &&Rc<Node>| matches!(node.to_json(), Value::Array(_) | Value::Null);
    let values = env
        .into_iter()
        .flat_map(|it| it.items())
        .filter_map(|it| it.get("value"));
    let mut texts = args.into_iter().flat_map(|it| it.items()).chain(values);
    [args, env].iter().flatten().all(is_a_list) && !texts.any(|it| it.is_a_number_or_a_switch())
}

impl Item {
    pub(super) fn text(&self, key: &str) -> Option<&str> {
        text_in(&self.value, key)
    }

    pub(super) fn pem(&self, cx: &Context, key: &str) -> Result<Option<String>> {
        if self.text(key).is_some() && self.text(&format!("{key}-data")).is_some() {
            return Err(Error::unusable(
                format!(
                    "{} has both {key} and {key}-data, which kubectl refuses",
                    self.name
                ),
                "remove one of them",
            ));
        }
        kubeconfig::pem_in(cx, &self.value, key, &self.file)
    }

    /// `kubectl config set-KIND`, in the file that defines this.
    pub(super) fn set(
        &self,
        kind: &str,
        flags: impl IntoIterator<Item = impl Into<String>>,
    ) -> String {
        let name = [self.name.clone()];
        let flags = flags.into_iter().map(Into::into);
        // A name must not be taken for a flag.
        let words: Vec<_> = if self.name.starts_with('-') {
            flags.chain(["--".to_owned()]).chain(name).collect()
        } else {
            name.into_iter().chain(flags).collect()
        };
        self.kubectl(&format!("set-{kind}"), words)
    }

    pub(super) fn unset(&self, list: &str, key: &str) -> String {
        self.kubectl("unset", vec![format!("{list}.{}.{key}", self.name)])
    }

    fn kubectl(&self, verb: &str, words: Vec<String>) -> String {
        let file = format!("--kubeconfig={}", self.file.display());
        command(
            ["kubectl", "config", &file, verb]
                .map(str::to_owned)
                .into_iter()
                .chain(words),
        )
    }
}
