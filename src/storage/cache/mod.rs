//! The cache on disk. Its rules are in core; here are its files.

mod disk;
mod files;
pub(crate) mod prune;
mod trust;

pub(crate) use self::disk::DiskStore;
pub(crate) use self::files::Listing;
pub(crate) use self::prune::matching as remove_matching;
