//! A plugin's arguments and variables. Any of them may be a secret, so all have that type.

use kubecred_core::{Env, Secret};
use serde_json::Value;

use crate::formats::json::{list_in, text_in};

#[derive(Clone, Default)]
pub(crate) struct Stanza {
    pub(crate) args: Vec<Secret>,
    pub(crate) env: Vec<(String, Secret)>,
}

impl Stanza {
    /// With no variables.
    pub(crate) fn new(args: impl IntoIterator<Item = impl Into<Secret>>) -> Self {
        Self {
            args: args.into_iter().map(Into::into).collect(),
            env: Vec::new(),
        }
    }

    pub(crate) fn read(exec: &Value) -> Self {
        let text = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        let variable = |entry| {
            let value = text_in(entry, "value").unwrap_or_default();
            Some((text_in(entry, "name")?.to_owned(), value.into()))
        };
        Self {
            env: list_in(exec, "env").iter().filter_map(variable).collect(),
            ..Self::new(list_in(exec, "args").iter().map(text))
        }
    }

    pub(crate) fn expose_args(&self) -> Vec<String> {
        self.args
            .iter()
            .map(|arg| arg.expose().to_owned())
            .collect()
    }

    pub(crate) fn expose_env(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        (self.env.iter()).map(|(name, value)| (name.as_str(), value.expose()))
    }

    /// The value that the plugin gets, unless it is empty.
    pub(crate) fn expose_variable(&self, name: &str) -> Option<&str> {
        let (_, value) = self.expose_env().rfind(|(key, _)| *key == name)?;
        Some(value).filter(|value| !value.is_empty())
    }

    pub(crate) fn set_variable(&mut self, name: &str, value: impl Into<Secret>) {
        self.env.retain(|(key, _)| key != name);
        self.env.push((name.to_owned(), value.into()));
    }

    /// Its own variables, and nothing of this computer's but the home directory.
    pub(crate) fn own_environment(&self, env: &Env) -> Env {
        let home = env.home().map(|home| home.display().to_string());
        let home = home.as_deref().map(|home| ("HOME", home));
        self.expose_env().rev().chain(home).collect()
    }

    /// Its own variables on top of this computer's, as a client runs it.
    pub(crate) fn environment(&self, env: &Env) -> Env {
        (self.expose_env()).fold(env.clone(), |env, (name, value)| env.with(name, value))
    }
}
