//! Whether this computer's clock is far enough from the server's to kill tokens.

use chrono::TimeDelta;
use kubecred_core::Timestamp;

use super::bearer::{Bearer, EKS_LIFE, Kind};
use super::check::{Check, Id, Severity};
use crate::formats::output;

/// Returns whether the clock explains a refusal.
pub(super) fn compare(
    now: Timestamp,
    there: Timestamp,
    bearer: Option<&Bearer>,
    is_refused: bool,
    check: &mut Check,
) -> bool {
    let skew = now - there;
    // A token is handed back a minute before its end at the latest. A reply takes a moment too.
    if skew.abs() <= TimeDelta::seconds(65) {
        return false;
    }
    let is_fatal = match bearer {
        Some(Bearer {
            kind: Kind::Eks { .. },
            ..
        }) => skew.abs() >= EKS_LIFE,
        // The token was thought to be alive, and so was not renewed.
        Some(Bearer {
            ends_at: Some(end), ..
        }) => is_refused && (now..there).contains(end),
        _ => false,
    };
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
        [match std::env::consts::OS {
            "windows" => "w32tm /resync",
            "macos" => "sudo sntp -sS time.apple.com",
            _ => "sudo timedatectl set-ntp true",
        }
        .to_owned()],
    );
    is_fatal
}
