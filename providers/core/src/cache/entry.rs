//! A cache entry's format, and when it is renewed and discarded.

use std::time::Duration;

use chrono::TimeDelta;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Key, KeyId, Owner, Renewal, Reuse};
use crate::{Clock, Expiring, Timestamp, Uptime, after};

const FORMAT_VERSION: u32 = 2;

/// Python's client runs the plugin for every request once a token has under five minutes left.
const MIN_MARGIN: TimeDelta = TimeDelta::minutes(6);
const MAX_MARGIN: TimeDelta = TimeDelta::minutes(15);
/// The time between renewals when a source is down, or gives only short-lived tokens.
const RENEWAL_INTERVAL: Duration = Duration::from_mins(1);
/// Clocks may disagree by this much before one counts as set back.
const CLOCK_TOLERANCE: TimeDelta = TimeDelta::seconds(5);

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    version: u32,
    /// A hash of the key and the entry, so that a damaged or renamed file is not used.
    checksum: String,
    #[serde(borrow)]
    entry: &'a RawValue,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry<T> {
    provider: String,
    identity: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    owner: Option<Owner>,
    pub(super) stored_at: Timestamp,
    stored_at_uptime: Uptime,
    renew_at: Timestamp,
    /// When the entry may no longer be served, which can be before its value expires.
    discard_at: Timestamp,
    expires_at: Timestamp,
    /// When it was last renewed because the cluster seemed to have rejected it.
    pub(super) replaced_at: Option<Timestamp>,
    value: T,
}

impl<T> Entry<T> {
    pub(super) fn new(
        key: &Key,
        fetched: Expiring<T>,
        max_age: Option<Duration>,
        clock: &dyn Clock,
    ) -> Self {
        let now = clock.now();
        let Expiring { value, expires_at } = fetched;
        let longest = match key.reuse {
            Reuse::UntilExpiry => None,
            Reuse::AtMost(longest) => Some(longest),
            Reuse::OnlyIfAsked => max_age,
        };
        Self {
            provider: key.provider.to_owned(),
            identity: key.identity.clone(),
            owner: key.owner.clone(),
            stored_at: now,
            stored_at_uptime: clock.uptime(),
            renew_at: renewal_time(now, expires_at, key),
            discard_at: longest.map_or(expires_at, |age| after(now, age).min(expires_at)),
            expires_at,
            replaced_at: None,
            value,
        }
    }

    pub(super) fn into_value(self) -> Expiring<T> {
        Expiring {
            value: self.value,
            expires_at: self.expires_at,
        }
    }

    pub(super) fn is_due(&self, now: Timestamp) -> bool {
        now >= self.renew_at
    }

    /// Keeps the next callers from waiting on a source that is down.
    pub(super) fn postpone_renewal(&mut self, now: Timestamp) {
        self.renew_at = after(now, RENEWAL_INTERVAL);
    }

    /// Why the entry may not be served, if so.
    pub(super) fn problem(&self, clock: &dyn Clock) -> Option<&'static str> {
        let now = clock.now();
        let age = now.signed_duration_since(self.stored_at);
        if age.checked_add(&CLOCK_TOLERANCE) < Some(self.minimum_age(&clock.uptime())) {
            Some("the clock was set back since it was stored")
        } else if now >= self.discard_at {
            Some("it has expired")
        } else {
            None
        }
    }

    /// The time that must have passed since it was stored, whatever the wall clock says.
    fn minimum_age(&self, now: &Uptime) -> TimeDelta {
        let then = &self.stored_at_uptime;
        if then.host != now.host {
            return TimeDelta::zero();
        }
        // Less uptime than before means a restart, and all of it has passed since.
        let seconds = now.seconds.checked_sub(then.seconds).unwrap_or(now.seconds);
        TimeDelta::from_std(Duration::from_secs(seconds)).unwrap_or(TimeDelta::MAX)
    }

    pub(super) fn encode(&self, key: &KeyId) -> serde_json::Result<Vec<u8>>
    where
        T: Serialize,
    {
        let entry = serde_json::value::to_raw_value(self)?;
        serde_json::to_vec(&Envelope {
            version: FORMAT_VERSION,
            checksum: key.hash_with(entry.get().as_bytes()).to_string(),
            entry: &entry,
        })
    }

    pub(super) fn decode(key: &KeyId, bytes: &[u8]) -> Result<Self, &'static str>
    where
        T: DeserializeOwned,
    {
        const DAMAGED: &str = "it is damaged";
        let envelope: Envelope = serde_json::from_slice(bytes).map_err(|_| DAMAGED)?;
        if envelope.version != FORMAT_VERSION {
            return Err("another version of kubecred wrote it");
        }
        let entry = envelope.entry.get();
        if envelope.checksum != key.hash_with(entry.as_bytes()).to_string() {
            return Err(DAMAGED);
        }
        serde_json::from_str(entry).map_err(|_| DAMAGED)
    }
}

fn renewal_time(now: Timestamp, expires_at: Timestamp, key: &Key) -> Timestamp {
    let lifetime = expires_at.signed_duration_since(now).max(TimeDelta::zero());
    let margin = match key.renewal {
        _ if key.may_be_short_lived => (lifetime / 4).min(MAX_MARGIN),
        Renewal::AsksAPerson => MIN_MARGIN,
        _ => (lifetime / 4).clamp(MIN_MARGIN, MAX_MARGIN),
    };
    let duration = |delta: TimeDelta| delta.to_std().unwrap_or_default();
    let soonest = RENEWAL_INTERVAL.min(duration(lifetime / 2));
    after(now, duration(lifetime - margin).max(soonest))
}

/// The parts of an entry that are not secret.
#[derive(Debug)]
pub struct Summary {
    pub provider: String,
    pub identity: String,
    pub owner: Option<Owner>,
    /// When it will no longer be served.
    pub usable_until: Timestamp,
}

impl Summary {
    /// `None` for an entry that would not be served.
    pub fn of(key: &KeyId, bytes: &[u8], clock: &dyn Clock) -> Option<Self> {
        let entry = Entry::<IgnoredAny>::decode(key, bytes).ok()?;
        entry.problem(clock).is_none().then_some(Self {
            provider: entry.provider,
            identity: entry.identity,
            owner: entry.owner,
            usable_until: entry.discard_at,
        })
    }
}
