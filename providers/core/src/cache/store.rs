use std::any::Any;
use std::io;

use super::KeyId;

/// The things kept for one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Entry,
    /// The last fetch's error, for the callers that were waiting on the lock.
    Failure,
}

/// Holds a key's lock until it is dropped or the process dies.
pub type Lock = Box<dyn Any>;

/// Where entries are kept. Any error from it is a miss, never a failure.
pub trait Store {
    /// Takes no lock. `None` if there is no such part.
    fn read(&self, key: &KeyId, part: Part) -> io::Result<Option<Vec<u8>>>;

    /// Atomic: a reader gets the old bytes or the new.
    fn write(&self, key: &KeyId, part: Part, bytes: &[u8]) -> io::Result<()>;

    fn remove(&self, key: &KeyId, part: Part) -> io::Result<()>;

    /// Does not wait. `None` if another process holds the lock.
    fn try_lock(&self, key: &KeyId) -> io::Result<Option<Lock>>;

    /// Replaces the fixed-length record of the last caller, and returns the previous one. It runs
    /// on every hit, so it should be cheap, and need not be atomic.
    fn swap_caller(&self, key: &KeyId, note: &[u8]) -> io::Result<Vec<u8>>;
}
