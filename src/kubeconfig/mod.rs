//! Kubeconfigs, found and merged as kubectl does, but without its fallbacks to a pod or localhost.

mod backups;
mod cluster;
mod credential;
mod edit;
mod editor;
mod entries;
mod exec;
mod file;
mod hidden;
mod kubectl;
mod kuberc;
mod lock;
mod near_miss;
mod pem;
pub(crate) mod program;
mod rewrite;
mod schema;
pub(crate) mod script;
mod stanza;
mod static_credential;
mod undo;
mod user;
mod wrapper;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kubecred_core::{Context, Env, Error, Result, spelling};

pub(crate) use self::backups::{BACKUPS, backups_holding, describe_backup};
pub(crate) use self::cluster::{Cluster, has_a_proxy_scheme};
pub(crate) use self::credential::{Credential, client_certificate};
pub(crate) use self::edit::{Edit, Revision, UnusualYaml};
pub(crate) use self::editor::{Editor, create};
pub(crate) use self::entries::{Changes, Kind};
pub(crate) use self::exec::{Exec, InteractiveMode};
pub(crate) use self::file::File;
pub(crate) use self::hidden::Hidden;
pub(crate) use self::kuberc::check_allowed;
pub(crate) use self::rewrite::kubecred_user;
pub(crate) use self::stanza::Stanza;
pub(crate) use self::static_credential::StaticCredential;
pub(crate) use self::undo::Undo;
pub(crate) use self::user::{AuthProvider, Authentication, User};
pub(crate) use self::wrapper::{Unwrapped, WrapperArg};
use crate::formats::json::text_in;
use crate::formats::location::{LineIndex, Location};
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
                .map(|home| home.join(".kube").join("config"))
                .filter(|path| path.exists());
            vec![under_home.unwrap_or_else(|| env.expand_home(Path::new("~/.kube/config")))]
        }
    }
}

/// Those of the files that exist, each once.
pub(crate) fn read_files(cx: &Context, paths: &[PathBuf]) -> Result<Vec<File>> {
    let mut files: Vec<File> = Vec::new();
    for path in paths {
        let is_new = |file: &File| files.iter().all(|it| it.real_path != file.real_path);
        files.extend(File::read(cx, path)?.filter(is_new));
    }
    Ok(files)
}

/// Several files, merged. The first file to define a name wins.
pub(crate) struct Kubeconfig {
    pub(crate) files: Vec<File>,
    pub(crate) users: BTreeMap<String, Entry<User>>,
    pub(crate) clusters: BTreeMap<String, Entry<Cluster>>,
    contexts: BTreeMap<String, Entry<ContextNames>>,
    /// The users that contexts pair with more than one cluster.
    shared_users: HashSet<String>,
    /// A hint for a listed file that does not exist.
    misnamed_file: Option<String>,
}

/// A named user, cluster or context, and the file that defines it.
#[derive(Clone)]
pub(crate) struct Entry<T> {
    pub(crate) name: String,
    pub(crate) file: PathBuf,
    /// See [`File::has_unread_text`].
    has_unread_text: bool,
    /// Shared, as thousands of contexts can name one user or cluster.
    value: Arc<T>,
}

/// A context as it is written.
struct ContextNames {
    cluster: String,
    user: String,
    namespace: String,
}

/// A context with its cluster and user. As in kubectl, one that no file defines is empty.
pub(crate) struct KubeContext {
    pub(crate) name: String,
    pub(crate) file: PathBuf,
    has_unread_text: bool,
    pub(crate) namespace: String,
    pub(crate) cluster: Entry<Cluster>,
    pub(crate) user: Entry<User>,
    /// Whether a context for another cluster has the same user.
    pub(crate) shares_its_user: bool,
}

impl Kubeconfig {
    pub(crate) fn load(cx: &Context, paths: &[PathBuf]) -> Result<Self> {
        let files = read_files(cx, paths)?;
        let misnamed_file = near_miss::of_paths(cx, paths);
        if files.is_empty() {
            let places: Vec<_> = paths.iter().map(|it| it.display().to_string()).collect();
            return Err(Error::unusable(
                format!("there is no kubeconfig at {}", places.join(" or ")),
                misnamed_file.as_deref().unwrap_or(
                    "name one with --kubeconfig or KUBECONFIG, or write one with `kubecred discover`",
                ),
            ));
        }
        let users = merge(&files, "user", User::read)?;
        let contexts = merge(&files, "context", |node, _| ContextNames::read(node))?;
        Ok(Self {
            users,
            shared_users: shared_users(&contexts),
            contexts,
            clusters: merge(&files, "cluster", Cluster::read)?,
            files,
            misnamed_file,
        })
    }

