//! Retrying by time. Each transient error says how long its kind of fault may last.

use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::{Context, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// The pause stops doubling here. Jitter makes it up to twice as long.
const LONGEST_PAUSE: Duration = Duration::from_millis(1600);
const LIMIT_WITH_A_FALLBACK: Duration = Duration::from_secs(1);

/// When a failed attempt may be repeated.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Retry {
    /// How long to keep trying, counted from the first failure.
    pub(crate) window: Duration,
    /// The pause that the service asked for. It may reach past the window.
    pub(crate) after: Duration,
}

impl Retry {
    /// For a service that says that it is busy or down.
    pub(crate) const BUSY: Self = Self::within(Duration::from_secs(10));

    pub(crate) const fn within(window: Duration) -> Self {
        Self {
            window,
            after: Duration::ZERO,
        }
    }

    /// The pause before the next attempt, or `None` if the window has closed.
    pub(crate) fn pause(self, failures: u32, failing_for: Duration) -> Option<Duration> {
        let left = self.window.checked_sub(failing_for)?;
        Some(backoff(failures).min(left).max(self.after))
    }
}

impl Context<'_> {
    /// This context, for work that has a valid credential to fall back on. Such work does not wait
    /// out a fault or ask for the keychain to be unlocked, since a later call will try again.
    pub fn with_a_fallback(self) -> Self {
        Self {
            has_a_fallback: true,
            ..self
        }
    }

    /// Repeats `attempt` while it fails with a transient error, for as long as that error allows
    /// (see [`crate::Error::transient_for`]) and the deadline leaves room.
    pub fn retry<T>(&self, attempt: impl FnMut() -> Result<T>) -> Result<T> {
        self.retry_at_most(u32::MAX, attempt)
    }

    /// [`Self::retry`], with no more than `attempts` in all. The first is always made.
    pub fn retry_at_most<T>(
        &self,
        attempts: u32,
        mut attempt: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let mut error = match attempt() {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        if error.is_transient() && (self.is_in_an_outage)() {
            self.note(format_args!(
                "not trying again: an earlier call has just done so in vain"
            ));
            return Err(error);
        }
        let first_failure = Instant::now();
        let limit = if self.has_a_fallback {
            LIMIT_WITH_A_FALLBACK
        } else {
            Duration::MAX
        };
        let cutoff = self.deadline.at_most(limit);
        for failures in 1..attempts {
            let pause = (error.retry())
                .and_then(|retry| retry.pause(failures, first_failure.elapsed()))
                .filter(|pause| *pause < cutoff.remaining());
            let Some(pause) = pause else { break };
            self.note(format_args!("{error}; trying again in {pause:.1?}"));
            thread::sleep(pause);
            match attempt() {
                Ok(value) => return Ok(value),
                // The deadline cut this attempt short, so the earlier error says more.
                Err(late) if late.is_no_reply() && self.deadline.remaining().is_zero() => break,
                Err(next) => error = next,
            }
        }
        Err(error)
    }
}

/// Doubles each time, with jitter so that parallel callers do not retry at the same moment.
fn backoff(failures: u32) -> Duration {
    let doubled = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1)));
    doubled.min(LONGEST_PAUSE).mul_f64(1.0 + fastrand::f64())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::deadline::timed_out;
    use crate::{Env, Error};

    fn busy() -> Error {
        Error::unavailable("busy", "").transient()
    }

    #[test]
    fn pauses_grow_and_fill_the_window_exactly() {
        for (seconds, attempts) in [(1, 4..=5), (10, 7..=11), (70, 26..=48)] {
            let retry = Retry::within(Duration::from_secs(seconds));
            let (mut failures, mut waited) = (1, Duration::ZERO);
            while waited < retry.window {
                waited += retry.pause(failures, waited).unwrap();
                failures += 1;
            }
            assert_eq!(waited, retry.window);
            assert!(attempts.contains(&failures), "{failures} in {seconds} s");
            assert_eq!(retry.pause(failures, waited + FIRST_PAUSE), None);
        }
    }

    #[test]
    fn the_number_of_attempts_can_be_capped() {
        for (cap, expected) in [(0, 1), (1, 1), (3, 3)] {
            let mut made = 0;
            let outcome = Context::new(&Env::default()).retry_at_most(cap, || {
                made += 1;
                Err::<(), _>(busy())
            });
            assert_eq!((outcome.is_err(), made), (true, expected));
        }
    }

    #[test]
    fn the_services_error_outranks_the_timeout_of_the_last_attempt() {
        let env = Env::default();
        let cx = Context::new(&env).within(Duration::from_millis(400));
        let mut first = Some(busy());
        let outcome = cx.retry(|| {
            Err::<(), _>(first.take().unwrap_or_else(|| {
                thread::sleep(cx.deadline.remaining());
                timed_out("it")
            }))
        });
        assert_eq!(outcome.unwrap_err().message(), "busy");
    }
}
