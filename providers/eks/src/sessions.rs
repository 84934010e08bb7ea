//! From a source of credentials, through any roles, to the keys that sign.

use std::fmt;

use kubecred_core::cache::{Fetched, Key, Owner, Part, Renewal, Summary};
use kubecred_core::{Context, ErrorKind, Expiring, Prompt, Result, State};

use crate::keys::{Credentials, Keys};
use crate::source::{LocalSource, Refreshed};
use crate::sts::Sts;
use crate::{PROVIDER, Role};

pub(crate) struct Sessions<'a> {
    pub(crate) sts: Sts<'a>,
    /// The sign-ins whose logout drops these sessions.
    pub(crate) owner: Option<Owner>,
}

impl Sessions<'_> {
    /// The credentials after assuming each of `roles` in turn. Each session is a cache entry of its
    /// own, and a hit on the last one reads none of the others.
    pub(crate) fn credentials(
        &self,
        cx: &Context,
        source: &LocalSource,
        roles: &[Role],
    ) -> Result<Credentials> {
        if let LocalSource::Keys { credentials, .. } = source {
            credentials.check_not_expired(cx.now())?;
            if roles.is_empty() {
                return Ok(credentials.clone());
            }
        }
        self.session(cx, source, roles).map(Credentials::from)
    }

    fn session(
        &self,
        cx: &Context,
        source: &LocalSource,
        roles: &[Role],
    ) -> Result<Expiring<Keys>> {
        let mut cx = cx.clone();
        // `--refresh` cannot replace a session that takes a code if nobody may be asked for one.
        cx.cache.refresh &= cx.prompt != Prompt::Never || !roles.last().is_some_and(needs_mfa);
        cx.renewing(&self.key(&cx, source, roles), |cx, current| {
            // A refresh changes the sign-in's token, and with it the cache keys of its sessions.
            if let Some(refreshed) = source.refreshed(cx, self.sts.region)? {
                return (self.after_a_refresh(cx, &refreshed, roles, current))
                    .map(Fetched::DoNotStore);
            }
            self.fetch(cx, source, roles).map(Fetched::Store)
        })
    }

    fn after_a_refresh(
        &self,
        cx: &Context,
        refreshed: &Refreshed,
        roles: &[Role],
        current: Option<Expiring<Keys>>,
    ) -> Result<Expiring<Keys>> {
        let source = &refreshed.source;
        let current = current.filter(|_| refreshed.is_same_person);
        match (self.session(cx, source, roles), current) {
            // The next call will use only the new key, so store the still valid session under it.
            (Err(error), Some(current)) if error.kind() == ErrorKind::Unavailable => cx
                .cached(&self.key(cx, source, roles), |_| {
                    Ok(Fetched::Store(current))
                }),
            (outcome, _) => outcome,
        }
    }

    fn fetch(&self, cx: &Context, source: &LocalSource, roles: &[Role]) -> Result<Expiring<Keys>> {
        match roles.split_last() {
            Some((role, earlier)) => {
                let keys = self.credentials(cx, source, earlier)?.keys;
                self.sts.assume_role(cx, &keys, role)
            }
            None => source.exchange(cx, &self.sts),
        }
    }

    /// Stores a new session. Unlike with `--refresh`, a refusal leaves the old one in the cache.
    pub(crate) fn replace(&self, cx: &Context, source: &LocalSource, roles: &[Role]) -> Result<()> {
        let refreshed = source.refreshed(cx, self.sts.region)?;
        let source = refreshed.as_ref().map_or(source, |it| &it.source);
        let session = self.fetch(cx, source, roles)?;
        let mut cx = cx.clone();
        cx.cache.refresh = true;
        let stored = cx.cached(&self.key(&cx, source, roles), |_| {
            Ok(Fetched::Store(session))
        });
        stored.map(drop)
    }

    /// Whether the cache holds the session.
    pub(crate) fn state(&self, cx: &Context, source: &LocalSource, roles: &[Role]) -> State {
        let Some(store) = cx.cache.store else {
            return State::Unknown;
        };
        let key = self.key(cx, source, roles);
        cx.memoized(&key.id().to_string(), || {
            let entry = store.read(key.id(), Part::Entry).ok().flatten();
            match entry.and_then(|bytes| Summary::of(key.id(), &bytes, cx.clock)) {
                None => State::SignInNeeded,
                Some(entry) => State::Ready {
                    until: Some(entry.usable_until),
                },
            }
        })
    }

    fn key(&self, cx: &Context, source: &LocalSource, roles: &[Role]) -> Key {
        let renewal = if roles.iter().any(needs_mfa) {
            Renewal::AsksAPerson
        } else if roles.is_empty() {
            source.renewal(cx.now())
        } else {
            Renewal::AlsoWhenRejected
        };
        let key = source.add_to(Key::of(PROVIDER, "session"), &self.sts);
        let key = (roles.iter()).fold(key, |key, role| self.sts.add_to(key, role));
        self.owned(key.describing(describe(source, roles)).renewal(renewal))
    }

    pub(crate) fn owned(&self, key: Key) -> Key {
        self.owner.iter().cloned().fold(key, Key::owned_by)
    }
}

pub(crate) fn needs_mfa(role: &Role) -> bool {
    role.mfa_serial.is_some()
}

pub(crate) fn describe(source: &dyn fmt::Display, roles: &[Role]) -> String {
    (roles.iter()).fold(source.to_string(), |from, role| {
        format!("{} via {from}", role.arn)
    })
}
