//! What `discover` asks of a platform.

use std::path::Path;

use clap::ArgMatches;
use kubecred_core::discovery::{Filter, Listing};
use kubecred_core::{Context, Env, Result};

use crate::kubeconfig::Stanza;

/// A subcommand of `discover`.
pub(crate) struct Discovery {
    /// Its own flags. `discover` adds `--cluster`, and those about writing.
    pub(crate) definition: fn() -> clap::Command,
    pub(crate) parse: fn(&ArgMatches) -> Result<Box<dyn Search>, clap::Error>,
}

impl Discovery {
    pub(crate) const fn of<S: Search + clap::Parser + 'static>() -> Self {
        Self {
            definition: S::command,
            parse: |matches| Ok(Box::new(S::from_arg_matches(matches)?)),
        }
    }
}

pub(crate) trait Search {
    /// The accounts and locations that its flags ask for.
    fn filter(&self) -> Filter {
        Filter::default()
    }

    /// An error means that nothing could be listed.
    fn list(&self, cx: &Context, filter: &Filter) -> Result<Listing<Access>>;
}

/// What a cluster's context is made from.
pub(crate) struct Access {
    pub(crate) server: String,
    /// PEM in base64. `None` if the system's authorities vouch for the server.
    pub(crate) authority_data: Option<String>,
    /// It pins the identity, and holds no secret. A cluster that is found with other arguments than
    /// before gets another context.
    pub(crate) stanza: Stanza,
    /// Its `provideClusterInfo`.
    pub(crate) needs_cluster_info: bool,
    /// A word that tells this identity from others on the same cluster, such as a role's name.
    pub(crate) identity: String,
    /// What the user must know before using a new context, like `need a sign-in of their own`.
    pub(crate) caveat: Option<&'static str>,
}

/// A native command with the flags that have a value, and with those of `path_variables` that are
/// set here, since they decide what the flags mean.
pub(crate) fn native_stanza(
    env: &Env,
    command: &str,
    flags: &[(&str, Option<&str>)],
    path_variables: &[&str],
) -> Stanza {
    let words = |(flag, value): &(&str, Option<&str>)| match value {
        None => Vec::new(),
        Some(value) if value.starts_with('-') => vec![format!("{flag}={value}")],
        Some(value) => vec![(*flag).to_owned(), (*value).to_owned()],
    };
    let args = [command.to_owned()].into_iter();
    let mut stanza = Stanza::new(args.chain(flags.iter().flat_map(words)));
    for name in path_variables {
        if let Some(path) = env.path(name) {
            stanza.set_variable(name, absolute(env, path));
        }
    }
    stanza
}

/// A path that means the same in whichever directory kubectl is run.
pub(crate) fn absolute(env: &Env, path: &Path) -> String {
    let path = env.expand_home(path);
    let path = std::path::absolute(&path).unwrap_or(path);
    path.display().to_string()
}
