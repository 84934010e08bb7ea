//! An exec block's version, command and arguments.

use std::rc::Rc;

use kubecred_core::{Env, Error, ErrorKind};

use super::provider::Kind;
use super::rules::Rules;
use crate::formats::exec_credential::{ApiVersion, version_problem};
use crate::formats::shell::note;
use crate::formats::terraform::{Field, Object, Value, quote};
use crate::kubeconfig::{Stanza, Unwrapped, program};
use crate::platforms::finding::{Finding, Id, Severity};
use crate::platforms::{self, Plugin, secrets};

/// Stands for a value that is not known before a run.
const UNKNOWN: &str = "(unknown)";

/// What an exec block finally runs, with [`UNKNOWN`] for each such value.
pub(super) struct Arguments {
    inner: Unwrapped,
    /// Whether the names of all its variables are known.
    pub(super) has_known_variables: bool,
}

impl Arguments {
    pub(super) fn known(command: &str, stanza: &Stanza) -> Self {
        Self {
            inner: Unwrapped::of(command, stanza),
            has_known_variables: true,
        }
    }

    /// Each list of arguments that an exec block may have. `None` if a flag may be missed.
    /// `is_adjustable` says whether a run may set `args` otherwise.
    fn all_of(exec: &Object, is_adjustable: bool) -> Option<Vec<Self>> {
        let command = exec.get("command")?.value.text()?;
        let env = exec
            .get("env")
            .filter(|it| it.value.is_empty() != Some(true));
        let variables = env.and_then(|it| it.value.settings());
        let variable = |(name, it): (&Rc<str>, &Field)| {
            (
                name.to_string(),
                it.value.to_text().as_deref().unwrap_or(UNKNOWN).into(),
            )
        };
        let lists = (exec.get("args")).map_or(&[Value::Null][..], |it| it.value.alternatives());
        let arguments = |list: &Value| {
            let mut stanza = Stanza::new(words(list, is_adjustable)?);
            stanza.env = variables
                .into_iter()
                .flat_map(|it| it.iter())
                .map(variable)
                .collect();
            let arguments = Self {
                has_known_variables: env.is_none() || variables.is_some(),
                ..Self::known(command, &stanza)
            };
            (!arguments.has_an_unknown_flag()).then_some(arguments)
        };
        lists.iter().map(arguments).collect()
    }

    /// An unknown value after a flag that takes none is a flag itself.
    fn has_an_unknown_flag(&self) -> bool {
        let stanza = &self.inner.stanza;
        let stands_alone =
            |plugin: Plugin| (plugin.flags().iter()).any(|it| it.expose_words() == [UNKNOWN]);
        stanza.args.iter().any(|it| it.expose() == UNKNOWN)
            && Plugin::of(stanza).is_none_or(stands_alone)
    }

    fn program(&self) -> String {
        program::name_of(self.inner.command.expose())
    }

    fn runs_kubecred(&self) -> bool {
        program::OWN_NAMES.contains(&self.program().as_str())
    }

    /// `None` if a wrapper or an unknown program may choose the identity.
    pub(super) fn plugin(&self) -> Option<Plugin> {
        let (program, stanza) = (self.program(), &self.inner.stanza);
        let translated = || {
            let mut all = platforms::ALL.iter();
            all.find_map(|it| it.translate_stanza(&program, stanza)?.ok())
        };
        let plugin = Plugin::of(stanza).or_else(translated)?;
        let mut tools = plugin.command.tool.iter().flat_map(|it| it.programs);
        let is_known = self.runs_kubecred() || tools.any(|it| *it == program);
        (is_known && !self.inner.is_wrapped()).then_some(plugin)
    }

    /// Whether the command that they are written for has this flag.
    pub(super) fn can_have(&self, flag: &str) -> bool {
        Plugin::of(&self.inner.stanza).is_some_and(|plugin| {
            let definition = (plugin.command.definition)();
            (definition.get_arguments()).any(|it| it.get_long() == flag.strip_prefix("--"))
        })
    }
}

/// An unknown value must belong to a flag, or it could be any flag itself. An empty default only
/// stands for what a run passes in.
fn words(list: &Value, is_adjustable: bool) -> Option<Vec<String>> {
    let items = match list {
        _ if is_adjustable && list.is_empty() == Some(true) => return None,
        Value::Null => &[][..],
        Value::List(items) => items,
        _ => return None,
    };
    let mut words: Vec<String> = Vec::new();
    for item in items {
        let follows_a_flag = words
            .last()
            .is_some_and(|it| it.starts_with('-') && !it.contains('='));
        let flag = item
            .start()
            .and_then(|it| it.split_once('='))
            .filter(|(flag, _)| flag.starts_with("--"));
        let text = item
            .to_text()
            .filter(|it| !is_adjustable || !it.is_empty() && !it.ends_with('='));
        words.push(match (text, flag) {
            (Some(text), _) => text,
            (None, Some((flag, _))) => format!("{flag}={UNKNOWN}"),
            (None, None) => follows_a_flag.then(|| UNKNOWN.to_owned())?,
        });
    }
    Some(words)
}

