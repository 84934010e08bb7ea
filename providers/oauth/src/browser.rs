//! Opening an address in the browser.

use std::process::{Command, Stdio};
use std::time::Duration;

use kubecred_core::Context;
use url::Url;

#[cfg(target_os = "macos")]
const OPENERS: &[&[&str]] = &[&["open"]];
#[cfg(windows)]
const OPENERS: &[&[&str]] = &[&["rundll32.exe", "url.dll,FileProtocolHandler"]];
#[cfg(not(any(target_os = "macos", windows)))]
const OPENERS: &[&[&str]] = &[&["xdg-open"], &["wslview"], &["x-www-browser"]];

/// Whether a program that opens addresses has taken this one.
pub(crate) fn open(cx: &Context, url: &Url) -> bool {
    let start = |(program, args): (&&str, &[&str])| {
        let mut command = Command::new(program);
        command.args(args).arg(url.as_str());
        // A browser that kept our stdout open would hold the client up until it is closed.
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let Ok(mut opener) = command.spawn() else {
            return false;
        };
        // One that fails does so at once. One that is the browser itself runs on.
        let soon = cx.within(Duration::from_secs(1));
        loop {
            if let Ok(Some(status)) = opener.try_wait() {
                return status.success();
            }
            if soon.pause(Duration::from_millis(10), "").is_err() {
                return true;
            }
        }
    };
    cx.has_a_browser()
        && OPENERS
            .iter()
            .filter_map(|words| words.split_first())
            .any(start)
}
