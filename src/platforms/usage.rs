//! clap's errors in our form: one line and a hint, and never a value that could be a secret.

use std::iter::successors;

use clap::Command;
use clap::error::{ContextKind, ErrorKind};
use kubecred_core::{Error, Result};

/// For a command of a tool that kubecred stands in for, such as `eks update-kubeconfig`.
pub(crate) fn not_our_command(word: &str) -> Error {
    Error::usage(
        format!(
            "kubecred only mints tokens, and has no command {}",
            shown(word)
        ),
        "run that with the tool it was written for; `kubecred --help` lists the commands here",
    )
}

/// An empty value must not mean "the default": that could be another identity or cluster.
pub(crate) fn refuse_empty_values(args: &[String]) -> Result<()> {
    let apart = args
        .array_windows()
        .find(|[_, value]| value.trim().is_empty());
    let joined = args
        .iter()
        .filter_map(|arg| arg.split_once('='))
        .find(|(_, value)| value.trim().is_empty());
    let flags = [
        apart.map(|[flag, _]| flag.as_str()),
        joined.map(|(flag, _)| flag),
    ];
    match flags
        .into_iter()
        .flatten()
        .find(|flag| flag.starts_with("--"))
    {
        None => Ok(()),
        Some(flag) => Err(Error::usage(
            format!("{flag} is empty"),
            "Terraform passes an empty string for a value that it does not know yet; give the \
             value from a variable or a local, or leave the flag out",
        )),
    }
}

pub(super) fn explain(error: &clap::Error, definition: &Command, args: &[String]) -> Error {
    if let Some(ours) = Error::find_in(error) {
        return ours;
    }
    let context = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let argument = context(ContextKind::InvalidArg);
    let message = match error.kind() {
        ErrorKind::MissingSubcommand | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            match named_commands(definition, args).last() {
                Some(group) => return incomplete(group),
                None => "no command was given".to_owned(),
            }
        }
        ErrorKind::InvalidSubcommand => {
            format!(
                "unknown command {}",
                shown(&context(ContextKind::InvalidSubcommand))
            )
        }
        ErrorKind::UnknownArgument => format!("unexpected argument {}", shown(&argument)),
        ErrorKind::MissingRequiredArgument => format!("missing {argument}"),
        ErrorKind::ArgumentConflict if error.get(ContextKind::PriorArg).is_some() => {
            let subject = argument + &context(ContextKind::InvalidSubcommand);
            format!(
                "{subject} cannot be used with {}",
                context(ContextKind::PriorArg)
            )
        }
        ErrorKind::InvalidValue if context(ContextKind::InvalidValue).is_empty() => {
            format!("{argument} needs a value")
        }
        ErrorKind::InvalidValue | ErrorKind::ValueValidation | ErrorKind::TooManyValues => {
            format!(
                "{} is not a value for {argument}",
                shown(&context(ContextKind::InvalidValue))
            )
        }
        kind => kind
            .as_str()
            .unwrap_or("the arguments do not fit")
            .to_owned(),
    };

    let suggestions =
        context(ContextKind::SuggestedArg) + &context(ContextKind::SuggestedSubcommand);
    // clap lists the likeliest last.
    let suggestion = suggestions.rsplit(' ').next().unwrap_or_default();
    let choices = context(ContextKind::ValidValue);
    let hint = if !suggestion.is_empty() {
        format!("did you mean {suggestion}?")
    } else if !choices.is_empty() {
        format!("use one of {choices}")
    } else {
        format!("see `{} --help`", command_path(definition, args))
    };
    Error::usage(message, hint)
}

/// For a command like `discover`, which does nothing without a subcommand.
fn incomplete(group: &Command) -> Error {
    let names = group.get_subcommands().map(Command::get_name);
    let names: Vec<_> = names.filter(|name| *name != "help").collect();
    Error::usage(
        format!("{} needs one more word", group.get_name()),
        format!("add one of {}", names.join(", ")),
    )
}

/// Like `export` and `argocd`: as far as the first arguments name our commands.
fn named_commands<'a>(root: &'a Command, args: &[String]) -> impl Iterator<Item = &'a Command> {
    let mut words = args.iter();
    successors(Some(root), move |it| it.find_subcommand(words.next()?)).skip(1)
}

fn command_path(root: &Command, args: &[String]) -> String {
    let names = named_commands(root, args).map(Command::get_name);
    let names: Vec<_> = root.get_bin_name().into_iter().chain(names).collect();
    names.join(" ")
}

/// An argument as an error may show it. A secret in the wrong place must not reach a log.
fn shown(argument: &str) -> String {
    if is_plain_word(argument) {
        format!("'{argument}'")
    } else {
        "(not shown, in case it is a secret)".to_owned()
    }
}

pub(super) fn is_plain_word(text: &str) -> bool {
    let longest = if text.starts_with("--") { 48 } else { 20 };
    text.len() <= 2
        || text.len() <= longest
            && text
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || b"-3".contains(&byte))
}
