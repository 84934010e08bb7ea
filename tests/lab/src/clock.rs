//! The clock of a test, which it moves forward instead of sleeping.
//!
//! Token verifiers are plain functions, so they find the clock through the current thread. A
//! [`World`](crate::World) sets it on the test's thread, and a [`Server`](crate::server::Server)
//! passes it on to the threads that answer requests.

use std::cell::RefCell;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Weak};

thread_local!(static CURRENT: RefCell<Clock> = RefCell::default());

/// How many seconds a test is ahead of real time. Its worlds own this, so it ends with the test.
pub(crate) type Offset = Arc<AtomicI64>;

/// Shows real time once its [`Offset`] is gone.
#[derive(Clone, Default)]
pub(crate) struct Clock(Weak<AtomicI64>);

impl Clock {
    /// The offset for a new world. Worlds that are alive on one thread share it.
    pub(crate) fn start() -> Offset {
        let offset = Self::current().0.upgrade().unwrap_or_default();
        Self::of(&offset).make_current();
        offset
    }

    pub(crate) fn of(offset: &Offset) -> Self {
        Self(Arc::downgrade(offset))
    }

    pub(crate) fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    pub(crate) fn make_current(&self) {
        CURRENT.set(self.clone());
    }

    fn seconds_ahead(&self) -> i64 {
        let offset = self.0.upgrade();
        offset.map_or(0, |offset| offset.load(Ordering::SeqCst))
    }

    /// The variable that makes kubecred show this clock's time, unless that is real time.
    pub(crate) fn variable(&self) -> Option<(&'static str, String)> {
        let seconds = self.seconds_ahead();
        (seconds != 0).then(|| ("KUBECRED_TEST_CLOCK_OFFSET", seconds.to_string()))
    }
}

/// The test's time, in Unix seconds.
pub(crate) fn now() -> i64 {
    chrono::Utc::now().timestamp() + Clock::current().seconds_ahead()
}
