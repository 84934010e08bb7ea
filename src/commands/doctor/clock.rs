//! Whether this computer's clock is far enough from the server's to kill tokens.

use chrono::TimeDelta;
use kubecred_core::Timestamp;

use super::check::Check;
use crate::formats::output;
use crate::formats::shell::{example, note};
use crate::platforms::bearer::Bearer;
use crate::platforms::finding::{Id, Severity};

/// Returns whether the clock explains a refusal.
pub(super) fn compare(
    now: Timestamp,
    there: Timestamp,
    bearer: Option<&dyn Bearer>,
    is_refused: bool,
    check: &mut Check,
) -> bool {
    let skew = now - there;
    // Cached tokens are renewed at least 60 s before they expire; 5 s more allows for latency.
    if skew.abs() <= TimeDelta::seconds(65) {
        return false;
    }
    let is_fatal = bearer.is_some_and(|bearer| match bearer.clock_tolerance() {
        Some(tolerance) => skew.abs() >= tolerance,
        // The token was thought to be valid, and so was not renewed.
        None => is_refused && (bearer.expires_at()).is_some_and(|end| (now..there).contains(&end)),
    });
    let side = if skew > TimeDelta::zero() {
        "ahead of"
    } else {
        "behind"
    };
    check.find(
        Severity::error_if(is_fatal),
        Id::ClockSkew,
        format!(
            "this computer's clock is {} {side} the server's, so tokens are out of date when they \
             arrive, or before they are renewed",
            output::span(skew.num_seconds().abs())
        ),
        [
            note("set the clock, with a command such as:"),
            example(match std::env::consts::OS {
                "windows" => "w32tm /resync",
                "macos" => "sudo sntp -sS time.apple.com",
                _ => "sudo timedatectl set-ntp true",
            }),
        ],
    );
    is_fatal
}
