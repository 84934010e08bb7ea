//! Finding the data directory's files of secrets, without the keychain.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;

use super::{SETTING, Setting, is_encrypted};
use crate::files::lock::LOCK_EXTENSION;
use crate::files::stored::{outline, parse};
use crate::{Context, Error, Result, Stored, atomic};

/// As deep as a backup lies.
const DEPTH: usize = 3;

type Outliner = fn(&Path, Vec<u8>) -> Result<Box<RawValue>>;

/// A kind of file that holds secrets. `enable` encrypts only these, as the data directory may be
/// one that other programs use too.
#[derive(Clone, Copy)]
pub struct SecretFiles {
    /// A file or a folder, in the data directory.
    place: &'static str,
    /// `None` for backups.
    pub(super) outliner: Option<Outliner>,
}

impl SecretFiles {
    /// The JSON file `place`, or the JSON files in that folder.
    pub const fn stored<T: Stored>(place: &'static str) -> Self {
        Self {
            place,
            outliner: Some(|path, bytes| outline(&parse::<T>(path, bytes)?)),
        }
    }

    /// Everything in the folder `place`. See [`Context::write_backup`].
    pub const fn backups(place: &'static str) -> Self {
        Self {
            place,
            outliner: None,
        }
    }

    pub(super) fn of(kinds: &[Self], directory: &Path, path: &Path) -> Option<Self> {
        let is_json = path.extension().is_some_and(|it| it == "json");
        (kinds.iter().copied())
            .find(|kind| kind.covers(directory, path) && (is_json || kind.outliner.is_none()))
    }

    fn covers(&self, directory: &Path, path: &Path) -> bool {
        path.starts_with(directory.join(self.place))
    }

    /// Whether a file is what a killed writer left of one of `kinds`.
    pub(super) fn is_leftover(kinds: &[Self], directory: &Path, path: &Path) -> bool {
        let is_in = |kind: &Self| kind.covers(directory, path);
        path.file_name().is_some_and(atomic::is_temporary)
            && (path.parent() == Some(directory) || kinds.iter().any(is_in))
    }
}

/// The state of a data directory.
pub struct Survey {
    pub directory: PathBuf,
    /// Whether new secrets are encrypted.
    pub is_enabled: bool,
    /// The key's account in the keychain.
    pub key: Option<String>,
    pub encrypted: Vec<PathBuf>,
    /// The files that `enable` would encrypt or remove.
    pub clear: Vec<PathBuf>,
}

impl Context<'_> {
    pub fn survey(&self, kinds: &[SecretFiles]) -> Result<Survey> {
        let directory = self.data_directory()?;
        check_all_are_readable(kinds, directory)?;
        let Setting { enabled, key, .. } = self.load(SETTING)?;
        let (encrypted, mut clear): (Vec<_>, Vec<_>) =
            (files_in(directory).into_iter()).partition(|path| is_encrypted(path));
        clear.retain(|path| {
            let is_ours = SecretFiles::of(kinds, directory, path).is_some()
                || SecretFiles::is_leftover(kinds, directory, path);
            is_ours && has_contents(path)
        });
        Ok(Survey {
            directory: directory.to_owned(),
            is_enabled: enabled,
            key: Some(key).filter(|it| !it.is_empty()),
            encrypted,
            clear,
        })
    }
}

/// What cannot be read may be a secret in clear, or a file that still needs the key.
pub(super) fn check_all_are_readable(kinds: &[SecretFiles], directory: &Path) -> Result<()> {
    let is_ours =
        |path: &PathBuf| path == directory || kinds.iter().any(|kind| kind.covers(directory, path));
    let is_absent = |path: &Path| {
        (path.symlink_metadata()).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    };
    for path in files_in(directory).into_iter().filter(is_ours) {
        // Another kubecred may create or remove it at any moment, so look before and after.
        if !is_absent(&path)
            && let Err(error) = try_to_open(&path)
            && !is_absent(&path)
        {
            return Err(Error::unusable(
                format!("cannot read {}: {error}", path.display()),
                "make it readable for this user, or move it out of the data directory",
            ));
        }
    }
    Ok(())
}

fn try_to_open(path: &Path) -> io::Result<()> {
    match path.metadata()? {
        it if it.is_dir() => path.read_dir().map(drop),
        it if it.is_file() => File::open(path).map(drop),
        // Opening a pipe could block.
        _ => Ok(()),
    }
}

pub(super) fn has_contents(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0)
}

/// In place of a lock it lists the file that the lock is for, which may be about to be written.
/// A folder that cannot be listed stands for its files.
pub(super) fn files_in(directory: &Path) -> BTreeSet<PathBuf> {
    let (mut files, mut folders) = (BTreeSet::new(), vec![(directory.to_owned(), 1)]);
    while let Some((folder, depth)) = folders.pop() {
        let Ok(entries) = folder.read_dir() else {
            files.insert(folder);
            continue;
        };
        for path in entries.flatten().map(|it| it.path()) {
            if path.is_dir() {
                // A data directory inside this one has a key of its own.
                let is_part = depth < DEPTH && !path.join(SETTING).exists();
                folders.extend(is_part.then_some((path, depth + 1)));
            } else if path.extension().is_some_and(|it| it == LOCK_EXTENSION) {
                files.insert(path.with_extension(""));
            } else {
                files.insert(path);
            }
        }
    }
    files
}
