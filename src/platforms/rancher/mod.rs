//! Clusters behind Rancher.

mod keys;
mod native;
pub(crate) mod pod;

use clap::CommandFactory;

use super::command_line::CommandWords;
use super::{Parse, Platform, TokenCommand};

pub(super) struct RancherPlatform;

impl Platform for RancherPlatform {
    fn command(&self) -> clap::Command {
        native::Args::command()
    }

    fn token_command(&self, words: CommandWords) -> Option<&'static TokenCommand> {
        (words == [Some("rancher"), None]).then_some(&native::COMMAND)
    }

    fn other_command(&self, [word, _]: CommandWords) -> Option<Parse> {
        (word == Some("rancher")).then_some(native::COMMAND.parse)
    }
}
