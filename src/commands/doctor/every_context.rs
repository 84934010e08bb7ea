//! `--all`: many contexts at once.

use std::sync::{Mutex, PoisonError};
use std::thread;

use indicatif::{ProgressBar, ProgressStyle};
use kubecred_core::Prompt;

use super::check::Check;
use super::{Setup, context};
use crate::kubeconfig::KubeContext;

/// Most of the time goes to waiting, but each may also run a plugin as heavy as the AWS CLI.
const AT_ONCE: usize = 16;

pub(super) fn check(setup: &Setup, contexts: &[KubeContext]) -> Vec<Check> {
    // It draws only on a terminal.
    let bar = ProgressBar::new(contexts.len() as u64);
    if let Ok(style) = ProgressStyle::with_template("checking contexts {bar:30} {pos}/{len}") {
        bar.set_style(style);
    }
    bar.tick();

    let mut checks: Vec<_> = (contexts.iter())
        .map(|context| Check::of("context", &context.name))
        .collect();
    let queue = Mutex::new(contexts.iter().zip(&mut checks));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        while let Some((context, check)) = next() {
            context::check(&setup.context(Prompt::Never), context, check);
            bar.inc(1);
        }
    };
    thread::scope(|scope| {
        for _ in 1..contexts.len().min(AT_ONCE) {
            // With fewer threads it only takes longer.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    bar.finish_and_clear();
    checks
}
