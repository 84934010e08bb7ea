//! The `kubectl config` commands that change an entry, for fixes that a person runs.
//!
//! A command that may take a credential out of a file comes after one that copies the file.

use std::fs;

use kubecred_core::Shell;

use super::{Cluster, Entry, KubeContext, StaticCredential, User};
use crate::formats::exec_credential::ApiVersion;
use crate::formats::shell::{command, example, note};

/// `kubectl config unset` ends a user's name at the first of these between its dots.
const USER_KEYS: [&str; 9] = [
    "auth-provider",
    "client-certificate",
    "client-key",
    "exec",
    "extensions",
    "password",
    "token",
    "tokenFile",
    "username",
];

impl Entry<Cluster> {
    pub(crate) fn set_commands(&self, flags: &[&str]) -> Vec<String> {
        self.without_loss([self.set("set-cluster", flags)])
    }

    pub(crate) fn set_server_commands(&self, server: &str) -> Vec<String> {
        let flag = format!("--server={server}");
        if self.server_login.is_none() {
            return self.set_commands(&[&flag]);
        }
        vec![
            note("this takes the login out of the address; the copy keeps it:"),
            self.back_up(),
            self.set("set-cluster", &[flag]),
        ]
    }
}

impl Entry<User> {
    pub(crate) fn set_commands(&self, flags: &[impl AsRef<str>]) -> Vec<String> {
        self.without_loss([self.set("set-credentials", flags)])
    }

    pub(crate) fn set_args_commands(&self, args: &[impl AsRef<str>]) -> Vec<String> {
        self.set_commands(&exec_args(args))
    }

    pub(crate) fn set_plugin_commands(
        &self,
        program: &str,
        args: &[impl AsRef<str>],
    ) -> Vec<String> {
        let flags = [vec![format!("--exec-command={program}")], exec_args(args)];
        self.set_commands(&flags.concat())
    }

    /// The keys that switch the plugin off, and the keys that go with them.
    pub(crate) fn static_keys(&self) -> Vec<&'static str> {
        (StaticCredential::ALL.iter())
            .flat_map(|credential| credential.keys.iter().chain(credential.companion_keys))
            .copied()
            .filter(|key| self.has(key))
            .collect()
    }

    /// These remove `keys`, so that the user's plugin is what signs in.
    pub(crate) fn use_the_plugin_commands(&self, keys: &[&str]) -> Vec<String> {
        let (name, file) = (&self.name, self.file.display());
        let consequence = "the plugin then signs in, which may be another identity";
        if name.is_empty() || name.split('.').any(|part| USER_KEYS.contains(&part)) {
            let keys = keys.join(" and ");
            return vec![note(format!(
                "keep a copy of {file}, and remove {keys} from the user {name:?}; {consequence}"
            ))];
        }
        let unset = |key| self.kubectl(&["unset", &format!("users.{name}.{key}")]);
        let start = [
            note(format!("{consequence}; the copy keeps what is removed:")),
            self.back_up(),
        ];
        start.into_iter().chain(keys.iter().map(unset)).collect()
    }
}

impl KubeContext {
    /// The flags that select it. With several files, only `KUBECONFIG` names them all.
    pub(crate) fn flags(&self) -> Vec<String> {
        let is_one_file = self.file == self.user.file && self.file == self.cluster.file;
        let file = is_one_file.then(|| format!("--kubeconfig={}", self.file.display()));
        [format!("--context={}", self.name)]
            .into_iter()
            .chain(file)
            .collect()
    }

    /// These give it a new user that runs `program`, and leave the old one as it is.
    pub(crate) fn new_user_commands(
        &self,
        name: &str,
        program: &str,
        args: &[&str],
    ) -> Vec<String> {
        let in_its_file = |name: &str| Entry::<()> {
            name: name.to_owned(),
            file: self.file.clone(),
            has_unread_text: self.has_unread_text,
            value: ().into(),
        };
        let mut flags = vec![
            format!("--exec-command={program}"),
            format!("--exec-api-version={}", ApiVersion::V1Beta1.full_name()),
            "--exec-provide-cluster-info".to_owned(),
        ];
        flags.extend(exec_args(args));
        let (user, context) = (in_its_file(name), in_its_file(&self.name));
        context.without_loss([
            user.set("set-credentials", &flags),
            context.set("set-context", &[format!("--user={name}")]),
        ])
    }
}

impl<T> Entry<T> {
    fn without_loss(&self, commands: impl IntoIterator<Item = String>) -> Vec<String> {
        let why = "kubectl drops comments and all else that it does not read; the copy keeps them:";
        let copy = self.has_unread_text.then(|| [note(why), self.back_up()]);
        copy.into_iter().flatten().chain(commands).collect()
    }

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
        self.if_writable(command([&["kubectl", "config", &file], words].concat()))
    }

    fn back_up(&self) -> String {
        self.if_writable(Shell::NATIVE.back_up(&self.file.to_string_lossy()))
    }

    fn if_writable(&self, command: String) -> String {
        // Opening a pipe could block.
        if self.file.is_file() && fs::File::options().write(true).open(&self.file).is_ok() {
            command
        } else {
            example(format!("{command}  # once the file can be written"))
        }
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
