//! The one way to change a kubeconfig: lock, read, check the change, back up, replace.

use std::path::{Path, PathBuf};
use std::{fs, io};

use kubecred_core::atomic::{self, Mode, Staged};
use kubecred_core::{Context, DeferredSignals, Error, Result, create_private_dir};

use super::backups::Backups;
use super::lock::Locks;
use super::{File, Kubeconfig, Revision, Undo};

/// Holds kubectl's lock on each file.
pub(crate) struct Editor<'a> {
    cx: &'a Context<'a>,
    _locks: Locks,
    /// A lock that is left behind blocks kubectl for good. So this is dropped after the locks.
    signals: DeferredSignals,
}

impl<'a> Editor<'a> {
    /// Locks the files, and then reads them.
    pub(crate) fn open(cx: &'a Context<'a>, paths: &[PathBuf]) -> Result<(Self, Kubeconfig)> {
        paths.iter().try_for_each(|path| check_is_a_file(path))?;
        let signals = DeferredSignals::all();
        let editor = Self {
            cx,
            _locks: Locks::take(cx, paths)?,
            signals,
        };
        // A conversion that was killed leaves a copy of the file, with its secrets.
        for real_path in paths.iter().flat_map(fs::canonicalize) {
            atomic::remove_leftovers(&real_path);
        }
        Ok((editor, Kubeconfig::load(cx, paths)?))
    }

    /// Whether this user could change the file and keep its backup. It writes nothing.
    pub(crate) fn could_save(cx: &Context, file: &File) -> bool {
        #[cfg(unix)]
        let is_writable =
            |directory| rustix::fs::access(directory, rustix::fs::Access::WRITE_OK).is_ok();
        #[cfg(not(unix))]
        let is_writable = |_| true;
        file.real_path.is_file()
            && file.real_path.parent().is_some_and(is_writable)
            && cx.check_data_dir_for(&file.real_path).is_ok()
    }

    /// Changes all of the files or none. `first` runs once they are known to be writable.
    /// Returns each file's path, and that of its backup.
    pub(crate) fn save(
        &self,
        revisions: &[Revision],
        first: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<[PathBuf; 2]>> {
        self.save_with(revisions, first, Backups::of)
    }

    /// As [`Self::save`], for changes that `convert --undo` must leave in place.
    pub(crate) fn save_discovered(&self, revisions: &[Revision]) -> Result<Vec<[PathBuf; 2]>> {
        self.save_with(revisions, || Ok(()), Backups::of_discover)
    }

    fn save_with(
        &self,
        revisions: &[Revision],
        first: impl FnOnce() -> Result<()>,
        backups_of: fn(&Context, &File) -> Result<Backups>,
    ) -> Result<Vec<[PathBuf; 2]>> {
        let staged = self.stage(revisions)?;
        first()?;
        let back_up = |Revision { before, after }: &Revision| {
            let backup = backups_of(self.cx, before)?.add(self.cx, before, after)?;
            Ok([before.path.clone(), backup])
        };
        let backups = revisions.iter().map(back_up).collect::<Result<_>>()?;
        commit(staged).map(|()| backups)
    }

    /// Restores all of the files or none.
    pub(crate) fn restore(&self, undos: &[Undo]) -> Result<()> {
        commit(self.stage(undos.iter().map(|undo| &undo.revision))?)?;
        let mut complete = undos.iter().filter(|undo| undo.stuck.is_empty());
        complete
            .try_for_each(|undo| Backups::of(self.cx, undo.revision.before)?.mark_undone(self.cx))
    }

    /// Removes a file's backups if an undo has left nothing in them to restore.
    pub(crate) fn discard_undone(&self, file: &File) -> Result<()> {
        let backups = Backups::of(self.cx, file)?;
        if backups.is_undone() && Undo::of(self.cx, file, |_, _| true)?.is_none() {
            backups.remove();
        }
        Ok(())
    }

    fn stage<'r>(
        &self,
        revisions: impl IntoIterator<Item = &'r Revision<'r>>,
    ) -> Result<Vec<(&'r File, Staged)>> {
        let mut staged = Vec::new();
        for Revision { before, after } in revisions {
            self.cx.check_data_dir_for(&before.real_path)?;
            let unchanged = |why: &str| format!("{why}; no kubeconfig was changed");
            // The cloud CLIs write kubeconfigs without taking the lock.
            if fs::read(&before.real_path).ok() != Some(before.bytes()) {
                let why = format!("another program has just changed {}", before.path.display());
                return Err(Error::unavailable(unchanged(&why), "try again"));
            }
            let temporary = atomic::stage(&before.real_path, &after.bytes()[..], Mode::Preserve);
            let temporary = temporary.map_err(|error| {
                Error::unusable(unchanged(&cannot_write(before, &error)), WRITE_HINT)
            })?;
            self.discard_undone(before)?;
            staged.push((*before, temporary));
        }
        if self.signals.arrived() {
            return Err(Error::unavailable(
                "interrupted; no kubeconfig was changed",
                "try again",
            ));
        }
        Ok(staged)
    }
}

/// Makes an empty kubeconfig that only its owner can read, unless the file exists.
pub(crate) fn create(cx: &Context, path: &Path) -> Result<()> {
    if path.exists() {
        return Ok(());
    }
    // The change that follows needs a backup.
    cx.check_data_dir_for(path)?;
    cx.check_keychain()?;
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    (path.parent().map_or(Ok(()), create_private_dir))
        .and_then(|()| options.create(true).append(true).open(path))
        .map(drop)
        .map_err(|error| {
            let message = format!("cannot create {}: {}", path.display(), error.kind());
            Error::unusable(message, WRITE_HINT)
        })
}

const WRITE_HINT: &str = if cfg!(windows) {
    "check that it is neither read-only nor open in another program, and that this user may write \
     to its directory"
} else {
    "check that this user may write to its directory"
};

fn cannot_write(file: &File, error: &io::Error) -> String {
    format!("cannot write {}: {}", file.path.display(), error.kind())
}

/// A rename can still fail, as over a file that is mounted into a container.
fn commit(staged: Vec<(&File, Staged)>) -> Result<()> {
    let mut written: Vec<String> = Vec::new();
    for (file, temporary) in staged {
        temporary.commit().map_err(|error| {
            let others = match written.join(" and ") {
                none if none.is_empty() => "no kubeconfig was changed".to_owned(),
                names => format!("only {names} got changed"),
            };
            Error::unusable(
                format!("{}; {others}", cannot_write(file, &error)),
                WRITE_HINT,
            )
        })?;
        written.push(file.path.display().to_string());
    }
    Ok(())
}

/// Replacing a pipe or a device would leave a plain file in its place.
fn check_is_a_file(path: &Path) -> Result<()> {
    // People put it in `KUBECONFIG` to mean an empty file, in which there is nothing to change.
    let is_empty = path == Path::new("/dev/null");
    if !is_empty && fs::metadata(path).is_ok_and(|it| !it.is_file()) {
        return Err(Error::unusable(
            format!(
                "{} is not a plain file, so it cannot be changed",
                path.display()
            ),
            "save the kubeconfig in a file, and name that with --kubeconfig",
        ));
    }
    Ok(())
}
