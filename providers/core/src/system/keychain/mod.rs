//! The operating system's keychain, within the deadline and with one unlock prompt at most.

#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(all(unix, not(target_os = "macos")), path = "secret_service.rs")]
mod platform;
mod prompt;

use std::time::Duration;

use crate::{Cause, Context, Deadline, Error, ErrorKind, Result, Secret};

/// What this system's keychain is called.
pub const NAME: &str = platform::NAME;
/// The service that kubecred's items are filed under.
const SERVICE: &str = "kubecred";
/// A keychain that works answers within this, so it gets that long even at the end of a slow run.
const SHORTEST_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub(crate) enum Request {
    Read,
    Write(Secret),
    Delete,
}

/// The item's value for [`Request::Read`], if there is such an item.
type Reply = Result<Option<Secret>, Failure>;

enum Failure {
    /// Also if a prompt to unlock it was dismissed.
    Locked,
    Unusable(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum IfLocked {
    Fail,
    Prompt,
}

impl Context<'_> {
    /// Reads, writes or deletes the item of `account`.
    pub(crate) fn keychain(&self, account: &str, request: &Request) -> Result<Option<Secret>> {
        self.note(format_args!("asking the keychain ({NAME})"));
        let reply = match self.without_a_prompt(account, request)? {
            // The prompt is a window, so the rules for opening a browser apply.
            Err(Failure::Locked) if self.has_a_browser() => self.with_a_prompt(account, request)?,
            reply => reply,
        };
        reply.map_err(|failure| match failure {
            Failure::Locked => locked("and nobody can be asked here"),
            Failure::Unusable(why) => Error::unusable(
                format!("the keychain ({NAME}) cannot be used: {why}"),
                platform::HINT,
            )
            .with_cause(Cause::Keychain),
        })
    }

    fn without_a_prompt(&self, account: &str, request: &Request) -> Result<Reply> {
        // Half of the time, so that callers who wait for this one learn why it failed.
        let patience = (self.deadline.remaining() / 2).max(SHORTEST_WAIT);
        let deadline = Deadline::new(Some(patience));
        call(&deadline, account, request, IfLocked::Fail).ok_or_else(|| {
            let seconds = patience.as_secs_f32();
            Error::unusable(
                format!("the keychain ({NAME}) did not answer within {seconds:.1} seconds"),
                "restart the keychain's service, or allow more time with --timeout",
            )
            .with_cause(Cause::KeychainUnanswered)
        })
    }
}

/// `None` if time ran out.
fn call(deadline: &Deadline, account: &str, request: &Request, mode: IfLocked) -> Option<Reply> {
    let (account, request) = (account.to_owned(), request.clone());
    let call = move || platform::call(&account, &request, mode);
    deadline.run_blocking("the keychain", call).ok()
}

fn locked(circumstance: &str) -> Error {
    Error::new(
        ErrorKind::Locked,
        format!("the keychain ({NAME}) is locked, {circumstance}"),
        format!("{}; your sign-ins are kept", platform::UNLOCK_HINT),
    )
    .with_cause(Cause::Keychain)
}

fn secret_from(bytes: &[u8]) -> Secret {
    String::from_utf8_lossy(bytes).into_owned().into()
}
