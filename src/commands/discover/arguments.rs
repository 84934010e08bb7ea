//! `discover`'s command line: a subcommand for each platform that can list its clusters.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, Command, FromArgMatches};
use kubecred_core::discovery::Glob;

use super::names::Template;
use crate::formats::output::Format;
use crate::platforms;
use crate::platforms::discovery::Search;
use crate::platforms::token_flags::WaitFlags;

pub(crate) struct Discover {
    pub(super) provider: &'static str,
    pub(super) search: Box<dyn Search>,
    pub(super) flags: Flags,
}

// Every platform's subcommand has these. A doc comment here would become its description.
#[derive(Args)]
pub(super) struct Flags {
    /// Only clusters of this name; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub(super) cluster: Vec<Glob>,

    /// Write the contexts; without this, nothing is changed
    #[arg(long)]
    pub(super) write: bool,

    /// Also remove what discover wrote for clusters that are gone
    #[arg(long, requires = "write")]
    pub(super) prune: bool,

    /// Name new contexts like this, with {cluster}, {account}, {account_id}, {location}, {identity} and {provider}
    #[arg(long, value_name = "TEMPLATE")]
    pub(super) name: Option<Template>,

    /// The kubeconfig to write [default: KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    pub(super) kubeconfig: Option<PathBuf>,

    /// How to print the clusters
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value_t)]
    pub(super) output: Format,

    #[command(flatten)]
    pub(super) waits: WaitFlags,
}

impl Args for Discover {
    fn augment_args(command: Command) -> Command {
        let searches = platforms::ALL.iter().filter_map(|it| it.discovery());
        let subcommands = searches.map(|it| Flags::augment_args((it.definition)()));
        command.subcommand_required(true).subcommands(subcommands)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Discover {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let missing = || clap::Error::new(ErrorKind::MissingSubcommand);
        let (name, matches) = matches.subcommand().ok_or_else(missing)?;
        let platform = platforms::ALL.iter().find(|it| it.name() == name);
        let platform = platform.ok_or_else(missing)?;
        Ok(Self {
            provider: platform.name(),
            search: (platform.discovery().ok_or_else(missing)?.parse)(matches)?,
            flags: Flags::from_arg_matches(matches)?,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
