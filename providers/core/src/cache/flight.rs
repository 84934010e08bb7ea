//! Single flight: of the parallel callers for one key, one works while the others wait.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::rejection::within;
use super::{Caller, Key, Lock, Part, Renewal, Store};
use crate::time::deadline::timed_out;
use crate::{Cause, Context, Deadline, Error, ErrorKind, Person, Result, Timestamp, after};

const LONGEST_POLL: Duration = Duration::from_millis(50);
/// Long enough for a prompt on the same terminal to be answered undisturbed.
const EXPLAIN_WAIT_AFTER: Duration = Duration::from_secs(20);
/// How long an error that parallel callers shared is also given to callers that start later.
const LATE_CALLER_WINDOW: TimeDelta = TimeDelta::seconds(2);

impl Context<'_> {
    /// Runs `work` while holding the lock for `key`, and stores nothing.
    ///
    /// Each caller runs `work` in turn, so it must first check whether an earlier caller has
    /// done the job. If the service refuses or is unavailable, the callers that were waiting get
    /// the same error without trying; see also [`Error::with_cooldown`].
    ///
    /// The lock is the cache's, so there is none under `--no-cache` or for an incomplete key. For
    /// something that must never happen twice, use [`Self::lock_file`].
    pub fn single_flight<T>(
        &self,
        key: &Key,
        work: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        // An incomplete key stands for several identities, which must not share a failure.
        let Some(store) = self.cache.store.filter(|_| key.is_complete) else {
            return work(self);
        };
        let flight = Flight::new(self, store, key);
        let ControlFlow::Continue(_lock) = flight.wait_for_lock(|| None::<Infallible>)?;
        flight.check_shared_failure()?;
        work(&flight.inner_context())
            .inspect(|_| flight.clear_failure())
            .inspect_err(|error| _ = flight.share_failure(error))
    }

    /// Keeps calls for `key` from sending a refused password again during `span`: kubectl runs a
    /// failing plugin five times, which can lock an account. The hint says whether that worked.
    pub fn hold_back_password(&self, key: &Key, refusal: Error, span: Duration) -> Error {
        let (hint, seconds) = (refusal.hint(), span.as_secs());
        let held_back = refusal.clone().with_cooldown(span).with_hint(format!(
            "{hint}. Without --refresh, this password is not tried again for {seconds} seconds"
        ));
        let store = self.cache.store.filter(|_| key.is_complete);
        if store.is_some_and(|store| Flight::new(self, store, key).share_failure(&held_back)) {
            return held_back;
        }
        refusal.with_hint(format!(
            "{hint}. Without a writable cache and data directory, every call tries this password \
             again, which can lock the account"
        ))
    }
}

/// One process's call for one key.
pub(super) struct Flight<'a> {
    pub(super) cx: &'a Context<'a>,
    pub(super) store: &'a dyn Store,
    pub(super) key: &'a Key,
    pub(super) started_at: Timestamp,
}

/// The last error for a key, stored so that parallel callers do not repeat it one by one.
#[derive(Serialize, Deserialize)]
struct Failure {
    error: Error,
    at: Timestamp,
    /// Another caller was waiting for it. A lone caller that comes back gets a new attempt.
    had_waiters: bool,
}

impl<'a> Flight<'a> {
    pub(super) fn new(cx: &'a Context<'a>, store: &'a dyn Store, key: &'a Key) -> Self {
        Self {
            cx,
            store,
            key,
            started_at: cx.now(),
        }
    }

    /// Waits until this process has the lock, or until `ready` gives a value.
    /// A store that cannot lock continues without one.
    pub(super) fn wait_for_lock<T>(
        &self,
        ready: impl Fn() -> Option<T>,
    ) -> Result<ControlFlow<T, Option<Lock>>> {
        let deadline = &self.cx.deadline;
        if self.key.renewal != Renewal::AsksAPerson {
            return self.poll(deadline, None, &ready);
        }
        match self.cx.person() {
            None if !self.cx.has_a_browser() => self.poll(deadline, None, &ready),
            person => deadline.for_a_person(|deadline| self.poll(deadline, person, &ready)),
        }
    }

