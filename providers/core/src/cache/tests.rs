//! Expiry and renewal, on a clock that the tests set.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io;

use chrono::TimeDelta;

use super::*;
use crate::{Cause, Clock, Context, Env, Error, ErrorKind, Result, Timestamp, Uptime};

/// Without a part, it names the record of the last caller.
type FileName = (KeyId, Option<Part>);

#[derive(Default)]
struct Fixture {
    files: RefCell<HashMap<FileName, Vec<u8>>>,
    wall: Cell<i64>,
    uptime: Cell<u64>,
    host: Cell<&'static str>,
    fetches: Cell<u32>,
    lifetime: Cell<i64>,
    failure: Cell<Option<ErrorKind>>,
    env: Env,
}

impl Clock for Fixture {
    fn now(&self) -> Timestamp {
        Timestamp::UNIX_EPOCH + TimeDelta::seconds(self.wall.get())
    }

    fn uptime(&self) -> Uptime {
        Uptime {
            host: self.host.get().to_owned(),
            seconds: self.uptime.get(),
        }
    }
}

impl Store for Fixture {
    fn read(&self, key: &KeyId, part: Part) -> io::Result<Option<Vec<u8>>> {
        Ok(self.files.borrow().get(&(key.clone(), Some(part))).cloned())
    }

    fn write(&self, key: &KeyId, part: Part, bytes: &[u8]) -> io::Result<()> {
        self.files
            .borrow_mut()
            .insert((key.clone(), Some(part)), bytes.into());
        Ok(())
    }

    fn remove(&self, key: &KeyId, part: Part) -> io::Result<()> {
        self.files.borrow_mut().remove(&(key.clone(), Some(part)));
        Ok(())
    }

    fn try_lock(&self, _: &KeyId) -> io::Result<Option<Lock>> {
        Ok(Some(Box::new(())))
    }

    fn swap_caller(&self, key: &KeyId, note: &[u8]) -> io::Result<Vec<u8>> {
        Ok(self
            .files
            .borrow_mut()
            .insert((key.clone(), None), note.into())
            .unwrap_or_default())
    }
}

fn key() -> Key {
    Key::of("test", "kind").describing("someone")
}

impl Fixture {
    /// A source whose values expire after `lifetime` seconds.
    fn new(lifetime: i64) -> Self {
        let fixture = Self::default();
        fixture.lifetime.set(lifetime);
        fixture
    }

    fn pass(&self, seconds: u32) -> &Self {
        self.wall.update(|wall| wall + i64::from(seconds));
        self.uptime.update(|uptime| uptime + u64::from(seconds));
        self
    }

    fn context(&self, caller: Caller<'static>) -> Context<'_> {
        Context {
            clock: self,
            cache: Cache {
                store: Some(self),
                caller,
                ..Cache::default()
            },
            ..Context::new(&self.env)
        }
    }

    fn fetch(&self) -> Result<Fetched<u32>> {
        self.fetches.update(|count| count + 1);
        match self.failure.get() {
            Some(kind) => Err(Error::new(kind, "no", "none")),
            None => Ok(Fetched::Store(Expiring {
                value: self.fetches.get(),
                expires_at: self.now() + TimeDelta::seconds(self.lifetime.get()),
            })),
        }
    }

    /// The number of the fetch whose value is served.
    fn get_as(&self, caller: Caller<'static>, key: &Key) -> Option<u32> {
        Some(
            self.context(caller)
                .cached(key, |_| self.fetch())
                .ok()?
                .value,
        )
    }

    fn get(&self, key: &Key) -> Option<u32> {
        self.get_as(Caller::Unknown, key)
    }
}

#[test]
fn a_served_value_always_has_over_five_minutes_left() {
    for lifetime in [420, 900, 3600, 86_400] {
        let fixture = Fixture::new(lifetime);
        for _ in 0..1000 {
            fixture.pass(u32::try_from(lifetime / 300).unwrap());
            let served = fixture
                .context(Caller::Unknown)
                .cached(&key(), |_| fixture.fetch())
                .unwrap();
            assert!(
                served.with_safety_margin(fixture.now()).expires_at - fixture.now()
                    > TimeDelta::minutes(5)
            );
        }
        assert!(
            fixture.fetches.get() <= 17,
            "{lifetime}: {}",
            fixture.fetches.get()
        );
    }
}

#[test]
fn a_source_of_short_lived_values_is_asked_once_a_minute() {
    let fixture = Fixture::new(240);
    assert_eq!(
        [0, 59, 1, 59].map(|wait| fixture.pass(wait).get(&key())),
        [1, 1, 2, 2].map(Some)
    );
}

#[test]
fn a_value_is_served_during_an_outage_until_it_expires() {
    let fixture = Fixture::new(3600);
    fixture.get(&key());
    fixture.failure.set(Some(ErrorKind::Unavailable));
    assert_eq!(
        [3000, 1, 58].map(|wait| fixture.pass(wait).get(&key())),
        [Some(1); 3]
    );
    assert_eq!(fixture.fetches.get(), 2);
    assert_eq!(fixture.pass(540).get(&key()), Some(1));
    assert_eq!(fixture.pass(1).get(&key()), None);
}

#[test]
fn a_refusal_removes_the_entry() {
    for refusal in [ErrorKind::Refused, ErrorKind::SignedOut] {
        let fixture = Fixture::new(3600);
        fixture.get(&key());
        fixture.failure.set(Some(refusal));
        assert_eq!(fixture.pass(3000).get(&key()), None);
        fixture.failure.set(Some(ErrorKind::Unavailable));
        assert_eq!(fixture.pass(1).get(&key()), None);
    }
}

#[test]
fn a_limit_on_reuse_holds_even_in_an_outage() {
    let (fixture, key) = (
        Fixture::new(86_400),
        key().reuse(Reuse::AtMost(Duration::from_mins(5))),
    );
    assert_eq!(
        [0, 299].map(|wait| fixture.pass(wait).get(&key)),
        [Some(1); 2]
    );
    fixture.failure.set(Some(ErrorKind::Unavailable));
    assert_eq!(fixture.pass(1).get(&key), None);
}

#[test]
fn setting_the_clock_back_does_not_extend_a_lifetime() {
    for (passed, set_back) in [(0, 60), (3000, 2400), (7200, 7000)] {
        let fixture = Fixture::new(3600);
        fixture.get(&key());
        fixture.pass(passed).wall.update(|wall| wall - set_back);
        fixture.failure.set(Some(ErrorKind::Unavailable));
        assert_eq!(fixture.get(&key()), None);
    }
}

#[test]
fn a_restart_or_another_machine_is_no_clock_change() {
    let fixture = Fixture::new(3600);
    fixture.pass(5000).get(&key());
    fixture.pass(600).uptime.set(30);
    assert_eq!(fixture.get(&key()), Some(1));
    fixture.host.set("another");
    fixture.uptime.set(1_000_000);
    assert_eq!(fixture.get(&key()), Some(1));
}

#[test]
fn a_quick_repeat_renews_at_most_once_a_minute() {
    let (fixture, key) = (Fixture::new(3600), key().renewal(Renewal::AlsoWhenRejected));
    let ask = |wait, client: &'static str| {
        fixture
            .pass(wait)
            .get_as(Caller::Client(client.as_bytes()), &key)
            .unwrap()
    };
    assert_eq!([ask(0, "a"), ask(1, "b"), ask(11, "b")], [1, 1, 1]);
    assert_eq!(
        [ask(1, "b"), ask(1, "b"), ask(55, "b"), ask(5, "b")],
        [2, 2, 2, 3]
    );

