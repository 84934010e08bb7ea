//! The token flow.

use kubecred_core::cache::{Cache, Caller, Store};
use kubecred_core::{Context, Env, Error, Result};

use crate::formats::exec_credential::ExecInfo;
use crate::formats::output;
use crate::platforms::rerun::rerun_command;
use crate::platforms::token_flags::{TokenFlags, TokenOptions};
use crate::platforms::{self, TokenCall};
use crate::storage::cache::DiskStore;
use crate::storage::{last_failure, places};

pub(crate) fn run(env: &Env, args: &[String], call: &TokenCall) -> Result<()> {
    print_token(env, args, call).inspect_err(|error| record(env, &call.options, args, error))
}

fn print_token(env: &Env, args: &[String], call: &TokenCall) -> Result<()> {
    let TokenCall { request, options } = call;
    let exec_info = ExecInfo::read(env);
    let client = client_fingerprint(&exec_info, args);
    let store = (!options.no_cache).then(|| DiskStore::new(env, options.cache_dir.clone()));
    let data_dir = places::data(env);
    let cx = Context {
        cache: Cache {
            store: store.as_ref().map(|store| store as &dyn Store),
            refresh: options.refresh,
            max_age: options.cache_for,
            caller: client.as_deref().map_or(Caller::Unknown, Caller::Client),
        },
        cluster_address: exec_info.cluster_address.as_deref(),
        cluster_connection: exec_info.cluster_connection.as_ref(),
        rerun_command: &|| rerun_command(args),
        ..options.waits.context(env, data_dir.as_deref())
    };
    if options.no_cache {
        cx.note(format_args!("caching is off: --no-cache was given"));
    }

    let identity = request.resolve(&cx)?;
    cx.note(format_args!("using {identity}"));
    let token = identity.token(&cx)?;
    output::print(&options.reply(exec_info.api_version).render(&token))
}

/// The same bytes exactly when one Kubernetes client asks the same thing again.
fn client_fingerprint(exec_info: &ExecInfo, args: &[String]) -> Option<Vec<u8>> {
    let input = exec_info.raw?;
    let parent = parent_process_id()?;
    Some(format!("{parent}\0{input}\0{}", args.join("\0")).into_bytes())
}

/// Arguments that do not parse are the commonest failure under Terraform.
pub(crate) fn record_bad_arguments(env: &Env, args: &[String], error: &Error) {
    if let Ok(options) = TokenFlags::salvage(args).resolve(env) {
        record(env, &options, args, error);
    }
}

fn record(env: &Env, options: &TokenOptions, args: &[String], error: &Error) {
    if let Some((_, command)) = platforms::token_command(args).filter(|_| !options.no_cache) {
        last_failure::record(env, options.cache_dir.clone(), command.name, error);
    }
}

#[cfg(unix)]
#[expect(clippy::unnecessary_wraps, reason = "as on Windows")]
fn parent_process_id() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

#[cfg(windows)]
fn parent_process_id() -> Option<u32> {
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

    let own = sysinfo::get_current_pid().ok()?;
    let mut system = System::new().ok()?;
    let only_own = ProcessesToUpdate::Some(&[own]);
    system.refresh_processes_specifics(only_own, false, ProcessRefreshKind::nothing());
    Some(system.process(own)?.parent()?.as_u32())
}
