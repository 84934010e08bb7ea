//! What callers of one key leave for each other, beside its entry.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{Caller, Key, Part, Renewal, Store};
use crate::{Error, Timestamp};

/// A client that asks again this soon may have been answered 401.
const REPEAT_WINDOW: TimeDelta = TimeDelta::seconds(10);
/// How long a crowd's stragglers take over its failure.
const STRAGGLER_WINDOW: TimeDelta = TimeDelta::seconds(2);

/// Whether `then` was at most `window` ago. A time in the future was not.
pub(super) fn within(window: TimeDelta, then: Timestamp, now: Timestamp) -> bool {
    (TimeDelta::zero()..=window).contains(&now.signed_duration_since(then))
}

/// Notes who is asking, and says whether they asked for the same thing a moment ago.
pub(super) fn seems_rejected(store: &dyn Store, key: &Key, caller: Caller, now: Timestamp) -> bool {
    let client = match caller {
        _ if key.renewal != Renewal::AlsoWhenRejected => return false,
        Caller::Unknown => return false,
        Caller::Rejected => return true,
        Caller::Client(client) => key.id.hash_with(client).to_string(),
    };
    let note = format!("{client}{:020}", now.timestamp_millis());
    let asked_at = |before: Vec<u8>| {
        let millis = str::from_utf8(&before).ok()?.strip_prefix(&client)?;
        Timestamp::from_timestamp_millis(millis.parse().ok()?)
    };
    let before = store.swap_caller(&key.id, note.as_bytes());
    before
        .ok()
        .and_then(asked_at)
        .is_some_and(|then| within(REPEAT_WINDOW, then, now))
}

/// A failed fetch, kept so that a crowd does not repeat it one by one.
#[derive(Serialize, Deserialize)]
pub(super) struct Failure {
    error: Error,
    at: Timestamp,
    /// Someone was waiting for it. A lone caller who comes back always gets a new attempt.
    had_a_crowd: bool,
}

impl Failure {
    pub(super) fn record(store: &dyn Store, key: &Key, error: &Error, now: Timestamp) {
        let failure = Self {
            error: error.clone(),
            at: now,
            had_a_crowd: false,
        };
        failure.write(store, key);
    }

    /// The failure of a fetch that a caller who came at `arrived` would only repeat.
    pub(super) fn shared(
        store: &dyn Store,
        key: &Key,
        arrived: Timestamp,
        now: Timestamp,
    ) -> Option<Error> {
        let bytes = store.read(&key.id, Part::Failure).ok()??;
        let mut failure: Self = serde_json::from_slice(&bytes).ok()?;
        let waited_for_it = arrived < failure.at && failure.at <= now;
        if waited_for_it && !failure.had_a_crowd {
            failure.had_a_crowd = true;
            failure.write(store, key);
        }
        let straggles = failure.had_a_crowd && within(STRAGGLER_WINDOW, failure.at, now);
        (waited_for_it || straggles).then_some(failure.error)
    }

    fn write(&self, store: &dyn Store, key: &Key) {
        if let Ok(bytes) = serde_json::to_vec(self) {
            // Without the note, each caller finds the failure out for itself.
            let _ = store.write(&key.id, Part::Failure, &bytes);
        }
    }
}
