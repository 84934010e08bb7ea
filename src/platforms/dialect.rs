//! Other tools' command lines, translated at the door. Nothing behind it sees their arguments.

use kubecred_core::{Env, Error, Result};

use crate::cli::{self, Invocation};
use crate::platforms::aks::{self, convert_kubeconfig, kubelogin};
use crate::platforms::eks::{self, authenticator, aws_cli};
use crate::platforms::usage::shown;

type Translate = fn(&Env, &[String]) -> Result<Invocation>;

/// The translator for `args`, or `None` if they are our own.
pub(crate) fn recognise(args: &[String]) -> Result<Option<Translate>> {
    Ok(Some(match command_words(args) {
        [Some("eks"), Some("get-token")] => aws_cli::translate,
        [Some("token"), _] => authenticator::translate,
        [Some("aws"), Some(_)] => {
            return Err(Error::usage(
                "`aws` is followed by a command of the AWS CLI",
                "drop the leading `aws`: the arguments start with `eks get-token`",
            ));
        }
        [Some("aws"), None] => eks::argo::translate_aws,
        [Some("azure"), _] => aks::argo::translate_azure,
        [Some("get-token"), _] => kubelogin::translate,
        [Some("convert-kubeconfig"), _] => convert_kubeconfig::translate,
        [Some("remove-cache-dir" | "remove-tokens"), _] => kubelogin::translate_removal,
        // A stray word after one of our own flags is for clap to explain.
        [Some("eks"), Some(other)]
            if other.contains('-') || args.get(1).is_some_and(|it| it == other) =>
        {
            return Err(only_tokens(other));
        }
        [Some(other), Some(_)] if !cli::is_a_command(other) && !cli::is_near_a_command(other) => {
            return Err(only_tokens(other));
        }
        [
            Some(other @ ("gcp" | "configure" | "login" | "logout")),
            None,
        ] => {
            return Err(only_tokens(other));
        }
        _ => return Ok(None),
    }))
}

/// The name of the command, if it is one that prints a token.
pub(crate) fn token_command_name(args: &[String]) -> Option<&str> {
    match command_words(args) {
        [Some("eks"), Some("get-token")] => Some("eks get-token"),
        [Some(name @ ("eks" | "aks" | "rancher")), None]
        | [Some(name @ ("token" | "aws" | "azure" | "get-token")), _] => Some(name),
        _ => None,
    }
}

/// The first two words that are neither flags nor their values. Flags can come before them.
fn command_words(args: &[String]) -> [Option<&str>; 2] {
    let takes_a_value = |flag: &str| {
        let is_switch = flag.starts_with("--no")
            || ["--debug", "--cli-auto-prompt", "--logtostderr"]
                .iter()
                .any(|switch| flag.len() > 2 && switch.starts_with(flag));
        let has_its_value = flag.contains('=') || !flag.starts_with("--") && flag.len() > 2;
        flag.starts_with('-') && !is_switch && !has_its_value
    };
    let previous = [""].into_iter().chain(args.iter().map(String::as_str));
    let mut words = (previous.zip(args))
        .filter(|(previous, arg)| !arg.starts_with('-') && !takes_a_value(previous))
        .map(|(_, word)| word.as_str());
    [words.next(), words.next()]
}

fn only_tokens(command: &str) -> Error {
    Error::usage(
        format!(
            "kubecred only mints tokens, and has no command {}",
            shown(command)
        ),
        "run that with the tool it was written for; `kubecred --help` lists the commands here",
    )
}

/// In the Go tools an empty flag is one that was not given.
pub(crate) fn non_empty(value: Option<String>) -> Option<String> {
    value.filter(|value| !value.is_empty())
}

/// Makes a flag read as in Go's pflag: a switch stands alone or as `--flag=false`,
/// and any other flag takes the next word whatever it starts with.
pub(crate) fn as_in_go(arg: clap::Arg) -> clap::Arg {
    if arg.is_positional() {
        return arg;
    }
    if arg.get_value_parser().type_id() != std::any::TypeId::of::<bool>() {
        return arg.allow_hyphen_values(true);
    }
    arg.num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
        .value_parser(clap::builder::BoolishValueParser::new())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn command_words_are_found_among_flags() {
        for (line, expected) in [
            ("--region r eks get-token --cluster-name n", "eks get-token"),
            (
                "--profile eks --debug eks --no-cli-pager get-token",
                "eks get-token",
            ),
            ("eks --region=r get-token", "eks get-token"),
            ("eks --no-cache --cluster-name get-token", "eks"),
            ("-v 5 --logtostderr get-token -lspn", "get-token"),
            ("-v5 token -i aws", "token"),
        ] {
            let args: Vec<_> = line.split(' ').map(str::to_owned).collect();
            let words: Vec<_> = command_words(&args).into_iter().flatten().collect();
            assert_eq!(words.join(" "), expected, "{line}");
        }
    }
}
