//! The names of the cache's files. Nothing with another name is ever read or removed.

use std::io;
use std::path::{Path, PathBuf};

use kubecred_core::cache::{KeyId, Part};

const PREFIX: &str = "kubecred-";
pub(super) const LAST_FAILURE: &str = "kubecred-last-failure.json";
pub(super) const TEMPORARY_PREFIX: &str = "kubecred-writing-";
pub(super) const TEMPORARY_SUFFIX: &str = ".tmp";

/// The files that one key can have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Entry,
    Failure,
    Caller,
    Lock,
}

impl Kind {
    /// The lock comes last, so that it guards the removal of the others.
    pub(super) const ALL: [Self; 4] = [Self::Entry, Self::Failure, Self::Caller, Self::Lock];

    fn extension(self) -> &'static str {
        match self {
            Self::Entry => "json",
            Self::Failure => "failure",
            Self::Caller => "caller",
            Self::Lock => "lock",
        }
    }

    pub(super) fn path(self, directory: &Path, key: &KeyId) -> PathBuf {
        directory.join(format!("{PREFIX}{key}.{}", self.extension()))
    }
}

impl From<Part> for Kind {
    fn from(part: Part) -> Self {
        match part {
            Part::Entry => Self::Entry,
            Part::Failure => Self::Failure,
        }
    }
}

/// What of ours is in a directory.
#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) keys: Vec<KeyId>,
    /// Writes that are under way, or that a crash cut short.
    pub(super) temporary: Vec<PathBuf>,
}

impl Listing {
    pub(crate) fn of(directory: &Path) -> io::Result<Self> {
        let mut listing = Self::default();
        for file in directory.read_dir()? {
            let name = file?.file_name();
            let name = name.to_string_lossy();
            if name.starts_with(TEMPORARY_PREFIX) && name.ends_with(TEMPORARY_SUFFIX) {
                listing.temporary.push(directory.join(&*name));
            }
            listing.keys.extend(key_in(&name));
        }
        listing.keys.sort_unstable();
        listing.keys.dedup();
        Ok(listing)
    }
}

fn key_in(name: &str) -> Option<KeyId> {
    let (key, extension) = name.strip_prefix(PREFIX)?.split_once('.')?;
    KeyId::parse(key).filter(|_| Kind::ALL.iter().any(|kind| kind.extension() == extension))
}
