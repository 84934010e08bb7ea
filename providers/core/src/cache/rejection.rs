//! Detecting that the cluster rejected a token, from the client's repeated call.

use chrono::TimeDelta;

use super::{Caller, Key, Renewal, Store};
use crate::Timestamp;

/// A client that calls again this soon may have received a 401.
const REPEAT_WINDOW: TimeDelta = TimeDelta::seconds(10);

/// Whether `then` was at most `window` ago. A time in the future was not.
pub(super) fn within(window: TimeDelta, then: Timestamp, now: Timestamp) -> bool {
    (TimeDelta::zero()..=window).contains(&now.signed_duration_since(then))
}

/// Records the caller, and returns whether the same caller asked for this key a moment ago.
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
