//! Calling a dead key by its name.
//!
//! Rancher 2.9 and later answer one with 403, on which client-go never runs a plugin again.
//! So a key is always given an early expiry, and is checked now and then.

use std::time::Duration;

use kubecred_core::cache::{Fetched, Key, Reuse};
use kubecred_core::{Cause, Context, Error, ErrorKind, Expiring, Result, Timestamp, Token, after};

use crate::PROVIDER;
use crate::api::Api;
use crate::api_key::ApiKey;

const REPORTED_LIFE: Duration = Duration::from_mins(15);
const CHECK_EVERY: Duration = Duration::from_mins(10);
const CHECK_ALLOWANCE: Duration = Duration::from_secs(2);

/// A cluster that every server has. Any would do to check a key that is not scoped.
pub(crate) const ANY_CLUSTER: &str = "local";

pub(crate) fn token(cx: &Context, key: &ApiKey, ends_at: Option<Timestamp>) -> Token {
    let soon = after(cx.now(), REPORTED_LIFE);
    let token = Token {
        value: key.bearer.clone(),
        expires_at: ends_at.unwrap_or(Timestamp::MAX_UTC),
    };
    let mut token = token.with_safety_margin(cx.now());
    token.expires_at = token.expires_at.min(soon);
    token
}

/// Fails only if the server refuses `key`, or a setting is unusable. Without an answer the key
/// is served, since an Authorized Cluster Endpoint works while Rancher is down.
pub(crate) fn check(cx: &Context, api: &Api, key: &ApiKey, cluster: &str) -> Result<()> {
    let server = &api.server;
    let stamp = Key::of(PROVIDER, "checked")
        .with("server", server.to_string())
        .with("cluster", cluster)
        .with_secret("key", &key.bearer)
        .describing(format_args!(
            "the last check of key {} on {server}",
            key.name
        ))
        .reuse(Reuse::AtMost(CHECK_EVERY));
    // The others wait more than twice as long, and so do not go round the one that checks.
    let is_dead = cx.within(CHECK_ALLOWANCE * 3).cached(&stamp, |cx| {
        let is_dead = match api.accepts(&cx.within(CHECK_ALLOWANCE), key, cluster) {
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                cx.note(format_args!("serving the key unchecked: {error}"));
                false
            }
            answer => !answer?,
        };
        // Long enough that the limit on reuse ends the stamp, and not an early renewal.
        Ok(Fetched::Store(Expiring {
            value: is_dead,
            expires_at: after(cx.now(), CHECK_EVERY * 6),
        }))
    });
    match is_dead {
        Ok(Expiring { value: true, .. }) => Err(Error::refused(
            format!(
                "{server} refuses the key {}: it has expired, was revoked, or is scoped to \
                 another cluster",
                key.name
            ),
            server.new_key_hint(),
        )
        .with_cause(Cause::DeadKey)),
        Err(error) if error.kind() != ErrorKind::Unavailable => Err(error),
        _ => Ok(()),
    }
}
