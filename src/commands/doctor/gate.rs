//! Which findings count, and which of them fail the run.

use std::collections::HashMap;
use std::path::PathBuf;

use kubecred_core::Context;

use super::check::Check;
use crate::formats::location::Location;
use crate::formats::output::name_of;
use crate::formats::terraform;
use crate::platforms::finding::{Id, Severity};

const MARKER: &str = "kubecred:ignore";
const COMMENT_SIGNS: [&str; 3] = ["#", "//", "/*"];

#[derive(clap::Args)]
pub(super) struct Gate {
    /// Exit 1 if a finding is at least this severe
    #[arg(long, value_name = "SEVERITY", default_value = "error")]
    fail_on: Threshold,

    /// Leave out the findings with this id, such as command-missing; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    #[arg(hide_possible_values = true)]
    ignore: Vec<Id>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Threshold {
    Error,
    Warning,
}

impl Gate {
    /// Removes the findings that a flag or a comment silences, and returns their number.
    pub(super) fn silence(&self, cx: &Context, checks: &mut [Check]) -> usize {
        let mut files: HashMap<PathBuf, Comments> = HashMap::new();
        let mut silenced = 0;
        for check in checks {
            check.findings.retain(|finding| {
                let by_a_comment = |location: &Location| {
                    let comments = files.entry(location.file.clone());
                    let comments = comments.or_insert_with(|| Comments::read(cx, location));
                    comments.silence(finding.id, location)
                };
                let location = finding.location.as_ref().or(check.location.as_ref());
                let is_silenced =
                    self.ignore.contains(&finding.id) || location.is_some_and(by_a_comment);
                silenced += usize::from(is_silenced);
                !is_silenced
            });
        }
        silenced
    }

    pub(super) fn fails(&self, checks: &[Check]) -> bool {
        let mut findings = checks.iter().flat_map(|check| &check.findings);
        findings.any(|finding| match self.fail_on {
            Threshold::Error => finding.severity == Severity::Error,
            Threshold::Warning => finding.severity != Severity::Info,
        })
    }
}

/// The ids in a file's `# kubecred:ignore ID` comments, by the line that each comment applies to:
/// its own if that has code, and else the next line that is not a comment.
#[derive(Default)]
struct Comments(HashMap<usize, Vec<String>>);

impl Comments {
    fn read(cx: &Context, Location { file, .. }: &Location) -> Self {
        // A pipe has been read to its end already.
        let text = (file.is_file())
            .then(|| terraform::read_text(cx, file).ok())
            .flatten();
        text.as_deref().map(Self::of).unwrap_or_default()
    }

    fn of(text: &str) -> Self {
        let (mut by_line, mut pending) = (HashMap::new(), Vec::new());
        for (number, line) in (1..).zip(text.lines()) {
            pending.extend(ids_in(line).map(str::to_owned));
            let is_comment = |sign: &&str| line.trim_start().starts_with(sign);
            if !pending.is_empty() && !COMMENT_SIGNS.iter().any(is_comment) {
                by_line.insert(number, std::mem::take(&mut pending));
            }
        }
        Self(by_line)
    }

    fn silence(&self, id: Id, location: &Location) -> bool {
        let mut ids = [location.line, location.block_line]
            .into_iter()
            .filter_map(|line| self.0.get(&line));
        ids.any(|ids| ids.contains(&name_of(id)))
    }
}

/// The ids after the marker, which have commas between them. A reason may follow.
fn ids_in(line: &str) -> impl Iterator<Item = &str> {
    let starts_a_comment =
        |before: &str| (COMMENT_SIGNS.iter()).any(|sign| before.trim_end().ends_with(sign));
    let rest = (line.split_once(MARKER)).filter(|(before, _)| starts_a_comment(before));
    let mut words = rest.unwrap_or_default().1.split_whitespace();
    let mut has_more = true;
    std::iter::from_fn(move || {
        let word = words.next().filter(|_| has_more)?;
        has_more = word.ends_with(',');
        Some(word)
    })
    .flat_map(|word| word.trim_end_matches([':', '*', '/']).split(','))
}
