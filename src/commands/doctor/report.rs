//! The report, for people, as JSON and as SARIF.

use std::fmt::Write;
use std::io::{self, IsTerminal};

use console::Style;
use kubecred_core::text::one_line;
use kubecred_core::{Clock, Env, Result, SystemClock};
use serde::Serialize;

use super::check::{Check, Step};
use super::{overview, sarif};
use crate::formats::output::{self, name_of};
use crate::platforms::finding::{Finding, Id, Severity};
use crate::storage::last_failure::LastFailure;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    Sarif,
}

#[derive(Clone, Copy)]
pub(super) struct Printer {
    format: Format,
    is_coloured: bool,
    /// With `--recursive`, the text shows only the root modules that have findings.
    is_recursive: bool,
    clock: SystemClock,
}

impl Printer {
    pub(super) fn new(env: &Env, format: Format, is_recursive: bool) -> Self {
        let is_unwanted =
            env.path("NO_COLOR").is_some() || env.raw("TERM").is_some_and(|it| it == "dumb");
        // Asking is also what turns escapes on in a Windows console.
        let is_possible = io::stdout().is_terminal() && (cfg!(unix) || console::colors_enabled());
        Self {
            format,
            is_coloured: is_possible && !is_unwanted,
            is_recursive,
            clock: *env.clock(),
        }
    }

    /// Prints a check's steps from now on, as they are made.
    pub(super) fn follow(self, check: &mut Check) {
        if self.format == Format::Text {
            let _ = output::print(&self.heading(check));
            check.live_printer = Some(self);
        }
    }

    /// If stdout is gone, `finish` says so.
    pub(super) fn step(self, step: &Step) {
        let _ = output::print(&self.step_line(step));
    }

    pub(super) fn finish(
        self,
        checks: &[Check],
        last_failure: Option<&LastFailure>,
        as_a_table: bool,
        silenced: usize,
    ) -> Result<()> {
        #[derive(Serialize)]
        struct Row<'a> {
            id: Id,
            severity: Severity,
            message: &'a str,
            fix: String,
            subject: &'a str,
            file: Option<String>,
            line: Option<usize>,
        }
        #[derive(Serialize)]
        struct Report<'a> {
            findings: Vec<Row<'a>>,
            checks: &'a [Check],
            last_failure: Option<&'a LastFailure>,
        }

        if self.format == Format::Sarif {
            return output::print_json(&sarif::log(checks));
        }
        if self.format == Format::Json {
            let rows = checks.iter().flat_map(|check| {
                worst_first(check).into_iter().map(|finding| Row {
                    id: finding.id,
                    severity: finding.severity,
                    message: &finding.message,
                    fix: finding.fix.join("\n"),
                    subject: &check.subject,
                    file: (check.location_of(finding)).map(|it| it.file.display().to_string()),
                    line: check.location_of(finding).map(|it| it.line),
                })
            });
            return output::print_json(&Report {
                findings: rows.collect(),
                checks,
                last_failure,
            });
        }
        let sections = as_a_table.then(|| overview::sections(checks));
        let in_full = sections.as_deref().unwrap_or(checks).iter();
        let is_a_root = |check: &&Check| self.is_recursive && check.kind == "terraform";
        let in_full = in_full.filter(|check| !is_a_root(check) || !check.findings.is_empty());
        let mut parts: Vec<_> = in_full.map(|check| self.check(check)).collect();
        parts.extend(last_failure.map(|failure| self.last_failure(failure)));
        parts.extend(as_a_table.then(|| overview::table(checks, self.clock.now())));
        let roots = match checks.iter().filter(is_a_root).count() {
            0 => String::new(),
            1 => "1 root module: ".to_owned(),
            count => format!("{count} root modules: "),
        };
        parts.push(roots + &tally(checks, silenced));
        output::print(&parts.join("\n"))
    }

    fn paint(self, style: Style, text: &str) -> String {
        (style.force_styling(self.is_coloured).apply_to(text)).to_string()
    }

    fn heading(self, check: &Check) -> String {
        self.paint(
            Style::new().bold(),
            &format!("{} {}", check.kind, check.subject),
        ) + "\n"
    }

    fn step_line(self, Step { name, detail }: &Step) -> String {
        format!(
            "  {} {detail}\n",
            self.paint(Style::new().dim(), &format!("{name:11}"))
        )
    }

    fn check(self, check: &Check) -> String {
        let mut text = String::new();
        if check.live_printer.is_none() {
            text += &self.heading(check);
            text.extend(check.steps.iter().map(|step| self.step_line(step)));
        }
        for finding in worst_first(check) {
            let colour = match finding.severity {
                Severity::Error => Style::new().red(),
                Severity::Warning => Style::new().yellow(),
                Severity::Info => Style::new().cyan(),
            };
            let label = format!("{}[{}]", name_of(finding.severity), name_of(finding.id));
            let _ = writeln!(
                text,
                "\n{}: {}",
                self.paint(colour.bold(), &label),
                finding.message
            );
            if let Some(at) = &finding.location {
                let place = one_line(&format!("at {}:{}", at.file.display(), at.line));
                let _ = writeln!(text, "  {}", self.paint(Style::new().dim(), &place));
            }
            text.extend(finding.fix.iter().map(|line| format!("    {line}\n")));
        }
        text
    }

    fn last_failure(self, failure: &LastFailure) -> String {
        let age = output::span((self.clock.now() - failure.at).num_seconds());
        format!(
            "{} {age} ago, `kubecred {}` exited {}\n  {}\n  hint: {}\n",
            self.paint(Style::new().bold(), "last failure"),
            one_line(&failure.command),
            failure.exit_code,
            one_line(&failure.message),
            one_line(&failure.hint),
        )
    }
}

fn worst_first(check: &Check) -> Vec<&Finding> {
    let mut findings: Vec<_> = check.findings.iter().collect();
    findings.sort_by_key(|finding| finding.severity);
    findings
}

fn tally(checks: &[Check], silenced: usize) -> String {
    let findings = || checks.iter().flat_map(|check| &check.findings);
    let [errors, warnings] = [Severity::Error, Severity::Warning].map(|severity| {
        match findings().filter(|it| it.severity == severity).count() {
            0 => format!("no {}s", name_of(severity)),
            1 => format!("1 {}", name_of(severity)),
            count => format!("{count} {}s", name_of(severity)),
        }
    });
    match silenced {
        0 => format!("{errors}, {warnings}\n"),
        _ => format!("{errors}, {warnings}, {silenced} ignored\n"),
    }
}
