//! One flat directory, with a few small files for each key.

use std::cell::OnceCell;
use std::fs::{self, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use kubecred_core::atomic::{self, Mode, Staged};
use kubecred_core::cache::{KeyId, Lock, Part, Store, Summary};
use kubecred_core::{Env, SystemClock, open_lock_file};

use super::files::{Kind, LAST_FAILURE, TEMPORARY_PREFIX, TEMPORARY_SUFFIX};
use super::{prune, trust};

/// Far more than any real entry.
const LONGEST_FILE: u64 = 1 << 20;

pub(crate) struct DiskStore {
    directory: Option<PathBuf>,
    clock: SystemClock,
    /// Why the directory is unusable, if it is. Found out on first use, which many runs never reach.
    fault: OnceCell<Option<String>>,
}

impl DiskStore {
    pub(crate) fn new(env: &Env, directory: Option<PathBuf>) -> Self {
        Self {
            directory,
            clock: *env.clock(),
            fault: OnceCell::new(),
        }
    }

    pub(crate) fn directory(&self) -> io::Result<&Path> {
        let directory = (self.directory.as_deref()).ok_or_else(|| {
            io::Error::other("there is no home directory; set KUBECRED_CACHE_DIR")
        })?;
        let fault = self.fault.get_or_init(|| {
            let error = trust::prepare_directory(directory).err()?;
            Some(format!("cannot use {}: {error}", directory.display()))
        });
        fault
            .as_deref()
            .map_or(Ok(directory), |fault| Err(io::Error::other(fault)))
    }

    pub(super) fn path(&self, key: &KeyId, kind: impl Into<Kind>) -> io::Result<PathBuf> {
        Ok(kind.into().path(self.directory()?, key))
    }

    /// What may be shown of a key's entry, if it has one that would be served.
    pub(crate) fn summary(&self, key: &KeyId) -> Option<Summary> {
        Summary::of(key, &self.read(key, Part::Entry).ok()??, &self.clock)
    }

    /// Fails if an entry could not be stored.
    pub(crate) fn check_writable(&self) -> io::Result<()> {
        self.stage(&self.directory()?.join("probe"), b"probe")
            .map(drop)
    }

    pub(crate) fn read_last_failure(&self) -> io::Result<Option<Vec<u8>>> {
        read_if_present(&self.directory()?.join(LAST_FAILURE))
    }

    pub(crate) fn write_last_failure(&self, bytes: &[u8]) -> io::Result<()> {
        self.replace(&self.directory()?.join(LAST_FAILURE), bytes)
    }

    /// Not synced: what a power cut leaves of an entry fails its checksum.
    fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.stage(path, bytes)?.commit()
    }

    fn stage(&self, path: &Path, bytes: &[u8]) -> io::Result<Staged> {
        let directory = self.directory()?;
        let (prefix, suffix) = (TEMPORARY_PREFIX, TEMPORARY_SUFFIX);
        let written = atomic::stage(path, bytes, Mode::Disposable { prefix, suffix });
        written.map_err(|error| {
            io::Error::other(format!(
                "cannot write in {}: {}",
                directory.display(),
                error.kind()
            ))
        })
    }
}

fn read_if_present(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let (file, length) = match trust::open_own_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    let length = usize::try_from(length)
        .ok()
        .filter(|_| length <= LONGEST_FILE);
    let mut bytes = vec![0; length.ok_or_else(|| io::Error::other("it is too large"))?];
    (&file).read_exact(&mut bytes)?;
    Ok(Some(bytes))
}

pub(super) fn remove_if_present(path: &Path) -> io::Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        other => other.map(|()| true),
    }
}

impl Store for DiskStore {
    fn read(&self, key: &KeyId, part: Part) -> io::Result<Option<Vec<u8>>> {
        read_if_present(&self.path(key, part)?)
    }

    fn write(&self, key: &KeyId, part: Part, bytes: &[u8]) -> io::Result<()> {
        self.replace(&self.path(key, part)?, bytes)?;
        // Only a fetch writes, so this is off the fast path.
        prune::some(self);
        Ok(())
    }

    fn remove(&self, key: &KeyId, part: Part) -> io::Result<()> {
        remove_if_present(&self.path(key, part)?).map(drop)
    }

    fn try_lock(&self, key: &KeyId) -> io::Result<Option<Lock>> {
        let path = self.path(key, Kind::Lock)?;
        let file = open_lock_file(&path)?;
        match file.try_lock() {
            // A lock on a file that was pruned meanwhile keeps nobody out.
            Ok(()) if trust::is_unlinked(&file, &path) => Ok(None),
            Ok(()) => Ok(Some(Box::new(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn swap_caller(&self, key: &KeyId, note: &[u8]) -> io::Result<Vec<u8>> {
        let mut file = open_lock_file(&self.path(key, Kind::Caller)?)?;
        let mut before = vec![0; note.len()];
        let length = file.read(&mut before)?;
        before.truncate(length);
        file.rewind()?;
        file.write_all(note)?;
        Ok(before)
    }
}
