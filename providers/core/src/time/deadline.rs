use std::cell::Cell;
use std::rc::Rc;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::{Error, Result};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const INTERACTIVE_TIMEOUT: Duration = Duration::from_mins(5);

/// The moment by which a run must have ended.
#[derive(Clone, Debug)]
pub struct Deadline {
    started: Instant,
    timeout: Duration,
    /// The time spent waiting for a person, which extends the deadline. `None` if the user set one
    /// timeout for everything.
    extension: Option<Rc<Cell<Duration>>>,
}

impl Deadline {
    /// One `timeout` for everything, or else 30 seconds, plus up to 5 minutes for each wait for a
    /// person.
    pub fn new(timeout: Option<Duration>) -> Self {
        Self {
            started: Instant::now(),
            timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
            extension: timeout.is_none().then(Rc::default),
        }
    }

    pub fn remaining(&self) -> Duration {
        let extension = self.extension.as_deref().map_or(Duration::ZERO, Cell::get);
        self.timeout
            .saturating_add(extension)
            .saturating_sub(self.started.elapsed())
    }

    /// For the next step of a long job: 30 seconds from now, unless the user set one timeout for
    /// everything.
    pub(crate) fn restarted(&self) -> Self {
        match self.extension {
            Some(_) => Self::new(None),
            None => self.clone(),
        }
    }

    /// This deadline, or `limit` from now if that is sooner.
    pub(crate) fn at_most(&self, limit: Duration) -> Self {
        let surplus = self.remaining().saturating_sub(limit);
        Self {
            timeout: self.timeout.saturating_sub(surplus),
            ..self.clone()
        }
    }

    /// Runs `wait` with the longer timeout that applies while waiting for a person.
    pub(crate) fn for_a_person<T>(&self, wait: impl FnOnce(&Self) -> T) -> T {
        let Some(extension) = &self.extension else {
            return wait(self);
        };
        let deadline = Self::new(Some(INTERACTIVE_TIMEOUT));
        let outcome = wait(&deadline);
        extension.set(extension.get().saturating_add(deadline.started.elapsed()));
        outcome
    }

    pub(crate) fn pause(&self, span: Duration, awaited: &str) -> Result<()> {
        thread::sleep(span.min(self.remaining()));
        if self.remaining().is_zero() {
            return Err(timed_out(awaited));
        }
        Ok(())
    }

    /// Runs a call that may block for ever, and abandons it when time is up.
    pub(crate) fn run_blocking<T: Send + 'static>(
        &self,
        awaited: &str,
        call: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        spawn(move || drop(sender.send(call())))?;
        receiver
            .recv_timeout(self.remaining())
            .map_err(|_| timed_out(awaited))
    }
}

pub(crate) fn timed_out(awaited: &str) -> Error {
    Error::unavailable(
        format!("time ran out waiting for {awaited}"),
        "try again, or allow more time with --timeout",
    )
}

pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    thread::Builder::new()
        .spawn(work)
        .map(drop)
        .map_err(|error| Error::internal(format!("cannot start a thread: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_person_gets_minutes_and_their_time_extends_the_deadline() {
        let deadline = Deadline::new(None).at_most(Duration::from_millis(200));
        let granted = deadline.for_a_person(|deadline| {
            thread::sleep(Duration::from_millis(250));
            deadline.remaining()
        });
        assert!(granted > Duration::from_mins(4));
        assert!(!deadline.remaining().is_zero());
    }

    #[test]
    fn an_explicit_timeout_includes_a_persons_time() {
        let timeout = Duration::from_secs(2);
        assert!(Deadline::new(Some(timeout)).for_a_person(Deadline::remaining) <= timeout);
    }
}
