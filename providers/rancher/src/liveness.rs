//! Detecting a key that has expired or was revoked.
//!
//! Rancher 2.9 and later answer such a key with 403, and client-go does not run a plugin again
//! after a 403. So kubecred always reports an early expiry, and checks the key regularly.

use std::time::Duration;

use kubecred_core::cache::{Fetched, Key, Owner, Reuse};
use kubecred_core::{Cause, Context, Error, ErrorKind, Expiring, Result, Timestamp, Token, after};

use crate::PROVIDER;
use crate::api::{Api, CHECK_TIMEOUT};
use crate::api_key::ApiKey;

const REPORTED_LIFETIME: Duration = Duration::from_mins(15);
const CHECK_INTERVAL: Duration = Duration::from_mins(10);
/// Long enough for the calls of one kubectl command, and short in case the fault was Rancher's.
const REFUSAL_COOLDOWN: Duration = Duration::from_secs(10);

/// A cluster that every server has. Any would do to check a key that is not scoped.
pub(crate) const ANY_CLUSTER: &str = "local";

pub(crate) fn token(cx: &Context, key: &ApiKey, expires_at: Option<Timestamp>) -> Token {
    let soon = after(cx.now(), REPORTED_LIFETIME);
    let token = Token {
        value: key.bearer.clone(),
        expires_at: expires_at.unwrap_or(Timestamp::MAX_UTC),
    };
    let mut token = token.with_safety_margin(cx.now());
    token.expires_at = token.expires_at.min(soon);
    token
}

/// Fails only if the server refuses `key`, or a setting is unusable. Without an answer the key
/// is served, since an Authorized Cluster Endpoint works while Rancher is down.
pub(crate) fn check(cx: &Context, api: &Api, key: &ApiKey, cluster: &str) -> Result<()> {
    let server = &api.server;
    // A caller that cannot connect must not keep one that can from checking.
    let last_check = api
        .add_to(Key::of(PROVIDER, "checked"))
        .with("cluster", cluster)
        .with_secret("key", &key.bearer)
        .describing(format_args!(
            "the last check of key {} on {server}",
            key.name
        ))
        .owned_by(Owner {
            realm: server.to_string(),
            account: key.name.clone(),
        })
        .reuse(Reuse::AtMost(CHECK_INTERVAL));
    // Callers that wait on the lock bypass it after half their timeout, so that timeout is more
    // than twice as long as the check's two requests.
    let outcome = cx.within(CHECK_TIMEOUT * 5).cached(&last_check, |cx| {
        match api.accepts(cx, key, cluster) {
            Ok(true) => {}
            Ok(false) => return Err(refusal(api, key)),
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                cx.note(format_args!("serving the key unchecked: {error}"));
            }
            Err(error) => return Err(error),
        }
        // Far enough off that the entry lasts the whole interval, and is not renewed early.
        Ok(Fetched::Store(Expiring {
            value: (),
            expires_at: after(cx.now(), CHECK_INTERVAL * 6),
        }))
    });
    match outcome {
        Err(error) if error.kind() != ErrorKind::Unavailable => Err(error),
        _ => Ok(()),
    }
}

fn refusal(Api { server, .. }: &Api, key: &ApiKey) -> Error {
    let message = format!(
        "{server} refuses the key {}: it has expired, was revoked, or is scoped to another cluster",
        key.name
    );
    Error::refused(message, server.new_key_hint())
        .with_cause(Cause::DeadKey)
        .with_cooldown(REFUSAL_COOLDOWN)
}
