//! What was seen of one context or file: its steps and its findings.

use std::fmt::Display;

use kubecred_core::Timestamp;
use kubecred_core::text::{one_line, printable};
use serde::Serialize;

use super::report::Printer;
use crate::formats::location::Location;
use crate::formats::shell::example;
use crate::platforms::finding::{Finding, Id, Severity};

#[derive(Clone, Serialize)]
pub(super) struct Step {
    pub(super) name: &'static str,
    pub(super) detail: String,
}

/// All text is made safe for a terminal on its way in.
#[derive(Clone, Serialize)]
pub(super) struct Check {
    pub(super) kind: &'static str,
    pub(super) subject: String,
    /// Who the server says that the request came from.
    pub(super) user: Option<String>,
    /// When the credential that was checked expires.
    pub(super) expires_at: Option<Timestamp>,
    pub(super) steps: Vec<Step>,
    #[serde(skip)]
    pub(super) findings: Vec<Finding>,
    /// The server's host and port.
    #[serde(skip)]
    pub(super) host: Option<String>,
    /// Where the subject starts.
    #[serde(skip)]
    pub(super) location: Option<Location>,
    #[serde(skip)]
    pub(super) offers_convert: bool,
    /// Prints each step as it is made, so that a slow one is no silent wait.
    #[serde(skip)]
    pub(super) live_printer: Option<Printer>,
}

impl Check {
    pub(super) fn of(kind: &'static str, subject: &str) -> Self {
        Self {
            kind,
            subject: one_line(subject),
            user: None,
            expires_at: None,
            steps: Vec::new(),
            findings: Vec::new(),
            host: None,
            location: None,
            offers_convert: false,
            live_printer: None,
        }
    }

    pub(super) fn step(&mut self, name: &'static str, detail: impl Display) {
        let detail = one_line(&detail.to_string());
        let step = Step { name, detail };
        if let Some(printer) = self.live_printer {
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
        self.add([Finding::new(severity, id, message, fix)]);
    }

    pub(super) fn add(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings
            .extend(findings.into_iter().map(|finding| Finding {
                message: one_line(&finding.message),
                fix: finding.fix.iter().map(|line| safe_to_paste(line)).collect(),
                ..finding
            }));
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

    /// Notes that a fix names this `convert` command, so that it is offered only once.
    pub(super) fn offer(&mut self, convert: Option<String>) -> Option<String> {
        self.offers_convert |= convert.is_some();
        convert
    }

    /// Makes a warning of what looked like an error, once the request has gone through.
    pub(super) fn soften(&mut self, is_it: impl Fn(Id) -> bool) {
        for finding in self.findings.iter_mut().filter(|finding| is_it(finding.id)) {
            finding.severity = Severity::Warning;
        }
    }

    pub(super) fn location_of<'a>(&'a self, finding: &'a Finding) -> Option<&'a Location> {
        finding.location.as_ref().or(self.location.as_ref())
    }

    pub(super) fn has(&self, is_it: impl Fn(Id) -> bool) -> bool {
        self.findings.iter().any(|finding| is_it(finding.id))
    }

    pub(super) fn has_error(&self) -> bool {
        (self.findings.iter()).any(|finding| finding.severity == Severity::Error)
    }
}

/// With a space in place of a control character, a command would name something else.
fn safe_to_paste(line: &str) -> String {
    let shown = printable(line);
    if shown == line || shown.starts_with('#') {
        return shown;
    }
    example(format!(
        "{shown}  # a space here stands for a control character"
    ))
}
