//! A user's `exec` stanza, and the secrets that can hide in it.

use kubecred_core::{Env, is_named_like_a_secret};
use serde_json::Value;

use crate::formats::json::text_in;

pub(crate) const SECRET_FLAGS: [&str; 3] = [
    "--client-secret",
    "--client-certificate-password",
    "--password",
];
const SWITCHES: [&str; 10] = [
    "--legacy",
    "--pop-enabled",
    "--use-azurerm-env-vars",
    "--disable-environment-override",
    "--disable-instance-discovery",
    "--logtostderr",
    "--token-only",
    "--no-cache",
    "--refresh",
    "--verbose",
];
const MASK: &str = "[secret]";

#[derive(Clone, Default)]
pub(crate) struct Stanza {
    pub(crate) args: Vec<String>,
    pub(crate) env: Vec<(String, String)>,
}

/// A flag of kubelogin's or of ours, or a bare word, with the arguments that spell it.
#[derive(Clone)]
pub(crate) struct Flag {
    /// In its long form. Empty for a bare word.
    pub(crate) name: String,
    pub(crate) value: Option<String>,
    pub(crate) words: Vec<String>,
}

impl Flag {
    pub(crate) fn new(name: &str, value: Option<&str>) -> Self {
        Self {
            name: name.to_owned(),
            value: value.map(str::to_owned),
            words: [name].into_iter().chain(value).map(str::to_owned).collect(),
        }
    }

    pub(crate) fn is_secret(&self) -> bool {
        SECRET_FLAGS.contains(&self.name.as_str())
    }
}

impl Stanza {
    pub(crate) fn of(exec: &Value) -> Self {
        let list = |key| {
            exec.get(key)
                .and_then(Value::as_array)
                .into_iter()
                .flatten()
        };
        let text = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        Self {
            args: list("args").map(text).collect(),
            env: list("env")
                .filter_map(|it| {
                    Some((
                        text_in(it, "name")?.to_owned(),
                        text_in(it, "value").unwrap_or_default().to_owned(),
                    ))
                })
                .collect(),
        }
    }

    /// Its own variables, and nothing of this computer's but the home directory.
    pub(crate) fn environment(&self, env: &Env) -> Env {
        let home = env
            .home()
            .map(|home| ("HOME".to_owned(), home.display().to_string()));
        self.env.iter().rev().cloned().chain(home).collect()
    }

    /// Its own variables on top of this computer's, as a client runs it.
    pub(crate) fn environment_here(&self, env: &Env) -> Env {
        (self.env.iter()).fold(env.clone(), |env, (name, value)| env.with(name, value))
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        let found = self.env.iter().rfind(|(key, _)| key == name);
        found
            .map(|(_, value)| value.as_str())
            .filter(|value| !value.is_empty())
    }

    pub(crate) fn flags(&self) -> Vec<Flag> {
        let mut flags = Vec::new();
        let mut args = self.args.iter().peekable();
        while let Some(arg) = args.next() {
            let (name, attached) = match (arg.starts_with("--"), arg.split_at_checked(2)) {
                (true, _) => arg
                    .split_once('=')
                    .map_or((arg.as_str(), None), |(name, value)| (name, Some(value))),
                (false, Some((short, rest))) if arg.starts_with('-') => (
                    short,
                    Some(rest.trim_start_matches('=')).filter(|_| !rest.is_empty()),
                ),
                _ => ("", None),
            };
            let takes_next = !name.is_empty() && attached.is_none() && !SWITCHES.contains(&name);
            let next = args.next_if(|next| {
                takes_next && (SECRET_FLAGS.contains(&name) || !next.starts_with("--"))
            });
            let long = [
                ("-l", "--login"),
                ("-t", "--tenant-id"),
                ("-e", "--environment"),
                ("-s", "--subscription"),
            ];
            flags.push(Flag {
                name: long
                    .iter()
                    .find(|(short, _)| *short == name)
                    .map_or(name, |(_, long)| long)
                    .to_owned(),
                value: attached.map(str::to_owned).or(next.cloned()),
                words: [arg].into_iter().chain(next).cloned().collect(),
            });
        }
        flags
    }

    pub(crate) fn flag(&self, name: &str) -> Option<Flag> {
        self.flags().into_iter().rfind(|flag| flag.name == name)
    }

    pub(crate) fn value_of(&self, name: &str) -> Option<String> {
        self.flag(name)?.value.filter(|value| !value.is_empty())
    }

    /// Takes the secrets out, and returns the names of the flags and variables that held them.
    pub(crate) fn remove_secrets(&mut self) -> Vec<String> {
        let (secret, other): (Vec<_>, Vec<_>) = self.flags().into_iter().partition(Flag::is_secret);
        self.args = other.into_iter().flat_map(|flag| flag.words).collect();
        let variables = self
            .env
            .extract_if(.., |(name, value)| is_secret_variable(name, value));
        secret
            .into_iter()
            .map(|flag| flag.name)
            .chain(variables.map(|(name, _)| name))
            .collect()
    }
}

pub(crate) fn is_secret_variable(name: &str, value: &str) -> bool {
    let holds_a_password =
        (value.contains("://") || name.to_uppercase().ends_with("_PROXY")) && value.contains('@');
    is_named_like_a_secret(name)
        || holds_a_password
        || name == "ARM_CLIENT_CERTIFICATE"
        || kubecred_rancher::is_api_key(value)
}

/// A user, with every secret in it masked.
pub(crate) fn masked(user: &Value) -> Value {
    let Value::Object(map) = user else {
        return user
            .as_array()
            .map_or_else(|| user.clone(), |items| items.iter().map(masked).collect());
    };
    let mask = |(key, value): (&String, &Value)| {
        let stanza = || Stanza::of(user);
        let value = match key.as_str() {
            "args" if value.is_array() => (stanza().flags().into_iter())
                .flat_map(|flag| if flag.is_secret() { vec![flag.name, MASK.to_owned()] } else { flag.words })
                .collect(),
            "env" if value.is_array() => (stanza().env.into_iter())
                .map(|(name, value)| serde_json::json!({"value": if is_secret_variable(&name, &value) { MASK } else { &value }, "name": name}))
                .collect(),
            _ if is_named_like_a_secret(key) || key.ends_with("-data") => MASK.into(),
            _ => masked(value),
        };
        (key.clone(), value)
    };
    map.iter()
        .map(mask)
        .collect::<serde_json::Map<_, _>>()
        .into()
}
