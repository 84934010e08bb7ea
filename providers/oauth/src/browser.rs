//! Opening an address in the browser.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use kubecred_core::Context;
use url::Url;

#[cfg(target_os = "macos")]
const OPENERS: &[(&str, &[&str])] = &[("open", &[])];
#[cfg(windows)]
const OPENERS: &[(&str, &[&str])] = &[("rundll32.exe", &["url.dll,FileProtocolHandler"])];
#[cfg(not(any(target_os = "macos", windows)))]
const OPENERS: &[(&str, &[&str])] = &[("xdg-open", &[]), ("wslview", &[]), ("x-www-browser", &[])];

/// These need the terminal, which belongs to the client.
const TEXT_BROWSERS: [&str; 6] = ["elinks", "links", "links2", "lynx", "w3m", "www-browser"];

/// Tries each program in `BROWSER`, then the system's own, and says whether one started.
///
/// `BROWSER` cannot add arguments. With them, a kubeconfig's `env` could run any command.
pub fn open(cx: &Context, url: &Url) -> bool {
    let is_text = |name: &OsStr| TEXT_BROWSERS.iter().any(|it| name == *it);
    let mut chosen = std::env::split_paths(cx.env.raw("BROWSER").unwrap_or_default());
    chosen.any(|entry| {
        let entry = entry.to_string_lossy();
        let program = entry.trim().trim_end_matches(" %s");
        let name = Path::new(program).file_name();
        name.is_some_and(|name| !is_text(name)) && start(cx, program, &[], url)
    }) || cx.has_a_browser() && OPENERS.iter().any(|(it, args)| start(cx, it, args, url))
}

fn start(cx: &Context, program: &str, args: &[&str], url: &Url) -> bool {
    cx.note(format_args!("opening the browser with {program}"));
    let mut command = Command::new(program);
    // xdg-open would read BROWSER again, without our checks.
    command.args(args).arg(url.as_str()).env_remove("BROWSER");
    // A browser that kept our stdout open would block the client until it is closed.
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // Outside the foreground process group, it cannot read the terminal or change its mode.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let Ok(mut child) = command.spawn() else {
        return false;
    };
    // An opener that fails does so at once. One that is the browser itself keeps running.
    let soon = cx.within(Duration::from_secs(1));
    while soon.pause(Duration::from_millis(10), "").is_ok() {
        if let Ok(Some(status)) = child.try_wait() {
            return status.success();
        }
    }
    true
}
