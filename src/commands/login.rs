//! `kubecred login`: each sign-in that the contexts need, once.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::process::ExitCode;

use kubecred_core::{Cause, Context, Env, Error, LoginMethod, Prompt, Result, State};

use crate::formats::output::{self, Failures};
use crate::formats::shell::command;
use crate::kubeconfig::{KubeContext, program};
use crate::platforms::sign_ins::{self, Contexts, Directories, Need, NeededSignIn, Selection};
use crate::platforms::token_flags::{WaitFlags, Waits};
use crate::storage::places;

#[derive(clap::Args)]
pub(crate) struct Login {
    /// The kubeconfig to read [default: KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The context to sign in for; may be repeated [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Vec<String>,

    /// Sign in for every context
    #[arg(long, conflicts_with = "context")]
    all: bool,

    /// Sign in again, even if the sign-in still works
    #[arg(long)]
    force: bool,

    /// Show a code to enter on another device, and open no browser
    #[arg(long)]
    device_code: bool,

    #[command(flatten)]
    waits: WaitFlags,
}

struct Run<'a> {
    flags: &'a Login,
    waits: Waits,
    /// The sign-ins that have had their turn, each with where and for which audience.
    done: HashMap<String, HashSet<(Directories, Option<String>)>>,
}

/// Whether a sign-in, or a context, is being looked at for the first time.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    First,
    Again,
}

impl Login {
    pub(crate) fn run(&self, env: &Env) -> Result<ExitCode> {
        let data_dir = places::data(env);
        let waits = self.waits.resolve(env)?;
        let cx = waits.context(env, data_dir.as_deref());
        let selection = Selection::of(&self.context, self.all);
        let config = sign_ins::load(&cx, self.kubeconfig.as_ref(), &selection)?;
        let contexts = Contexts::select(config.as_ref(), &selection)?;

        let mut run = Run {
            flags: self,
            waits,
            done: HashMap::new(),
        };
        let mut failures = Failures::default();
        for context in &contexts.selected {
            // A person may have taken minutes over the last context, so the deadline starts anew.
            let cx = waits.context(env, data_dir.as_deref());
            failures.note(run.context(&cx, &contexts, context, Turn::First));
        }
        if self.all && run.done.is_empty() {
            output::print_line("no context needs a sign-in")?;
        }
        Ok(failures.exit_code())
    }
}

impl Run<'_> {
    fn context(
        &mut self,
        cx: &Context,
        contexts: &Contexts,
        context: &KubeContext,
        turn: Turn,
    ) -> Result<()> {
        let name = &context.name;
        let needs_nothing = match contexts.inspect(cx, context).need {
            Need::SignIn(needed) => {
                let done = self.done.entry(needed.id.clone()).or_default();
                let turn = if done.is_empty() { turn } else { Turn::Again };
                if !done.insert((needed.directories(), needed.sign_in.audience())) {
                    return Ok(());
                }
                self.sign_in(name, &needed, turn)?;
                // One sign-in can uncover another, as when a role also asks for an MFA code.
                return self.context(cx, contexts, context, Turn::Again);
            }
            Need::Broken(error) => return self.cannot_help(name, error),
            Need::KeptBy(tool) => {
                let convert = command([program::own_name(), "convert", "--context", name]);
                let hint = format!(
                    "sign in with {tool}; or see whether `{convert}` hands that to kubecred"
                );
                return self.cannot_help(
                    name,
                    Error::unusable(format!("{tool} keeps its own sign-in"), hint),
                );
            }
            Need::Nobody(_) => format!("{name} needs no sign-in"),
            Need::Unmanaged(why) => format!("left alone {name}: {why}"),
        };
        if self.flags.all {
            return Ok(());
        }
        output::print_line(&needs_nothing)
    }

    fn sign_in(&self, context: &str, needed: &NeededSignIn, turn: Turn) -> Result<()> {
        let NeededSignIn { id, sign_in, .. } = needed;
        let as_whom =
            |account: Option<String>| account.map(|it| format!(" as {it}")).unwrap_or_default();
        let is_forced = self.flags.force && turn == Turn::First;
        if !is_forced && sign_in.state() != State::SignInNeeded {
            match needed.run(self.waits, |cx| try_a_token(cx, needed)) {
                Err(error)
                    if error.kind().needs_a_sign_in() || error.cause() == Some(Cause::DeadKey) => {}
                Err(error) => return self.cannot_help(context, error),
                Ok(()) if turn == Turn::Again => return Ok(()),
                Ok(()) => {
                    return output::print_line(&format!(
                        "already signed in to {id}{}",
                        as_whom(sign_in.account())
                    ));
                }
            }
        }
        let method = if self.flags.device_code {
            LoginMethod::DeviceCode
        } else {
            LoginMethod::Auto
        };
        let account = needed.run(self.waits, |cx| {
            let rerun_command = &|| self.command_for(context);
            sign_in.login(
                &Context {
                    rerun_command,
                    ..cx.clone()
                },
                method,
            )
        });
        let account = account.map_err(|error| error.about(id))?;
        output::print_line(&format!("signed in to {id}{}", as_whom(account)))
    }

    /// A hint puts the context's variables before this, so it must be about no other context.
    fn command_for(&self, context: &str) -> Vec<String> {
        let Login {
            kubeconfig,
            force,
            device_code,
            ..
        } = self.flags;
        let file = (kubeconfig.iter()).map(|path| format!("--kubeconfig={}", path.display()));
        let words = [program::own_name(), "login", "--context", context].into_iter();
        (words.chain(force.then_some("--force")))
            .chain(device_code.then_some("--device-code"))
            .map(str::to_owned)
            .chain(file)
            .collect()
    }

    /// A fault that no sign-in mends. Most large kubeconfigs have some, so `--all` goes on.
    fn cannot_help(&self, context: &str, error: Error) -> Result<()> {
        if self.flags.all {
            output::remark(format_args!("{context}: {error}"));
            return Ok(());
        }
        Err(error.about(context))
    }
}

/// A sign-in can end at the service while its file still looks valid.
fn try_a_token(cx: &Context, needed: &NeededSignIn) -> Result<()> {
    let mut cx = Context {
        prompt: Prompt::Never,
        ..cx.clone()
    };
    cx.cache.refresh = true;
    (needed.call.iter()).try_for_each(|call| call.request.resolve(&cx)?.token(&cx).map(drop))
}
