//! The cache as providers see it: a [`Key`], and [`Context::cached`](crate::Context::cached).
//!
//! The rules of time, crowds and failure are here. A [`Store`] only keeps bytes and locks.

mod entry;
mod flight;
mod key;
mod lookup;
mod notes;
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

/// Who is asking, for telling that a token was rejected.
///
/// After a 401, client-go runs the plugin again from the same process with the same input,
/// and gives no other sign.
#[derive(Clone, Copy, Default)]
pub enum Caller<'a> {
    #[default]
    Unknown,
    /// Bytes that are the same exactly when the parent process and its input are.
    Client(&'a [u8]),
    /// The fetch of an outer entry, whose token seems to have been rejected.
    Rejected,
}

/// What a fetch hands back.
pub enum Fetched<T> {
    /// The key says truly what earned this.
    Store(Expiring<T>),
    /// What the key describes changed during the fetch, so this must not be kept under it.
    DoNotStore(Expiring<T>),
}
