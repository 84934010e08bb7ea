//! A cluster Secret's `execProviderConfig`, as far as it can be judged without running it.

use serde_json::Value;

use super::argocd_secret::is_a_placeholder;
use crate::formats::exec_credential::{ApiVersion, version_problem};
use crate::formats::json::text_in;
use crate::formats::shell::note;
use crate::kubeconfig::{Stanza, program};
use crate::platforms::Plugin;
use crate::platforms::finding::{Finding, Id, Severity};

const OWNER: &str = "execProviderConfig";

pub(super) fn findings(exec: &Value) -> impl Iterator<Item = Finding> {
    let (command, stanza) = (text_in(exec, "command"), Stanza::read(exec));
    let findings = [
        version(text_in(exec, "apiVersion")),
        missing_command(command),
        Plugin::check_arguments(&stanza, OWNER).or_else(|| refused_arguments(command?, &stanza)),
    ];
    findings.into_iter().flatten()
}

fn version(version: Option<&str>) -> Option<Finding> {
    let problem = version_problem(version).filter(|_| !version.is_some_and(is_a_placeholder))?;
    let setting = format!("\"apiVersion\": \"{}\"", ApiVersion::V1Beta1.full_name());
    Some(Finding::error(
        Id::ApiVersion,
        format!("{OWNER} {problem}"),
        [note(format!("in {OWNER}:")), setting],
    ))
}

fn missing_command(command: Option<&str>) -> Option<Finding> {
    let Some(command) = command else {
        let setting = r#""command": "kubecred""#.to_owned();
        return Some(Finding::error(
            Id::CommandMissing,
            format!("{OWNER} names no command"),
            [note(format!("in {OWNER}:")), setting],
        ));
    };
    // A path in a pod has no space.
    (command.contains(char::is_whitespace) && !is_a_placeholder(command)).then(|| {
        Finding::error(
            Id::CommandMissing,
            format!(
                "the command in {OWNER} is a command line, but Argo CD uses no shell, and takes \
                 all of it for one program's name"
            ),
            [note(
                "keep only the program in command, and move the other words to the start of args, \
                 one to an item",
            )],
        )
    })
}

fn refused_arguments(command: &str, stanza: &Stanza) -> Option<Finding> {
    if !program::OWN_NAMES.contains(&&*program::name_of(command)) {
        return None;
    }
    let error = Plugin::checked(stanza, |value| !is_a_placeholder(value)).err()?;
    // A placeholder may stand for a flag.
    let is_certain = !stanza.args.iter().any(|it| is_a_placeholder(it.expose()));
    Some(Finding::new(
        Severity::error_if(is_certain),
        Id::PluginFailed,
        format!("{OWNER} has arguments that kubecred would refuse: {error}"),
        [note(error.hint())],
    ))
}
