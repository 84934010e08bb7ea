//! Whether a person can be reached through a browser, and how often a tab may be opened for them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    Context, Error, ErrorKind, Prompt, Result, Timestamp, after, atomic, create_private_dir,
    sha256_hex, stderr_is_a_full_screen,
};

/// In the data directory, so that the pause holds whichever cache a call uses, or none.
const FOLDER: &str = "browser-tabs";
const FIRST_PAUSE: Duration = Duration::from_mins(1);
const LONGEST_PAUSE: Duration = Duration::from_hours(24);
/// kubectl retries a failed plugin at once. Those retries report the timeout, and not the pause.
const TIMEOUT_COOLDOWN: Duration = Duration::from_secs(15);

/// The tabs that were opened for one sign-in since it last succeeded.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct FailedTabs {
    count: u32,
    at: Timestamp,
    paused_until: Timestamp,
}

impl Context<'_> {
    /// Whether there is a display, and a person may be asked on it.
    pub fn has_a_browser(&self) -> bool {
        let any_is_set = |names: &[&str]| names.iter().any(|name| self.env.path(name).is_some());
        let has_a_display = if cfg!(any(target_os = "macos", windows)) {
            !any_is_set(&["SSH_CONNECTION", "CI", "TF_BUILD"])
        } else {
            any_is_set(&["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"])
        };
        has_a_display
            && match self.prompt {
                // A client such as k9s would freeze until the tab is answered.
                Prompt::Auto => !stderr_is_a_full_screen(),
                Prompt::Always => true,
                Prompt::Never => false,
            }
    }

    /// Runs `attempt`, a browser sign-in that a token call starts, with a person's deadline.
    ///
    /// A client in the background calls again and again, so each tab that leads to no sign-in
    /// starts a longer pause. During it, this fails at once with `rerun_command` as its hint, which
    /// should be the sign-in's login command. `id` names the provider and the sign-in.
    ///
    /// `None` means that a login in another process ended the wait, so look for its sign-in.
    pub fn with_tab_backoff<T>(
        &self,
        id: &str,
        attempt: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<Option<T>> {
        let path = self.failed_tabs_path(id);
        let path = path.as_deref();
        let earlier = path.and_then(|path| self.failed_tabs(path));
        if let Some(tabs) = earlier.filter(|tabs| self.now() < tabs.paused_until) {
            let minutes = (tabs.paused_until - self.now()).num_minutes() + 1;
            return Err(Error::new(
                ErrorKind::NeedsPerson,
                format!(
                    "a sign-in is needed, but the last one in the browser was not completed, so \
                     no new tab opens for {minutes} min"
                ),
                self.rerun_hint(&[]),
            ));
        }
        let count = earlier.map_or(1, |tabs| tabs.count.saturating_add(1));
        let record = |pause| {
            let at = self.now();
            let tabs = FailedTabs {
                count,
                at,
                paused_until: after(at, pause),
            };
            path.is_some_and(|path| store(path, Some(tabs)))
        };

        // A client may kill this process, so the tab counts from the start. A person at a terminal
        // who presses Ctrl-C may try again at once.
        let is_recorded = self.person().is_none() && record(pause_after(count));
        let has_logged_in = || is_recorded && path.is_some_and(|path| !path.exists());
        let waiting = Context {
            stop_waiting: &has_logged_in,
            ..self.clone()
        };
        match waiting.awaiting_a_person(attempt) {
            Ok(value) => {
                self.end_tab_backoff(id);
                Ok(Some(value))
            }
            Err(_) if has_logged_in() => Ok(None),
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                record(pause_after(count));
                if !error.is_no_reply() {
                    return Err(error);
                }
                let hint = self.rerun_hint(&[]);
                Err(error.with_hint(hint).with_cooldown(TIMEOUT_COOLDOWN))
            }
            // A person may have chosen the wrong account, and gets a second try. But a service can
            // also refuse without showing a page, as fast as tabs are opened.
            Err(error) if error.kind() == ErrorKind::Refused => {
                record(pause_after(count.saturating_sub(1)));
                Err(error)
            }
            // No tab was opened.
            Err(error) => {
                path.inspect(|path| _ = store(path, earlier));
                Err(error)
            }
        }
    }

    /// Ends the pause, and any wait for a tab in the background. Call it once a login is stored.
    pub fn end_tab_backoff(&self, id: &str) {
        if let Some(path) = self.failed_tabs_path(id) {
            store(&path, None);
        }
    }

    fn failed_tabs_path(&self, id: &str) -> Option<PathBuf> {
        self.check_data_dir().ok()?;
        Some(self.data_dir?.join(FOLDER).join(sha256_hex(id.as_bytes())))
    }

    /// A record that is damaged, long past or from the future is ignored.
    fn failed_tabs(&self, path: &Path) -> Option<FailedTabs> {
        let json = self.read_text_if_present("kubecred's file", path).ok()??;
        let tabs: FailedTabs = serde_json::from_str(&json).ok()?;
        (tabs.at..after(tabs.paused_until, LONGEST_PAUSE))
            .contains(&self.now())
            .then_some(tabs)
    }
}

/// Says whether it worked. A sign-in goes ahead even if the disk cannot be written.
fn store(path: &Path, tabs: Option<FailedTabs>) -> bool {
    let write = |tabs| {
        path.parent().map_or(Ok(()), create_private_dir)?;
        atomic::write(
            path,
            serde_json::to_vec(&tabs)?.as_slice(),
            atomic::Mode::Private,
        )
    };
    tabs.map_or_else(|| fs::remove_file(path), write).is_ok()
}

/// 1, 4, 16 and 64 minutes and so on, up to a day.
fn pause_after(tabs: u32) -> Duration {
    let factor = tabs.checked_sub(1).map_or(0, |it| 4_u32.saturating_pow(it));
    FIRST_PAUSE.saturating_mul(factor).min(LONGEST_PAUSE)
}
