//! Running a user's plugin as client-go does, and judging what it prints.

use std::path::PathBuf;
use std::time::Instant;

use chrono::DateTime;
use kubecred_core::text::parse_json;
use kubecred_core::{Child, Context, Env, Prompt, Secret, TerminalAccess, Timestamp};
use serde_json::{Map, Value, json};

use super::check::Check;
use super::plugin_failure::Failure;
use super::subject::Subject;
use crate::formats::exec_credential::version_problem;
use crate::formats::json::text_in;
use crate::formats::shell::note;
use crate::formats::yaml;
use crate::kubeconfig::{self, Credential, Exec, InteractiveMode, client_certificate, program};
use crate::platforms::Plugin;
use crate::platforms::finding::Id;
use crate::platforms::secrets;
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
    pub(super) fn plugin(&self) -> Option<&Plugin> {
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

        let failure = match outcome {
            Ok(output) if output.status.success() => match self.read(&output.stdout) {
                Ok((credential, expires_at)) => {
                    check.step("plugin", ran);
                    check.expires_at = expires_at;
                    return Some(credential);
                }
                Err(problem) => Failure::BadOutput(problem),
            },
            Ok(output) => Failure::Exited(output),
            Err(error) => Failure::Unfinished(error),
        };
        check.step("plugin", format_args!("{ran}, and gave no credential"));
        self.explain(cx, &failure, check);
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
            self.explain_missing(cx.env, check);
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
    fn read(&self, stdout: &[u8]) -> Result<(Credential, Option<Timestamp>), String> {
        let reply = if stdout.trim_ascii_start().starts_with(b"{") {
            parse_json(stdout).map_err(|why| format!("printed no usable ExecCredential: {why}"))?
        } else {
            let root = str::from_utf8(stdout)
                .ok()
                .and_then(|it| yaml::parse(it).ok());
            root.map(|root| root.to_json()).unwrap_or_default()
        };
        let status = (reply.get("status"))
            .filter(|_| text_in(&reply, "kind").is_none_or(|kind| kind == "ExecCredential"))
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
        let expires_at = (status.get("expirationTimestamp").filter(|it| !it.is_null()))
            .map(|it| time_in(it).ok_or("printed an expirationTimestamp that is not in RFC 3339"))
            .transpose()?;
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
        Ok((credential, expires_at))
    }

    pub(super) fn mask_in(&self, text: &str) -> String {
        secrets::mask_in_output(&self.exec.unwrapped(), text)
    }
}

/// Go takes neither a space nor a small letter where chrono does.
fn time_in(value: &Value) -> Option<Timestamp> {
    let text = value.as_str().filter(|it| !it.contains([' ', 't', 'z']))?;
    Some(DateTime::parse_from_rfc3339(text).ok()?.to_utc())
}
