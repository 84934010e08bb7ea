//! Clusters behind Rancher.

mod keys;
mod native;
pub(crate) mod pod;

use super::command_line::CommandWords;
use super::secrets::Secrecy;
use super::{Parse, Platform, TokenCommand};

pub(super) struct RancherPlatform;

impl Platform for RancherPlatform {
    fn command(&self) -> clap::Command {
        (native::COMMAND.definition)()
    }

    fn token_command(&self, words: CommandWords) -> Option<&'static TokenCommand> {
        (words == [Some("rancher"), None]).then_some(&native::COMMAND)
    }

    fn other_command(&self, [word, _]: CommandWords) -> Option<Parse> {
        (word == Some("rancher")).then_some(native::COMMAND.parse)
    }

    fn secrecy(&self) -> &'static Secrecy {
        &Secrecy {
            secret_flags: &[],
            secret_variables: &[],
            harmless_variables: &["RANCHER_CONFIG_DIR", "RANCHER_URL"],
        }
    }
}
