//! `kubecred copy-to` and `kubecred man`: putting kubecred's own files somewhere.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use kubecred_core::{Error, Result};

use crate::{cli, program};

pub(crate) enum Install {
    Binary(PathBuf),
    ManPages(PathBuf),
}

impl Install {
    pub(crate) fn run(&self) -> Result<()> {
        let (path, outcome) = match self {
            Self::Binary(path) => (path, copy_binary(&program::own_path()?, path)),
            Self::ManPages(folder) => (folder, write_man_pages(folder)),
        };
        outcome.map_err(|error| {
            Error::unusable(
                format!("cannot write to {}: {}", path.display(), error.kind()),
                "check that the folder exists, and that this user may write to it",
            )
        })
    }
}

/// In one step, so that a copy which is running, or which another user left, is safely replaced.
fn copy_binary(own: &Path, path: &Path) -> io::Result<()> {
    let name = format!("kubecred{}", std::env::consts::EXE_SUFFIX);
    let target = if path.is_dir() {
        path.join(name)
    } else {
        path.to_owned()
    };
    let target = std::path::absolute(target)?;
    if target.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    let mut copy = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
    io::copy(&mut File::open(own)?, &mut copy)?;
    // The container that runs it may be another user.
    #[cfg(unix)]
    (copy.as_file()).set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    copy.persist(target)?;
    Ok(())
}

fn write_man_pages(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    clap_mangen::generate_to(cli::definition(), folder)
}
