//! A user's `exec`: which plugin client-go runs, and how.

use std::path::Path;

use serde_json::Value;

use super::{Stanza, Unwrapped, beside, schema};
use crate::formats::json::{is_on, list_in, text_in};
use crate::formats::shape::Shape;
use crate::formats::yaml::Node;

#[derive(Clone)]
pub(crate) struct Exec {
    pub(crate) api_version: Option<String>,
    /// As it is written.
    pub(crate) command: String,
    /// As client-go takes it: a name to look for on `PATH`, or a path.
    pub(crate) resolved_command: String,
    pub(crate) stanza: Stanza,
    pub(crate) install_hint: Option<String>,
    pub(crate) interactive_mode: Option<InteractiveMode>,
    pub(crate) provides_cluster_info: bool,
    /// Whether `args` and `env` have the types and names that kubectl needs.
    pub(crate) is_well_typed: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum InteractiveMode {
    Never,
    IfAvailable,
    Always,
    Invalid(String),
}

impl Exec {
    pub(super) fn read(node: &Node, json: &Value, file: &Path) -> Option<Self> {
        json.as_object()?;
        let text = |key| text_in(json, key).map(str::to_owned);
        let command = text("command").unwrap_or_default();
        Some(Self {
            api_version: text("apiVersion"),
            resolved_command: resolve(&command, file),
            command,
            stanza: Stanza::read(json),
            install_hint: text("installHint"),
            interactive_mode: text("interactiveMode").map(|mode| match mode.as_str() {
                "Never" => InteractiveMode::Never,
                "IfAvailable" => InteractiveMode::IfAvailable,
                "Always" => InteractiveMode::Always,
                _ => InteractiveMode::Invalid(mode),
            }),
            provides_cluster_info: is_on(json, "provideClusterInfo"),
            is_well_typed: is_well_typed(node, json),
        })
    }

    pub(crate) fn unwrapped(&self) -> Unwrapped {
        Unwrapped::of(&self.resolved_command, &self.stanza)
    }
}

fn resolve(command: &str, file: &Path) -> String {
    // On Windows too, client-go looks only for the system's own separator.
    if !command.contains(std::path::MAIN_SEPARATOR) {
        return command.to_owned();
    }
    let path = beside(file, command);
    let path = std::path::absolute(&path).unwrap_or(path);
    path.display().to_string()
}

fn is_well_typed(exec: &Node, json: &Value) -> bool {
    let fits = |key, shape: &'static Shape| {
        (exec.get(key)).is_none_or(|node| shape.mismatch(&**node).is_none())
    };
    let is_named = |variable| text_in(variable, "name").is_some();
    fits("args", &schema::ARGS)
        && fits("env", &schema::ENV)
        && list_in(json, "env").iter().all(is_named)
}