impl Rules<'_> {
    pub(super) fn check_exec(&mut self) {
        let (provider, nested) = (self.provider, self.provider.exec());
        let Some(exec) = nested.settings() else {
            return;
        };
        let owner = format!("the exec block of {provider}");
        let field = |key: &str| exec.get(key).or(provider.field("exec"));
        let is_adjustable = |key: &str| {
            (provider.field("exec")).is_some_and(Field::is_adjustable_as_a_whole)
                || provider.is_adjustable_as_a_whole
                || exec.get(key).is_some_and(|it| it.is_adjustable)
        };
        let problem = match exec.get("api_version").map(|it| it.value.text()) {
            Some(None) => None,
            Some(Some("")) if is_adjustable("api_version") => None,
            version => self.version_problem(version.flatten()),
        };
        if let Some((severity, problem)) = problem {
            let fix = format!("api_version = {}", quote(&ApiVersion::V1Beta1.full_name()));
            self.report(
                severity,
                Id::ApiVersion,
                field("api_version"),
                format!("{owner} {problem}"),
                [fix],
            );
        }
        if let Some(command) = exec.get("command").and_then(|it| it.value.text()) {
            self.check_command(command, &owner, field("command"));
        }
        if let Some(lists) = Arguments::all_of(exec, is_adjustable("args")) {
            self.check_arguments(&lists, &owner, field("args"));
            self.check_identity(&lists, field("args"));
        }
    }

    /// Older providers were built with a client-go that still takes v1alpha1.
    pub(super) fn version_problem(&self, version: Option<&str>) -> Option<(Severity, String)> {
        let first_to_refuse = match self.provider.kind {
            Kind::Kubernetes => [2, 13],
            Kind::Helm => [2, 6],
            Kind::Kubectl => [1, 15],
        };
        let problem = version_problem(version)?;
        let is_alpha = version == Some(&ApiVersion::V1Alpha1.full_name());
        Some(
            if is_alpha && self.versions.is_before(self.provider.kind, first_to_refuse) {
                (
                    Severity::Warning,
                    format!("{problem}; only the provider's old version still takes it"),
                )
            } else {
                (Severity::Error, problem)
            },
        )
    }

    pub(super) fn check_command(&mut self, command: &str, owner: &str, field: Option<&Field>) {
        if !command.is_empty() && program::is_bare(command) && !self.run.is_on_path(command) {
            let message = format!(
                "{owner} runs {:?}, which is not on PATH here",
                program::shown(command)
            );
            let fix = if command.trim().contains(' ') {
                "no shell splits command, so move all words but the first to args"
            } else {
                "see that it is installed where Terraform runs"
            };
            self.report(
                Severity::Warning,
                Id::CommandMissing,
                field,
                message,
                [note(fix)],
            );
        }
    }

    /// A fault is certain only if each list that the block may have has one.
    pub(super) fn check_arguments(
        &mut self,
        lists: &[Arguments],
        owner: &str,
        field: Option<&Field>,
    ) {
        let fault = |it: &Arguments| {
            let stanza = &it.inner.stanza;
            if let Some(finding) = Plugin::check_arguments(stanza, owner) {
                return Some(finding);
            }
            let (severity, error) = it
                .runs_kubecred()
                .then(|| refusal(self.run.cx.env, stanza))??;
            let why = error.message();
            let message = format!("{owner} has arguments that kubecred would refuse: {why}");
            Some(Finding::new(
                severity,
                Id::PluginFailed,
                message,
                [note(error.hint())],
            ))
        };
        let faults: Vec<_> = lists.iter().filter_map(fault).collect();
        let at_most = Severity::error_if(faults.len() == lists.len());
        if let Some(it) = faults.into_iter().next() {
            self.report(it.severity.max(at_most), it.id, field, it.message, it.fix);
        }
    }
}

/// What a variable could cure where Terraform runs is only a warning.
fn refusal(env: &Env, stanza: &Stanza) -> Option<(Severity, Error)> {
    let plugin = match Plugin::checked(stanza, |value| value != UNKNOWN) {
        Ok(plugin) => plugin,
        Err(error) => return Some((Severity::Error, error)),
    };
    let mut values = (stanza.args.iter()).chain(stanza.env.iter().map(|(_, value)| value));
    if values.any(|it| it.expose().ends_with(UNKNOWN)) {
        return None;
    }
    let error = plugin.call(&stanza.environment(env)).err()?;
    (error.kind() == ErrorKind::Usage)
        .then(|| (Severity::Warning, secrets::masked_error(stanza, &error)))
}
