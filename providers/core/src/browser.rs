//! Whether a person can be reached through a browser.

use crate::{Context, Prompt};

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
}
