//! The cache on disk. Its rules are in core; here are its files.

pub(crate) mod commands;
mod disk;
mod files;
mod prune;
mod trust;

use std::path::{Path, PathBuf};

use kubecred_core::Env;

pub(crate) use self::disk::DiskStore;

/// The cache's directory: `flag`, the variable, or the system's place for it.
pub(crate) fn directory(env: &Env, flag: Option<&Path>) -> Option<PathBuf> {
    match flag.or_else(|| env.path("KUBECRED_CACHE_DIR")) {
        Some(named) => Some(env.expand_home(named)),
        None => Some(
            directories::ProjectDirs::from("", "", "kubecred")?
                .cache_dir()
                .to_owned(),
        ),
    }
}
