//! Telling whose command line this is, and parsing it. Nothing behind the parser sees arguments.

#![cfg_attr(
    windows,
    allow(
        clippy::missing_const_for_thread_local,
        reason = "a false alarm with MinGW"
    )
)]

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::BTreeMap;

use clap::error::ErrorKind;
use clap::{ArgMatches, Command, Parser};
use kubecred_core::{Error, Result};

use super::{Invocation, usage};

/// The first two words that are neither flags nor their values. Flags can come before them.
pub(crate) type CommandWords<'a> = [Option<&'a str>; 2];

pub(crate) fn command_words(args: &[String]) -> CommandWords<'_> {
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

/// What clap made of a command line.
pub(crate) enum Parsed {
    Matches(ArgMatches),
    /// The help or the version that was asked for.
    Text(String),
}

pub(crate) fn parse(definition: &mut Command, args: &[String]) -> Result<Parsed> {
    let line = ["kubecred"]
        .into_iter()
        .chain(args.iter().map(String::as_str));
    match definition.try_get_matches_from_mut(line) {
        Ok(matches) => Ok(Parsed::Matches(matches)),
        Err(error) => match error.kind() {
            ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => {
                Ok(Parsed::Text(error.render().to_string()))
            }
            _ => Err(usage::explain(&error, definition, args)),
        },
    }
}

/// Builds the definition of `P` only once, since `status` parses the arguments of every context.
fn parse_as<P: 'static>(define: fn() -> Command, args: &[String]) -> Result<Parsed> {
    thread_local! {
        static BUILT: RefCell<BTreeMap<TypeId, Box<Command>>> = const { RefCell::new(BTreeMap::new()) };
    }
    // It is taken out meanwhile, so a flag's parser may parse too.
    let built = BUILT.with_borrow_mut(|all| all.remove(&TypeId::of::<P>()));
    let mut definition = built.unwrap_or_else(|| define().into());
    let parsed = parse(&mut definition, args);
    BUILT.with_borrow_mut(|all| all.insert(TypeId::of::<P>(), definition));
    parsed
}

/// `kubecred`, with no subcommand yet.
pub(crate) fn root() -> Command {
    (Command::new("kubecred").bin_name("kubecred")).args_override_self(true)
}

/// Parses a platform's own command. It builds no other command's flags, which saves start-up time.
pub(crate) fn parse_native<P: Parser + 'static>(
    args: &[String],
    then: impl FnOnce(P) -> Result<Invocation>,
) -> Result<Invocation> {
    usage::refuse_empty_values(args)?;
    match parse_as::<P>(|| root().subcommand(P::command()), args)? {
        Parsed::Matches(mut matches) => {
            let (_, own) = matches.remove_subcommand().unwrap_or_default();
            then(typed(own)?)
        }
        Parsed::Text(text) => Ok(Invocation::Print(text)),
    }
}

/// Parses a command line that was written for another tool.
pub(crate) fn parse_dialect<P: Parser + 'static>(
    args: &[String],
    then: impl FnOnce(P) -> Result<Invocation>,
) -> Result<Invocation> {
    match parse_as::<P>(P::command, args)? {
        Parsed::Matches(matches) => then(typed(matches)?),
        Parsed::Text(text) => Ok(Invocation::Print(text)),
    }
}

pub(crate) fn typed<P: Parser>(mut matches: ArgMatches) -> Result<P> {
    P::from_arg_matches_mut(&mut matches)
        .map_err(|error| Error::internal(format!("cannot read the arguments: {}", error.kind())))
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
    if arg.get_value_parser().type_id() != TypeId::of::<bool>() {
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
