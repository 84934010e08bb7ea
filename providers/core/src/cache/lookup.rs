//! The one cache operation: the value for this key, else lock, look again, fetch, store.

use std::ops::ControlFlow;
use std::thread;
use std::time::{Duration, Instant};

use chrono::TimeDelta;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::notes::{Failure, seems_rejected, within};
use super::{Caller, Fetched, Key, Lock, Part, Renewal, Reuse, Store};
use crate::deadline::timed_out;
use crate::{
    Context, Deadline, Error, ErrorKind, Expiring, Person, Prompt, Result, Secret, Timestamp,
    Token, after,
};

/// A renewal gets no longer than this while there is a valid entry to fall back on.
const RENEWAL_ALLOWANCE: Duration = Duration::from_secs(10);
/// Terraform, Helm and Argo CD repeat calls without a 401, so a repeat is believed only so often.
const REPLACEMENT_PAUSE: TimeDelta = TimeDelta::minutes(1);
const LONGEST_POLL: Duration = Duration::from_millis(50);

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
        let arrived = self.now();
        let lookup = Lookup {
            cx: self,
            store,
            key,
            arrived,
            rejected: seems_rejected(store, key, self.cache.caller, arrived),
        };
        lookup.run(fetch).map(Entry::into_value)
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

struct Lookup<'a> {
    cx: &'a Context<'a>,
    store: &'a dyn Store,
    key: &'a Key,
    arrived: Timestamp,
    rejected: bool,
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

/// Either the answer, or this process's turn to fetch. A store that cannot lock gives no lock.
type Turn<T> = ControlFlow<Entry<T>, Option<Lock>>;

impl Lookup<'_> {
    fn run<T: Clone + Serialize + DeserializeOwned>(
        &self,
        fetch: impl FnOnce(&Context, Option<Expiring<T>>) -> Result<Fetched<T>>,
    ) -> Result<Entry<T>> {
        let _lock = match self.look() {
            Found::Fresh(entry) => return Ok(self.hit(entry)),
            _ => match self.wait_for_turn()? {
                Turn::Break(entry) => return Ok(self.hit(entry)),
                Turn::Continue(lock) => lock,
            },
        };
        match self.look() {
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
                    fetch(&self.nested(), None).inspect_err(|error| self.failed(error))?;
                Ok(self.keep(fetched, None))
            }
        }
    }

    fn look<T: DeserializeOwned>(&self) -> Found<T> {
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
        } else if self.rejected && !replaced_lately {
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
        if cache.refresh && entry.stored_at <= self.arrived {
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

    fn wait_for_turn<T: DeserializeOwned>(&self) -> Result<Turn<T>> {
        let deadline = &self.cx.deadline;
        if self.key.renewal != Renewal::AsksAPerson {
            return self.poll(deadline, None);
        }
        match self.cx.person() {
            None if !self.cx.has_a_browser() => self.poll(deadline, None),
            person => deadline.for_a_person(|deadline| self.poll(deadline, person)),
        }
    }

    fn poll<T: DeserializeOwned>(
        &self,
        deadline: &Deadline,
        mut to_tell: Option<Person>,
    ) -> Result<Turn<T>> {
        // Long enough for a prompt on the same terminal to be answered undisturbed.
        const EXPLAIN_AFTER: Duration = Duration::from_secs(20);

        let started = Instant::now();
        let mut first_look = true;
        let mut lock_id = self.key.id.clone();
        loop {
            match self.store.try_lock(&lock_id) {
                Ok(None) => {}
                Ok(lock) => return Ok(Turn::Continue(lock)),
                Err(_) => return Ok(Turn::Continue(None)),
            }
            if let Found::Fresh(entry) | Found::Due(entry) | Found::Suspect(entry) = self.look() {
                return Ok(Turn::Break(entry));
            }
            self.check_shared_failure()?;

            if first_look {
                self.note(format_args!("waiting for another kubecred's fetch"));
                first_look = false;
            }
            let (waited, remaining) = (started.elapsed(), deadline.remaining());
            if remaining.is_zero() {
                let identity = &self.key.identity;
                return Err(timed_out(&format!(
                    "another kubecred to sign in as {identity}"
                )));
            }
            // The holder may be suspended. At half time the others elect one to go round it.
            if waited > remaining && self.key.renewal != Renewal::AsksAPerson {
                lock_id = self.key.id.hash_with(b"second lock");
            }
            if let Some(person) = to_tell.take_if(|_| waited > EXPLAIN_AFTER) {
                person.tell("waiting for a sign-in that another kubecred has begun");
            }
            thread::sleep((waited / 4).clamp(Duration::from_millis(2), LONGEST_POLL));
        }
    }

    fn renew<T: Serialize>(
        &self,
        mut entry: Entry<T>,
        fetch: impl FnOnce(&Context) -> Result<Fetched<T>>,
    ) -> Result<Entry<T>> {
        self.note(format_args!("renewing"));
        let error = match fetch(&self.hurried()) {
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
        let mut cx = self.hurried();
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

    /// The context for a fetch. The client asked for this entry, not for those under it.
    fn nested(&self) -> Context<'_> {
        let mut cx = self.cx.clone();
        cx.cache.caller = Caller::Unknown;
        cx
    }

    fn hurried(&self) -> Context<'_> {
        self.nested().within(RENEWAL_ALLOWANCE)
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
        let _ = self.store.remove(&self.key.id, Part::Failure);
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
        match error.kind() {
            ErrorKind::Refused | ErrorKind::SignedOut => {
                let _ = self.store.remove(&self.key.id, Part::Entry);
            }
            ErrorKind::Unavailable => {}
            // These depend on the caller: the next may have a terminal, or another PATH.
            _ => return,
        }
        Failure::record(self.store, self.key, error, self.cx.now());
    }

    fn check_shared_failure(&self) -> Result<()> {
        Failure::shared(self.store, self.key, self.arrived, self.cx.now()).map_or(Ok(()), Err)
    }

    fn hit<T>(&self, entry: Entry<T>) -> Entry<T> {
        self.note(format_args!("hit"));
        entry
    }

    fn note(&self, event: std::fmt::Arguments<'_>) {
        self.cx
            .note(format_args!("cache, {}: {event}", self.key.identity));
    }
}
