//! Locking and replacing files that hold sign-ins.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::text::shown_path;
use crate::{Context, Error, Result, atomic};

pub(super) const LOCK_EXTENSION: &str = "kubecred-lock";

/// Proof that no other kubecred is changing a file. Read the file again once you hold it.
pub struct LockedFile {
    path: PathBuf,
    _lock: File,
}

impl Context<'_> {
    /// Fails if files in the data directory would lock the owner of the home out, as under `sudo -E`.
    /// Without sudo, root may be the only one who uses that home, as in a CI job's container.
    pub fn check_data_dir(&self) -> Result<()> {
        self.check_data_dir_if(self.env.raw("SUDO_UID").is_some())
    }

    /// The same for storing something about `file`, whose owner will need it too.
    pub fn check_data_dir_for(&self, file: &Path) -> Result<()> {
        self.check_data_dir()?;
        self.check_data_dir_if(is_root_in_anothers_place(file))
    }

    fn check_data_dir_if(&self, is_for_another: bool) -> Result<()> {
        match self
            .data_dir
            .filter(|it| is_for_another && is_root_in_anothers_place(it))
        {
            None => Ok(()),
            Some(directory) => Err(Error::unusable(
                format!(
                    "{} is another user's, who could not read what root stores there",
                    directory.display()
                ),
                "run this without sudo, or as that user; or set KUBECRED_DATA_DIR to a directory \
                 of root's",
            )),
        }
    }

    /// Locks `path`, which need not exist. This also checks that its directory is writable, so call
    /// it before using a refresh token that works only once.
    ///
    /// What a killed writer left behind is removed, since it holds the same secrets as the file.
    pub fn lock_file(&self, path: &Path) -> Result<LockedFile> {
        if self.data_dir.is_some_and(|it| path.starts_with(it)) {
            self.check_data_dir()?;
        }
        if let Some(directory) = path.parent() {
            self.remove_leftovers(directory);
        }
        // Follow a symbolic link, so that its target is replaced and the link stays.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let cannot_lock = |error| cannot_write(&path, &error);
        if let Some(directory) = path.parent() {
            create_private_dir(directory).map_err(cannot_lock)?;
            tempfile::tempfile_in(directory).map_err(cannot_lock)?;
        }
        let lock =
            open_lock_file(&path.with_added_extension(LOCK_EXTENSION)).map_err(cannot_lock)?;
        loop {
            match lock.try_lock() {
                Ok(()) => {
                    atomic::remove_leftovers(&path);
                    return Ok(LockedFile { path, _lock: lock });
                }
                Err(TryLockError::Error(error)) => return Err(cannot_lock(error)),
                Err(TryLockError::WouldBlock) => {
                    let awaited = format!("another kubecred to finish with {}", shown_path(&path));
                    self.pause(Duration::from_millis(10), &awaited)?;
                }
            }
        }
    }

    /// Removes every killed writer's temporary file from a folder of the data directory, unless
    /// a file there is locked. Other folders are left alone, as other programs write there too.
    pub fn remove_leftovers(&self, directory: &Path) {
        if !self.data_dir.is_some_and(|own| directory.starts_with(own)) {
            return;
        }
        let files = || {
            let entries = directory.read_dir().into_iter().flatten().flatten();
            entries.map(|entry| entry.path())
        };
        let temporary: Vec<_> = files()
            .filter(|path| path.file_name().is_some_and(atomic::is_temporary))
            .collect();
        // A writer holds its lock until its temporary file is gone. So a file that was listed
        // before every lock was seen free has no writer.
        let is_free = |path: PathBuf| open_lock_file(&path).is_ok_and(|it| it.try_lock().is_ok());
        let is_lock = |path: &PathBuf| path.extension().is_some_and(|it| it == LOCK_EXTENSION);
        if !temporary.is_empty() && files().filter(is_lock).all(is_free) {
            for path in temporary {
                let _ = fs::remove_file(path);
            }
        }
    }
}

impl LockedFile {
    /// Replaces the contents in one step that survives a crash. Only the owner can read them.
    pub fn replace(&self, bytes: &[u8]) -> Result<()> {
        atomic::write(&self.path, bytes, atomic::Mode::Private)
            .map_err(|error| cannot_write(&self.path, &error))
    }

    /// Like [`Self::replace`], for a user's own file, which keeps its permissions and its owner.
    pub fn edit(&self, bytes: &[u8]) -> Result<()> {
        match self.path.metadata() {
            Err(_) => return self.replace(bytes),
            Ok(file) if file.permissions().readonly() => Err(io::Error::other("it is read-only")),
            Ok(_) => atomic::write(&self.path, bytes, atomic::Mode::Preserve),
        }
        .map_err(|error| cannot_write(&self.path, &error))
    }

    pub fn remove(&self) -> Result<()> {
        fs::remove_file(&self.path).map_err(|error| cannot_write(&self.path, &error))
    }
}

pub(super) fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::unusable(
        format!("cannot write {}: {error}", shown_path(path)),
        if cfg!(windows) {
            "check that it is neither read-only nor open in another program, that this user may \
             write to its directory, and that the disk is not full"
        } else {
            "check that this user may write to its directory, and that the disk is not full"
        },
    )
}

/// Creates a directory and its parents with mode 0700.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens or creates a small file that is changed in place, with mode 0600.
pub fn open_lock_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;

        use rustix::fs::OFlags;
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK;
        options.mode(0o600).custom_flags(flags.bits().cast_signed());
    }
    options.read(true).write(true).create(true).open(path)
}

/// Whether this is root, and `path` or the nearest directory above it that exists is another user's.
pub fn is_root_in_anothers_place(path: &Path) -> bool {
    let nearest = path.ancestors().find_map(|path| fs::metadata(path).ok());
    #[cfg(unix)]
    let is_anothers = |it: fs::Metadata| {
        rustix::process::geteuid().is_root() && std::os::unix::fs::MetadataExt::uid(&it) != 0
    };
    #[cfg(not(unix))]
    let is_anothers = |_| false;
    nearest.is_some_and(is_anothers)
}
