//! The token flow.

use std::path::Path;

use kubecred_core::cache::{Cache, Caller, Store};
use kubecred_core::{Context, Env, Error, Result};

use crate::formats::exec_credential::ExecInfo;
use crate::formats::output;
use crate::formats::shell::command;
use crate::kubeconfig::{self, KubeContext, Kubeconfig, program};
use crate::platforms::rerun::rerun_command;
use crate::platforms::token_flags::{TokenFlags, TokenOptions};
use crate::platforms::{self, TokenCall};
use crate::storage::cache::DiskStore;
use crate::storage::{last_failure, places};

pub(crate) fn run(env: &Env, args: &[String], call: &TokenCall) -> Result<()> {
    print_token(env, args, call)
        .map_err(|error| call.explain(name_the_login(env, args, error)))
        .map_err(|error| call.offer_an_alternative(env, error))
        .inspect_err(|error| record(env, &call.options, args, error))
}

fn print_token(env: &Env, args: &[String], call: &TokenCall) -> Result<()> {
    let TokenCall {
        request, options, ..
    } = call;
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
    let token = cx.token_for(&*identity)?;
    output::print(&options.reply(exec_info.api_version).render(&token))
}

/// A plugin is not told its context, but the kubeconfig shows which has these arguments.
fn name_the_login(env: &Env, args: &[String], error: Error) -> Error {
    // doctor shows many contexts, and one command for each sign-in is fewer.
    if !error.kind().needs_a_sign_in() || env.raw(last_failure::UNDER_DOCTOR).is_some() {
        return error;
    }
    let mut paths = kubeconfig::paths(env, None);
    // Reading a pipe could wait, or take what is meant for another.
    paths.retain(|path| path.is_file());
    let Ok(config) = Kubeconfig::load(&Context::new(env), &paths) else {
        return error;
    };
    let server = ExecInfo::read(env).cluster_address;
    // How many variables it sets, if the call could be from it.
    let fit = |context: &KubeContext| {
        let stanza = context.user.exec.as_ref()?.unwrapped().stanza;
        let is_set = |(name, _)| env.path(name) == stanza.expose_variable(name).map(Path::new);
        let is_its_server = server.is_none() || server == context.cluster.server;
        (is_its_server && stanza.expose_args() == args && stanza.expose_env().all(is_set))
            .then(|| stanza.expose_env().count())
    };
    // The last of equals wins, so the current context comes last.
    let contexts = config
        .contexts()
        .into_iter()
        .rev()
        .chain(config.context(None));
    let fitting = contexts.filter_map(|context| Some((fit(&context)?, context)));
    let Some((_, context)) = fitting.max_by_key(|(fit, _)| *fit) else {
        return error;
    };
    let login = command([program::own_name(), "login", "--context", &context.name]);
    let hint = format!("run `{login}` in a terminal; or {}", error.hint());
    error.with_hint(hint)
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
