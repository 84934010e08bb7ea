//! The last failure of a token command, kept because Terraform and Argo CD show only an exit code.

use kubecred_core::{Clock, Env, Error, SystemClock, Timestamp};
use serde::{Deserialize, Serialize};

use crate::cache::DiskStore;
use crate::cli::{self, TokenOptions};
use crate::dialect;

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
pub(crate) fn record(options: &TokenOptions, args: &[String], error: &Error) {
    let Some(command) = dialect::token_command_name(args).filter(|_| !options.no_cache) else {
        return;
    };
    let failure = LastFailure {
        at: SystemClock.now(),
        command: command.to_owned(),
        exit_code: error.kind().exit_code(),
        message: error.message(),
        hint: error.hint(),
    };
    if let Ok(json) = serde_json::to_vec_pretty(&failure) {
        let _ = DiskStore::new(options.cache_dir.clone()).write_last_failure(&json);
    }
}

/// For arguments that did not parse, which are the commonest failure under Terraform.
pub(crate) fn record_unparsed(env: &Env, args: &[String], error: &Error) {
    if let Ok(options) = cli::TokenFlags::salvage(args).resolve(env) {
        record(&options, args, error);
    }
}
