//! The cache as providers see it: a [`Key`], and [`Context::cached`](crate::Context::cached).
//!
//! The rules for expiry, parallel callers and failures are here. A [`Store`] only provides storage
//! and locks.

mod entry;
mod flight;
mod key;
mod lookup;
mod outage;
mod rejection;
mod store;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use entry::Summary;
pub use key::{Key, KeyBuilder, KeyId, Owner, Renewal, Reuse};
pub use store::{Lock, Part, Store};

use crate::Expiring;

/// How one run uses the cache.
#[derive(Clone, Copy, Default)]
pub struct Cache<'a> {
    /// `None` turns caching off.
    pub store: Option<&'a dyn Store>,
    /// Ignore what was stored before this run (`--refresh`).
    pub refresh: bool,
    /// The oldest that an entry may be (`--cache-for`).
    pub max_age: Option<Duration>,
    pub caller: Caller<'a>,
}

/// Identifies the caller, to detect that the cluster rejected its token.
///
/// After a 401, client-go runs the plugin again from the same process with the same input,
/// and gives no other sign.
#[derive(Clone, Copy, Default)]
pub enum Caller<'a> {
    #[default]
    Unknown,
    /// Identifies the parent process and the input that it gave.
    Client(&'a [u8]),
    /// The fetch of an outer entry, whose token seems to have been rejected.
    Rejected,
}

/// What a fetch hands back.
pub enum Fetched<T> {
    /// Store this: the key describes everything that was used to get it.
    Store(Expiring<T>),
    /// Do not store this: the key's inputs changed during the fetch.
    DoNotStore(Expiring<T>),
}
