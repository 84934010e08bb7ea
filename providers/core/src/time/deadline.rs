use std::cell::Cell;
use std::rc::Rc;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::{Error, Result};

const FOR_MACHINES: Duration = Duration::from_secs(30);
const FOR_A_PERSON: Duration = Duration::from_mins(5);

/// The moment by which a run must have ended.
#[derive(Clone, Debug)]
pub struct Deadline {
    started: Instant,
    allowance: Duration,
    /// Time that people took, which is not held against machines.
    /// `None` where the user set one limit for everything.
    excused: Option<Rc<Cell<Duration>>>,
}

impl Deadline {
    /// One `timeout` for everything, or else seconds for machines and minutes for each person.
    pub fn new(timeout: Option<Duration>) -> Self {
        Self {
            started: Instant::now(),
            allowance: timeout.unwrap_or(FOR_MACHINES),
            excused: timeout.is_none().then(Rc::default),
        }
    }

    pub fn remaining(&self) -> Duration {
        let excused = self.excused.as_deref().map_or(Duration::ZERO, Cell::get);
        self.allowance
            .saturating_add(excused)
            .saturating_sub(self.started.elapsed())
    }

    /// This deadline, or `limit` from now if that is sooner.
    pub(crate) fn at_most(&self, limit: Duration) -> Self {
        let surplus = self.remaining().saturating_sub(limit);
        Self {
            allowance: self.allowance.saturating_sub(surplus),
            ..self.clone()
        }
    }

    /// Runs `wait` under the deadline that a person gets.
    pub(crate) fn for_a_person<T>(&self, wait: impl FnOnce(&Self) -> T) -> T {
        let Some(excused) = &self.excused else {
            return wait(self);
        };
        let deadline = Self::new(Some(FOR_A_PERSON));
        let outcome = wait(&deadline);
        excused.set(excused.get().saturating_add(deadline.started.elapsed()));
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
    fn a_person_gets_minutes_and_their_time_is_excused() {
        let deadline = Deadline::new(None).at_most(Duration::from_millis(200));
        let granted = deadline.for_a_person(|deadline| {
            thread::sleep(Duration::from_millis(250));
            deadline.remaining()
        });
        assert!(granted > Duration::from_mins(4));
        assert!(!deadline.remaining().is_zero());
    }

    #[test]
    fn a_timeout_binds_people_too() {
        let timeout = Duration::from_secs(2);
        assert!(Deadline::new(Some(timeout)).for_a_person(Deadline::remaining) <= timeout);
    }
}
