//! Whoever can write to the cache chooses our identity, so only our own files are trusted.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

use kubecred_core::{create_private_dir, is_root_in_anothers_place};

/// Makes sure that `directory` exists and that nobody else can change it.
pub(super) fn prepare_directory(directory: &Path) -> io::Result<()> {
    let metadata = match fs::metadata(directory) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            // Under `sudo -E`, a directory of root's would lock the home's owner out of their cache.
            if is_root_in_anothers_place(directory) {
                return Err(io::Error::other(
                    "it would be inside another user's directory",
                ));
            }
            create_private_dir(directory)?;
            fs::metadata(directory)?
        }
        other => other?,
    };
    if !metadata.is_dir() {
        return Err(io::Error::other("it is not a directory"));
    }
    platform::check_private(&metadata)
}

/// Opens a plain file that nobody else can have written, and gives its length.
pub(super) fn open_own_file(path: &Path) -> io::Result<(File, u64)> {
    let file = platform::open_without_following(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    platform::check_private(&metadata)?;
    Ok((file, metadata.len()))
}

pub(super) use platform::is_unlinked;

#[cfg(unix)]
mod platform {
    use std::os::unix::fs::MetadataExt;

    use rustix::fs::{Mode, OFlags};
    use rustix::process::geteuid;

    use super::{File, Metadata, Path, io};

    pub(super) fn check_private(metadata: &Metadata) -> io::Result<()> {
        if metadata.uid() != geteuid().as_raw() {
            Err(io::Error::other("another user owns it"))
        } else if metadata.mode() & 0o022 != 0 {
            Err(io::Error::other("other users can write to it"))
        } else {
            Ok(())
        }
    }

    /// Nor does it wait, as opening a pipe would.
    pub(super) fn open_without_following(path: &Path) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
    }

    pub(in crate::storage::cache) fn is_unlinked(file: &File, _: &Path) -> bool {
        file.metadata().is_ok_and(|metadata| metadata.nlink() == 0)
    }
}

/// Windows keeps a profile's folders private by ACLs that new files inherit. They are not checked.
#[cfg(windows)]
mod platform {
    use super::{File, Metadata, Path, io};

    #[expect(clippy::unnecessary_wraps, reason = "as on Unix")]
    pub(super) fn check_private(_: &Metadata) -> io::Result<()> {
        Ok(())
    }

    pub(super) fn open_without_following(path: &Path) -> io::Result<File> {
        File::open(path)
    }

    pub(in crate::storage::cache) fn is_unlinked(_: &File, path: &Path) -> bool {
        !path.exists()
    }
}
