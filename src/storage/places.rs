//! Where kubecred keeps things. `None` means that there is no home directory.

use std::path::{Path, PathBuf};

use directories::ProjectDirs;
use kubecred_core::{Context, Env};

pub(crate) fn cache(env: &Env, flag: Option<&Path>) -> Option<PathBuf> {
    named_or(
        env,
        flag.or_else(|| env.path("KUBECRED_CACHE_DIR")),
        ("cache", ProjectDirs::cache_dir),
    )
}

/// For what a person would have to enter again.
pub(crate) fn data(env: &Env) -> Option<PathBuf> {
    named_or(
        env,
        env.path("KUBECRED_DATA_DIR"),
        ("data", ProjectDirs::data_local_dir),
    )
}

/// Runs a command that needs the data directory, but prints no token.
pub(crate) fn with_data<T>(env: &Env, command: impl FnOnce(&Context) -> T) -> T {
    command(&Context {
        data_dir: data(env).as_deref(),
        ..Context::new(env)
    })
}

fn named_or(
    env: &Env,
    named: Option<&Path>,
    (folder, default): (&str, fn(&ProjectDirs) -> &Path),
) -> Option<PathBuf> {
    // `directories` ignores this variable, which is how a job gets a profile of its own.
    let local = cfg!(windows).then(|| env.path("LOCALAPPDATA")).flatten();
    match (named, local.filter(|it| it.is_absolute())) {
        (Some(named), _) => Some(env.expand_home(named)),
        (None, Some(local)) => Some(local.join("kubecred").join(folder)),
        (None, None) => Some(default(&ProjectDirs::from("", "", "kubecred")?).to_owned()),
    }
}
