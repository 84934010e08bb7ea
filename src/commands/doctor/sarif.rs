//! The report as SARIF 2.1.0, which code scanning services turn into comments on a pull request.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::check::Check;
use crate::formats::location::Location;
use crate::formats::output::name_of;
use crate::platforms::finding::{Finding, Severity};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub(super) fn log(checks: &[Check]) -> Value {
    let findings = || {
        (checks.iter()).flat_map(|check| check.findings.iter().map(move |finding| (check, finding)))
    };
    let ids: BTreeSet<_> = findings().map(|(_, it)| name_of(it.id)).collect();
    let rules: Vec<_> = ids.iter().map(|id| rule(id)).collect();
    let results: Vec<_> = findings().map(|(check, it)| result(check, it)).collect();
    let driver = json!({"name": "kubecred", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    })
}

fn rule(id: &str) -> Value {
    json!({
        "id": id,
        "shortDescription": {"text": format!("kubecred doctor: {id}")},
        "help": {"text": format!("See `{id}` in kubecred's docs/troubleshooting.md.")},
    })
}

fn result(check: &Check, finding: &Finding) -> Value {
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "note",
    };
    let text = format!("{}\n\n{}", finding.message, finding.fix.join("\n"));
    let locations = Vec::from_iter(check.location_of(finding).map(location));
    json!({
        "ruleId": name_of(finding.id),
        "level": level,
        "message": {"text": text},
        "locations": locations,
        "properties": {"kind": check.kind, "subject": check.subject},
    })
}

fn location(Location { file, line, .. }: &Location) -> Value {
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri(file)},
        "region": {"startLine": line},
    }})
}

/// Relative to the working directory where possible, as services match it against the repository.
fn uri(file: &Path) -> String {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let file = real(file);
    let file = file.strip_prefix(real(Path::new("."))).unwrap_or(&file);
    let parts = file.components().filter_map(|part| {
        let text = part.as_os_str().to_string_lossy();
        match part {
            Component::RootDir => None,
            Component::Prefix(_) => Some(text.trim_start_matches(r"\\?\").to_owned()),
            _ => Some(utf8_percent_encode(&text, RESERVED).to_string()),
        }
    });
    let scheme = if file.has_root() { "file:///" } else { "" };
    format!("{scheme}{}", parts.collect::<Vec<_>>().join("/"))
}
