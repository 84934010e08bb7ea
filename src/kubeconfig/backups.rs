//! Backups of kubeconfigs.
//!
//! Format 1: each conversion of a file leaves `N.before` and `N.after`, the file's exact bytes,
//! in a folder that is named for the file's real path.
//!
//! `discover` keeps its backups in the same way, in a folder whose name ends in `-discover`, so that
//! `convert --undo` does not take its contexts away.
//!
//! An undo only adds the empty file `undone`. kubectl reads a kubeconfig before it takes the lock,
//! so it may yet write the converted users back, and then the backups are needed again.

use std::fs;
use std::path::{Path, PathBuf};

use kubecred_core::{Context, Error, Result, Secret, sha256_hex, text};

use super::File;

const FOLDER: &str = "kubeconfig-backups-1";
const UNDONE: &str = "undone";

pub(super) struct Backups(pub(super) PathBuf);

impl Backups {
    pub(super) fn of(cx: &Context, file: &File) -> Result<Self> {
        let name = sha256_hex(file.real_path.as_os_str().as_encoded_bytes());
        Ok(Self(cx.data_path(FOLDER)?.join(name)))
    }

    pub(super) fn of_discover(cx: &Context, file: &File) -> Result<Self> {
        let mut directory = Self::of(cx, file)?.0.into_os_string();
        directory.push("-discover");
        Ok(Self(directory.into()))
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

/// The directories of the backups in which any of these secrets is written.
pub(crate) fn backups_holding(cx: &Context, secrets: &[Secret]) -> Vec<PathBuf> {
    let children = |directory: &Path| {
        (directory.read_dir().into_iter().flatten().flatten()).map(|it| it.path())
    };
    let holds_one = |file: PathBuf| {
        let text = fs::read(file)
            .ok()
            .and_then(text::decode)
            .unwrap_or_default();
        secrets.iter().any(|secret| text.contains(secret.expose()))
    };
    let all = cx.data_path(FOLDER).ok().filter(|_| !secrets.is_empty());
    (all.iter().flat_map(|all| children(all)))
        .filter(|directory| children(directory).any(holds_one))
        .collect()
}
