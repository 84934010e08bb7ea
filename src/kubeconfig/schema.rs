//! The types that kubectl decodes a kubeconfig into. One wrong value anywhere in any file makes it
//! refuse them all. Only doctor asks, so other commands do not pay for the check.

use std::collections::HashSet;

use kubecred_core::{Error, Result};

use super::{AuthProvider, File, KubeContext, Kubeconfig, has_a_proxy_scheme};
use crate::formats::shape::Shape::{self, Any, Boolean, Bytes, List, Map, Struct, Text};
use crate::formats::shape::{Document, StrayKey, Typed};
use crate::formats::yaml::{self, Node};

const EXTENSIONS: (&str, Shape) = (
    "extensions",
    List(&Struct(&[("name", Text), ("extension", Any)])),
);

const CLUSTER: Shape = Struct(&[
    ("server", Text),
    ("tls-server-name", Text),
    ("insecure-skip-tls-verify", Boolean),
    ("certificate-authority", Text),
    ("certificate-authority-data", Bytes),
    ("proxy-url", Text),
    ("disable-compression", Boolean),
    EXTENSIONS,
]);

pub(super) const ARGS: Shape = List(&Text);
pub(super) const ENV: Shape = List(&Struct(&[("name", Text), ("value", Text)]));

const EXEC: Shape = Struct(&[
    ("apiVersion", Text),
    ("command", Text),
    ("args", ARGS),
    ("env", ENV),
    ("installHint", Text),
    ("interactiveMode", Text),
    ("provideClusterInfo", Boolean),
]);

const USER: Shape = Struct(&[
    ("client-certificate", Text),
    ("client-certificate-data", Bytes),
    ("client-key", Text),
    ("client-key-data", Bytes),
    ("token", Text),
    ("tokenFile", Text),
    ("as", Text),
    ("as-uid", Text),
    ("as-groups", List(&Text)),
    ("as-user-extra", Map(&List(&Text))),
    ("username", Text),
    ("password", Text),
    (
        "auth-provider",
        Struct(&[("name", Text), ("config", Map(&Text))]),
    ),
    ("exec", EXEC),
    EXTENSIONS,
]);

const CONTEXT: Shape = Struct(&[
    ("cluster", Text),
    ("user", Text),
    ("namespace", Text),
    EXTENSIONS,
]);

const NAMED_CLUSTER: Shape = Struct(&[("name", Text), ("cluster", CLUSTER)]);
const NAMED_USER: Shape = Struct(&[("name", Text), ("user", USER)]);
const NAMED_CONTEXT: Shape = Struct(&[("name", Text), ("context", CONTEXT)]);

const CONFIG: Shape = Struct(&[
    ("kind", Text),
    ("apiVersion", Text),
    ("preferences", Struct(&[("colors", Boolean), EXTENSIONS])),
    ("clusters", List(&NAMED_CLUSTER)),
    ("users", List(&NAMED_USER)),
    ("contexts", List(&NAMED_CONTEXT)),
    ("current-context", Text),
    EXTENSIONS,
]);

impl Kubeconfig {
    /// Fails if kubectl would not load the files.
    pub(crate) fn check_as_kubectl(&self) -> Result<()> {
        self.files.iter().try_for_each(File::check_as_kubectl)
    }
}

impl File {
    fn check_as_kubectl(&self) -> Result<()> {
        let refuse = |at: usize, problem: &str, hint: &str| {
            let before = self.text.get(..at).unwrap_or_default();
            let (path, line) = (self.path.display(), before.matches('\n').count() + 1);
            let message = format!("kubectl cannot load {path}: at line {line}, {problem}");
            Err(Error::unusable(message, hint))
        };
        if let Some((at, what)) = yaml::refused_by_go(&self.text, &self.root) {
            return refuse(
                at,
                &format!("there is {what}"),
                "remove it, or write it another way",
            );
        }
        if let Some(mismatch) = CONFIG.mismatch(&*self.root) {
            return refuse(
                mismatch.value.span.start,
                &mismatch.to_string(),
                mismatch.hint(),
            );
        }
        // Of all keys, only these two are found in any case.
        for (key, node) in self.root.fields() {
            let wanted = match key.to_ascii_lowercase().as_str() {
                "kind" => "Config",
                "apiversion" => "v1",
                _ => continue,
            };
            let fits = match node.typed() {
                Typed::Text(text) => text.is_empty() || text == wanted,
                other => matches!(other, Typed::Null),
            };
            if !fits {
                let hint = format!("write `{key}: {wanted}`, if this is a kubeconfig");
                return refuse(node.span.start, &format!("{key} is not {wanted}"), &hint);
            }
        }
        let mut owners = vec![&*self.root];
        owners.extend(self.root.get("preferences").map(|it| &**it));
        for kind in ["cluster", "user", "context"] {
            let items = self.items(kind)?.into_iter();
            owners.extend(items.filter_map(|(_, item)| Some(&**item.get(kind)?)));
        }
        match owners.into_iter().find_map(repeated_extension) {
            Some(it) => refuse(
                it.span.start,
                "an extension's name is repeated",
                "remove one",
            ),
            None => Ok(()),
        }
    }

