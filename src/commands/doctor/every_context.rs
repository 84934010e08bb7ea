//! `--all`: many contexts at once.

use std::sync::{Mutex, PoisonError};
use std::thread;

use indicatif::{ProgressBar, ProgressStyle};
use kubecred_core::Prompt;

use super::check::Check;
use super::subject::Subject;
use super::{Setup, context};

/// Most of the time goes to waiting, but each may also run a plugin as heavy as the AWS CLI.
const AT_ONCE: usize = 16;

pub(super) fn check(setup: &Setup, subjects: &[Subject]) -> Vec<Check> {
    // It draws only on a terminal.
    let bar = ProgressBar::new(subjects.len() as u64);
    if let Ok(style) = ProgressStyle::with_template("checking contexts {bar:30} {pos}/{len}") {
        bar.set_style(style);
    }
    bar.tick();

    let mut checks: Vec<_> = (subjects.iter())
        .map(|subject| Check::of("context", &subject.context.name))
        .collect();
    let queue = Mutex::new(subjects.iter().zip(&mut checks));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        while let Some((subject, check)) = next() {
            context::check(&setup.context(Prompt::Never), subject, check);
            bar.inc(1);
        }
    };
    thread::scope(|scope| {
        for _ in 1..subjects.len().min(AT_ONCE) {
            // With fewer threads it only takes longer.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    bar.finish_and_clear();
    checks
}
