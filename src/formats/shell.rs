//! Lines for a person to paste into a shell.

use std::fmt::Display;

use kubecred_core::Shell;

/// Prose among commands or configuration. It is a comment to a shell, to HCL and to YAML alike.
pub(crate) fn note(text: impl Display) -> String {
    format!("# {text}")
}

/// A command that must not run when it is pasted: it has a blank to fill in, or is for someone else.
pub(crate) fn example(command: impl Display) -> String {
    format!("#   {command}")
}

pub(crate) fn command(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    Shell::NATIVE.command(words)
}