    /// The context of this name, or else the current one.
    pub(crate) fn context(&self, name: Option<&str>) -> Result<KubeContext> {
        let fail = |message: &str, near: Option<String>| {
            let choose = "choose one with --context; `kubectl config get-contexts` lists them";
            Error::unusable(message, near.as_deref().unwrap_or(choose))
        };
        let name = name.or_else(|| self.current_context()).ok_or_else(|| {
            let near = self.near_miss("current-context");
            fail("no context is the current one", near)
        })?;
        let context = self.contexts.get(name);
        let missing = || {
            let near = self.near_miss("contexts").or_else(|| {
                let near = spelling::nearest(name, self.contexts.keys().map(String::as_str))?;
                Some(format!("did you mean {near:?}?"))
            });
            fail(&format!("there is no context {name:?}"), near)
        };
        Ok(self.resolve(context.ok_or_else(missing)?))
    }

    pub(crate) fn current_context(&self) -> Option<&str> {
        self.files.iter().find_map(File::current_context)
    }

    /// In the order of their names.
    pub(crate) fn contexts(&self) -> Vec<KubeContext> {
        self.contexts.values().map(|it| self.resolve(it)).collect()
    }

    /// Where each context is defined, by its name.
    pub(crate) fn context_locations(&self) -> HashMap<&str, Location> {
        let mut locations = HashMap::new();
        for file in &self.files {
            let lines = LineIndex::of(&file.text);
            for (name, item) in file.items("context").unwrap_or_default() {
                let location = || Location::new(&file.path, lines.line_at(item.span.start));
                locations.entry(name).or_insert_with(location);
            }
        }
        locations
    }

    /// For each user's name, the clusters that it is used with.
    pub(crate) fn clusters_by_user(&self) -> HashMap<&str, Vec<&Cluster>> {
        let mut clusters: HashMap<_, Vec<_>> = HashMap::new();
        for context in self.contexts.values() {
            let cluster = self.clusters.get(&context.cluster).map(Deref::deref);
            clusters.entry(&*context.user).or_default().extend(cluster);
        }
        clusters
    }

    fn resolve(&self, context: &Entry<ContextNames>) -> KubeContext {
        KubeContext {
            name: context.name.clone(),
            file: context.file.clone(),
            has_unread_text: context.has_unread_text,
            namespace: context.namespace.clone(),
            cluster: context.look_up(&self.clusters, &context.cluster),
            user: context.look_up(&self.users, &context.user),
            shares_its_user: self.shared_users.contains(&context.user),
        }
    }
}

fn merge<T>(
    files: &[File],
    kind: &str,
    read: impl Fn(&Node, &Path) -> T,
) -> Result<BTreeMap<String, Entry<T>>> {
    let mut merged = BTreeMap::new();
    for file in files {
        for (name, node) in file.named(kind)? {
            merged.entry(name.clone()).or_insert_with(|| Entry {
                name,
                file: file.path.clone(),
                has_unread_text: file.has_unread_text(),
                value: Arc::new(read(&node, &file.path)),
            });
        }
    }
    Ok(merged)
}

fn shared_users(contexts: &BTreeMap<String, Entry<ContextNames>>) -> HashSet<String> {
    let mut first_cluster = HashMap::new();
    (contexts.values())
        .filter(|it| *first_cluster.entry(&it.user).or_insert(&it.cluster) != &it.cluster)
        .map(|it| it.user.clone())
        .collect()
}

impl ContextNames {
    fn read(node: &Node) -> Self {
        let json = node.to_json();
        Self {
            cluster: text_in(&json, "cluster").unwrap_or_default().to_owned(),
            user: text_in(&json, "user").unwrap_or_default().to_owned(),
            namespace: text_in(&json, "namespace").unwrap_or("default").to_owned(),
        }
    }
}

impl Entry<ContextNames> {
    fn look_up<T: Clone + Default>(
        &self,
        entries: &BTreeMap<String, Entry<T>>,
        name: &str,
    ) -> Entry<T> {
        entries.get(name).cloned().unwrap_or_else(|| Entry {
            name: name.to_owned(),
            file: self.file.clone(),
            has_unread_text: self.has_unread_text,
            value: Arc::default(),
        })
    }
}

impl<T> Deref for Entry<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// A relative path starts at the directory of the file that it is written in.
fn beside(file: &Path, path: &str) -> PathBuf {
    file.parent().unwrap_or(Path::new("")).join(path)
}
