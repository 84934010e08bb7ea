//! The command that a hint asks a person to run in a terminal.

use super::Plugin;
use super::secrets::{self, Sensitivity};
use crate::kubeconfig::{Stanza, program};

/// The program and `args`, without the flags that would forbid a prompt or show a secret.
pub(crate) fn rerun_command(args: &[String]) -> Vec<String> {
    let stanza = Stanza::new(args.iter().cloned());
    // Only token commands have flags that take a secret.
    let is_a_token_call = Plugin::of(&stanza).is_some();
    let words = (secrets::classified_flags(&stanza).into_iter())
        .filter(|(flag, _)| flag.name != "--prompt")
        .flat_map(|(flag, sensitivity)| match sensitivity {
            Sensitivity::Secret => Vec::new(),
            Sensitivity::Unknown if is_a_token_call => secrets::masked_flag(flag),
            _ => flag.words,
        });
    [program::own_name().to_owned()]
        .into_iter()
        .chain(words)
        .collect()
}
