//! What a platform is told of a refused credential, and what it answers.

use super::finding::{Finding, Fix};
use super::flags::{Flag, Flags};
use super::{Plugin, secrets};
use crate::formats::shell::{example, note};
use crate::kubeconfig::{Entry, KubeContext, Stanza, User};

/// Where a credential is written down, which decides how it is replaced.
pub(crate) enum Origin<'a> {
    Kubeconfig {
        context: &'a KubeContext,
        /// The command that runs this binary.
        program: &'a str,
    },
    /// An Argo CD cluster Secret. The function gives its config for running kubecred with these arguments.
    ArgoSecret(&'a dyn Fn(&[&str]) -> Fix),
}

/// Why a token was refused.
pub(crate) enum Diagnosis {
    Certain(Finding),
    /// It is said only if the token has not simply expired.
    Probable(Finding),
    /// The usual causes, which are said only if the token has not simply expired.
    Likely {
        why: String,
        fix: &'static str,
    },
}

impl Origin<'_> {
    /// The stanza that gives the credential, if it is written for one of kubecred's commands.
    pub(super) fn plugin(&self) -> Option<Plugin> {
        match self {
            Self::Kubeconfig { context, .. } => {
                Plugin::of(&context.user.exec.as_ref()?.unwrapped().stanza)
            }
            Self::ArgoSecret(_) => None,
        }
    }

    pub(crate) fn add_a_credential(&self) -> Fix {
        match self {
            Self::Kubeconfig { context, .. } => vec![note(format!(
                "get the kubeconfig again, or give the user {:?} an exec stanza, a token or a \
                 client certificate",
                context.user.name
            ))],
            Self::ArgoSecret(_) => vec![
                note("this prints a whole Secret, from a context of yours for that cluster:"),
                example("kubecred export argocd --context NAME"),
            ],
        }
    }
}

/// As [`set_flag`], for a value that is right for this context's cluster and may be wrong for another.
pub(super) fn set_flag_for_the_cluster(
    context: &KubeContext,
    flags: Flags,
    name: &str,
    value: &str,
) -> Fix {
    if !context.shares_its_user {
        return set_flag(&context.user, flags, name, value);
    }
    vec![note(format!(
        "other clusters have the user {:?} too, so give this context a copy of it under another \
         name, and there set {name} to {value}",
        context.user.name
    ))]
}

/// The fix that gives the user's plugin these flags, with one of them set to `value`.
pub(super) fn set_flag(user: &Entry<User>, mut flags: Flags, name: &str, value: &str) -> Fix {
    flags.set(Flag::new(name, value));
    let stanza = Stanza::new(flags.to_args());
    let args = secrets::masked_args(&stanza, |_| false);
    // The command has to repeat every argument.
    if args == stanza.expose_args() && !user.is_wrapped() {
        return user.set_args_commands(&args);
    }
    let (file, user) = (user.file.display(), &user.name);
    vec![note(format!(
        "in {file}, in the args of the user {user}: set {name} to {value}"
    ))]
}
