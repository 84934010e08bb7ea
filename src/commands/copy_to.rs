//! `kubecred copy-to`.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use kubecred_core::Result;

use crate::formats::output::cannot_write_in;
use crate::kubeconfig::program::own_path;

/// In one step, so that a copy which is running, or which another user left, is safely replaced.
pub(crate) fn run(folder: &Path) -> Result<()> {
    let own = own_path()?;
    let copy = || {
        fs::create_dir_all(folder)?;
        let mut copy = tempfile::NamedTempFile::new_in(folder)?;
        io::copy(&mut File::open(&own)?, &mut copy)?;
        // The container that runs it may be another user.
        #[cfg(unix)]
        (copy.as_file()).set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        copy.persist(folder.join(format!("kubecred{}", std::env::consts::EXE_SUFFIX)))?;
        Ok::<_, io::Error>(())
    };
    copy().map_err(|error| cannot_write_in(folder, &error))
}
