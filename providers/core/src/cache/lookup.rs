//! The one cache operation: the value for this key, else lock, look again, fetch, store.

use std::ops::ControlFlow;
use std::time::Duration;

use chrono::TimeDelta;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::flight::Flight;
use super::notes::{seems_rejected, within};
use super::{Caller, Fetched, Key, Part, Renewal, Reuse};
use crate::{Context, Error, ErrorKind, Expiring, Prompt, Result, Secret, Timestamp, Token, after};

/// A renewal gets no longer than this while there is a valid entry to fall back on.
const RENEWAL_TIMEOUT: Duration = Duration::from_secs(10);
/// Terraform, Helm and Argo CD repeat calls without a 401, so a repeat is believed only so often.
const REPLACEMENT_PAUSE: TimeDelta = TimeDelta::minutes(1);

impl Context<'_> {
    /// The value for `key`, from the cache or else from `fetch`.
    ///
    /// Of all processes that want one key, one fetches. `fetch` may call this again for
    /// other keys, with the context that it is given.
    pub fn cached<T: Clone + Serialize + DeserializeOwned>(
        &self,
        key: &Key,
        fetch: impl FnOnce(&Context) -> Result<Fetched<T>>,
    ) -> Result<Expiring<T>> {
        self.renewing(key, |cx, _| fetch(cx))
    }

    /// [`Self::cached`], for a fetch that needs the valid value that it is to replace, if any.
    pub fn renewing<T: Clone + Serialize + DeserializeOwned>(
        &self,
        key: &Key,
        fetch: impl FnOnce(&Context, Option<Expiring<T>>) -> Result<Fetched<T>>,
    ) -> Result<Expiring<T>> {
        let allowed = key.reuse != Reuse::OnlyIfAsked || self.cache.max_age.is_some();
        let Some(store) = self.cache.store.filter(|_| allowed && key.is_whole) else {
            let (Fetched::Store(value) | Fetched::DoNotStore(value)) = fetch(self, None)?;
            return Ok(value);
        };
        let flight = Flight::new(self, store, key);
        let rejected = seems_rejected(store, key, self.cache.caller, flight.started_at);
        flight.get_or_fetch(rejected, fetch).map(Entry::into_value)
    }

    /// [`Self::cached`] for a finished token, the one kind of [`Secret`] that is stored bare.
    pub fn cached_token(
        &self,
        key: &Key,
        fetch: impl FnOnce(&Context) -> Result<Fetched<Secret>>,
    ) -> Result<Token> {
        #[derive(Clone, Serialize, Deserialize)]
        struct Stored(#[serde(serialize_with = "Secret::serialize_exposed")] Secret);

        let stored = self.cached(key, |cx| {
            Ok(match fetch(cx)? {
                Fetched::Store(token) => Fetched::Store(token.map(Stored)),
                Fetched::DoNotStore(token) => Fetched::DoNotStore(token.map(Stored)),
            })
        })?;
        Ok(stored.map(|stored| stored.0))
    }
}

/// What the store holds for a key.
enum Found<T> {
    Fresh(Entry<T>),
    /// Valid, but near its end.
    Due(Entry<T>),
    /// Valid for all we know, but the client seems to have had it rejected.
    Suspect(Entry<T>),
    Nothing(String),
}

