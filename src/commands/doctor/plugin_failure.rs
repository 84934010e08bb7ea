//! Why a plugin gave no credential, and what would give one.

use std::time::Duration;

use kubecred_core::{ChildOutput, Context, Deadline, Error, ErrorKind, Prompt};

use super::check::Check;
use super::plugin::PluginRun;
use crate::formats::shell::{command, note};
use crate::platforms::Plugin;
use crate::platforms::finding::{Finding, Fix, Id};
use crate::platforms::takeover::{Replaced, Takeover};
use crate::storage::places;

pub(super) enum Failure {
    Exited(ChildOutput),
    /// What is wrong with what it printed.
    BadOutput(String),
    Unfinished(Error),
}

impl PluginRun<'_> {
    pub(super) fn explain(&self, cx: &Context, failure: &Failure, check: &mut Check) {
        let mut finding = match failure {
            Failure::Exited(output) => self.explain_exit(output),
            Failure::BadOutput(problem) => self.explain_output(cx, problem),
            Failure::Unfinished(error) => {
                let whoami = ["kubectl", "auth", "whoami"].map(str::to_owned).into_iter();
                let fix = vec![
                    note("if it waits for a sign-in, run this once in a terminal:"),
                    command(whoami.chain(self.subject.context.flags())),
                ];
                self.failed(&format!("did not finish: {error}"), fix)
            }
        };
        let cure = self.try_kubecred(cx, &mut finding, check);
        let other_way = cure.or_else(|| self.other_login(cx, check));
        // The plugin would only wait again.
        if other_way.is_some() && matches!(failure, Failure::Unfinished(_)) {
            finding.fix = vec![note(
                "if it waits for a sign-in, run kubectl once in a terminal",
            )];
        }
        finding.fix.extend(other_way.into_iter().flatten());
        check.add([finding]);
    }

    fn failed(&self, problem: &str, fix: Fix) -> Finding {
        let message = format!("{} {}", self.command(), self.mask_in(problem));
        Finding::error(Id::PluginFailed, message, fix)
    }

    fn explain_exit(&self, output: &ChildOutput) -> Finding {
        const LAST_LINES: usize = 6;
        let stderr = self.mask_in(&output.stderr);
        let (said, hint) = match stderr.rsplit_once("\nhint: ") {
            Some((said, hint)) => (said, hint.trim()),
            None => (stderr.as_str(), "mend what it says, and run doctor again"),
        };
        let lines: Vec<_> = said
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect();
        // A usage text often follows the error, and a stack trace comes before it.
        let first_error = lines
            .iter()
            .position(|line| line.to_lowercase().starts_with("error"));
        let from = first_error.unwrap_or(lines.len().saturating_sub(LAST_LINES));
        let said: Vec<_> = lines.into_iter().skip(from).take(LAST_LINES).collect();
        let said = if said.is_empty() {
            "it said nothing".to_owned()
        } else {
            said.join(" ")
        };
        let was_refused = output.status.code() == Some(ErrorKind::Refused.exit_code().into());
        let id = match &self.subject.takeover {
            Some(Takeover {
                plugin,
                replaces: Replaced::Nothing,
            }) if was_refused => plugin.platform.refusal_id(plugin),
            _ => Id::PluginFailed,
        };
        let message = format!("{} failed ({}): {said}", self.command(), output.status);
        Finding::error(id, message, [self.joined_words().unwrap_or(note(hint))])
    }

    /// Advice for an argument such as `--region eu-west-1`, which a shell would have split.
    fn joined_words(&self) -> Option<String> {
        let args = self.exec.stanza.expose_args();
        let is_joined = |(at, arg): (usize, &String)| {
            let (first, _) = arg.trim().split_once(' ').unwrap_or_default();
            first.starts_with('-') && !first.contains('=') || at == 0 && !first.is_empty()
        };
        let number = args.iter().enumerate().position(is_joined)? + 1;
        Some(note(format!(
            "item {number} of args has several words, which the plugin gets as one; give each an \
             item of its own"
        )))
    }

    fn explain_output(&self, cx: &Context, problem: &str) -> Finding {
        let explained = Plugin::of(&self.exec.unwrapped().stanza).and_then(|plugin| {
            (plugin.platform).explain_output(cx, &plugin, &self.subject.context)
        });
        explained.unwrap_or_else(|| {
            let advice =
                "see that it prints one ExecCredential, in the stanza's apiVersion, and nothing else";
            self.failed(problem, vec![note(advice)])
        })
    }

    /// Asks for a token as the converted stanza would. If there is one, `convert` is a cure. If not,
    /// kubecred's error may name a cause that the other tool's does not.
    fn try_kubecred(&self, cx: &Context, finding: &mut Finding, check: &mut Check) -> Option<Fix> {
        let (plugin, convert) = (self.plugin()?, self.subject.convert_command()?);
        let Replaced::Tool(tool) = self.subject.takeover.as_ref()?.replaces else {
            return None;
        };
        if cx.deadline.remaining().is_zero() {
            return None;
        }
        let env = self.exec.stanza.environment(cx.env);
        let data_dir = places::data(&env);
        let login = [self.subject.program.clone(), "login".to_owned()];
        let cx = Context {
            env: &env,
            data_dir: data_dir.as_deref(),
            prompt: Prompt::Never,
            rerun_command: &|| [&login[..], &self.subject.context.flags()].concat(),
            ..cx.clone()
        };
        match plugin.identity(&cx, &env).and_then(|it| it.token(&cx)) {
            Ok(_) => Some(vec![
                note(format!(
                    "or use kubecred in place of {tool}; it gets a token here, as the same identity:"
                )),
                check.offer(Some(convert))?,
            ]),
            Err(error) => {
                let error = plugin.call(&env).ok()?.offer_an_alternative(&env, error);
                let said = self.mask_in(&format!("{}; {}", error.message(), error.hint()));
                (finding.fix).push(note(format!(
                    "with the same arguments, kubecred says: {said}"
                )));
                None
            }
        }
    }

    fn other_login(&self, cx: &Context, check: &mut Check) -> Option<Fix> {
        // It only reads files, which must work after the plugin has used up the time.
        let cx = Context {
            deadline: Deadline::new(Some(Duration::from_secs(1))),
            ..cx.clone()
        };
        let plugin = self.plugin()?;
        let (mode, identity) = plugin.platform.other_login(&cx, plugin)?;
        Some(vec![
            note(format!(
                "or sign in as {identity}, which may be another identity:"
            )),
            check.offer(self.subject.convert_command_for(mode))?,
        ])
    }
}
