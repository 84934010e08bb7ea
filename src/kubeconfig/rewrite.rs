//! What a user looks like once it runs kubecred.

use kubecred_core::Env;
use serde_json::{Map, Value, json};

use super::{Exec, InteractiveMode, Stanza, Unwrapped, User, program};
use crate::formats::exec_credential::{ApiVersion, version_problem};

const INSTALL_HINT: &str =
    "This cluster's credential plugin is kubecred. Install it, and put it on PATH.";

impl User {
    /// The user with kubecred and `stanza` in place of its token, auth-provider or plugin, in a
    /// form that kubectl loads. All else stays as it is written. `own_command` finds this binary.
    pub(crate) fn with_kubecred(
        &self,
        env: &Env,
        own_command: &str,
        stanza: &Stanza,
    ) -> Result<Value, String> {
        if let Some(key) = self.impersonation_without_a_user() {
            return Err(format!(
                "it has `{key}` without `as`, which kubectl refuses"
            ));
        }
        let object = |value: &Value| value.as_object().cloned().unwrap_or_default();
        let mut user = object(&self.written);
        user.retain(|key, value| value.is_null() || key != "token" && key != "auth-provider");
        let mut written = user.get("exec").map(object).unwrap_or_default();
        if let Some(exec) = &self.exec {
            exec.rewrite(env, own_command, stanza, &mut written)?;
        } else {
            written.insert("apiVersion".into(), ApiVersion::V1Beta1.full_name().into());
            written.insert("command".into(), own_command.into());
            set_stanza(&mut written, &Stanza::default(), stanza);
        }
        user.insert("exec".into(), written.into());
        Ok(user.into())
    }
}

/// A new user that runs kubecred.
pub(crate) fn kubecred_user(own_command: &str, stanza: &Stanza, needs_cluster_info: bool) -> Value {
    let mut exec = Map::new();
    exec.insert("apiVersion".into(), ApiVersion::V1Beta1.full_name().into());
    exec.insert("command".into(), own_command.into());
    exec.insert("installHint".into(), INSTALL_HINT.into());
    if needs_cluster_info {
        exec.insert("provideClusterInfo".into(), true.into());
    }
    set_stanza(&mut exec, &Stanza::default(), stanza);
    json!({"exec": exec})
}

impl Exec {
    fn rewrite(
        &self,
        env: &Env,
        own_command: &str,
        stanza: &Stanza,
        written: &mut Map<String, Value>,
    ) -> Result<(), String> {
        if !self.is_well_typed {
            return Err("kubectl cannot load it: its args and env must be lists of text, and each variable \
                        needs a name".into());
        }
        let version = self.api_version.as_deref();
        if version_problem(version).is_some() {
            written.insert("apiVersion".into(), ApiVersion::V1Beta1.full_name().into());
        }
        let needs_a_mode = match self.interactive_mode {
            None => version == Some(&ApiVersion::V1.full_name()),
            Some(InteractiveMode::Invalid(_)) => true,
            Some(_) => false,
        };
        if needs_a_mode {
            written.insert("interactiveMode".into(), "IfAvailable".into());
        }

        let inner = self.unwrapped();
        let old = inner.command.expose();
        // client-go looks on its own `PATH`, and a wrapper on the one that it is given.
        let wrappers_env = inner.is_wrapped().then(|| inner.stanza.environment(env));
        let is_ours = program::OWN_NAMES.contains(&program::name_of(old).as_str());
        // The kubecred that a stanza names may have moved, or be there only under Krew's name.
        let keeps_command =
            is_ours && program::look_up(wrappers_env.as_ref().unwrap_or(env), old).is_some();
        if !is_ours && self.has_a_hint_for_its_tool(&inner) {
            written.insert("installHint".into(), INSTALL_HINT.into());
        }
        if let Some(env) = wrappers_env {
            let own_command = program::own_command(&env).map_err(|error| error.message())?;
            let wrapped = inner.wrap(if keeps_command { old } else { &own_command }, stanza);
            let wrapped = wrapped.ok_or("a variable that its wrapper sets would have to change")?;
            set_stanza(written, &self.stanza, &wrapped);
            return Ok(());
        }
        if !keeps_command {
            written.insert("command".into(), own_command.into());
        }
        set_stanza(written, &self.stanza, stanza);
        Ok(())
    }

    /// A hint such as "ask the platform team" holds for any command.
    fn has_a_hint_for_its_tool(&self, inner: &Unwrapped) -> bool {
        let hint = self
            .install_hint
            .as_deref()
            .unwrap_or_default()
            .to_lowercase();
        let names_the_tool = hint.contains(&program::name_of(inner.command.expose()));
        if inner.is_wrapped() {
            // The wrapper must still be installed.
            return names_the_tool && !hint.contains("aws-vault");
        }
        names_the_tool || hint.contains("install")
    }
}

fn set_stanza(exec: &mut Map<String, Value>, before: &Stanza, after: &Stanza) {
    if after.expose_args() != before.expose_args() {
        exec.insert("args".into(), after.expose_args().into());
    }
    if !after.expose_env().eq(before.expose_env()) {
        let entry = |(name, value)| json!({"name": name, "value": value});
        exec.insert("env".into(), after.expose_env().map(entry).collect());
    }
}
