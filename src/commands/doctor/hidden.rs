//! A context that gets another file's user or cluster, because the two have the same name.

use kubecred_core::Shell;

use super::check::Check;
use crate::formats::shell::note;
use crate::kubeconfig::{Hidden, Kind};
use crate::platforms::finding::{Id, Severity};

/// Takes the place of the findings that the wrong entry explains, whose fixes would change it.
pub(super) fn report(hidden: &Hidden, check: &mut Check) {
    if !hidden.is_a_collision && !check.has_error() {
        return check.step("merge", hidden);
    }
    let findings = &mut check.findings;
    let is_explained = |id| hidden.is_a_collision && explains(hidden.kind, id);
    let explained: Vec<_> = findings.extract_if(.., |it| is_explained(it.id)).collect();
    let is_an_error = explained.iter().any(|it| it.severity == Severity::Error);
    for finding in explained {
        check.step("result", finding.message);
    }
    let mut fix = vec![note(hidden.hint())];
    if hidden.works_alone {
        fix.extend([
            note("until then, this uses that file alone, with its own users and its current context:"),
            Shell::NATIVE.export("KUBECONFIG", &hidden.file.to_string_lossy()),
        ]);
    }
    check.find(
        Severity::error_if(is_an_error),
        Id::EntryHidden,
        hidden,
        fix,
    );
}

fn explains(kind: Kind, id: Id) -> bool {
    let is_about_the_server = matches!(
        id,
        Id::CaMismatch | Id::CertificateInvalid | Id::ServerUnreachable | Id::TlsUnverified
    );
    let is_about_the_plugin = matches!(
        id,
        Id::ApiVersion
            | Id::CommandMissing
            | Id::ExecShadowed
            | Id::PluginBlocked
            | Id::PluginFailed
    );
    match kind {
        _ if matches!(id, Id::ClockSkew | Id::EntryHidden) => false,
        // The context that is checked is whole. It is the other one that cannot be chosen.
        Kind::Context => false,
        Kind::Cluster => !is_about_the_plugin,
        Kind::User => !is_about_the_server,
    }
}
