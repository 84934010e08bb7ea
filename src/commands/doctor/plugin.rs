//! Running a user's plugin as client-go does, and judging what it prints.

use std::path::PathBuf;
use std::time::Instant;

use kubecred_core::text::one_line;
use kubecred_core::{Child, ChildOutput, Context, Env, Prompt, Secret, TerminalAccess};
use serde_json::{Map, json};

use super::check::{Check, Fix, Id};
use super::exec_rules;
use crate::formats::json::text_in;
use crate::formats::shell::{command, note};
use crate::formats::yaml;
use crate::kubeconfig::{
    self, Credential, Exec, InteractiveMode, KubeContext, client_certificate, program,
};
use crate::storage::last_failure;

pub(super) struct Plugin<'a> {
    pub(super) context: &'a KubeContext,
    pub(super) exec: &'a Exec,
    /// The tool's name, if kubecred takes this stanza's arguments as they stand.
    pub(super) tool: Option<&'static str>,
}

impl Plugin<'_> {
    pub(super) fn command(&self) -> &str {
        &self.exec.command
    }

    /// `None` if it gave no credential, in which case there is a finding.
    pub(super) fn run(&self, cx: &Context, check: &mut Check) -> Option<Credential> {
        let program = self.locate(cx, check)?;
        let terminal = match (cx.prompt, cx.person()) {
            (Prompt::Never, _) => TerminalAccess::Blocked,
            (_, Some(person)) => TerminalAccess::InputOnly(person),
            (_, None) => TerminalAccess::Unused,
        };
        let env = self.environment(cx, &terminal);
        let child = Child {
            name: self.command(),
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

        let (problem, fix) = match outcome {
            Ok(output) if output.status.success() => match self.read(&output.stdout) {
                Ok(credential) => {
                    check.step("plugin", ran);
                    return Some(credential);
                }
                Err(problem) => (
                    problem,
                    vec![note(
                        "see that it prints one ExecCredential, in the stanza's apiVersion, and \
                         nothing else",
                    )],
                ),
            },
            Ok(output) => self.failure(cx, &output),
            Err(error) => (
                format!("did not finish: {error}"),
                vec![
                    note("if it waits for a sign-in, run this once in a terminal:"),
                    command([
                        "kubectl",
                        &format!("--context={}", self.context.name),
                        "auth",
                        "whoami",
                    ]),
                ],
            ),
        };
        check.step("plugin", format_args!("{ran}, and gave no credential"));
        let is_a_dead_key = self
            .exec
            .stanza
            .args
            .first()
            .is_some_and(|word| word.expose() == "rancher")
            && [" refuses the key ", " expired at "]
                .iter()
                .any(|words| problem.contains(words));
        let id = if is_a_dead_key {
            Id::RancherTokenDead
        } else {
            Id::PluginFailed
        };
        let fix = fix.iter().map(|line| self.mask_in(line));
        check.error(
            id,
            self.mask_in(&format!("{} {problem}", self.command())),
            fix,
        );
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
            let hint = (self.exec.install_hint.as_deref())
                .unwrap_or("install it, or give its full path as the stanza's command");
            let fix = match self.tool {
                Some(_) => vec![
                    note("this points the stanza at this kubecred:"),
                    self.context.convert_command(&[]),
                ],
                None => vec![note(one_line(hint))],
            };
            check.error(
                Id::CommandMissing,
                format!("the plugin {command:?} is not {place}"),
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
                self.context.cluster.expose_exec_info(cx),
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
        if wanted != got && exec_rules::version_problem(wanted).is_none() {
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

    fn failure(&self, cx: &Context, output: &ChildOutput) -> (String, Fix) {
        const LAST_LINES: usize = 6;
        let (said, hint) = match output.stderr.rsplit_once("\nhint: ") {
            Some((said, hint)) => (said, hint.trim()),
            None => (
                output.stderr.as_str(),
                "mend what it says, and run doctor again",
            ),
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
        if let Some(account) = self.az_could_stand_in(cx) {
            fix.push(note(format!("or sign in as {account}:")));
            fix.push(self.context.convert_command(&["--login=azurecli"]));
        }
        (format!("failed ({}): {said}", output.status), fix)
    }

    /// A pipeline often has an `az` login where its stanza wants a secret or a person.
    fn az_could_stand_in(&self, cx: &Context) -> Option<String> {
        let is_another_mode = crate::platforms::Plugin::of(&self.exec.stanza)?
            .platform
            .login_modes()
            .contains(&"azurecli")
            && crate::platforms::Plugin::of(&self.exec.stanza)?
                .flags()
                .value_of("--login")
                != Some("azurecli");
        self.tool.filter(|_| is_another_mode)?;
        let args = kubeconfig::Stanza::new(["aks", "--login", "azurecli"]);
        exec_rules::source(cx, &self.exec.stanza.environment(cx.env), &args)
    }

    fn mask_in(&self, text: &str) -> String {
        crate::platforms::secrets::mask_in(&self.exec.stanza, text)
    }
}
