//! The `kubectl config` commands that change an entry, for fixes that a person runs.

use super::{Cluster, Entry, StaticCredential, User};
use crate::formats::exec_credential::ApiVersion;
use crate::formats::shell::command;

impl Entry<Cluster> {
    pub(crate) fn set_command(&self, flags: &[&str]) -> String {
        self.set("set-cluster", flags)
    }
}

impl Entry<User> {
    pub(crate) fn set_command(&self, flags: &[&str]) -> String {
        self.set("set-credentials", flags)
    }

    pub(crate) fn unset_command(&self, key: &str) -> String {
        self.kubectl(&["unset", &format!("users.{}.{key}", self.name)])
    }

    pub(crate) fn set_args_command(&self, args: &[impl AsRef<str>]) -> String {
        self.set("set-credentials", &exec_args(args))
    }

    /// These remove each key that switches the plugin off, and the keys that go with it.
    pub(crate) fn unset_static_commands(&self) -> Vec<String> {
        (StaticCredential::ALL.iter())
            .flat_map(|credential| credential.keys.iter().chain(credential.companion_keys))
            .filter(|key| self.has(key))
            .map(|key| self.unset_command(key))
            .collect()
    }

    /// These replace the user's credential with kubecred and `args`.
    pub(crate) fn use_kubecred_commands(&self, args: &[&str]) -> Vec<String> {
        let mut flags = vec![
            "--exec-command=kubecred".to_owned(),
            format!("--exec-api-version={}", ApiVersion::V1Beta1.full_name()),
        ];
        flags.extend(exec_args(args));
        let mut commands = self.unset_static_commands();
        commands.push(self.set("set-credentials", &flags));
        commands
    }
}

impl<T> Entry<T> {
    fn set(&self, verb: &str, flags: &[impl AsRef<str>]) -> String {
        let flags: Vec<_> = flags.iter().map(AsRef::as_ref).collect();
        // A name must not be taken for a flag.
        self.kubectl(&if self.name.starts_with('-') {
            [&[verb], &flags[..], &["--", &self.name]].concat()
        } else {
            [&[verb, &self.name], &flags[..]].concat()
        })
    }

    /// It acts on the file that defines this entry.
    fn kubectl(&self, words: &[&str]) -> String {
        let file = format!("--kubeconfig={}", self.file.display());
        command([&["kubectl", "config", &file], words].concat())
    }
}

/// kubectl reads each of these flags as a line of CSV.
fn exec_args(args: &[impl AsRef<str>]) -> Vec<String> {
    let flag = |arg: &str| {
        if arg.is_empty() || arg.contains([',', '"']) {
            format!("--exec-arg=\"{}\"", arg.replace('"', "\"\""))
        } else {
            format!("--exec-arg={arg}")
        }
    };
    args.iter().map(|arg| flag(arg.as_ref())).collect()
}
