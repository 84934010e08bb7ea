//! The cache on disk. Its rules are in core; here are its files.

pub(crate) mod commands;
mod disk;
mod files;
mod prune;
mod trust;

pub(crate) use self::disk::DiskStore;
pub(crate) use self::prune::matching as remove_matching;
