//! The last failure of a token command, kept because Terraform and Argo CD show only an exit code.

use std::path::{Path, PathBuf};

use kubecred_core::{Clock, Env, Error, Timestamp};
use serde::{Deserialize, Serialize};

use crate::storage::cache::DiskStore;
use crate::storage::places;

/// Set for a plugin that `doctor` runs, whose failure must not replace the one being looked into.
pub(crate) const UNDER_DOCTOR: &str = "KUBECRED_UNDER_DOCTOR";

#[derive(Serialize, Deserialize)]
pub(crate) struct LastFailure {
    pub(crate) at: Timestamp,
    /// Only the command's name: its arguments may hold secrets.
    pub(crate) command: String,
    pub(crate) exit_code: u8,
    pub(crate) message: String,
    pub(crate) hint: String,
}

/// Failing to keep the record must not hide the failure itself, so it is silent.
pub(crate) fn record(env: &Env, cache_dir: Option<PathBuf>, command: &str, error: &Error) {
    if env.raw(UNDER_DOCTOR).is_some() {
        return;
    }
    let failure = LastFailure {
        at: env.clock().now(),
        command: command.to_owned(),
        exit_code: error.kind().exit_code(),
        message: error.message(),
        hint: error.hint(),
    };
    if let Ok(json) = serde_json::to_vec_pretty(&failure) {
        let _ = DiskStore::new(env, cache_dir).write_last_failure(&json);
    }
}

pub(crate) fn read(env: &Env, cache_dir: Option<&Path>) -> Option<LastFailure> {
    let directory = places::cache(env, cache_dir).filter(|directory| directory.exists());
    let json = DiskStore::new(env, directory).read_last_failure().ok()??;
    serde_json::from_slice(&json).ok()
}
