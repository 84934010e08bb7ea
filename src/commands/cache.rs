//! `kubecred cache list | clear | path`.

use std::path::PathBuf;

use chrono::SubsecRound;
use kubecred_core::{Clock, Env, Error, Result, Timestamp};
use serde::Serialize;

use crate::formats::output::{self, Format};
use crate::platforms::token_flags::TokenFlags;
use crate::storage::cache::{DiskStore, Listing, prune};

#[derive(clap::Args)]
pub(crate) struct CacheCommand {
    #[command(subcommand)]
    action: Action,

    /// The cache's directory [default: KUBECRED_CACHE_DIR, or the system's place for caches]
    #[arg(long, value_name = "DIR", global = true)]
    cache_dir: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the entries and the time they have left, without any secret
    #[command(before_help = "Example: kubecred cache list -o json")]
    List {
        /// The form of the list
        #[arg(short, long, value_name = "FORMAT", default_value = "text")]
        output: Format,
    },
    /// Remove kubecred's files from the cache; sign-ins and stored keys stay
    #[command(before_help = "Example: kubecred cache clear")]
    Clear,
    /// Print the cache's directory
    #[command(before_help = "Example: kubecred cache path")]
    Path,
}

pub(crate) fn run(env: &Env, command: &CacheCommand) -> Result<()> {
    let flags = TokenFlags {
        cache_dir: command.cache_dir.clone(),
        ..TokenFlags::default()
    };
    let options = flags.resolve(env)?;
    let directory = || {
        let no_home = || Error::unusable("there is no home directory", "set KUBECRED_CACHE_DIR");
        options.cache_dir.clone().ok_or_else(no_home)
    };
    match command.action {
        Action::Path => output::print(&format!("{}\n", directory()?.display())),
        Action::Clear => match clear(env, directory()?)? {
            1 => output::print("removed 1 entry\n"),
            count => output::print(&format!("removed {count} entries\n")),
        },
        Action::List { output } => {
            let report = Report::of(env, options.cache_dir, options.no_cache);
            match output {
                Format::Json => output::print_json(&report),
                Format::Text => output::print(&report.to_text()),
            }
        }
    }
}

fn clear(env: &Env, directory: PathBuf) -> Result<usize> {
    if !directory.exists() {
        return Ok(0);
    }
    prune::all(&DiskStore::new(env, Some(directory))).map_err(|error| {
        let hint = "the directory must be yours, and writable by you alone";
        Error::unusable(format!("cannot clear the cache: {error}"), hint)
    })
}

#[derive(Serialize)]
struct Report {
    directory: Option<String>,
    enabled: bool,
    /// Why caching is off.
    reason: Option<String>,
    entries: Vec<Row>,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    provider: String,
    identity: String,
    expires_at: Timestamp,
    seconds_left: i64,
}

impl Report {
    fn of(env: &Env, directory: Option<PathBuf>, switched_off: bool) -> Self {
        let store = DiskStore::new(env, directory.clone());
        let reason = if switched_off {
            Some("KUBECRED_NO_CACHE is set".to_owned())
        } else {
            store.check_writable().err().map(|error| error.to_string())
        };
        let listing = store.directory().and_then(Listing::of).unwrap_or_default();
        let now = env.clock().now();
        let mut entries: Vec<_> = (listing.keys.iter())
            .filter_map(|key| store.summary(key))
            .map(|summary| Row {
                provider: summary.provider,
                identity: summary.identity,
                expires_at: summary.usable_until.trunc_subsecs(0),
                seconds_left: (summary.usable_until - now).num_seconds(),
            })
            .collect();
        entries.sort();
        Self {
            directory: directory.map(|path| path.display().to_string()),
            enabled: reason.is_none(),
            reason,
            entries,
        }
    }

    fn to_text(&self) -> String {
        let off = self
            .reason
            .as_ref()
            .map(|reason| format!("caching is off: {reason}\n"));
        if self.entries.is_empty() {
            return off.unwrap_or_else(|| "the cache is empty\n".to_owned());
        }
        let heading = ["PROVIDER", "LEFT", "IDENTITY"].map(str::to_owned);
        let rows = (self.entries.iter()).map(|row| {
            [
                row.provider.clone(),
                output::span(row.seconds_left),
                row.identity.clone(),
            ]
        });
        off.unwrap_or_default() + &output::table([heading].into_iter().chain(rows))
    }
}
