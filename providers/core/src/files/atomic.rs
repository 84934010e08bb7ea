//! Replacing a file in one step: write a temporary file beside it, then rename that over it.
//!
//! A reader sees the old contents or the new, never a part. A symbolic link is replaced and
//! not followed, so resolve it first if it should stay.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// A temporary file is called `.NAME.XXXXXX.kubecred-tmp`, after the file that it is to replace.
const SUFFIX: &str = ".kubecred-tmp";
const RANDOM_LENGTH: usize = 6;

/// What kind of file is written. All but `Disposable` are synced to disk before the rename.
#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// Only the owner can read it (0600).
    Private,
    /// It keeps the permissions and owner of the file that it replaces, which must exist.
    Preserve,
    /// Every user can run it (0755).
    Executable,
    /// Private, and not synced. The temporary file has this prefix and suffix, so that one
    /// left by a crash can be found and removed.
    Disposable { prefix: &'a str, suffix: &'a str },
}

/// A fully written temporary file. Dropping it removes the file and changes nothing else.
#[must_use = "nothing is replaced until `commit` is called"]
pub struct Staged {
    temporary: TempPath,
    path: PathBuf,
}

pub fn write(path: &Path, contents: impl Read, mode: Mode) -> io::Result<()> {
    stage(path, contents, mode)?.commit()
}

/// Does everything but the rename. To change several files together, stage them all first.
pub fn stage(path: &Path, mut contents: impl Read, mode: Mode) -> io::Result<Staged> {
    let (prefix, suffix) = match mode {
        Mode::Disposable { prefix, suffix } => (prefix.into(), suffix),
        _ => (prefix_for(path), SUFFIX),
    };
    let (mut file, temporary) = tempfile::Builder::new()
        .prefix(&prefix)
        .rand_bytes(RANDOM_LENGTH)
        .suffix(suffix)
        .tempfile_in(directory_of(path))?
        .into_parts();
    io::copy(&mut contents, &mut file)?;
    match mode {
        Mode::Preserve => copy_permissions(path, &file)?,
        #[cfg(unix)]
        Mode::Executable => {
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
        _ => {}
    }
    if !matches!(mode, Mode::Disposable { .. }) {
        file.sync_all()?;
    }
    Ok(Staged {
        temporary,
        path: path.to_owned(),
    })
}

impl Staged {
    #[cfg(not(windows))]
    pub fn commit(self) -> io::Result<()> {
        Ok(self.temporary.persist(self.path)?)
    }

    /// `persist` fails while anyone has the file open, and `rename` only if they forbid it. kubectl
    /// and virus scanners do, but not for long.
    #[cfg(windows)]
    pub fn commit(self) -> io::Result<()> {
        use std::time::{Duration, Instant};
        const ERROR_ACCESS_DENIED: i32 = 5;
        const ERROR_SHARING_VIOLATION: i32 = 32;
        const PATIENCE: Duration = Duration::from_secs(2);

        let (temporary, started) = (self.temporary.keep()?, Instant::now());
        loop {
            let Err(error) = fs::rename(&temporary, &self.path) else {
                return Ok(());
            };
            let is_open = matches!(
                error.raw_os_error(),
                Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION)
            );
            if !is_open || started.elapsed() > PATIENCE {
                let _ = fs::remove_file(temporary);
                return Err(error);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// Removes the temporary files that killed writers of `path` left behind. Call it only while
/// holding the file's lock, since it cannot tell them from a write that is under way.
pub fn remove_leftovers(path: &Path) {
    let prefix = prefix_for(path);
    for entry in directory_of(path)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
    {
        let name = entry.file_name();
        let rest = (name.as_encoded_bytes()).strip_prefix(prefix.as_encoded_bytes());
        let random = rest.and_then(|rest| rest.strip_suffix(SUFFIX.as_bytes()));
        if random.is_some_and(is_random) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Whether this is the name of any file's temporary file. Earlier versions called them `.tmpXXXXXX`.
pub(super) fn is_temporary(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.ends_with(SUFFIX.as_bytes()) || name.strip_prefix(b".tmp").is_some_and(is_random)
}

fn is_random(part: &[u8]) -> bool {
    part.len() == RANDOM_LENGTH && part.iter().all(u8::is_ascii_alphanumeric)
}

fn prefix_for(path: &Path) -> OsString {
    let dot = OsStr::new(".");
    [dot, path.file_name().unwrap_or_default(), dot]
        .into_iter()
        .collect()
}

fn directory_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|it| !it.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

fn copy_permissions(from: &Path, to: &File) -> io::Result<()> {
    let before = fs::metadata(from)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root can change a file's owner, and only root needs to.
        let _ = fchown(to, Some(before.uid()), Some(before.gid()));
    }
    to.set_permissions(before.permissions())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_staged_write_changes_nothing_until_it_is_committed() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("file");
        fs::write(&path, "old").unwrap();
        let [abandoned, kept] =
            ["abandoned", "new"].map(|text| stage(&path, text.as_bytes(), Mode::Private).unwrap());
        drop(abandoned);
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        kept.commit().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(directory.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn only_the_files_own_leftovers_are_removed() {
        let directory = tempfile::tempdir().unwrap();
        let [own, other] = ["file", "file.other"].map(|name| {
            let staged = stage(&directory.path().join(name), io::empty(), Mode::Private);
            staged.unwrap().temporary.keep().unwrap()
        });
        remove_leftovers(&directory.path().join("file"));
        assert_eq!((own.exists(), other.exists()), (false, true));
    }

    #[cfg(unix)]
    #[test]
    fn each_mode_gives_its_permissions() {
        use std::os::unix::fs::PermissionsExt;
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("file");
        let (prefix, suffix) = ("a", "b");
        for (mode, expected) in [
            (Mode::Private, 0o600),
            (Mode::Executable, 0o755),
            (Mode::Preserve, 0o755),
            (Mode::Disposable { prefix, suffix }, 0o600),
        ] {
            write(&path, io::empty(), mode).unwrap();
            let permissions = path.metadata().unwrap().permissions();
            assert_eq!(permissions.mode() & 0o777, expected);
        }
    }
}