    fn poll<T>(
        &self,
        deadline: &Deadline,
        mut to_tell: Option<Person>,
        ready: &impl Fn() -> Option<T>,
    ) -> Result<ControlFlow<T, Option<Lock>>> {
        let started = Instant::now();
        let mut first_look = true;
        let mut lock_id = self.key.id.clone();
        loop {
            match self.store.try_lock(&lock_id) {
                Ok(None) => {}
                lock => return Ok(ControlFlow::Continue(lock.unwrap_or(None))),
            }
            if let Some(value) = ready() {
                return Ok(ControlFlow::Break(value));
            }
            self.check_shared_failure()?;

            if first_look {
                self.note(format_args!("waiting for another kubecred's fetch"));
                first_look = false;
            }
            let (waited, remaining) = (started.elapsed(), deadline.remaining());
            if remaining.is_zero() {
                let identity = &self.key.identity;
                let timeout = timed_out(&format!("another kubecred to sign in as {identity}"));
                return Err(self.cx.blame_an_open_prompt(timeout));
            }
            // The holder may be suspended. After half the timeout, the waiting processes
            // compete for a second lock, so that one of them goes ahead.
            if waited > remaining && self.key.renewal != Renewal::AsksAPerson {
                lock_id = self.key.id.hash_with(b"second lock");
            }
            if let Some(person) = to_tell.take_if(|_| waited > EXPLAIN_WAIT_AFTER) {
                person.tell("waiting for a sign-in that another kubecred has begun");
            }
            thread::sleep((waited / 4).clamp(Duration::from_millis(2), LONGEST_POLL));
        }
    }

    /// The context for the work. The client asked for this key, not for those that it nests.
    pub(super) fn inner_context(&self) -> Context<'_> {
        let mut cx = self.cx.clone();
        cx.cache.caller = Caller::Unknown;
        cx
    }

    /// Returns whether the error was stored.
    pub(super) fn share_failure(&self, error: &Error) -> bool {
        use ErrorKind::{Refused, SignedOut, Unavailable};
        // Other errors depend on the caller: the next may have a terminal, or another PATH.
        let is_everyones = matches!(error.kind(), Refused | SignedOut | Unavailable)
            || error.cause() == Some(Cause::KeychainUnanswered);
        is_everyones
            && self.write_failure(&Failure {
                error: error.clone(),
                at: self.cx.now(),
                had_waiters: false,
            })
    }

    /// Fails with another caller's error, if this call would only repeat it.
    pub(super) fn check_shared_failure(&self) -> Result<()> {
        let stored = self.store.read(&self.key.id, Part::Failure).ok().flatten();
        let failure = stored.and_then(|bytes| serde_json::from_slice::<Failure>(&bytes).ok());
        let now = self.cx.now();
        let Some(mut failure) = failure.filter(|failure| failure.at <= now) else {
            return Ok(());
        };
        let waited_for_it = self.started_at < failure.at;
        if waited_for_it && !failure.had_waiters {
            failure.had_waiters = true;
            self.write_failure(&failure);
        }
        let is_late = failure.had_waiters && within(LATE_CALLER_WINDOW, failure.at, now);
        let cooldown = failure.error.cooldown().filter(|_| !self.cx.cache.refresh);
        let is_cooling_down = cooldown.is_some_and(|span| now < after(failure.at, span));
        if waited_for_it || is_late || is_cooling_down {
            return Err(failure.error);
        }
        Ok(())
    }

    pub(super) fn clear_failure(&self) {
        let _ = self.store.remove(&self.key.id, Part::Failure);
    }

    /// If this fails, each caller runs into the error by itself.
    fn write_failure(&self, failure: &Failure) -> bool {
        serde_json::to_vec(failure).is_ok_and(|bytes| {
            self.store
                .write(&self.key.id, Part::Failure, &bytes)
                .is_ok()
        })
    }

    pub(super) fn note(&self, event: fmt::Arguments<'_>) {
        self.cx
            .note(format_args!("cache, {}: {event}", self.key.identity));
    }
}
