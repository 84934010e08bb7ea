//! Backups of kubeconfigs.
//!
//! Format 1: each conversion of a file leaves `N.before` and `N.after`, the file's exact bytes,
//! in a folder that is named for the file's real path.
//!
//! An undo only adds the empty file `undone`. kubectl reads a kubeconfig before it takes the lock,
//! so it may yet write the converted users back, and then the backups are needed again.

use std::fs;
use std::path::PathBuf;

use kubecred_core::{Context, Error, Result, sha256_hex};

use super::File;

const UNDONE: &str = "undone";

pub(super) struct Backups(pub(super) PathBuf);

impl Backups {
    pub(super) fn of(cx: &Context, file: &File) -> Result<Self> {
        let name = sha256_hex(file.real_path.as_os_str().as_encoded_bytes());
        Ok(Self(cx.data_path("kubeconfig-backups-1")?.join(name)))
    }

    fn path(&self, step: usize, side: &str) -> PathBuf {
        self.0.join(format!("{step}.{side}"))
    }

    pub(super) fn count(&self) -> usize {
        (1..usize::MAX)
            .take_while(|step| self.path(*step, "after").exists())
            .count()
    }

    /// Returns where the original went.
    pub(super) fn add(&self, cx: &Context, before: &File, after: &File) -> Result<PathBuf> {
        let step = self.count() + 1;
        // `after` comes last, since it is what makes the step count.
        for (side, file) in [("before", before), ("after", after)] {
            cx.lock_file(&self.path(step, side))?
                .replace(&file.bytes())?;
        }
        let _ = fs::remove_file(self.0.join(UNDONE));
        Ok(self.path(step, "before"))
    }

    pub(super) fn mark_undone(&self, cx: &Context) -> Result<()> {
        cx.lock_file(&self.0.join(UNDONE))?.replace(&[])
    }

    pub(super) fn is_undone(&self) -> bool {
        self.0.join(UNDONE).exists()
    }

    pub(super) fn remove(&self) {
        let _ = fs::remove_dir_all(&self.0);
    }

    /// The file before and after each conversion, the latest first.
    pub(super) fn steps(&self, cx: &Context) -> impl Iterator<Item = Result<[File; 2]>> {
        let read = |step, side| {
            let path = self.path(step, side);
            File::read(cx, &path)?.ok_or_else(|| {
                let message = format!("the backup {} is missing", path.display());
                Error::unusable(message, "restore the file by hand")
            })
        };
        (1..=self.count())
            .rev()
            .map(move |step| Ok([read(step, "before")?, read(step, "after")?]))
    }
}
