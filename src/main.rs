//! One fast kubectl credential plugin for EKS, AKS and Rancher.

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

use kubecred_core::{Env, Error, Result};

use crate::cli::Invocation;
use crate::commands::{cache, token};
use crate::formats::output;
use crate::kubeconfig::program;
use crate::storage::{last_failure, places};

fn main() -> ExitCode {
    std::panic::set_hook(Box::new(output::exit_on_panic));
    let env = Env::from_process();
    match text_args(std::env::args_os().skip(1)).and_then(|args| run(&env, &args)) {
        Ok(code) => code,
        Err(error) => output::fail(&error),
    }
}

fn run(env: &Env, args: &[String]) -> Result<ExitCode> {
    let invocation = cli::parse(env, args)
        .inspect_err(|error| last_failure::record_unparsed(env, args, error))?;
    match invocation {
        Invocation::Token(request) => token::run(env, args, &request)
            .inspect_err(|error| last_failure::record(env, &request.options, args, error))?,
        Invocation::AksLogout(command) => command.run(env)?,
        Invocation::RancherKeys(command) => command.run(env, args)?,
        Invocation::Convert(convert) => places::with_data(env, |cx| convert.run(cx))?,
        Invocation::Export(export) => places::with_data(env, |cx| export.run(cx))?,
        Invocation::Doctor(doctor) => return doctor.run(env),
        Invocation::Cache(command) => cache::run(env, &command)?,
        Invocation::Man(folder) => cli::write_man_pages(&folder)?,
        Invocation::CopyTo(folder) => program::copy_own_to(&folder)?,
        Invocation::Print(text) => output::print(&text)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn text_args(args: impl Iterator<Item = OsString>) -> Result<Vec<String>> {
    args.map(OsString::into_string)
        .collect::<Result<_, _>>()
        .map_err(|_| Error::usage("an argument is not valid UTF-8", "type it again"))
}
