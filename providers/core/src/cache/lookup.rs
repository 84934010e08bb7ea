//! Looking a key up: return its entry, or else lock, check again, fetch and store.

use std::ops::ControlFlow;
use std::time::Duration;

use chrono::TimeDelta;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::flight::Flight;
use super::rejection::{seems_rejected, within};
use super::{Caller, Fetched, Key, Part, Renewal, Reuse};
use crate::{Context, Error, ErrorKind, Expiring, Prompt, Result, Secret, Timestamp, Token, after};

/// A renewal gets no longer than this while there is a valid entry to fall back on.
const RENEWAL_TIMEOUT: Duration = Duration::from_secs(10);
/// Terraform, Helm and Argo CD also repeat calls without a 401, so a repeated call renews an entry
/// at most this often.
const REPLACEMENT_INTERVAL: TimeDelta = TimeDelta::minutes(1);

impl Context<'_> {
    /// The value for `key`, from the cache or else from `fetch`.
    ///
    /// If several processes want the same key, only one fetches. `fetch` may call this again for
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
        let Some(store) = self.cache.store.filter(|_| allowed && key.is_complete) else {
            let (Fetched::Store(value) | Fetched::DoNotStore(value)) = fetch(self, None)?;
            return Ok(value);
        };
        let flight = Flight::new(self, store, key);
        let rejected = seems_rejected(store, key, self.cache.caller, flight.started_at);
        flight.get_or_fetch(rejected, fetch).map(Entry::into_value)
    }

    /// [`Self::cached`] for a finished token. `Secret` is not `Serialize`, so it needs a wrapper.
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
    /// Valid, but due for renewal.
    Due(Entry<T>),
    /// Not expired, but the cluster seems to have rejected it.
    MaybeRejected(Entry<T>),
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
                let current = entry.clone().into_value();
                self.renew(entry, |cx| fetch(cx, Some(current)))
            }
            Found::MaybeRejected(entry) => {
                let current = entry.clone().into_value();
                Ok(self.replace(entry, |cx| fetch(cx, Some(current))))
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
            .is_some_and(|then| within(REPLACEMENT_INTERVAL, then, now));
        if entry.is_due(now) && self.key.renewal != Renewal::Impossible {
            Found::Due(entry)
        } else if rejected && !replaced_lately {
            Found::MaybeRejected(entry)
        } else {
            Found::Fresh(entry)
        }
    }

    /// The entry if it may be served, or why not.
    fn read<T: DeserializeOwned>(&self) -> Result<Entry<T>, String> {
        let bytes = self.store.read(&self.key.id, Part::Entry);
        let bytes = bytes.map_err(|error| error.to_string())?;
        let entry = Entry::decode(&self.key.id, &bytes.ok_or("nothing is stored")?)?;
        if let Some(problem) = entry.problem(self.cx.clock) {
            return Err(problem.into());
        }
        let cache = &self.cx.cache;
        if cache.refresh && entry.stored_at <= self.started_at {
            return Err("--refresh was given".into());
        }
        // `--cache-for` must not cause a new prompt, or discard an entry that cannot be renewed.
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
        let may_pass = error.is_transient()
            || error.is_about_the_keychain()
            || matches!(
                error.kind(),
                ErrorKind::Unavailable | ErrorKind::NeedsPerson
            );
        if !may_pass || entry.problem(self.cx.clock).is_some() {
            self.failed(&error);
            return Err(error);
        }
        self.note(format_args!("keeping the valid entry, because {error}"));
        entry.postpone_renewal(self.cx.now());
        self.write(&entry);
        Ok(entry)
    }

    /// The rejection is only a guess, so this never prompts, and keeps the entry if the fetch
    /// fails.
    fn replace<T: Serialize>(
        &self,
        mut entry: Entry<T>,
        fetch: impl FnOnce(&Context) -> Result<Fetched<T>>,
    ) -> Entry<T> {
        entry.replaced_at = Some(self.cx.now());
        // If the attempt cannot be recorded, skip it, or every call would repeat it.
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
        self.inner_context()
            .within(RENEWAL_TIMEOUT)
            .with_a_fallback()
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
