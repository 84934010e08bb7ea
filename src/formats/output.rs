//! The only writer of stdout and stderr.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, Write};
use std::panic::PanicHookInfo;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Mutex;

use clap::ValueEnum;
use kubecred_core::text::one_line;
use kubecred_core::{Error, ErrorKind, Result};
use serde::Serialize;

/// How a command that reports prints its report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
}

pub(crate) fn print(text: &str) -> Result<()> {
    print_bytes(text.as_bytes())
}

pub(crate) fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        // A reader such as `head` has seen all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::unusable(
            format!("cannot write to stdout: {error}"),
            "check where the output goes",
        )),
        _ => Ok(()),
    }
}

/// One line of a report, which may hold text from elsewhere.
pub(crate) fn print_line(line: &str) -> Result<()> {
    print(&format!("{}\n", one_line(line)))
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value)
        .map_err(|error| Error::internal(format!("cannot write JSON: {error}")))?;
    print(&format!("{json}\n"))
}

/// For a command that writes its output into a folder.
pub(crate) fn cannot_write_in(folder: &Path, error: &io::Error) -> Error {
    let message = format!("cannot write in {}: {}", folder.display(), error.kind());
    Error::unusable(message, "name a folder that this user may write to")
}

/// One line on stderr, for `--verbose` and for remarks beside a command's result.
pub(crate) fn remark(line: fmt::Arguments<'_>) {
    to_stderr(&format!("kubecred: {}\n", one_line(&line.to_string())));
}

/// A remark that many contexts may give rise to.
pub(crate) fn remark_once(line: fmt::Arguments<'_>) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID
        .lock()
        .is_ok_and(|mut said| said.insert(line.to_string()))
    {
        remark(line);
    }
}

pub(crate) fn fail(error: &Error) -> ExitCode {
    to_stderr(&format!("kubecred: {error}\nhint: {}\n", error.hint()));
    error.kind().exit_code().into()
}

/// For a command that goes on after one of its parts fails.
#[derive(Default)]
pub(crate) struct Failures(Option<ExitCode>);

impl Failures {
    /// Prints an error at once.
    pub(crate) fn note<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome
            .inspect_err(|error| self.0 = self.0.or(Some(fail(error))))
            .ok()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// That of the first failure.
    pub(crate) fn exit_code(self) -> ExitCode {
        self.0.unwrap_or(ExitCode::SUCCESS)
    }
}

/// Keeps the contract of exit codes even for a fault. A panic's own words could hold a secret.
pub(crate) fn exit_on_panic(panic: &PanicHookInfo<'_>) {
    let place = panic
        .location()
        .map(ToString::to_string)
        .unwrap_or_default();
    fail(&Error::internal(format!("internal fault at {place}")));
    #[expect(clippy::exit, reason = "a panic in any thread must end the process")]
    std::process::exit(ErrorKind::Internal.exit_code().into());
}

/// In one write, so that the lines of parallel callers do not mix.
fn to_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Lines up the columns of `rows`, of which the first is the heading.
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows
        .into_iter()
        .map(|row| row.map(|cell| one_line(&cell)))
        .collect();
    let mut widths = [0; N];
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}"))
            .collect();
        cells.join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// A span of time in its two largest units, like `3h 20m`.
pub(crate) fn span(seconds: i64) -> String {
    let seconds = seconds.max(0);
    let (days, hours, minutes) = (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60);
    match seconds {
        86_400.. => format!("{days}d {hours}h"),
        3600.. => format!("{hours}h {minutes}m"),
        60.. => format!("{minutes}m {}s", seconds % 60),
        _ => format!("{seconds}s"),
    }
}

/// An enum's variant, as JSON writes it.
pub(crate) fn name_of(variant: impl Serialize) -> String {
    let json = serde_json::to_value(variant).unwrap_or_default();
    json.as_str().unwrap_or_default().to_owned()
}