impl Flight<'_> {
    fn get_or_fetch<T: Clone + Serialize + DeserializeOwned>(
        &self,
        rejected: bool,
        fetch: impl FnOnce(&Context, Option<Expiring<T>>) -> Result<Fetched<T>>,
    ) -> Result<Entry<T>> {
        if let Found::Fresh(entry) = self.look(rejected) {
            return Ok(self.hit(entry));
        }
        // While another process fetches, any valid entry will do.
        let _lock = match self.wait_for_lock(|| self.read().ok())? {
            ControlFlow::Break(entry) => return Ok(self.hit(entry)),
            ControlFlow::Continue(lock) => lock,
        };
        match self.look(rejected) {
            Found::Fresh(entry) => Ok(self.hit(entry)),
            Found::Due(entry) => {
                let held = entry.clone().into_value();
                self.renew(entry, |cx| fetch(cx, Some(held)))
            }
            Found::Suspect(entry) => {
                let held = entry.clone().into_value();
                Ok(self.replace(entry, |cx| fetch(cx, Some(held))))
            }
            Found::Nothing(why) => {
                self.note(format_args!("miss: {why}"));
                self.check_shared_failure()?;
                let fetched =
                    fetch(&self.inner_context(), None).inspect_err(|error| self.failed(error))?;
                Ok(self.keep(fetched, None))
            }
        }
    }

    fn look<T: DeserializeOwned>(&self, rejected: bool) -> Found<T> {
        let entry = match self.read() {
            Ok(entry) => entry,
            Err(why) => return Found::Nothing(why),
        };
        let now = self.cx.now();
        let replaced_lately = entry
            .replaced_at
            .is_some_and(|then| within(REPLACEMENT_PAUSE, then, now));
        if entry.is_due(now) && self.key.renewal != Renewal::Impossible {
            Found::Due(entry)
        } else if rejected && !replaced_lately {
            Found::Suspect(entry)
        } else {
            Found::Fresh(entry)
        }
    }

    /// The entry if it may be served, or why not.
    fn read<T: DeserializeOwned>(&self) -> Result<Entry<T>, String> {
        let bytes = self.store.read(&self.key.id, Part::Entry);
        let bytes = bytes.map_err(|error| error.to_string())?;
        let entry = Entry::decode(&self.key.id, &bytes.ok_or("nothing is stored")?)?;
        if let Some(fault) = entry.fault(self.cx.clock) {
            return Err(fault.into());
        }
        let cache = &self.cx.cache;
        if cache.refresh && entry.stored_at <= self.started_at {
            return Err("--refresh was given".into());
        }
        // A limit on reuse is no reason to trouble a person again, or to fail.
        if let Some(max_age) = cache.max_age
            && !matches!(self.key.renewal, Renewal::AsksAPerson | Renewal::Impossible)
            && after(entry.stored_at, max_age) <= self.cx.now()
        {
            return Err("it is older than --cache-for".into());
        }
        Ok(entry)
    }

    fn renew<T: Serialize>(
        &self,
        mut entry: Entry<T>,
        fetch: impl FnOnce(&Context) -> Result<Fetched<T>>,
    ) -> Result<Entry<T>> {
        self.note(format_args!("renewing"));
        let error = match fetch(&self.renewal_context()) {
            Ok(fetched) => return Ok(self.keep(fetched, entry.replaced_at)),
            Err(error) => error,
        };
        let passing = matches!(
            error.kind(),
            ErrorKind::Unavailable | ErrorKind::NeedsPerson
        );
        if !passing || entry.fault(self.cx.clock).is_some() {
            self.failed(&error);
            return Err(error);
        }
        self.note(format_args!("keeping the valid entry, because {error}"));
        entry.postpone_renewal(self.cx.now());
        self.write(&entry);
        Ok(entry)
    }

    /// The rejection is only a guess, so this asks nobody and cannot fail.
    fn replace<T: Serialize>(
        &self,
        mut entry: Entry<T>,
        fetch: impl FnOnce(&Context) -> Result<Fetched<T>>,
    ) -> Entry<T> {
        entry.replaced_at = Some(self.cx.now());
        // Unless the attempt is on record, every call would make it again.
        if !self.write(&entry) {
            return entry;
        }
        self.note(format_args!("renewing, as the same client asked again"));
        let mut cx = self.renewal_context();
        cx.prompt = Prompt::Never;
        cx.cache.caller = Caller::Rejected;
        match fetch(&cx) {
            Ok(fetched) => self.keep(fetched, entry.replaced_at),
            Err(error) => {
                self.note(format_args!("keeping the valid entry, because {error}"));
                entry
            }
        }
    }

    /// The context for a fetch that has a valid entry to fall back on.
    fn renewal_context(&self) -> Context<'_> {
        self.inner_context().within(RENEWAL_TIMEOUT)
    }

    fn keep<T: Serialize>(&self, fetched: Fetched<T>, replaced_at: Option<Timestamp>) -> Entry<T> {
        let (value, store) = match fetched {
            Fetched::Store(value) => (value, true),
            Fetched::DoNotStore(value) => (value, false),
        };
        let mut entry = Entry::new(self.key, value, self.cx.cache.max_age, self.cx.clock);
        entry.replaced_at = replaced_at;
        if store {
            self.write(&entry);
        }
        self.clear_failure();
        entry
    }

    fn write<T: Serialize>(&self, entry: &Entry<T>) -> bool {
        let id = &self.key.id;
        let written = entry
            .encode(id)
            .map_err(std::io::Error::from)
            .and_then(|bytes| self.store.write(id, Part::Entry, &bytes));
        if let Err(error) = &written {
            self.cx.note(format_args!("caching is off: {error}"));
        }
        written.is_ok()
    }

    fn failed(&self, error: &Error) {
        if matches!(error.kind(), ErrorKind::Refused | ErrorKind::SignedOut) {
            let _ = self.store.remove(&self.key.id, Part::Entry);
        }
        self.share_failure(error);
    }

    fn hit<T>(&self, entry: Entry<T>) -> Entry<T> {
        self.note(format_args!("hit"));
        entry
    }
}
