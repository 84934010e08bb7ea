//! kubectl's lock: an empty `FILE.lock` beside each kubeconfig, made exclusively.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use kubecred_core::text::shown_path;
use kubecred_core::{Context, Error, Result};

/// kubectl holds its lock for moments, and never removes one that a crash left.
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Locks(Vec<PathBuf>);

impl Locks {
    pub(super) fn take(cx: &Context, paths: &[PathBuf]) -> Result<Self> {
        // One file can be spelt in several ways, but a link has a lock of its own.
        let lock_of = |path: &PathBuf| {
            let path = std::path::absolute(path)
                .ok()
                .filter(|path| path.exists())?;
            Some(
                path.parent()?
                    .canonicalize()
                    .ok()?
                    .join(path.file_name()?)
                    .with_added_extension("lock"),
            )
        };
        let wanted: BTreeSet<_> = paths.iter().filter_map(lock_of).collect();
        let (cx, mut locks) = (cx.within(LOCK_TIMEOUT), Self(Vec::new()));
        for lock in wanted {
            loop {
                match File::create_new(&lock) {
                    Ok(_) => break locks.0.push(lock),
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                    // Where no lock can be made, kubectl cannot write either.
                    Err(_) => break,
                }
                cx.pause(Duration::from_millis(20), "").map_err(|_| {
                    Error::unavailable(
                        format!("{} is held by another program", shown_path(&lock)),
                        "if no kubectl is running, remove that file",
                    )
                })?;
            }
        }
        Ok(locks)
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        for lock in &self.0 {
            let _ = fs::remove_file(lock);
        }
    }
}
