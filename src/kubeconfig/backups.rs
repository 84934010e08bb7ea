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

use kubecred_core::{Context, Error, Result, Secret, SecretFiles, is_encrypted, sha256_hex, text};

use super::{File, program};
use crate::formats::shell::command;

const FOLDER: &str = "kubeconfig-backups-1";
pub(crate) const BACKUPS: SecretFiles = SecretFiles::backups(FOLDER);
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
            cx.write_backup(&self.path(step, side), &file.bytes())?;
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
            let bytes = cx.read_backup(&path)?.ok_or_else(|| {
                let message = format!("the backup {} is missing", path.display());
                Error::unusable(message, "restore the file by hand")
            })?;
            File::decode(&path, bytes)
        };
        (1..=self.count())
            .rev()
            .map(move |step| Ok([read(step, "before")?, read(step, "after")?]))
    }
}

/// The path of a backup or of a folder of them, and how to read what is encrypted.
pub(crate) fn describe_backup(path: &Path) -> String {
    let first = path.join("1.before");
    let (file, what) = if path.is_dir() {
        (&*first, "its oldest file")
    } else {
        (path, "it")
    };
    if !is_encrypted(file) {
        return path.display().to_string();
    }
    let show = command([
        program::own_name(),
        "keychain",
        "show-backup",
        &file.to_string_lossy(),
    ]);
    format!("{} (encrypted; `{show}` prints {what})", path.display())
}

/// The directories of the backups in which any of these secrets is written.
pub(crate) fn backups_holding(cx: &Context, secrets: &[Secret]) -> Vec<PathBuf> {
    let children = |directory: &Path| {
        (directory.read_dir().into_iter().flatten().flatten()).map(|it| it.path())
    };
    let holds_one = |file: PathBuf| {
        let bytes = cx.read_backup(&file).ok().flatten();
        let text = bytes.and_then(text::decode).unwrap_or_default();
        secrets.iter().any(|secret| text.contains(secret.expose()))
    };
    let all = cx.data_path(FOLDER).ok().filter(|_| !secrets.is_empty());
    (all.iter().flat_map(|all| children(all)))
        .filter(|directory| children(directory).any(holds_one))
        .collect()
}
