//! What `--all` shows a person: each cause once, and a row for each context.

use std::collections::HashMap;

use kubecred_core::Timestamp;
use kubecred_core::text::some_of;

use super::check::Check;
use crate::formats::output::{self, name_of};
use crate::formats::shell::note;
use crate::platforms::finding::{Finding, Id, Severity};

/// Of the contexts that share a cause, the heading names this many. The table has them all.
const MOST_NAMES: usize = 20;
/// Where their fixes differ, this many are printed.
const MOST_FIXES: usize = 3;

/// Equal for findings that have one cause.
#[derive(PartialEq, Eq, Hash)]
struct Cause {
    id: Id,
    is_an_error: bool,
    /// With `SERVER` for the context's own server, and empty where the id says it all.
    message: String,
}

impl Cause {
    fn of(check: &Check, finding: &Finding) -> Self {
        let message = match (finding.id, &check.host) {
            // Each server gives a slightly different figure.
            (Id::ClockSkew, _) => String::new(),
            (_, Some(host)) => finding.message.replace(&format!("://{host}"), "://SERVER"),
            (_, None) => finding.message.clone(),
        };
        Self {
            id: finding.id,
            is_an_error: finding.severity == Severity::Error,
            message,
        }
    }
}

/// A section for each cause that contexts share, and then one for each context that has another.
pub(super) fn sections(checks: &[Check]) -> Vec<Check> {
    let is_a_problem = |finding: &&Finding| finding.severity != Severity::Info;
    let problems = || {
        let of_each = checks.iter().map(|it| {
            it.findings
                .iter()
                .filter(is_a_problem)
                .map(move |f| (it, f))
        });
        of_each.flatten()
    };
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    for (check, finding) in problems() {
        groups
            .entry(Cause::of(check, finding))
            .or_default()
            .push((check, finding));
    }
    groups.retain(|_, members| members.len() > 1);

    let own = checks.iter().filter_map(|check| {
        let mut check = check.clone();
        let mut findings = std::mem::take(&mut check.findings);
        findings.retain(|it| !groups.contains_key(&Cause::of(&check, it)));
        let has_a_problem = findings.iter().any(|it| is_a_problem(&it));
        has_a_problem.then_some(Check { findings, ..check })
    });
    let own: Vec<_> = own.collect();
    let shared = problems().filter_map(|(check, finding)| {
        let (cause, members) = groups.remove_entry(&Cause::of(check, finding))?;
        Some(shared_section(cause, finding, &members))
    });
    shared.chain(own).collect()
}

fn shared_section(cause: Cause, first: &Finding, members: &[(&Check, &Finding)]) -> Check {
    let names: Vec<_> = members.iter().map(|(check, _)| &check.subject).collect();
    let (mut finding, mut fixes) = (first.clone(), 1);
    for (_, other) in members {
        let new_lines: Vec<_> = (other.fix.iter().filter(|it| !finding.fix.contains(it)))
            .cloned()
            .collect();
        fixes += usize::from(!new_lines.is_empty());
        if fixes > MOST_FIXES {
            finding.fix.push(note(
                "and so on; `kubecred doctor --context NAME` prints the fix for each",
            ));
            break;
        }
        finding.fix.extend(new_lines);
    }
    if !cause.message.is_empty() && members.iter().any(|(_, it)| it.message != first.message) {
        finding.message = cause.message;
    }
    let mut section = Check::of("contexts", &some_of(&names, MOST_NAMES));
    section.findings.push(finding);
    section
}

pub(super) fn table(checks: &[Check], now: Timestamp) -> String {
    let rows = checks.iter().map(|check| {
        let mut findings: Vec<_> = check
            .findings
            .iter()
            .map(|it| (it.severity, it.id))
            .collect();
        findings.sort_by_key(|(severity, _)| *severity);
        let worst = findings.first().map(|(severity, _)| *severity);
        let ids: Vec<_> = findings.iter().map(|(_, id)| name_of(id)).collect();
        [
            check.subject.clone(),
            worst
                .filter(|it| *it != Severity::Info)
                .map_or("ok".to_owned(), name_of),
            check.user.clone().unwrap_or("-".to_owned()),
            match check.expires_at.map(|end| (end - now).num_seconds()) {
                None => "-".to_owned(),
                Some(left @ 1..) => output::span(left),
                Some(_) => "expired".to_owned(),
            },
            ids.join(", "),
        ]
    });
    let heading = ["CONTEXT", "RESULT", "USER", "TIME LEFT", "FINDINGS"].map(str::to_owned);
    output::table([heading].into_iter().chain(rows))
}
