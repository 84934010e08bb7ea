//! All that the commands know of each provider. They ask a [`Platform`], and never name a cloud.

mod aks;
pub(crate) mod bearer;
pub(crate) mod command_line;
mod contract;
pub(crate) mod discovery;
mod eks;
pub(crate) mod finding;
pub(crate) mod flags;
mod gke;
mod oidc;
mod plugin;
pub(crate) mod pod;
mod rancher;
pub(crate) mod refusal;
pub(crate) mod rerun;
pub(crate) mod secrets;
pub(crate) mod sign_ins;
pub(crate) mod takeover;
pub(crate) mod terraform;
pub(crate) mod token_flags;
pub(crate) mod usage;

use self::command_line::command_words;
use kubecred_core::{Error, Result};

pub(crate) use self::contract::{
    Conversion, ConvertDialect, Invocation, LeftInClear, LoginChange, OwnCommand, Parse, Platform,
    Proxy, Request, TokenCall, TokenCommand,
};
pub(crate) use self::plugin::Plugin;

/// Every platform, in the order in which `--help` lists them.
pub(crate) static ALL: &[&dyn Platform] = &[
    &eks::EksPlatform,
    &aks::AksPlatform,
    &gke::GkePlatform,
    &rancher::RancherPlatform,
    &oidc::OidcPlatform,
];

/// The token command that `args` are written for, and its platform. Of several with the same
/// words, the one that a flag selects comes first.
pub(crate) fn token_command(
    args: &[String],
) -> Option<(&'static dyn Platform, &'static TokenCommand)> {
    let words = command_words(args);
    let candidates =
        || (ALL.iter()).filter_map(|platform| Some((*platform, platform.token_command(words)?)));
    let is_given = |flag: &&str| args.iter().any(|arg| arg.split('=').next() == Some(flag));
    (candidates().find(|(_, command)| command.selected_by.iter().any(is_given)))
        .or_else(|| candidates().find(|(_, command)| command.selected_by.is_empty()))
}

/// The parser for `args`, if they are any platform's.
pub(crate) fn parser_for(args: &[String]) -> Option<Parse> {
    let other = || (ALL.iter()).find_map(|platform| platform.other_command(command_words(args)));
    (token_command(args).map(|(_, command)| command.parse)).or_else(other)
}

/// Takes a login mode that any platform has.
pub(crate) fn parse_login_mode(text: &str) -> Result<String> {
    let modes: Vec<_> = ALL.iter().flat_map(|it| it.login_modes()).collect();
    modes
        .contains(&text)
        .then(|| text.to_owned())
        .ok_or_else(|| {
            let hint = format!("use one of {}", modes.join(", "));
            Error::usage("the login mode is not one that kubecred knows", hint)
        })
}

/// The proxy that a cluster's address leads through, if any.
pub(crate) fn proxy_at(server: &str) -> Option<&'static dyn Proxy> {
    proxies().find(|proxy| proxy.serves(server))
}

pub(crate) fn proxies() -> impl Iterator<Item = &'static dyn Proxy> {
    ALL.iter().filter_map(|platform| platform.proxy())
}
