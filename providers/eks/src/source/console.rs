//! The keys of a console sign-in.

use std::fmt;
use std::rc::Rc;

use chrono::TimeDelta;
use kubecred_core::cache::KeyBuilder;
use kubecred_core::{Context, Expiring, Result};

use super::{LocalSource, Refreshed};
use crate::Region;
use crate::keys::{Keys, format_time};
use crate::sign_in::{Console, for_refresh};

/// A little more than the cache's margin, so that a renewal finds new keys.
const REFRESH_WINDOW: TimeDelta = TimeDelta::minutes(7);

pub(crate) struct ConsoleKeys {
    console: Rc<Console>,
    pub(super) session: Expiring<Keys>,
    was_refreshed: bool,
}

impl ConsoleKeys {
    pub(super) fn new(console: &Rc<Console>, token_file: Option<&str>) -> Result<Self> {
        Ok(Self {
            session: console.keys(token_file)?,
            console: Rc::clone(console),
            was_refreshed: false,
        })
    }

    pub(super) fn add_to(&self, key: KeyBuilder) -> KeyBuilder {
        let key = key.with("login end", format_time(self.session.expires_at));
        self.session.value.add_to(key)
    }

    pub(super) fn refreshed(&self, cx: &Context, region: &Region) -> Result<Option<Refreshed>> {
        let end = self.session.expires_at;
        if self.was_refreshed || end.signed_duration_since(cx.now()) >= REFRESH_WINDOW {
            return Ok(None);
        }
        let session = match (self.console).refresh_file(&for_refresh(cx, end), region, end) {
            Ok(session) => session,
            // The keys work until they expire, even if the refresh was refused.
            Err(error) if end > cx.now() => {
                cx.note(format_args!(
                    "keeping the keys of `aws login`, because {error}"
                ));
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        Ok((session.expires_at != end).then(|| Refreshed {
            source: LocalSource::Console(Box::new(Self {
                console: Rc::clone(&self.console),
                session,
                was_refreshed: true,
            })),
            // The file is named after the person.
            is_same_person: true,
        }))
    }
}

impl fmt::Display for ConsoleKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.console.fmt(f)
    }
}
