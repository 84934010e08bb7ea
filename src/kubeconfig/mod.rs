//! Kubeconfigs, found and merged as kubectl does, but without its fall-backs to a pod or localhost.

pub(crate) mod backups;
pub(crate) mod edit;
mod file;
mod kuberc;
pub(crate) mod lock;
pub(crate) mod program;
mod stanza;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecred_core::{Context, Env, Error, Result, text};
use serde_json::Value;

pub(crate) use self::file::File;
pub(crate) use self::kuberc::check_allowed;
pub(crate) use self::stanza::{Flag, SECRET_FLAGS, Stanza, is_secret_variable, masked};
use crate::formats::yaml::Node;

/// The files in the order in which they win. Some may not exist.
pub(crate) fn paths(env: &Env, flag: Option<&Path>) -> Vec<PathBuf> {
    match (flag, env.path("KUBECONFIG")) {
        (Some(path), _) => vec![env.expand_home(path)],
        (None, Some(list)) => std::env::split_paths(list)
            .filter(|path| !path.as_os_str().is_empty())
            .collect(),
        (None, None) => {
            // On Windows, kubectl looks under HOME first.
            let under_home = env
                .path("HOME")
                .map(|home| home.join(".kube/config"))
                .filter(|path| path.exists());
            vec![under_home.unwrap_or_else(|| env.expand_home(Path::new("~/.kube/config")))]
        }
    }
}

/// A named user, cluster or context, and the index of the file that defines it.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) file: usize,
    pub(crate) node: Rc<Node>,
}

impl Entry {
    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        let value = self
            .node
            .get(key)
            .filter(|value| !value.to_json().is_null())?;
        value.text().filter(|text| !text.is_empty())
    }
}

pub(crate) struct Kubeconfig {
    pub(crate) files: Vec<File>,
    pub(crate) users: HashMap<String, Entry>,
    pub(crate) contexts: HashMap<String, Entry>,
    pub(crate) clusters: HashMap<String, Entry>,
}

impl Kubeconfig {
    pub(crate) fn load(cx: &Context, paths: &[PathBuf]) -> Result<Self> {
        let mut files: Vec<File> = Vec::new();
        for path in paths {
            let file = File::read(cx, path)?;
            files.extend(file.filter(|file| {
                files
                    .iter()
                    .all(|earlier| earlier.real_path != file.real_path)
            }));
        }
        if files.is_empty() {
            let places: Vec<_> = paths
                .iter()
                .map(|path| path.display().to_string())
                .collect();
            return Err(Error::unusable(
                format!("there is no kubeconfig at {}", places.join(" or ")),
                "name one with --kubeconfig or KUBECONFIG",
            ));
        }
        let merge = |kind| {
            let mut merged = HashMap::new();
            for (index, file) in files.iter().enumerate() {
                for (name, node) in file.named(kind)? {
                    merged.entry(name).or_insert(Entry { file: index, node });
                }
            }
            Ok::<_, Error>(merged)
        };
        Ok(Self {
            users: merge("user")?,
            contexts: merge("context")?,
            clusters: merge("cluster")?,
            files,
        })
    }

    /// The context of this name, or else the current one, with its name.
    pub(crate) fn context<'a>(&'a self, name: Option<&'a str>) -> Result<(&'a str, &'a Entry)> {
        let mut current = self
            .files
            .iter()
            .filter_map(|file| file.root.get("current-context")?.text());
        let hint = "choose one with --context; `kubectl config get-contexts` lists them";
        let name = name.or_else(|| current.find(|name| !name.is_empty()));
        let name = name.ok_or_else(|| Error::unusable("no context is the current one", hint))?;
        let context = self
            .contexts
            .get(name)
            .ok_or_else(|| Error::unusable(format!("there is no context {name:?}"), hint))?;
        Ok((name, context))
    }

    pub(crate) fn cluster_of(&self, context: &Entry) -> Option<&Entry> {
        self.clusters.get(context.text("cluster")?)
    }

    /// A cluster's certificate authority in PEM, if it names one.
    pub(crate) fn authority(&self, cx: &Context, cluster: &Entry) -> Result<Option<String>> {
        let file = self.path_of(cluster);
        pem_in(cx, &cluster.node.to_json(), "certificate-authority", file)
    }

    /// The file that defines an entry.
    pub(crate) fn path_of(&self, entry: &Entry) -> &Path {
        (self.files.get(entry.file)).map_or(Path::new(""), |file| &file.path)
    }
}

/// The PEM text that `KEY-data` holds, or else the file that `KEY` names, as seen from `file`.
pub(crate) fn pem_in(
    cx: &Context,
    entry: &Value,
    key: &str,
    file: &Path,
) -> Result<Option<String>> {
    if let Some(data) = text_in(entry, &format!("{key}-data")) {
        let damaged = || {
            let message = format!("{key}-data is not base64 of PEM");
            Error::unusable(message, "get the kubeconfig again")
        };
        return decode_base64(data).map(Some).ok_or_else(damaged);
    }
    let read = |path| cx.read_text(&format!("the {key} file"), &beside(file, path));
    text_in(entry, key).map(read).transpose()
}

/// A relative path starts at the folder of the file that it stands in.
pub(crate) fn beside(file: &Path, path: &str) -> PathBuf {
    file.parent().unwrap_or(Path::new("")).join(path)
}

/// A stanza's `command` as client-go takes it: a name to look for on `PATH`, or an absolute path.
pub(crate) fn command_in(file: &Path, command: &str) -> String {
    if crate::kubeconfig::program::is_bare(command) {
        return command.to_owned();
    }
    let path = beside(file, command);
    std::path::absolute(&path)
        .unwrap_or(path)
        .display()
        .to_string()
}

pub(crate) fn decode_base64(data: &str) -> Option<String> {
    let data: String = data.split_whitespace().collect();
    text::decode(STANDARD.decode(data).ok()?)
}

/// Whether the switch under `key` is on. kubectl reads YAML 1.1, which has many words for that.
pub(crate) fn is_on(value: &Value, key: &str) -> bool {
    let is_yes = |text: &str| ["true", "yes", "y", "on"].contains(&text.to_lowercase().as_str());
    value.get(key) == Some(&Value::Bool(true)) || text_in(value, key).is_some_and(is_yes)
}

/// The text under `key`, unless it is missing or empty.
pub(crate) fn text_in<'a>(value: &'a Value, key: &str) -> Option<&'a str> {
    value.get(key)?.as_str().filter(|text| !text.is_empty())
}
