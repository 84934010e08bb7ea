//! A user of a kubeconfig, and the one reading of what kubectl sends for it.

use std::path::{Path, PathBuf};

use kubecred_core::Secret;
use serde_json::Value;

use super::pem::Pem;
use super::{Exec, StaticCredential, beside};
use crate::formats::json::text_in;
use crate::formats::yaml::Node;

/// It has no `Debug`, because it holds secrets.
#[derive(Clone, Default)]
pub(crate) struct User {
    pub(crate) token: Option<Secret>,
    pub(super) token_file: Option<PathBuf>,
    pub(super) username: Option<String>,
    pub(super) password: Option<Secret>,
    pub(super) certificate: Pem,
    pub(super) key: Pem,
    pub(crate) auth_provider: Option<AuthProvider>,
    pub(crate) exec: Option<Exec>,
    pub(crate) impersonation: Vec<Impersonation>,
    /// Every key as it is written, so that a change keeps those that are not known here.
    pub(super) written: Value,
}

/// What came before exec plugins. kubectl has removed all but `oidc`.
#[derive(Clone)]
pub(crate) struct AuthProvider {
    pub(crate) name: String,
    config: Value,
}

/// One value of `as`, `as-uid`, `as-groups` or `as-user-extra`.
#[derive(Clone)]
pub(crate) struct Impersonation {
    pub(crate) key: &'static str,
    pub(crate) header: String,
    pub(crate) value: String,
}

/// Where kubectl gets a user's credential from.
pub(crate) enum Authentication<'a> {
    Anonymous,
    Exec(&'a Exec),
    AuthProvider(&'a AuthProvider),
    /// A token in the kubeconfig itself, and nothing else.
    Token(&'a Secret),
    /// Any other static credential. `key` is the first that gives it.
    Static {
        key: &'static str,
    },
    /// The static credential under `key`, which switches off the plugin beside it.
    Shadowed {
        key: &'static str,
    },
    /// Both exec and auth-provider, which kubectl refuses.
    Conflict,
}

impl User {
    pub(super) fn read(node: &Node, file: &Path) -> Self {
        let json = node.to_json();
        let text = |key| text_in(&json, key);
        let provider = json.get("auth-provider").filter(|it| it.is_object());
        Self {
            token: text("token").map(Secret::from),
            token_file: text("tokenFile").map(|path| beside(file, path)),
            username: text("username").map(str::to_owned),
            password: text("password").map(Secret::from),
            certificate: Pem::under("client-certificate", &json, file),
            key: Pem::under("client-key", &json, file),
            auth_provider: provider.map(|provider| AuthProvider {
                name: text_in(provider, "name").unwrap_or_default().to_owned(),
                config: provider.get("config").cloned().unwrap_or_default(),
            }),
            exec: (node.get("exec").zip(json.get("exec")))
                .and_then(|(node, json)| Exec::read(node, json, file)),
            impersonation: impersonation(&json),
            written: json,
        }
    }

    pub(crate) fn is_defined(&self) -> bool {
        !self.written.is_null()
    }

    pub(crate) fn authentication(&self) -> Authentication<'_> {
        let keys = StaticCredential::ALL.iter().flat_map(|it| it.keys);
        let keys: Vec<_> = keys.copied().filter(|key| self.has(key)).collect();
        match (&self.exec, &self.auth_provider, &self.token, &keys[..]) {
            (Some(_), Some(_), ..) => Authentication::Conflict,
            (Some(exec), _, _, []) => Authentication::Exec(exec),
            (_, Some(provider), _, []) => Authentication::AuthProvider(provider),
            (None, None, _, []) => Authentication::Anonymous,
            (None, None, Some(token), [_]) => Authentication::Token(token),
            (None, None, _, [key, ..]) => Authentication::Static { key },
            (.., [key, ..]) => Authentication::Shadowed { key },
        }
    }

    /// The key that needs an `as` beside it, if there is none.
    pub(crate) fn impersonation_without_a_user(&self) -> Option<&'static str> {
        Some(self.impersonation.first()?.key).filter(|_| !self.has("as"))
    }

    pub(crate) fn is_wrapped(&self) -> bool {
        (self.exec.iter()).any(|exec| exec.unwrapped().is_wrapped())
    }

    pub(super) fn has(&self, key: &str) -> bool {
        text_in(&self.written, key).is_some()
    }

    /// The user as it is written, secrets included.
    pub(crate) fn expose_json(&self) -> &Value {
        &self.written
    }
}

impl AuthProvider {
    /// For one that kubectl has removed: the command that writes an exec stanza in its place.
    pub(crate) fn successor_command(&self) -> Option<&'static str> {
        match self.name.as_str() {
            "azure" => Some("az aks get-credentials"),
            "gcp" => Some("gcloud container clusters get-credentials"),
            _ => None,
        }
    }

    pub(crate) fn setting(&self, key: &str) -> Option<Secret> {
        text_in(&self.config, key).map(Secret::from)
    }
}

fn impersonation(user: &Value) -> Vec<Impersonation> {
    let plain = [("as", "user"), ("as-uid", "uid"), ("as-groups", "group")]
        .map(|(key, header)| (key, header.to_owned(), user.get(key)));
    let extras = user.get("as-user-extra").and_then(Value::as_object);
    let extras = (extras.into_iter().flatten()).map(|(key, values)| {
        (
            "as-user-extra",
            format!("extra-{}", key.replace('/', "%2F")),
            Some(values),
        )
    });
    let mut all = Vec::new();
    for (key, header, value) in plain.into_iter().chain(extras) {
        let list = value.and_then(Value::as_array).into_iter().flatten();
        let texts = value.into_iter().chain(list).filter_map(Value::as_str);
        all.extend(
            texts
                .filter(|text| !text.is_empty())
                .map(|text| Impersonation {
                    key,
                    header: format!("impersonate-{header}"),
                    value: text.to_owned(),
                }),
        );
    }
    all
}
