//! Amazon EKS.

mod argo;
mod authenticator;
mod aws_cli;
mod native;
pub(crate) mod pod;

use clap::CommandFactory;
use kubecred_core::{Env, Error, Result};

use super::command_line::{CommandWords, command_words};
use super::{Invocation, Parse, Platform, TokenCommand, usage};

pub(super) struct EksPlatform;

impl Platform for EksPlatform {
    fn command(&self) -> clap::Command {
        native::Args::command()
    }

    fn token_command(&self, words: CommandWords) -> Option<&'static TokenCommand> {
        match words {
            [Some("eks"), None] => Some(&native::COMMAND),
            [Some("eks"), Some("get-token")] => Some(&aws_cli::COMMAND),
            [Some("token"), _] => Some(&authenticator::COMMAND),
            [Some("aws"), None] => Some(&argo::COMMAND),
            _ => None,
        }
    }

    fn other_command(&self, words: CommandWords) -> Option<Parse> {
        match words {
            [Some("eks"), _] => Some(explain_second_word),
            [Some("aws"), _] => Some(|_, _| {
                Err(Error::usage(
                    "`aws` is followed by a command of the AWS CLI",
                    "drop the leading `aws`: the arguments start with `eks get-token`",
                ))
            }),
            _ => None,
        }
    }
}

/// The word after `eks` is a command of the AWS CLI, or a stray word after one of our flags.
fn explain_second_word(env: &Env, args: &[String]) -> Result<Invocation> {
    match command_words(args) {
        [_, Some(word)] if word.contains('-') || args.get(1).is_some_and(|it| it == word) => {
            Err(usage::not_our_command(word))
        }
        _ => (native::COMMAND.parse)(env, args),
    }
}
