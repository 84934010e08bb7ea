//! What `discover` prints, and its exit code.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use kubecred_core::Result;
use kubecred_core::discovery::Failure;
use kubecred_core::text::some_of;
use serde_json::{Value, json};

use super::plan::{Action, Plan, Row};
use crate::formats::output::{self, Format, name_of, remark};
use crate::kubeconfig::describe_backup;

pub(super) struct Saved {
    pub(super) path: PathBuf,
    /// `None` for a file that is new.
    pub(super) backup: Option<PathBuf>,
}

pub(super) struct Report<'a> {
    pub(super) provider: &'a str,
    pub(super) plan: &'a Plan,
    pub(super) failures: &'a [Failure],
    pub(super) saved: &'a [Saved],
}

impl Report<'_> {
    pub(super) fn print(&self, format: Format) -> Result<ExitCode> {
        match format {
            Format::Json => output::print_json(&self.json())?,
            Format::Text => {
                output::print(&self.table())?;
                (self.summary().iter()).try_for_each(|line| output::print_line(line))?;
                print_failures(self.failures);
            }
        }
        Ok(self.exit_code())
    }

    /// A denial is normal. Of other failures, one that may pass comes first: a script can retry it.
    fn exit_code(&self) -> ExitCode {
        let faults = self.failures.iter().filter(|it| !it.is_a_denial());
        let codes = faults.map(|it| it.error.kind().exit_code());
        codes.max().unwrap_or(0).into()
    }

    fn json(&self) -> Value {
        let cluster = |row: &Row| {
            json!({
                "provider": self.provider,
                "name": row.place.name,
                "account": row.place.account.id,
                "account_name": row.place.account.name,
                "location": Some(&row.place.location).filter(|it| !it.is_empty()),
                "server": row.server,
                "context": row.context,
                "action": row.action,
                "reason": row.reason,
            })
        };
        let failure = |it: &Failure| {
            let scope = [&it.subject].into_iter().chain(&it.location);
            json!({
                "scope": scope.cloned().collect::<Vec<_>>().join(" in "),
                "message": it.error.to_string(),
                "denied": it.is_a_denial(),
            })
        };
        json!({
            "clusters": self.plan.rows.iter().map(cluster).collect::<Value>(),
            "failures": self.failures.iter().map(failure).collect::<Value>(),
        })
    }

    fn table(&self) -> String {
        if self.plan.rows.is_empty() {
            return String::new();
        }
        let or_dash = |text: &str| if text.is_empty() { "-" } else { text }.to_owned();
        let row = |row: &Row| {
            let reason = row.reason.iter().map(|reason| format!(": {reason}"));
            [
                or_dash(row.context.as_deref().unwrap_or_default()),
                row.place.name.clone(),
                row.place.account.name.clone(),
                or_dash(&row.place.location),
                [name_of(row.action)].into_iter().chain(reason).collect(),
            ]
        };
        let heading = ["CONTEXT", "CLUSTER", "ACCOUNT", "LOCATION", "ACTION"].map(str::to_owned);
        output::table([heading].into_iter().chain(self.plan.rows.iter().map(row))) + "\n"
    }

    fn summary(&self) -> Vec<String> {
        let Plan {
            rows,
            changes,
            stale,
            lost_current,
        } = self.plan;
        let mut lines: Vec<_> = (self.saved.iter())
            .map(|Saved { path, backup }| match backup {
                Some(backup) => format!(
                    "wrote {}; its backup is {}",
                    path.display(),
                    describe_backup(backup)
                ),
                None => format!("wrote {}", path.display()),
            })
            .collect();
        let new_current = changes.iter().find_map(|it| it.current_context.as_ref());
        if !self.saved.is_empty() {
            lines.extend(new_current.map(|name| format!("the current context is now {name}")));
            lines.extend(lost_current.iter().map(|name| {
                format!(
                    "{name} was the current context; choose one with `kubectl config use-context`"
                )
            }));
        } else if self.plan.changes_something() {
            lines.push("nothing was changed; add --write to write these contexts".to_owned());
        } else if rows.iter().any(|row| row.action == Action::Keep) {
            lines.push("the kubeconfig is up to date".to_owned());
        } else if rows.is_empty() {
            let elsewhere = if self.failures.is_empty() {
                ""
            } else {
                " where the search was possible"
            };
            lines.push(format!("no cluster was found{elsewhere}"));
        }
        let mut caveats: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (caveat, context) in rows
            .iter()
            .filter_map(|it| it.caveat.zip(it.context.as_ref()))
        {
            caveats.entry(caveat).or_default().push(context);
        }
        lines.extend((caveats.iter()).map(|(caveat, contexts)| {
            format!("these contexts {caveat}: {}", some_of(contexts, 5))
        }));
        if !stale.is_empty() {
            lines.push(format!(
                "these contexts' clusters are gone, and --write --prune removes them: {}",
                some_of(stale, 10)
            ));
        }
        lines
    }
}

/// A policy can deny a dozen regions in each of fifty accounts, which must not take 600 lines.
/// So failures of one kind share a line if they are in the same locations.
fn print_failures(failures: &[Failure]) {
    let mut by_subject: BTreeMap<_, Vec<&Failure>> = BTreeMap::new();
    for failure in failures {
        let fault = (!failure.is_a_denial()).then(|| failure.error.kind().exit_code());
        let key = (fault, &failure.subject);
        by_subject.entry(key).or_default().push(failure);
    }
    let mut groups = BTreeMap::new();
    for ((fault, subject), failures) in by_subject {
        let locations: Vec<_> = failures.iter().flat_map(|it| &it.location).collect();
        let Some(first) = failures.first() else {
            continue;
        };
        // Without a location in common, only the hint shows that two have the same cause.
        let key = (fault, locations, first.error.hint());
        let (_, subjects) = groups.entry(key).or_insert((&first.error, Vec::new()));
        subjects.push(subject);
    }
    for ((fault, locations, _), (error, subjects)) in groups {
        let is_denied = fault.is_none();
        // What may pass is named in full, so that it can be searched again.
        let shown = if is_denied { 3 } else { 20 };
        let mut scope = some_of(&subjects, shown);
        if !locations.is_empty() {
            scope = format!("{scope} in {}", some_of(&locations, shown));
        }
        if is_denied {
            remark(format_args!("denied: {scope}: {error}"));
        } else {
            output::fail(&error.clone().about(&format!("could not search {scope}")));
        }
    }
}
