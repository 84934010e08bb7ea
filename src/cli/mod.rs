//! The command tree, and the dispatch to a platform or a command.

mod generated;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use kubecred_core::{Env, Error, Result};

use crate::commands::cache::{self, CacheCommand};
use crate::commands::convert::{self, Convert};
use crate::commands::discover::Discover;
use crate::commands::doctor::Doctor;
use crate::commands::export::Export;
use crate::commands::keychain::Keychain;
use crate::commands::login::Login;
use crate::commands::logout::Logout;
use crate::commands::status::Status;
use crate::commands::{copy_to, token};
use crate::formats::output;
use crate::platforms::command_line::{self, Parsed, command_words};
use crate::platforms::{self, Invocation, usage};
use crate::storage::places;

/// Tokens for EKS, AKS, GKE, Rancher and OIDC, for kubectl and every other Kubernetes client
#[derive(Parser)]
#[command(
    version,
    before_help = "Example: kubecred eks --cluster-name demo --region eu-west-1",
    after_help = "The arguments of `aws eks get-token`, aws-iam-authenticator, both kubelogins, \
                  argocd-k8s-auth and `rancher token` work as they stand."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Deferring builds only the flags of the command in use.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Sign in for the current context, or for others
    #[command(before_help = "Example: kubecred login --all")]
    Login(Login),

    /// Show which contexts are ready, and which need a sign-in
    #[command(before_help = "Example: kubecred status")]
    Status(Status),

    /// End the sign-in of the current context, or of others
    #[command(before_help = "Example: kubecred logout --all")]
    Logout(Logout),

    /// Find your clusters, and write a context for each
    #[command(before_help = "Example: kubecred discover eks --sso-session corp --write")]
    Discover(Discover),

    /// Move a kubeconfig's users to kubecred, each as the same identity
    #[command(before_help = "Example: kubecred convert --dry-run")]
    Convert(Convert),

    /// Print configuration for Terraform, Argo CD or Consul
    #[command(before_help = "Example: kubecred export terraform --context prod")]
    Export(Export),

    /// Find out why a cluster says "Unauthorized", and how to fix it
    #[command(before_help = "Example: kubecred doctor --context prod")]
    Doctor(Doctor),

    /// Show or empty the token cache
    #[command(before_help = "Example: kubecred cache list")]
    Cache(CacheCommand),

    /// Keep stored secrets under the operating system's keychain
    #[command(before_help = "Example: kubecred keychain enable")]
    Keychain(Keychain),

    /// Print a completion script for a shell
    #[command(before_help = "Example: kubecred completions bash")]
    Completions {
        /// The shell that is to read it
        shell: clap_complete::Shell,
    },

    /// Write the man pages into a folder
    #[command(before_help = "Example: kubecred man ~/.local/share/man/man1")]
    Man {
        /// The folder, which is made if need be
        dir: PathBuf,
    },

    /// Copy this binary into a folder, as an init container without a shell must
    #[command(before_help = "Example: kubecred copy-to /shared")]
    CopyTo {
        /// The folder, which is made if need be
        dir: PathBuf,
    },
}

/// Every platform's command, and then the rest.
fn definition() -> clap::Command {
    let natives = platforms::ALL.iter().map(|platform| platform.command());
    Cli::augment_args(command_line::root().subcommands(natives))
}

pub(crate) fn run(env: &Env, args: &[String]) -> Result<ExitCode> {
    let Some(parse) = platforms::parser_for(args) else {
        return run_general(env, args);
    };
    match parse(env, args).inspect_err(|error| token::record_bad_arguments(env, args, error))? {
        Invocation::Token(call) => token::run(env, args, &call),
        Invocation::Own(command) => command.run(env, args),
        Invocation::Convert(conversion) => places::with_data(env, |cx| {
            convert::print(&convert::convert(cx, &conversion, false)?)
        }),
        Invocation::Print(text) => output::print(&text),
    }
    .map(|()| ExitCode::SUCCESS)
}

/// Runs a command that belongs to no platform.
fn run_general(env: &Env, args: &[String]) -> Result<ExitCode> {
    let mut definition = definition();
    refuse_a_stanza_without_arguments(env, args)?;
    refuse_another_tools_command(&definition, args)?;
    usage::refuse_empty_values(args)?;
    let Cli { command } = match command_line::parse(&mut definition, args)? {
        Parsed::Matches(matches) => command_line::typed(matches)?,
        Parsed::Text(text) => return output::print(&text).map(|()| ExitCode::SUCCESS),
    };
    match command {
        Command::Login(login) => return login.run(env),
        Command::Status(status) => return status.run(env),
        Command::Logout(logout) => return logout.run(env),
        Command::Discover(discover) => return discover.run(env, args),
        Command::Convert(convert) => places::with_data(env, |cx| convert.run(cx)),
        Command::Export(export) => return places::with_data(env, |cx| export.run(cx)),
        Command::Doctor(doctor) => return doctor.run(env),
        Command::Cache(command) => cache::run(env, &command),
        Command::Keychain(keychain) => keychain.run(env),
        Command::Completions { shell } => output::print(&generated::completions(shell)),
        Command::Man { dir } => generated::write_man_pages(&env.expand_home(&dir)),
        Command::CopyTo { dir } => copy_to::run(&env.expand_home(&dir)),
    }
    .map(|()| ExitCode::SUCCESS)
}

/// Google's plugin takes no arguments, so changing only `command` in its stanza leads here.
fn refuse_a_stanza_without_arguments(env: &Env, args: &[String]) -> Result<()> {
    if !args.is_empty() || env.raw("KUBERNETES_EXEC_INFO").is_none() {
        return Ok(());
    }
    Err(Error::usage(
        "the client ran kubecred with no arguments",
        "in place of gke-gcloud-auth-plugin, set args to [gke, --login, gcloud]; otherwise see \
         `kubecred --help`",
    ))
}

/// kubecred may be installed under another tool's name, and then be asked for `s3 ls`.
/// A typo in one of our own commands is left to clap, which suggests the right one.
fn refuse_another_tools_command(definition: &clap::Command, args: &[String]) -> Result<()> {
    let is_ours = |word: &str| {
        let typos = usize::from(word.len() > 4);
        let mut names = definition.get_subcommands().map(clap::Command::get_name);
        word == "help" || names.any(|name| strsim::damerau_levenshtein(word, name) <= typos)
    };
    match command_words(args) {
        [Some(word), Some(_)] if !is_ours(word) => Err(usage::not_our_command(word)),
        [Some(word @ "configure"), None] => Err(usage::not_our_command(word)),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_consistent() {
        definition().debug_assert();
    }

    #[test]
    fn no_flags_bring_a_description_of_their_own() {
        let built = generated::definition();
        for listed in definition().get_subcommands() {
            let built = built.find_subcommand(listed.get_name()).unwrap();
            assert_eq!(built.get_about(), listed.get_about());
        }
    }
}
