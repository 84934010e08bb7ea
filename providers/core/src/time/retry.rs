use std::thread;
use std::time::Duration;

use crate::{Context, Result};

const RETRIES: u32 = 3;
const FIRST_PAUSE_MS: u64 = 100;

impl Context<'_> {
    /// Repeats `attempt` while it fails with a transient error and the deadline leaves room.
    pub fn retry<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        for retry in 0..RETRIES {
            let error = match attempt() {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            let pause = error
                .wait_before_retry()
                .map(|asked| asked.max(backoff(retry)))
                .filter(|pause| *pause < self.deadline.remaining());
            let Some(pause) = pause else {
                return Err(error);
            };
            self.note(format_args!("{error}; trying again in {pause:.1?}"));
            thread::sleep(pause);
        }
        attempt()
    }
}

/// Doubles each time, with jitter so that parallel callers do not retry at the same moment.
fn backoff(retry: u32) -> Duration {
    let least = FIRST_PAUSE_MS << retry;
    Duration::from_millis(fastrand::u64(least..2 * least))
}
