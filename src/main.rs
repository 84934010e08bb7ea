//! One fast kubectl credential plugin for EKS, AKS, GKE, Rancher and OIDC.

#![cfg_attr(fuzzing, no_main, allow(dead_code))]

mod cli;
mod commands;
mod formats;
#[cfg(any(test, fuzzing))]
mod fuzz;
mod kubeconfig;
mod platforms;
mod storage;

use std::ffi::OsString;
use std::process::ExitCode;

use kubecred_core::{Env, Error, Result, stderr_is_a_full_screen};

use crate::formats::output;

/// musl's own allocator maps and unmaps memory about 30 times in one warm call.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> ExitCode {
    std::panic::set_hook(Box::new(output::exit_on_panic));
    let env = Env::from_process();
    match text_args(std::env::args_os().skip(1)).and_then(|args| cli::run(&env, &args)) {
        Ok(code) => code,
        // k9s hands its plugin the terminal that it draws on. `doctor` shows the error later.
        Err(error) if env.raw("KUBERNETES_EXEC_INFO").is_some() && stderr_is_a_full_screen() => {
            error.kind().exit_code().into()
        }
        Err(error) => output::fail(&error),
    }
}

fn text_args(args: impl Iterator<Item = OsString>) -> Result<Vec<String>> {
    args.map(OsString::into_string)
        .collect::<Result<_, _>>()
        .map_err(|_| Error::usage("an argument is not valid UTF-8", "type it again"))
}
