//! The Secret Service on the session's D-Bus, such as GNOME Keyring.
//!
//! keyring-core's store for it always prompts when the keyring is locked, so it is not used.

use std::collections::HashMap;
use std::io;

use secret_service::blocking::{Collection, SecretService};
use secret_service::{EncryptionType, Error};
use zbus::Connection;

use super::{Failure, IfLocked, Reply, Request, SERVICE, secret_from};

pub(super) const NAME: &str = "Secret Service";
pub(super) const HINT: &str = "run this in a desktop session that has a keyring, such as GNOME \
                               Keyring, and pass DBUS_SESSION_BUS_ADDRESS on to kubecred";
pub(super) const UNLOCK_HINT: &str = "unlock it in your desktop's keyring manager";

pub(super) fn call(account: &str, request: &Request, mode: IfLocked) -> Reply {
    check_the_bus_is_local()?;
    let bus = zbus::block_on(connect())?;
    // Whoever can listen on the user's own socket can also ask for the key, so a key exchange
    // would only cost time.
    let service = SecretService::connect_with_existing(EncryptionType::Plain, bus)?;
    let attributes = HashMap::from([("service", SERVICE), ("account", account)]);
    if let Request::Write(secret) = request {
        let keyring = default_keyring(&service)?.ok_or_else(no_keyring)?;
        unlock(&keyring, mode)?;
        let label = format!("{SERVICE}: the key of the data directory");
        let bytes = secret.expose().as_bytes();
        keyring.create_item(&label, attributes, bytes, true, "text/plain")?;
        return Ok(None);
    }

    let mut found = service.search_items(attributes.clone())?;
    if found.unlocked.is_empty() {
        match found.locked.first() {
            Some(_) if mode == IfLocked::Fail => return Err(Failure::Locked),
            Some(item) => service.unlock_all(&[item])?,
            // Some services find nothing in a locked keyring, which must not pass for a lost key.
            None => (default_keyring(&service)?.iter()).try_for_each(|it| unlock(it, mode))?,
        }
        found = service.search_items(attributes)?;
    }
    match (found.unlocked.first(), request) {
        (None, _) if found.locked.is_empty() => Ok(None),
        (None, _) => Err(Failure::Locked),
        (Some(item), Request::Delete) => Ok(item.delete().map(|()| None)?),
        (Some(item), _) => Ok(Some(secret_from(&item.get_secret()?))),
    }
}

async fn connect() -> Result<Connection, Failure> {
    let no_session = || Failure::Unusable("there is no D-Bus session".into());
    let bus = Connection::session().await.map_err(|error| match error {
        zbus::Error::Address(_) => no_session(),
        zbus::Error::InputOutput(it) if it.kind() == io::ErrorKind::NotFound => no_session(),
        other => Failure::Unusable(other.to_string()),
    })?;
    // GNOME Keyring notes a new client in the background, and can crash if the client's very first
    // call opens a session. If this call fails, so will the next.
    let (name, peer) = ("org.freedesktop.secrets", "org.freedesktop.DBus.Peer");
    let _ = (bus.call_method(Some(name), "/", Some(peer), "Ping", &())).await;
    Ok(bus)
}

/// The library reads this variable itself, and would also connect over TCP.
fn check_the_bus_is_local() -> Result<(), Failure> {
    match std::env::var("DBUS_SESSION_BUS_ADDRESS") {
        Ok(address) if !address.starts_with("unix:") => Err(Failure::Unusable(
            "DBUS_SESSION_BUS_ADDRESS does not name a Unix socket".into(),
        )),
        _ => Ok(()),
    }
}

/// Never the keyring `session`, which forgets its items at logout.
fn default_keyring<'a>(service: &'a SecretService) -> Result<Option<Collection<'a>>, Failure> {
    match service.get_default_collection() {
        Ok(keyring) if !keyring.collection_path.ends_with("/session") => Ok(Some(keyring)),
        Ok(_) | Err(Error::NoResult) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

fn no_keyring() -> Failure {
    Failure::Unusable("it has no default keyring that outlasts the session".into())
}

fn unlock(keyring: &Collection, mode: IfLocked) -> Result<(), Failure> {
    match (keyring.is_locked()?, mode) {
        (false, _) => Ok(()),
        (true, IfLocked::Fail) => Err(Failure::Locked),
        (true, IfLocked::Prompt) => Ok(keyring.unlock()?),
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Locked | Error::Prompt => Self::Locked,
            Error::Zbus(cause) => Self::Unusable(cause.to_string()),
            other => Self::Unusable(other.to_string()),
        }
    }
}
