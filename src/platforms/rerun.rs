//! The command that a hint asks a person to run in a terminal.

use crate::kubeconfig::program;

/// The program and `args`, without the flags that would forbid a prompt or show a secret.
pub(crate) fn rerun_command(args: &[String]) -> Vec<String> {
    let is_secret =
        |flag: &str| (super::ALL.iter()).any(|it| it.secrecy().secret_flags.contains(&flag));
    let is_dropped = |flag: &str| flag == "--prompt" || is_secret(flag);
    let mut kept = vec![program::own_name().to_owned()];
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        match arg.split_once('=') {
            Some((flag, _)) if is_dropped(flag) => {}
            None if is_dropped(arg) => drop(args.next()),
            _ => kept.push(arg.clone()),
        }
    }
    kept
}
