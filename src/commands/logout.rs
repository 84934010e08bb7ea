//! `kubecred logout`: ending sign-ins, and saying what remains of them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use kubecred_core::{Context, Env, Error, Result, SignedOut};

use crate::formats::output::{Failures, print_line};
use crate::kubeconfig;
use crate::platforms::sign_ins::{self, Contexts, Need, NeededSignIn, Selection};
use crate::platforms::token_flags::{WaitFlags, Waits};
use crate::storage::{cache, places};

#[derive(clap::Args)]
pub(crate) struct Logout {
    /// The kubeconfig to read [default: KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// End this context's sign-in; may be repeated [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Vec<String>,

    /// End every sign-in, also those that no context uses
    #[arg(long, conflicts_with = "context")]
    all: bool,

    #[command(flatten)]
    waits: WaitFlags,
}

impl Logout {
    pub(crate) fn run(&self, env: &Env) -> Result<ExitCode> {
        let data_dir = places::data(env);
        let waits = self.waits.resolve(env)?;
        let cx = waits.context(env, data_dir.as_deref());
        let mut failures = Failures::default();
        // A broken kubeconfig must not keep stored secrets alive.
        let of_contexts = self.of_contexts(&cx, &mut failures);
        let mut found = failures.note(of_contexts).unwrap_or_default();
        if self.all {
            let stored = sign_ins::stored(&cx).into_iter();
            found.extend(stored.filter_map(|it| failures.note(it)));
            if found.is_empty() {
                print_line("nobody is signed in")?;
            }
        }
        let mut by_id: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for needed in &found {
            let copies = by_id.entry(&needed.id).or_default();
            copies.entry(needed.directories()).or_insert(needed);
        }
        for (id, copies) in by_id {
            failures
                .note(end(&cx, id, copies.into_values(), waits).map_err(|error| error.about(id)));
        }
        Ok(failures.exit_code())
    }

    fn of_contexts(&self, cx: &Context, failures: &mut Failures) -> Result<Vec<NeededSignIn>> {
        let selection = Selection::of(&self.context, self.all);
        let config = sign_ins::load(cx, self.kubeconfig.as_ref(), &selection)?;
        let contexts = Contexts::select(config.as_ref(), &selection)?;
        let mut found = Vec::new();
        for context in &contexts.selected {
            let name = &context.name;
            match contexts.inspect(cx, context).need {
                Need::SignIn(needed) => found.push(*needed),
                Need::KeptBy(tool) => {
                    print_line(&format!("left alone {name}: {tool} keeps its own sign-in"))?;
                }
                _ if self.all => {}
                Need::Broken(error) => drop(failures.note::<()>(Err(error.about(name)))),
                Need::Nobody(_) => print_line(&format!("{name} has no sign-in to end"))?,
                Need::Unmanaged(why) => print_line(&format!("left alone {name}: {why}"))?,
            }
        }
        Ok(found)
    }
}

/// `copies` are one sign-in in each of the directories that its contexts use.
fn end<'a>(
    cx: &Context,
    id: &str,
    copies: impl Iterator<Item = &'a NeededSignIn>,
    waits: Waits,
) -> Result<()> {
    let mut lines = Vec::new();
    for needed in copies {
        let outcome = needed.run(waits, |cx| needed.sign_in.logout(cx));
        let dropped = cache::remove_matching(&needed.cache(), |entry| needed.sign_in.owns(entry));
        for line in describe(cx, id, outcome?) {
            if !lines.contains(&line) {
                print_line(&line)?;
                lines.push(line);
            }
        }
        dropped.map_err(|error| {
            let hint = "run `kubecred cache clear`, or remove the cache's directory";
            Error::unusable(format!("cannot remove a cached token: {error}"), hint)
        })?;
    }
    if lines.is_empty() {
        return print_line(&format!("nobody is signed in to {id}"));
    }
    Ok(())
}

fn describe(cx: &Context, id: &str, outcome: SignedOut) -> Vec<String> {
    match outcome {
        SignedOut::Already => Vec::new(),
        SignedOut::Elsewhere { command } => {
            vec![format!(
                "{id} remains, since it is another tool's; `{command}` ends it"
            )]
        }
        SignedOut::Removed {
            not_revoked,
            secrets,
        } => {
            let done = match not_revoked {
                None => format!("signed out of {id}, and revoked it"),
                Some(why) => format!("signed out of {id}, but it was not revoked: {why}"),
            };
            let copies = kubeconfig::backups_holding(cx, &secrets).into_iter().map(|directory| {
                format!(
                    "a copy of its key remains in the backup {}; delete that directory, unless you \
                     still need `kubecred convert --undo`",
                    directory.display()
                )
            });
            [done].into_iter().chain(copies).collect()
        }
    }
}
