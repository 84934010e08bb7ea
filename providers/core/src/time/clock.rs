use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use crate::host;

pub type Timestamp = DateTime<Utc>;

/// `start + span`, without the overflow that a hostile lifetime could cause.
pub fn after(start: Timestamp, span: Duration) -> Timestamp {
    const CENTURY: Duration = Duration::from_hours(100 * 365 * 24);
    TimeDelta::from_std(span.min(CENTURY))
        .ok()
        .and_then(|span| start.checked_add_signed(span))
        .unwrap_or(start)
}

/// How long a machine has been up. Unlike the wall clock, this cannot be set back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Uptime {
    pub host: String,
    pub seconds: u64,
}

pub trait Clock {
    fn now(&self) -> Timestamp;
    fn uptime(&self) -> Uptime;
}

/// The machine's clock.
#[derive(Clone, Copy, Default)]
pub struct SystemClock {
    /// Zero, except in tests, which move the clock forward instead of sleeping.
    pub(crate) offset: Duration,
}

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        after(Utc::now(), self.offset)
    }

    fn uptime(&self) -> Uptime {
        Uptime {
            host: host::name(),
            seconds: host::seconds_up(),
        }
    }
}