    /// Whether it may have a comment, a second document, or an unknown or repeated key. Any of them
    /// can hold a credential, and `kubectl config` drops them when it writes the file.
    pub(super) fn has_unread_text(&self) -> bool {
        *self.has_unread_text.get_or_init(|| {
            let text = &self.text;
            text.contains('#') || text.contains("\n---") || has_unread_key(&CONFIG, &self.root)
        })
    }

    pub(super) fn stray_top_level_keys(&self) -> Vec<StrayKey> {
        CONFIG.stray_keys(&*self.root)
    }

    /// For each entry that has any: its kind, its name, and the keys that kubectl ignores.
    pub(crate) fn stray_keys(&self) -> Result<Vec<(&'static str, &str, Vec<StrayKey>)>> {
        let mut found = Vec::new();
        for (kind, shape) in [
            ("cluster", &NAMED_CLUSTER),
            ("user", &NAMED_USER),
            ("context", &NAMED_CONTEXT),
        ] {
            let items = self.items(kind)?.into_iter();
            found.extend(items.map(|(name, item)| (kind, name, shape.stray_keys(item))));
        }
        found.retain(|(.., keys)| !keys.is_empty());
        Ok(found)
    }
}

fn has_unread_key(shape: &Shape, node: &Node) -> bool {
    match shape {
        List(shape) => node.items().iter().any(|it| has_unread_key(shape, it)),
        Struct(known) => {
            let fields = node.fields();
            node.written_keys().count() > fields.len()
                || fields.into_iter().any(|(key, value)| {
                    let field = known.iter().find(|(name, _)| *name == key);
                    field.is_none_or(|(_, shape)| has_unread_key(shape, value))
                })
        }
        _ => false,
    }
}

fn repeated_extension(owner: &Node) -> Option<&Node> {
    let mut names = HashSet::new();
    let repeated = owner.get("extensions")?.items().iter().find(|item| {
        let name = item
            .get("name")
            .and_then(|it| it.text())
            .unwrap_or_default();
        let is_repeated = names.contains(name);
        // kubectl overlooks one that has no value.
        let value = item.get("extension");
        names.extend(
            value
                .filter(|it| !matches!(it.typed(), Typed::Null))
                .map(|_| name),
        );
        is_repeated
    });
    repeated.map(|it| &**it)
}

impl AuthProvider {
    pub(crate) fn check_as_kubectl(&self) -> Result<()> {
        let required = ["idp-issuer-url", "client-id"];
        let missing = required.iter().find(|key| self.setting(key).is_none());
        let problem = match (self.name.as_str(), missing) {
            ("oidc", None) => return Ok(()),
            ("oidc", Some(key)) => format!("the oidc auth-provider has no {key}"),
            (name, _) => format!("kubectl has no auth-provider named {name:?}"),
        };
        Err(Error::unusable(problem, "get the kubeconfig again"))
    }
}

impl KubeContext {
    /// Fails if kubectl would load the context, and then refuse to use it.
    pub(crate) fn check_as_kubectl(&self) -> Result<()> {
        let Self { user, cluster, .. } = self;
        let refuse = |problem: &str, hint: &str| {
            let message = format!("{problem}, which kubectl refuses");
            Err(Error::unusable(message, hint))
        };
        if let Some(key) = user.impersonation_without_a_user() {
            let hint = format!("name the user to act as in `as`, or remove `{key}`");
            return refuse(&format!("the user has `{key}` without `as`"), &hint);
        }
        if user.token.is_some() && (user.username.is_some() || user.password.is_some()) {
            let problem = "the user has both a token and a username or password";
            return refuse(problem, "keep only the one that this cluster should get");
        }
        if let Some(exec) = &user.exec {
            if exec.command.is_empty() {
                return refuse(
                    "the exec stanza has no command",
                    "name the plugin in `command`",
                );
            }
            // The types have been checked with the file.
            if !exec.is_well_typed {
                let hint = "write each variable as `- {name: NAME, value: VALUE}`";
                return refuse("the exec stanza has a variable without a name", hint);
            }
        }
        if (cluster.server.as_ref()).is_some_and(|server| server.trim() != server) {
            let message = "the cluster's server has a space or a line end round it, which kubectl \
                           keeps";
            return Err(Error::unusable(message, "remove it"));
        }
        if (cluster.proxy_url.as_ref()).is_some_and(|url| !has_a_proxy_scheme(url.expose())) {
            let hint = "start it with http://, https:// or socks5://";
            return refuse(
                "the cluster's proxy-url has an unknown scheme, or none",
                hint,
            );
        }
        Ok(())
    }
}
