//! The `command` that a stanza gets, and whether kubectl would agree to run it.

use std::path::{Path, PathBuf};

use kubecred_core::{Context, Env, Error, Result};

use crate::yaml;

/// A bare name if that finds this binary on `PATH`, and else its absolute path.
pub(crate) fn own(env: &Env) -> Result<String> {
    let exe = std::env::current_exe()
        .map_err(|error| Error::internal(format!("cannot find this binary: {error}")))?;
    let real = exe.canonicalize().ok();
    let finds_us =
        |name: &&str| look_up(env, name).is_some_and(|found| found.canonicalize().ok() == real);
    Ok(["kubecred", "kubectl-kubecred"]
        .into_iter()
        .find(finds_us)
        .map_or_else(|| exe.display().to_string(), str::to_owned))
}

fn look_up(env: &Env, command: &str) -> Option<PathBuf> {
    if Path::new(command).components().count() > 1 {
        return Some(command.into());
    }
    let name = format!(
        "{}{}",
        command.trim_end_matches(".exe"),
        std::env::consts::EXE_SUFFIX
    );
    let folders = std::env::split_paths(env.path("PATH")?).filter(|folder| folder.is_absolute());
    folders
        .map(|folder| folder.join(&name))
        .find(|path| path.is_file())
}

/// Fails if a kuberc would keep kubectl from running `command`.
pub(super) fn check_allowed(cx: &Context, command: &str) -> Result<()> {
    let path = match cx.env.path("KUBERC") {
        Some(path) if path.as_os_str() == "off" => return Ok(()),
        path => cx
            .env
            .expand_home(path.unwrap_or(Path::new("~/.kube/kuberc"))),
    };
    let text = cx
        .read_text_if_present("the kuberc", &path)?
        .unwrap_or_default();
    let kuberc = yaml::parse(&text).map_err(|place| {
        Error::unusable(
            format!("{} does not parse at {place}", path.display()),
            "correct it",
        )
    })?;
    let list = kuberc
        .get("credentialPluginAllowlist")
        .map(|list| list.items())
        .unwrap_or_default();
    let mut allowed = list
        .iter()
        .filter_map(|entry| entry.get("command").or(entry.get("name"))?.text());
    let is_ours = |entry: &str| {
        entry == command
            || look_up(cx.env, entry).is_some_and(|it| Some(it) == look_up(cx.env, command))
    };
    let first_step = match kuberc
        .get("credentialPluginPolicy")
        .and_then(|policy| policy.text())
    {
        Some("DenyAll") => "set credentialPluginPolicy to Allowlist, and ",
        Some("Allowlist") if !allowed.any(is_ours) => "",
        _ => return Ok(()),
    };
    Err(Error::unusable(
        format!(
            "{} would keep kubectl from running {command}, so nothing was changed",
            path.display()
        ),
        format!(
            "{first_step}add `- command: {command}` to credentialPluginAllowlist (in kubectl 1.35, `name` for `command`)"
        ),
    ))
}
