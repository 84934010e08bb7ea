//! The one way to change a kubeconfig: lock, read, check the change, back up, replace.

use std::path::PathBuf;

use kubecred_core::atomic::{self, Mode};
use kubecred_core::{Context, Error, Result};

use super::backups::Backups;
use super::lock::Locks;
use super::{File, Kubeconfig, Revision, Undo};

/// Holds kubectl's lock on each file.
pub(crate) struct Editor<'a> {
    cx: &'a Context<'a>,
    _locks: Locks,
}

impl<'a> Editor<'a> {
    /// Locks the files, and then reads them.
    pub(crate) fn open(cx: &'a Context<'a>, paths: &[PathBuf]) -> Result<(Self, Kubeconfig)> {
        let editor = Self {
            cx,
            _locks: Locks::take(cx, paths)?,
        };
        Ok((editor, Kubeconfig::load(cx, paths)?))
    }

    /// Returns each file's path, and that of its backup.
    pub(crate) fn save(&self, revisions: &[Revision]) -> Result<Vec<[PathBuf; 2]>> {
        let save = |Revision { before, after }: &Revision| {
            let backup = Backups::of(self.cx, before)?.add(self.cx, before, after)?;
            before.replace_with(&after.bytes())?;
            Ok([before.path.clone(), backup])
        };
        revisions.iter().map(save).collect()
    }

    pub(crate) fn restore(&self, undo: &Undo) -> Result<()> {
        let Revision { before, after } = &undo.revision;
        before.replace_with(&after.bytes())?;
        if undo.stuck.is_empty() {
            Backups::of(self.cx, before)?.remove();
        }
        Ok(())
    }
}

impl File {
    /// Replaces the file that links lead to in one step, with its mode and owner.
    fn replace_with(&self, bytes: &[u8]) -> Result<()> {
        atomic::write(&self.real_path, bytes, Mode::Preserve).map_err(|error| {
            Error::unusable(
                format!("cannot write {}: {}", self.path.display(), error.kind()),
                "check that this user may write to its directory",
            )
        })
    }
}
