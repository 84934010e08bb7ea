//! `kubecred copy-to`.

use std::fs::{self, File};
use std::path::Path;

use kubecred_core::Result;
use kubecred_core::atomic::{self, Mode};

use crate::formats::output::cannot_write_in;
use crate::kubeconfig::program::own_path;

/// The copy is atomic, so it can replace one that is running or that another user left.
pub(crate) fn run(folder: &Path) -> Result<()> {
    let own = own_path()?;
    let copy = || {
        fs::create_dir_all(folder)?;
        let path = folder.join(format!("kubecred{}", std::env::consts::EXE_SUFFIX));
        atomic::write(&path, File::open(&own)?, Mode::Executable)
    };
    copy().map_err(|error| cannot_write_in(folder, &error))
}
