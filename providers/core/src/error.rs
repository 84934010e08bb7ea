use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Secret;
use crate::text::one_line;
use crate::time::retry::Retry;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of an error, which decides the exit code and what the cache does with its entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// A fault in kubecred.
    Internal,
    /// Bad arguments.
    Usage,
    /// No credentials were found, or a file or setting is unusable.
    Unusable,
    /// The identity service refused.
    Refused,
    /// A person must sign in. Tokens from an earlier sign-in may still be valid.
    NeedsPerson,
    /// The service has expired or revoked a person's sign-in.
    SignedOut,
    /// A person must unlock the keychain. A new sign-in would not help.
    Locked,
    /// The service was unreachable or sent an invalid reply, or the deadline passed.
    Unavailable,
}

impl ErrorKind {
    pub fn needs_a_sign_in(self) -> bool {
        matches!(self, Self::NeedsPerson | Self::SignedOut)
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Internal => 1,
            Self::Usage => 2,
            Self::Unusable => 3,
            Self::Refused => 4,
            Self::NeedsPerson | Self::SignedOut | Self::Locked => 5,
            Self::Unavailable => 6,
        }
    }
}

/// A specific reason for an error, for code that must act on it without reading the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// An API key has expired, or the service no longer accepts it.
    DeadKey,
    /// The keychain is locked, absent or required. That says nothing against a sign-in.
    Keychain,
    /// Like `Keychain`, but it or its prompt gave no answer, so other callers need not try.
    KeychainUnanswered,
    /// A sign-in is missing or has ended, and a new one would help.
    NoSignIn,
    /// No connection was made, so the service cannot have seen the request.
    NotSent,
    /// The credential is good, but has no right to do this.
    Denied,
}

/// What went wrong in one line, and a hint that says how to fix it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cooldown: Option<Duration>,
    #[serde(skip)]
    quote: Option<Box<str>>,
    /// Set if a retry may succeed.
    #[serde(skip_serializing_if = "Option::is_none")]
    retry: Option<Retry>,
    /// The service sent a reply, though not a useful one.
    #[serde(skip)]
    answered: bool,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hint: hint.into(),
            cause: None,
            cooldown: None,
            quote: None,
            retry: None,
            answered: false,
        }
    }

    pub fn internal(message: impl Into<String>) -> Self {
        let hint = "this is a fault in kubecred; please report it with the output of --verbose";
        Self::new(ErrorKind::Internal, message, hint)
    }

    pub fn usage(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message, hint)
    }

    pub fn unusable(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unusable, message, hint)
    }

    pub fn refused(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message, hint)
    }

    pub fn unavailable(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, message, hint)
    }

    /// [`Self::transient`], with a pause of at least `wait`.
    pub(crate) fn retry_after(mut self, wait: Duration) -> Self {
        self.retry = Some(Retry {
            after: wait,
            ..Retry::BUSY
        });
        self
    }

    /// Allows retries for as long as a busy service gets, which is 10 seconds.
    pub fn transient(self) -> Self {
        self.retry_after(Duration::ZERO)
    }

    /// Allows retries until `window` has passed since the first failure.
    pub fn transient_for(mut self, window: Duration) -> Self {
        self.retry = Some(Retry::within(window));
        self
    }

    /// Forbids a retry.
    pub fn permanent(mut self) -> Self {
        self.retry = None;
        self
    }

    /// Whether a retry may succeed.
    pub fn is_transient(&self) -> bool {
        self.retry.is_some()
    }

    pub(crate) fn answered(mut self) -> Self {
        self.answered = true;
        self
    }

    /// Whether no reply arrived at all: the connection failed or timed out.
    pub fn is_no_reply(&self) -> bool {
        self.kind == ErrorKind::Unavailable && !self.answered
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = hint.into();
        self
    }

    /// Says what the error is about, where a command works on several things.
    pub fn about(mut self, subject: &str) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }

    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.kind = kind;
        self
    }

    pub fn with_cause(mut self, cause: Cause) -> Self {
        self.cause = Some(cause);
        self
    }

    /// For this long, later calls for the same cache key fail with this error without trying,
    /// unless they pass `--refresh`. It applies only to the errors that parallel callers share.
    pub fn with_cooldown(mut self, span: Duration) -> Self {
        self.cooldown = Some(span);
        self
    }

    pub(crate) fn cooldown(&self) -> Option<Duration> {
        self.cooldown
    }

    /// Adds another program's output. It is shown but never written to disk, as it may hold
    /// secrets.
    pub fn quoting(mut self, said: Option<&str>) -> Self {
        self.quote = said.map(Into::into);
        self
    }

    /// Takes `secret` out of a message that quotes a service.
    pub fn masking(mut self, secret: &Secret) -> Self {
        self.message = secret.mask_in(&self.message);
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub fn cause(&self) -> Option<Cause> {
        self.cause
    }

    pub fn is_about_the_keychain(&self) -> bool {
        matches!(
            self.cause,
            Some(Cause::Keychain | Cause::KeychainUnanswered)
        )
    }

    /// What went wrong, safe to print on a terminal.
    pub fn message(&self) -> String {
        one_line(&self.message)
    }

    /// The fix, safe to print on a terminal.
    pub fn hint(&self) -> String {
        one_line(&self.hint)
    }

    pub(crate) fn retry(&self) -> Option<Retry> {
        self.retry
    }

    /// Finds our own error again after an SDK has wrapped it in its own.
    pub fn find_in(error: &(dyn std::error::Error + 'static)) -> Option<Self> {
        std::iter::successors(Some(error), |error| error.source())
            .find_map(|error| error.downcast_ref())
            .cloned()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message())?;
        self.quote
            .iter()
            .try_for_each(|said| write!(f, ": {}", one_line(said)))
    }
}

impl std::error::Error for Error {}
