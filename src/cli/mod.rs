//! The native command line.

mod convert;
pub(crate) mod generated;
mod rerun;

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};
use kubecred_core::{Env, Provider, Result};

pub(crate) use self::generated::write_man_pages;
pub(crate) use self::rerun::rerun_command;
use crate::commands::cache::CacheCommand;
use crate::commands::convert::Convert;
use crate::commands::doctor::Doctor;
use crate::commands::export::Export;
use crate::commands::token;
use crate::platforms::aks::logout::AksLogout;
use crate::platforms::rancher::keys::RancherKeys;
use crate::platforms::token_flags::TokenFlags;
use crate::platforms::usage::{self, parse_with};
use crate::platforms::{aks, dialect, eks, rancher};

/// What a command line, native or not, comes down to.
pub(crate) enum Invocation {
    Token(token::Request),
    AksLogout(AksLogout),
    RancherKeys(RancherKeys),
    Convert(Convert),
    Export(Export),
    Doctor(Doctor),
    Cache(CacheCommand),
    Man(PathBuf),
    CopyTo(PathBuf),
    /// Help, the version, or completions.
    Print(String),
}

impl Invocation {
    pub(crate) fn token(provider: impl Provider, flags: TokenFlags, env: &Env) -> Result<Self> {
        Ok(Self::Token(token::Request {
            provider: Box::new(provider),
            options: flags.resolve(env)?,
        }))
    }
}

/// Tokens for EKS, AKS and Rancher, for kubectl and every other Kubernetes client
#[derive(Parser)]
#[command(
    name = "kubecred",
    bin_name = "kubecred",
    version,
    args_override_self = true,
    before_help = "Example: kubecred eks --cluster-name demo --region eu-west-1",
    after_help = "The arguments of `aws eks get-token`, aws-iam-authenticator, Azure's kubelogin \
                  and argocd-k8s-auth work as they stand."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Deferring builds only the subcommand in use, which start-up time notices.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Print a token for an Amazon EKS cluster
    #[command(before_help = "Example: kubecred eks --cluster-name demo --profile dev")]
    Eks(eks::native::Args),

    /// Print a token for an Azure AKS cluster
    #[command(
        before_help = "Example: kubecred aks",
        args_conflicts_with_subcommands = true
    )]
    Aks(aks::native::Args),

    /// Print a token for a cluster behind Rancher
    #[command(
        before_help = "Example: kubecred rancher --server rancher.example.com",
        args_conflicts_with_subcommands = true
    )]
    Rancher(rancher::native::Args),

    /// Move a kubeconfig's users to kubecred, each as the same identity
    #[command(before_help = "Example: kubecred convert --dry-run")]
    Convert(convert::Args),

    /// Print configuration for Terraform, Argo CD or Consul
    #[command(before_help = "Example: kubecred export terraform --context prod")]
    Export(Export),

    /// Find out why a cluster says "Unauthorized", and how to fix it
    #[command(before_help = "Example: kubecred doctor --context prod")]
    Doctor(Doctor),

    /// Show or empty the token cache
    #[command(before_help = "Example: kubecred cache list")]
    Cache(CacheCommand),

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

pub(crate) fn parse(env: &Env, args: &[String]) -> Result<Invocation> {
    if let Some(translate) = dialect::recognise(args)? {
        return translate(env, args);
    }
    usage::refuse_empty_values(args)?;
    parse_with(args, |cli: Cli| match cli.command {
        Command::Eks(args) => args.into_invocation(env),
        Command::Aks(args) => args.into_invocation(env),
        Command::Rancher(args) => args.into_invocation(env),
        Command::Convert(args) => Ok(Invocation::Convert(args.into())),
        Command::Export(export) => Ok(Invocation::Export(export)),
        Command::Doctor(doctor) => Ok(Invocation::Doctor(doctor)),
        Command::Cache(command) => Ok(Invocation::Cache(command)),
        Command::Completions { shell } => Ok(Invocation::Print(generated::completions(shell))),
        Command::Man { dir } => Ok(Invocation::Man(env.expand_home(&dir))),
        Command::CopyTo { dir } => Ok(Invocation::CopyTo(env.expand_home(&dir))),
    })
}

pub(crate) fn is_a_command(word: &str) -> bool {
    word == "help" || Command::has_subcommand(word)
}

/// Whether clap would have a command to suggest for it.
pub(crate) fn is_near_a_command(word: &str) -> bool {
    let is_near =
        |command: &clap::Command| strsim::damerau_levenshtein(word, command.get_name()) == 1;
    word.len() > 4 && Cli::command().get_subcommands().any(is_near)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definition_is_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn no_flags_bring_a_description_of_their_own() {
        let built = generated::definition();
        for listed in Cli::command().get_subcommands() {
            let built = built.find_subcommand(listed.get_name()).unwrap();
            assert_eq!(built.get_about(), listed.get_about());
        }
    }
}
