//! Remembering that a call's retries were in vain.
//!
//! kubectl runs a failing plugin five times, and each run would wait out the same outage.

use std::time::Duration;

use super::Key;
use super::flight::Flight;
use crate::{Context, Identity, Result, Token};

/// Long enough for the other runs of one kubectl command.
const SINGLE_ATTEMPTS_FOR: Duration = Duration::from_secs(10);

impl Context<'_> {
    /// Gets `identity`'s token. If retries do not outlast a fault, the calls that soon follow try
    /// each request only once. A call that meets no fault reads nothing for this.
    pub fn token_for(&self, identity: &dyn Identity) -> Result<Token> {
        let Some(store) = self.cache.store else {
            return identity.token(self);
        };
        let key = || {
            let name = identity.to_string();
            Key::of("core", "outage")
                .with("identity", &name)
                .describing(name)
        };
        let is_in_an_outage = || {
            Flight::new(self, store, &key())
                .check_shared_failure()
                .is_err()
        };
        let cx = Context {
            is_in_an_outage: &is_in_an_outage,
            ..self.clone()
        };
        identity.token(&cx).inspect_err(|error| {
            // A single attempt does not prolong the note, or a busy client would never get a retry.
            if error.is_transient() && !is_in_an_outage() {
                let note = error.clone().with_cooldown(SINGLE_ATTEMPTS_FOR);
                Flight::new(self, store, &key()).share_failure(&note);
            }
        })
    }
}
