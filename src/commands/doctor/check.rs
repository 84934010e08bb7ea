//! What was seen of one context or file: its steps and its findings.

use std::fmt::Display;

use kubecred_core::text::{one_line, printable};
use serde::Serialize;

use super::report::Printer;

/// Scripts match on these names, so none may change. Each has a section in docs/troubleshooting.md.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Id {
    #[serde(rename = "aks-server-id")]
    AksAudience,
    Anonymous,
    ApiVersion,
    CaMismatch,
    CertificateInvalid,
    ClockSkew,
    CommandMissing,
    ConsulHost,
    ConsulReviewer,
    Convertible,
    EksClusterName,
    EksProfileShadowed,
    ExecShadowed,
    Forbidden,
    KubeconfigInvalid,
    PluginBlocked,
    PluginFailed,
    RancherProxyToken,
    RancherTokenDead,
    ServerUnreachable,
    SettingInvalid,
    TerraformStaticToken,
    TerraformUnconfigured,
    TlsUnverified,
    TokenRejected,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Severity {
    /// The request would fail, or arrive as someone else.
    Error,
    Warning,
    Info,
}

impl Severity {
    pub(super) fn error_if(condition: bool) -> Self {
        if condition {
            Self::Error
        } else {
            Self::Warning
        }
    }
}

/// The lines of a fix: commands or configuration, and prose only as a [`note`].
pub(super) type Fix = Vec<String>;

#[derive(Serialize)]
pub(super) struct Finding {
    pub(super) id: Id,
    pub(super) severity: Severity,
    pub(super) message: String,
    pub(super) fix: String,
    pub(super) subject: String,
}

#[derive(Serialize)]
pub(super) struct Step {
    pub(super) name: &'static str,
    pub(super) detail: String,
}

/// All text is made safe for a terminal on its way in.
#[derive(Serialize)]
pub(super) struct Check {
    pub(super) kind: &'static str,
    pub(super) subject: String,
    /// Who the server says that the request came from.
    pub(super) user: Option<String>,
    pub(super) steps: Vec<Step>,
    #[serde(skip)]
    pub(super) findings: Vec<Finding>,
    /// Prints each step as it is made, so that a slow one is no silent wait.
    #[serde(skip)]
    pub(super) follower: Option<Printer>,
}

impl Check {
    pub(super) fn of(kind: &'static str, subject: &str) -> Self {
        Self {
            kind,
            subject: one_line(subject),
            user: None,
            steps: Vec::new(),
            findings: Vec::new(),
            follower: None,
        }
    }

    pub(super) fn step(&mut self, name: &'static str, detail: impl Display) {
        let detail = one_line(&detail.to_string());
        let step = Step { name, detail };
        if let Some(printer) = self.follower {
            printer.step(&step);
        }
        self.steps.push(step);
    }

    pub(super) fn find(
        &mut self,
        severity: Severity,
        id: Id,
        message: impl Display,
        fix: impl IntoIterator<Item = String>,
    ) {
        let fix: Vec<_> = fix.into_iter().map(|line| printable(&line)).collect();
        self.findings.push(Finding {
            id,
            severity,
            message: one_line(&message.to_string()),
            fix: fix.join("\n"),
            subject: self.subject.clone(),
        });
    }

    pub(super) fn error(
        &mut self,
        id: Id,
        message: impl Display,
        fix: impl IntoIterator<Item = String>,
    ) {
        self.find(Severity::Error, id, message, fix);
    }

    pub(super) fn warn(
        &mut self,
        id: Id,
        message: impl Display,
        fix: impl IntoIterator<Item = String>,
    ) {
        self.find(Severity::Warning, id, message, fix);
    }

    /// Makes a warning of what looked like an error, once the request has gone through.
    pub(super) fn soften(&mut self, id: Id) {
        for finding in self.findings.iter_mut().filter(|finding| finding.id == id) {
            finding.severity = Severity::Warning;
        }
    }

    pub(super) fn has(&self, id: Id) -> bool {
        self.findings.iter().any(|finding| finding.id == id)
    }

    pub(super) fn has_error(&self) -> bool {
        (self.findings.iter()).any(|finding| finding.severity == Severity::Error)
    }
}
