//! `kubecred logout`: ending sign-ins, and saying what remains of them.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::process::ExitCode;

use kubecred_core::{Context, Env, Error, Result, SignedOut, State};

use crate::formats::output::{Failures, print_line};
use crate::kubeconfig::{self, KubeContext};
use crate::platforms::sign_ins::{self, ContextStatus, Contexts, Need, NeededSignIn, Selection};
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
        let selection = Selection::of(&self.context, self.all);
        // A broken kubeconfig must not keep stored secrets alive.
        let config = sign_ins::load(&cx, self.kubeconfig.as_ref(), &selection);
        let config = failures.note(config).flatten();
        let contexts = Contexts::select(config.as_ref(), &selection);
        let contexts = failures.note(contexts).unwrap_or_default();
        let (users, mut found): (Vec<_>, Vec<_>) = (contexts.selected.iter())
            .filter_map(|context| {
                Some((context, failures.note(self.of(&cx, &contexts, context))??))
            })
            .unzip();
        let used: Vec<_> = found.iter().map(|needed| needed.id.clone()).collect();
        if self.all {
            let stored = sign_ins::stored(&cx).into_iter();
            found.extend(stored.filter_map(|it| failures.note(it)));
            if found.is_empty() && failures.is_empty() {
                print_line("nobody is signed in")?;
            }
        }
        let mut by_id: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for needed in &found {
            let copies = by_id.entry(&needed.id).or_default();
            copies.entry(needed.directories()).or_insert(needed);
        }
        let mut removed = HashSet::new();
        for (id, copies) in by_id {
            let outcome = end(&cx, id, copies.into_values(), waits);
            if failures.note(outcome.map_err(|error| error.about(id))) == Some(true) {
                removed.insert(id);
            }
        }
        for (context, _) in users
            .iter()
            .zip(&used)
            .filter(|(_, id)| removed.contains(id))
        {
            tell_what_took_over(contexts.inspect(&cx, context))?;
        }
        Ok(failures.exit_code())
    }

    /// The sign-in of a context, if it has one that kubecred can end.
    fn of(
        &self,
        cx: &Context,
        contexts: &Contexts,
        context: &KubeContext,
    ) -> Result<Option<NeededSignIn>> {
        let name = &context.name;
        let line = match contexts.inspect(cx, context).need {
            Need::SignIn(needed) => return Ok(Some(*needed)),
            Need::KeptBy(tool) => format!("left alone {name}: {tool} keeps its own sign-in"),
            _ if self.all => return Ok(None),
            Need::Broken(error) => return Err(error.about(name)),
            Need::Nobody(_) => format!("{name} has no sign-in to end"),
            Need::Unmanaged(why) => format!("left alone {name}: {why}"),
        };
        print_line(&line).map(|()| None)
    }
}

/// A context that names no account may have another credential to fall back on.
fn tell_what_took_over(
    ContextStatus {
        name,
        identity,
        need,
        ..
    }: ContextStatus,
) -> Result<()> {
    let successor = match need {
        Need::SignIn(needed) if needed.sign_in.state() != State::SignInNeeded => Some(needed.id),
        Need::Nobody(State::Ready { .. }) => identity,
        _ => None,
    };
    successor.map_or(Ok(()), |it| {
        print_line(&format!("{name} still works, and now uses {it}"))
    })
}

/// Whether anything was removed. `copies` are one sign-in in each of the directories that its
/// contexts use.
fn end<'a>(
    cx: &Context,
    id: &str,
    copies: impl Iterator<Item = &'a NeededSignIn>,
    waits: Waits,
) -> Result<bool> {
    let (mut lines, mut removed) = (Vec::new(), false);
    for needed in copies {
        let outcome = needed.run(waits, |cx| needed.sign_in.logout(cx));
        let dropped = cache::remove_matching(&needed.cache(), |entry| needed.sign_in.owns(entry));
        removed |= matches!(outcome, Ok(SignedOut::Removed { .. }));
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
        print_line(&format!("nobody is signed in to {id}"))?;
    }
    Ok(removed)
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
                    kubeconfig::describe_backup(&directory)
                )
            });
            [done].into_iter().chain(copies).collect()
        }
    }
}
