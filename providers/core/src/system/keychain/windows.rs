//! The Windows Credential Manager, which is open whenever its user is logged on.

use std::collections::HashMap;

use keyring_core::Error;
use keyring_core::api::CredentialStoreApi;
use windows_native_keyring_store::Store;

use super::{Failure, IfLocked, Reply, Request, SERVICE, secret_from};

pub(super) const NAME: &str = "Windows Credential Manager";
pub(super) const HINT: &str =
    "log on at the desktop or with a password; an SSH logon with a key has no stored credentials";
pub(super) const UNLOCK_HINT: &str = HINT;

pub(super) fn call(account: &str, request: &Request, _: IfLocked) -> Reply {
    // The data directory does not roam, so neither does its key.
    let on_this_computer = HashMap::from([("persistence", "Local")]);
    let entry = Store::new().and_then(|it| it.build(SERVICE, account, Some(&on_this_computer)));
    let outcome = entry.and_then(|entry| match request {
        Request::Read => entry.get_secret().map(|it| Some(secret_from(&it))),
        Request::Write(secret) => entry.set_secret(secret.expose().as_bytes()).map(|()| None),
        Request::Delete => entry.delete_credential().map(|()| None),
    });
    match outcome {
        Err(Error::NoEntry) => Ok(None),
        other => other.map_err(|error| Failure::Unusable(error.to_string())),
    }
}
