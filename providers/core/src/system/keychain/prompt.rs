//! Letting one of many parallel callers ask for the keychain to be unlocked.

use std::fs::{File, TryLockError};
use std::io::{Read, Seek, Write};
use std::time::Duration;

use super::{Failure, IfLocked, Reply, Request, call, locked};
use crate::{Cause, Context, Error, Result, Timestamp, after, open_lock_file};

/// In the data directory. It is locked while a prompt is open, and holds the time of the last
/// prompt that did not unlock the keychain.
const FILE: &str = "keychain-prompt.lock";
/// kubectl runs a failing plugin five times, and must not ask five times.
const COOLDOWN: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(50);

impl Context<'_> {
    pub(super) fn with_a_prompt(&self, account: &str, request: &Request) -> Result<Reply> {
        let Ok(mut file) = open_lock_file(&self.data_path(FILE)?) else {
            return Ok(Err(Failure::Locked));
        };
        if !is_taken(&file) && !self.is_cooling_down(&mut file) {
            match self.prompt_under(&mut file, account, request) {
                None => return Err(unanswered()),
                // The keychain may have been unlocked in another window.
                Some(Err(Failure::Locked)) => {}
                Some(reply) => return Ok(reply),
            }
            let _ = file.unlock();
        }
        // Another caller's prompt stands for this one's, whatever the answer.
        self.awaiting_a_person(|cx| {
            while is_taken(&file) {
                cx.pause(POLL, "").map_err(|_| unanswered())?;
            }
            Ok(())
        })?;
        drop(file);
        match self.without_a_prompt(account, request)? {
            Err(Failure::Locked) => Err(dismissed()),
            reply => Ok(reply),
        }
    }

    /// `None` if time ran out.
    fn prompt_under(&self, file: &mut File, account: &str, request: &Request) -> Option<Reply> {
        if let Some(person) = self.person() {
            person.tell("waiting for the keychain to be unlocked; look for its window");
        }
        // Also recorded first, in case this process is killed.
        record(file, Some(self.now()));
        let ask = |deadline: &_| call(deadline, account, request, IfLocked::Prompt);
        let reply = self.deadline.for_a_person(ask);
        record(file, (!matches!(reply, Some(Ok(_)))).then(|| self.now()));
        reply
    }

    fn is_cooling_down(&self, file: &mut File) -> bool {
        let mut text = String::new();
        let _ = file.take(64).read_to_string(&mut text);
        let last = text.parse::<Timestamp>();
        last.is_ok_and(|at| (at..after(at, COOLDOWN)).contains(&self.now()))
    }

    /// `timeout` is from waiting for another kubecred, which may itself be waiting for a prompt.
    pub(crate) fn blame_an_open_prompt(&self, timeout: Error) -> Error {
        let file = self.data_dir.and_then(|it| File::open(it.join(FILE)).ok());
        match file {
            Some(file) if is_taken(&file) => unanswered(),
            _ => timeout,
        }
    }
}

/// Takes the lock unless another process has it.
fn is_taken(file: &File) -> bool {
    matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

/// If this fails, the only loss is the pause before the next prompt.
fn record(file: &mut File, time: Option<Timestamp>) {
    let text = time.map(|it| it.to_rfc3339()).unwrap_or_default();
    let _ = (file.set_len(0))
        .and_then(|()| file.rewind())
        .and_then(|()| file.write_all(text.as_bytes()));
}

fn unanswered() -> Error {
    locked("and the prompt to unlock it was not answered").with_cause(Cause::KeychainUnanswered)
}

fn dismissed() -> Error {
    let seconds = COOLDOWN.as_secs();
    locked(&format!(
        "and the last prompt did not unlock it; no other opens for {seconds} seconds"
    ))
    .with_cause(Cause::KeychainUnanswered)
}
