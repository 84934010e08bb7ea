//! The AWS CLI's cache of role sessions.

use std::fs;

use kubecred_core::{Context, text};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::config::expand_path;

#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "Credentials")]
    _credentials: IgnoredAny,
}

/// The CLI keeps sessions by role, so it would go on as the person who was signed in before. Its
/// files do not say which sign-in they came from, and it fetches them again.
pub(super) fn forget_role_sessions(cx: &Context) {
    let directory = expand_path(cx.env, "~/.aws/cli/cache").unwrap_or_default();
    for file in directory.read_dir().into_iter().flatten().flatten() {
        let bytes = cx.read_bytes("the AWS CLI's cache", &file.path());
        if text::parse_json::<Entry>(&bytes.unwrap_or_default()).is_ok() {
            let _ = fs::remove_file(file.path());
        }
    }
}
