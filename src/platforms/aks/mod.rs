//! Azure AKS.

mod argo;
mod convert_kubeconfig;
mod kubelogin;
pub(crate) mod login_change;
mod logout;
mod native;
mod overrides;
pub(crate) mod pod;

use clap::CommandFactory;

use super::command_line::CommandWords;
use super::{Parse, Platform, TokenCommand};

pub(super) struct AksPlatform;

impl Platform for AksPlatform {
    fn command(&self) -> clap::Command {
        native::Args::command()
    }

    fn token_command(&self, words: CommandWords) -> Option<&'static TokenCommand> {
        match words {
            [Some("aks"), None] => Some(&native::COMMAND),
            [Some("get-token"), _] => Some(&kubelogin::COMMAND),
            [Some("azure"), _] => Some(&argo::COMMAND),
            _ => None,
        }
    }

    fn other_command(&self, [word, _]: CommandWords) -> Option<Parse> {
        match word? {
            "aks" => Some(native::COMMAND.parse),
            "convert-kubeconfig" => Some(convert_kubeconfig::translate),
            "remove-cache-dir" | "remove-tokens" => Some(kubelogin::translate_removal),
            _ => None,
        }
    }
}
