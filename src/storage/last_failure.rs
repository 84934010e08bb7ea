//! The last failure of a token command, kept because Terraform and Argo CD show only an exit code.

use std::path::Path;

use kubecred_core::{Clock, Env, Error, Timestamp};
use serde::{Deserialize, Serialize};

use crate::platforms::dialect;
use crate::platforms::token_flags::TokenOptions;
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
pub(crate) fn record(env: &Env, options: &TokenOptions, args: &[String], error: &Error) {
    let is_kept = !options.no_cache && env.raw(UNDER_DOCTOR).is_none();
    let Some(command) = dialect::token_command_name(args).filter(|_| is_kept) else {
        return;
    };
    let failure = LastFailure {
        at: env.clock().now(),
        command: command.to_owned(),
        exit_code: error.kind().exit_code(),
        message: error.message(),
        hint: error.hint(),
    };
    if let Ok(json) = serde_json::to_vec_pretty(&failure) {
        let _ = DiskStore::new(env, options.cache_dir.clone()).write_last_failure(&json);
    }
}

/// For arguments that did not parse, which are the commonest failure under Terraform.
pub(crate) fn record_unparsed(env: &Env, args: &[String], error: &Error) {
    if let Ok(options) = crate::platforms::token_flags::TokenFlags::salvage(args).resolve(env) {
        record(env, &options, args, error);
    }
}

pub(crate) fn read(env: &Env, cache_dir: Option<&Path>) -> Option<LastFailure> {
    let directory = places::cache(env, cache_dir).filter(|directory| directory.exists());
    let json = DiskStore::new(env, directory).read_last_failure().ok()??;
    serde_json::from_slice(&json).ok()
}
