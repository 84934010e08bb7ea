//! Reaching a person through their browser.

use std::process::{Command, Stdio};
use std::time::Duration;

use url::Url;

use crate::{Context, Prompt};

#[cfg(target_os = "macos")]
const OPENERS: &[&[&str]] = &[&["open"]];
#[cfg(windows)]
const OPENERS: &[&[&str]] = &[&["rundll32.exe", "url.dll,FileProtocolHandler"]];
#[cfg(not(any(target_os = "macos", windows)))]
const OPENERS: &[&[&str]] = &[&["xdg-open"], &["wslview"], &["x-www-browser"]];

impl Context<'_> {
    /// Whether there is a display, and a person may be asked on it.
    pub fn has_a_browser(&self) -> bool {
        let any_is_set = |names: &[&str]| names.iter().any(|name| self.env.path(name).is_some());
        let has_a_display = if cfg!(any(target_os = "macos", windows)) {
            !any_is_set(&["SSH_CONNECTION", "CI", "TF_BUILD"])
        } else {
            any_is_set(&["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"])
        };
        has_a_display && self.prompt != Prompt::Never
    }

    /// Whether a program that opens addresses has taken this one.
    pub fn open_in_browser(&self, url: &Url) -> bool {
        let start = |(program, args): (&&str, &[&str])| {
            let mut command = Command::new(program);
            command
                .args(args)
                .arg(url.as_str())
                .env_clear()
                .envs(self.env.vars());
            // A browser that kept our stdout open would hold the client up until it is closed.
            command
                .stdin(Stdio::null())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            let Ok(mut opener) = command.spawn() else {
                return false;
            };
            // One that fails does so at once. One that is the browser itself runs on.
            let soon = self.within(Duration::from_secs(1));
            loop {
                if let Ok(Some(status)) = opener.try_wait() {
                    return status.success();
                }
                if soon.pause(Duration::from_millis(10), "").is_err() {
                    return true;
                }
            }
        };
        self.has_a_browser()
            && OPENERS
                .iter()
                .filter_map(|words| words.split_first())
                .any(start)
    }
}
