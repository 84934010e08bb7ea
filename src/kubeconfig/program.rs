//! A stanza's `command`: finding the program as client-go does, and naming this one.

use std::path::{Path, PathBuf};

use kubecred_core::{Env, Error, Result};

/// What Krew installs this as.
const PLUGIN_NAME: &str = "kubectl-kubecred";
pub(crate) const OWN_NAMES: [&str; 2] = ["kubecred", PLUGIN_NAME];

/// A command without its directory and extension, however the kubeconfig's system writes those.
pub(crate) fn name_of(command: &str) -> String {
    let file = command
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
        .to_lowercase();
    (file.trim_end_matches(".exe").trim_end_matches(".cmd")).to_owned()
}

/// A command as it may be shown. People write a whole command line there, secrets included.
pub(crate) fn shown(command: &str) -> String {
    match command.trim().split_once(char::is_whitespace) {
        Some((first, _)) if !Path::new(command).exists() && !is_a_windows_path(command) => {
            format!("{} …", first.split('=').next().unwrap_or(first))
        }
        _ => command.to_owned(),
    }
}

/// Like `C:\Program Files\Amazon\AWSCLIV2\aws.exe`, which has a space and yet no arguments.
fn is_a_windows_path(command: &str) -> bool {
    let command = command.to_lowercase();
    let path = (command.get(1..).and_then(|it| it.strip_prefix(":\\")))
        .and_then(|it| it.strip_suffix(".exe").or(it.strip_suffix(".cmd")));
    let signs_of_arguments = [".exe", ".cmd", " -", " \\", "/", ":", "="];
    path.and_then(|it| it.rsplit_once('\\'))
        .is_some_and(|(folders, name)| {
            !name.contains(char::is_whitespace)
                && !signs_of_arguments.iter().any(|it| folders.contains(it))
        })
}

/// What the user types to run this.
pub(crate) fn own_name() -> &'static str {
    let started_as = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    if started_as.file_stem().is_some_and(|it| it == PLUGIN_NAME) {
        PLUGIN_NAME
    } else {
        "kubecred"
    }
}

pub(crate) fn own_path() -> Result<PathBuf> {
    // Without /proc there is only the name that it was started by.
    let started_as = || {
        std::env::args_os()
            .next()
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    std::env::current_exe()
        .or_else(|error| started_as().ok_or(error))
        .map_err(|error| Error::internal(format!("cannot find this binary: {error}")))
}

/// A bare name if that finds this binary on `PATH`, and else its absolute path.
pub(crate) fn own_command(env: &Env) -> Result<String> {
    let exe = own_path()?;
    let real = exe.canonicalize().ok();
    let finds_us =
        |name: &&str| look_up(env, name).is_some_and(|found| found.canonicalize().ok() == real);
    Ok(OWN_NAMES
        .into_iter()
        .find(finds_us)
        .map_or_else(|| exe.display().to_string(), str::to_owned))
}

pub(crate) fn is_bare(command: &str) -> bool {
    !command.contains(std::path::is_separator)
}

/// What client-go would run. Like Go, it takes nothing from a relative folder on `PATH`.
pub(crate) fn look_up(env: &Env, command: &str) -> Option<PathBuf> {
    if !is_bare(command) {
        return which::which(Path::new(command)).ok();
    }
    let folders = std::env::split_paths(env.path("PATH")?).filter(|folder| folder.is_absolute());
    let folders = std::env::join_paths(folders).ok()?;
    which::which_in_global(command, Some(folders)).ok()?.next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_with_spaces_is_shown_but_no_argument() {
        let path = r"C:\Program Files (x86)\Lab\AWS.EXE";
        assert_eq!(shown(path), path);
        for rest in [
            "s3cret",
            r"s3cret D:\b.exe",
            r"--key s3cret b\c.exe",
            "s3cret b.exe",
        ] {
            assert_eq!(shown(&format!(r"C:\lab\a {rest}")), r"C:\lab\a …");
        }
    }
}