    fixture.failure.set(Some(ErrorKind::Refused));
    assert_eq!([ask(61, "b"), ask(1, "b"), ask(1, "b")], [3, 3, 3]);
    assert_eq!(fixture.fetches.get(), 4);
}

#[test]
fn a_renewal_on_a_repeat_asks_nobody_and_reaches_down_a_chain() {
    let fixture = Fixture::new(3600);
    let [inner, outer] = ["inner", "outer"].map(|kind| {
        Key::of("test", kind)
            .describing("")
            .renewal(Renewal::AlsoWhenRejected)
    });
    let cx = Context {
        prompt: crate::Prompt::Always,
        ..fixture.context(Caller::Client(b"a"))
    };
    let ask = || {
        let chain = |cx: &Context| {
            let value = cx
                .cached(&inner, |_| fixture.fetch())?
                .map(|number| (number, cx.person().is_some()));
            Ok(Fetched::Store(value))
        };
        cx.cached(&outer, chain).unwrap().value
    };
    assert_eq!([ask(), ask()], [(1, true), (2, false)]);
}

#[test]
fn single_flight_stores_no_value_and_repeats_an_error_during_its_cooldown() {
    let fixture = Fixture::default();
    let run = |wait, outcome: Result<u32>| {
        let cx = fixture.pass(wait).context(Caller::Unknown);
        cx.single_flight(&key(), |_| outcome)
            .map_err(|error| error.cause())
    };
    let error = Error::refused("no", "none").with_cause(Cause::DeadKey);
    let failed = Err(Some(Cause::DeadKey));
    assert_eq!(run(0, Err(error.clone())), failed);
    assert_eq!([run(0, Ok(1)), run(0, Ok(2))], [Ok(1), Ok(2)]);

    let error = error.with_cooldown(Duration::from_secs(15));
    assert_eq!(run(0, Err(error)), failed);
    assert_eq!([run(14, Ok(3)), run(1, Ok(4))], [failed, Ok(4)]);
    assert!(fixture.files.borrow().is_empty());
}

#[test]
fn single_flight_shares_no_error_between_passwords_that_are_not_in_the_key() {
    let fixture = Fixture::default();
    // It has no data directory, so no password can be added to a key.
    let cx = fixture.context(Caller::Unknown);
    let run = |password: &str, outcome: Result<u32>| {
        let key = Key::of("test", "kind").with_password(&cx, &password.into());
        cx.single_flight(&key.describing("someone"), |_| outcome)
    };
    let error = Error::refused("no", "none").with_cooldown(Duration::from_secs(15));
    assert!(run("wrong", Err(error)).is_err());
    assert_eq!(run("right", Ok(1)).ok(), Some(1));
}
