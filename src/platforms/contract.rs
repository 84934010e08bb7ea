//! The questions that commands ask of a provider.

use kubecred_core::{Env, Provider, Result};

use super::command_line::CommandWords;
use super::secrets::Secrecy;
use super::token_flags::{TokenFlags, TokenOptions};
use crate::commands::convert::Convert;

pub(crate) trait Platform: Sync {
    /// Its native command, such as `kubecred eks`, for help, completions and man pages.
    fn command(&self) -> clap::Command;

    /// The native command or dialect that starts with these words, if it prints a token.
    fn token_command(&self, words: CommandWords) -> Option<&'static TokenCommand>;

    /// The parser of any other command line that is this platform's, such as `rancher login`.
    fn other_command(&self, words: CommandWords) -> Option<Parse>;

    /// Which of its arguments and variables are secret.
    fn secrecy(&self) -> &'static Secrecy;
}

pub(crate) type Parse = fn(&Env, &[String]) -> Result<Invocation>;

/// A command that prints a token: kubecred's own, or a dialect.
pub(crate) struct TokenCommand {
    /// Its words, like `eks get-token`.
    pub(crate) name: &'static str,
    pub(crate) definition: fn() -> clap::Command,
    pub(crate) parse: Parse,
}

/// What a platform's command line asks for.
pub(crate) enum Invocation {
    Token(TokenCall),
    Own(Box<dyn OwnCommand>),
    Convert(Convert),
    /// Help, or the version.
    Print(String),
}

/// A call for a token. It looks the same whichever dialect it was written in.
pub(crate) struct TokenCall {
    pub(crate) provider: Box<dyn Provider>,
    pub(crate) options: TokenOptions,
}

/// A command that only one platform has, such as `rancher list`.
pub(crate) trait OwnCommand {
    fn run(&self, env: &Env, args: &[String]) -> Result<()>;
}

impl Invocation {
    pub(crate) fn token(provider: impl Provider, flags: TokenFlags, env: &Env) -> Result<Self> {
        Ok(Self::Token(TokenCall {
            provider: Box::new(provider),
            options: flags.resolve(env)?,
        }))
    }
}
