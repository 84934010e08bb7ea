//! Removing what will never be served again.

use std::io;
use std::path::Path;
use std::time::Duration;

use kubecred_core::cache::{KeyId, Store, Summary};

use super::DiskStore;
use super::disk::remove_if_present;
use super::files::{Kind, LAST_FAILURE, Listing};

/// A write adds one key and examines this many, so the cache stays small and no write is slow.
const KEYS_PER_WRITE: usize = 64;
/// Younger files may be in use: a write under way, or an error that parallel callers are still reading.
const SETTLED_AFTER: Duration = Duration::from_mins(1);

/// Removes dead entries with their locks and notes. Any fault leaves them for next time.
pub(super) fn some(store: &DiskStore) {
    let Ok(Listing { keys, temporary }) = store.directory().and_then(Listing::of) else {
        return;
    };
    for path in temporary.iter().filter(|path| !is_young(path)) {
        let _ = remove_if_present(path);
    }
    for key in fastrand::choose_multiple(&keys, KEYS_PER_WRITE) {
        let is_dead = || {
            let failed_lately = store
                .path(key, Kind::Failure)
                .is_ok_and(|path| is_young(&path));
            !failed_lately && store.summary(key).is_none()
        };
        if is_dead()
            && let Ok(Some(_lock)) = store.try_lock(key)
            && is_dead()
        {
            let _ = remove_key(store, key, &Kind::ALL);
        }
    }
}

/// Removes all of our files, and returns how many were entries.
pub(crate) fn all(store: &DiskStore) -> io::Result<usize> {
    let directory = store.directory()?;
    let Listing { keys, temporary } = Listing::of(directory)?;
    let mut entries = 0;
    for key in &keys {
        entries += usize::from(remove_if_present(&store.path(key, Kind::Entry)?)?);
        // A lock that is held stays, or its waiters would fetch alongside its holder.
        match store.try_lock(key) {
            Ok(None) => remove_key(store, key, &[Kind::Failure, Kind::Caller])?,
            _lock => remove_key(store, key, &Kind::ALL)?,
        }
    }
    for path in temporary.into_iter().chain([directory.join(LAST_FAILURE)]) {
        remove_if_present(&path)?;
    }
    Ok(entries)
}

/// Removes the entries that `is_unwanted` picks, and all that cannot say whose token they hold:
/// dead entries and unfinished writes. A directory that cannot be used holds none.
pub(crate) fn matching(
    store: &DiskStore,
    is_unwanted: impl Fn(&Summary) -> bool,
) -> io::Result<()> {
    let Listing { keys, temporary } = store.directory().and_then(Listing::of).unwrap_or_default();
    let entries = (keys.iter())
        .filter(|key| store.summary(key).is_none_or(|it| is_unwanted(&it)))
        .map(|key| store.path(key, Kind::Entry));
    // One file that cannot be removed must not keep the others.
    let mut outcome = Ok(());
    for path in entries.chain(temporary.into_iter().map(Ok)) {
        outcome = outcome.and(remove_if_present(&path?).map(drop));
    }
    outcome
}

fn remove_key(store: &DiskStore, key: &KeyId, kinds: &[Kind]) -> io::Result<()> {
    (kinds.iter()).try_for_each(|kind| remove_if_present(&store.path(key, *kind)?).map(drop))
}

fn is_young(path: &Path) -> bool {
    let modified = path
        .symlink_metadata()
        .and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < SETTLED_AFTER))
}
