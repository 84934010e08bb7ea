//! The user's default keychain on macOS.
//!
//! keyring-core's store for it cannot keep the system from prompting, so it is not used.

use security_framework::base::Error;
use security_framework::os::macos::keychain::SecKeychain;
use security_framework::passwords::{
    delete_generic_password, get_generic_password, set_generic_password,
};

use super::{Failure, IfLocked, Reply, Request, SERVICE, secret_from};

pub(super) const NAME: &str = "macOS Keychain";
pub(super) const HINT: &str = "check in Keychain Access that you have a default keychain";
pub(super) const UNLOCK_HINT: &str = "run `kubecred keychain enable` at the desktop and answer Always Allow, or over SSH run \
     `security unlock-keychain`";

// The `errSec` codes of Apple's SecBase.h.
const USER_CANCELED: i32 = -128;
const AUTH_FAILED: i32 = -25293;
const ITEM_NOT_FOUND: i32 = -25300;
const INTERACTION_NOT_ALLOWED: i32 = -25308;

pub(super) fn call(account: &str, request: &Request, mode: IfLocked) -> Reply {
    let no_prompts = (mode == IfLocked::Fail).then(SecKeychain::disable_user_interaction);
    let _no_prompts = no_prompts.transpose()?;
    let outcome = match request {
        Request::Read => get_generic_password(SERVICE, account).map(|it| Some(secret_from(&it))),
        Request::Write(secret) => {
            set_generic_password(SERVICE, account, secret.expose().as_bytes())?;
            Ok(None)
        }
        Request::Delete => delete_generic_password(SERVICE, account).map(|()| None),
    };
    match outcome {
        Err(error) if error.code() == ITEM_NOT_FOUND => Ok(None),
        other => Ok(other?),
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error.code() {
            USER_CANCELED | AUTH_FAILED | INTERACTION_NOT_ALLOWED => Self::Locked,
            _ => Self::Unusable(error.to_string()),
        }
    }
}
