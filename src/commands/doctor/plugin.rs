//! Running a user's plugin as client-go does, and judging what it prints.

use std::path::PathBuf;
use std::time::Instant;

use kubecred_core::text::one_line;
use kubecred_core::{Child, ChildOutput, Context, Env, ErrorKind, Prompt, Secret, TerminalAccess};
use serde_json::{Map, json};

use super::check::Check;
use super::subject::Subject;
use crate::formats::exec_credential::version_problem;
use crate::formats::json::text_in;
use crate::formats::shell::{command, note};
use crate::formats::yaml;
use crate::kubeconfig::{self, Credential, Exec, InteractiveMode, client_certificate, program};
use crate::platforms::Plugin;
use crate::platforms::finding::{Fix, Id};
use crate::platforms::secrets;
use crate::platforms::takeover::{Replaced, Takeover};
use crate::storage::last_failure;

pub(super) struct PluginRun<'a> {
    pub(super) subject: &'a Subject,
    pub(super) exec: &'a Exec,
}

impl PluginRun<'_> {
    pub(super) fn command(&self) -> String {
        program::shown(&self.exec.command)
    }

    /// `None` if kubecred does not take the arguments, or cannot tell what a wrapper adds to them.
    fn plugin(&self) -> Option<&Plugin> {
        let takeover = self.subject.takeover.as_ref();
        Some(
            &takeover
                .filter(|_| !self.subject.context.user.is_wrapped())?
                .plugin,
        )
    }

    /// `None` if it gave no credential, in which case there is a finding.
    pub(super) fn credential(&self, cx: &Context, check: &mut Check) -> Option<Credential> {
        let plugin = self.plugin();
        let server = self.subject.context.cluster.server.as_deref();
        let told = Context {
            cluster_address: server.filter(|_| self.exec.provides_cluster_info),
            ..cx.clone()
        };
        let env = self.exec.stanza.environment(cx.env);
        let identity = plugin.and_then(|plugin| plugin.identity(&told, &env).ok());
        let using = identity
            .map(|it| format!(", using {it}"))
            .unwrap_or_default();
        check.step(
            "credential",
            format!("from the plugin {}{}", self.command(), self.mask_in(&using)),
        );
        if let Some(plugin) = plugin {
            check.add(
                plugin
                    .platform
                    .check_context(cx, plugin, &self.subject.context),
            );
        }

        self.run(cx, check)
    }

    fn run(&self, cx: &Context, check: &mut Check) -> Option<Credential> {
        let program = self.locate(cx, check)?;
        let terminal = match (cx.prompt, cx.person()) {
            (Prompt::Never, _) => TerminalAccess::Blocked,
            (_, Some(person)) => TerminalAccess::InputOnly(person),
            (_, None) => TerminalAccess::Unused,
        };
        let env = self.environment(cx, &terminal);
        let child = Child {
            name: &self.command(),
            program: program.clone().into(),
            args: self.exec.stanza.expose_args(),
            install_hint: "",
            terminal,
        };
        let started = Instant::now();
        let outcome = Context {
            env: &env,
            ..cx.clone()
        }
        .run(&child);
        let ran = format!(
            "{} ran for {} ms",
            program.display(),
            started.elapsed().as_millis()
        );

        let refused = ErrorKind::Refused.exit_code().into();
        let id = match (&outcome, &self.subject.takeover) {
            (
                Ok(output),
                Some(Takeover {
                    plugin,
                    replaces: Replaced::Nothing,
                }),
            ) if output.status.code() == Some(refused) => plugin.platform.refusal_id(plugin),
            _ => Id::PluginFailed,
        };
        let (problem, fix) = match outcome {
            Ok(output) if output.status.success() => match self.read(&output.stdout) {
                Ok(credential) => {
                    check.step("plugin", ran);
                    return Some(credential);
                }
                Err(problem) => (
                    self.mask_in(&problem),
                    vec![note(
                        "see that it prints one ExecCredential, in the stanza's apiVersion, and \
                         nothing else",
                    )],
                ),
            },
            Ok(output) => self.failure(cx, &output, check),
            Err(error) => (
                format!("did not finish: {}", self.mask_in(&error.to_string())),
                vec![
                    note("if it waits for a sign-in, run this once in a terminal:"),
                    command(
                        ["kubectl", "auth", "whoami"]
                            .map(str::to_owned)
                            .into_iter()
                            .chain(self.subject.context.flags()),
                    ),
                ],
            ),
        };
        check.step("plugin", format_args!("{ran}, and gave no credential"));
        check.error(id, format!("{} {problem}", self.command()), fix);
        None
    }

    fn locate(&self, cx: &Context, check: &mut Check) -> Option<PathBuf> {
        let command = &self.exec.resolved_command;
        if let Err(error) = kubeconfig::check_allowed(cx, command) {
            check.step("plugin", "not run");
            check.error(Id::PluginBlocked, &error, [note(error.hint())]);
            return None;
        }
        let found = program::look_up(cx.env, command);
        if found.is_none() {
            check.step("plugin", "not found");
            let place = if program::is_bare(command) {
                "on PATH"
            } else {
                "an executable file"
            };
            let hint = match self.exec.install_hint.as_deref() {
                Some(hint) if secrets::is_plain_prose(hint) => hint,
                Some(_) => "install it as the stanza's installHint says",
                None => "install it, or give its full path as the stanza's command",
            };
            let convert = self.plugin().and(self.subject.convert_command());
            let fix = match check.offer(convert) {
                Some(convert) => vec![note("this points the stanza at this kubecred:"), convert],
                None => vec![note(one_line(hint))],
            };
            check.error(
                Id::CommandMissing,
                format!("the plugin {:?} is not {place}", program::shown(command)),
                fix,
            );
        }
        found
    }

    fn environment(&self, cx: &Context, terminal: &TerminalAccess) -> Env {
        let is_interactive = matches!(terminal, TerminalAccess::InputOnly(_))
            && self.exec.interactive_mode != Some(InteractiveMode::Never);
        let mut spec = Map::from_iter([("interactive".to_owned(), is_interactive.into())]);
        if self.exec.provides_cluster_info {
            spec.insert(
                "cluster".to_owned(),
                self.subject.context.cluster.expose_exec_info(cx),
            );
        }
        let version = self.exec.api_version.as_deref();
        let info = json!({"kind": "ExecCredential", "apiVersion": version, "spec": spec});
        let env = (self.exec.stanza.environment(cx.env))
            .with("KUBERNETES_EXEC_INFO", &info.to_string())
            .with(last_failure::UNDER_DOCTOR, "true");
        match terminal {
            TerminalAccess::Blocked => env.with("KUBECRED_PROMPT", "never"),
            _ => env,
        }
    }

    /// The error quotes nothing, since the output may hold a token.
    fn read(&self, stdout: &[u8]) -> Result<Credential, String> {
        let reply = str::from_utf8(stdout)
            .ok()
            .and_then(|text| yaml::parse(text).ok());
        let reply = reply.map(|root| root.to_json()).unwrap_or_default();
        let status = reply
            .get("status")
            .ok_or("printed something that is no ExecCredential")?;
        let (wanted, got) = (
            self.exec.api_version.as_deref(),
            text_in(&reply, "apiVersion"),
        );
        if wanted != got && version_problem(wanted).is_none() {
            let [wanted, got] = [wanted, got].map(|it| it.unwrap_or("no version"));
            return Err(format!(
                "answered in {got}, but the stanza asks for {wanted}"
            ));
        }
        if text_in(status, "expirationTimestamp")
            .is_some_and(|it| chrono::DateTime::parse_from_rfc3339(it).is_err())
        {
            return Err("printed an expirationTimestamp that is not in RFC 3339".to_owned());
        }
        let text = |key| text_in(status, key).map(str::to_owned);
        let credential = Credential {
            token: text("token").map(Secret::from),
            certificate: client_certificate(text("clientCertificateData"), text("clientKeyData"))
                .map_err(|error| format!("printed a bad credential: {error}"))?,
            ..Credential::default()
        };
        if credential.is_empty() {
            return Err("printed neither a token nor a certificate".to_owned());
        }
        Ok(credential)
    }

    fn failure(&self, cx: &Context, output: &ChildOutput, check: &mut Check) -> (String, Fix) {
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

        let mut fix = vec![note(hint)];
        if let Some(plugin) = self.plugin()
            && let Some((mode, identity)) = plugin.platform.other_login(cx, plugin)
            && let Some(convert) = check.offer(self.subject.convert_command_for(mode))
        {
            fix.extend([note(format!("or sign in as {identity}:")), convert]);
        }
        (format!("failed ({}): {said}", output.status), fix)
    }

    fn mask_in(&self, text: &str) -> String {
        secrets::mask_in_output(&self.exec.unwrapped(), text)
    }
}
