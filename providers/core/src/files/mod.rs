//! Reading, locking and replacing files, and the data directory.

pub mod atomic;
pub(crate) mod encryption;
pub(crate) mod lock;
pub(crate) mod near_miss;
pub(crate) mod read;
pub(crate) mod stored;
