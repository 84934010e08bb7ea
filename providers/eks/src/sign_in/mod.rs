//! What a person does before AWS gives credentials.
//!
//! IAM Identity Center and the console sign-in are kept in the AWS CLI's own files, so that one
//! sign-in serves both tools. A role session that took an MFA code is kept in kubecred's cache.

mod browser;
mod cli_cache;
mod command;
mod console;
mod mfa;
mod sso;
mod stored;
mod token_file;

use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use kubecred_core::cache::{Key, Renewal, Summary};
use kubecred_core::{Cause, Context, ErrorKind, LoginMethod, Result, SignIn, SignedOut, State};

pub use self::command::{Login, LoginTarget};
pub(crate) use self::console::Console;
pub(crate) use self::mfa::Mfa;
pub use self::sso::StartUrl;
pub(crate) use self::sso::{Portal, SsoToken};
pub use self::stored::stored_sign_ins;
use self::token_file::TokenFile;
pub(crate) use self::token_file::for_refresh;
use crate::PROVIDER;

/// kubectl runs a failing plugin several times in a row, and each run would open a tab.
const PAUSE_AFTER_A_FAILURE: Duration = Duration::from_secs(30);

/// A sign-in that kubecred shares with the AWS CLI.
#[derive(Clone)]
pub(crate) enum Shared {
    Sso(Rc<Portal>),
    Console(Rc<Console>),
}

impl Shared {
    fn file(&self) -> &TokenFile {
        match self {
            Self::Sso(portal) => &portal.file,
            Self::Console(console) => &console.file,
        }
    }

    pub(crate) fn text(&self, cx: &Context) -> Result<Option<String>> {
        self.file().text(cx)
    }

    /// What cache entries record as their owner. Unlike the id, it is known without the config.
    pub(crate) fn realm(&self) -> String {
        self.file().stem().to_owned()
    }

    pub(crate) fn inspect(self, cx: &Context) -> Result<Inspected> {
        let key = format!("{self} in {}", self.file().path.display());
        let state = cx.memoized(&key, || {
            let text = self.text(cx)?;
            let state = match &self {
                Self::Sso(portal) => portal.state(text.as_deref(), cx.now()),
                Self::Console(console) => console.state(text.as_deref(), cx.now()),
            };
            Result::<_>::Ok(state.unwrap_or(State::SignInNeeded))
        })?;
        Ok(Inspected {
            sign_in: self,
            state,
        })
    }

    fn login(&self, cx: &Context, method: LoginMethod) -> Result<()> {
        // This shows that the file can be written, before a person takes any trouble.
        drop(cx.lock_file(&self.file().path)?);
        match self {
            Self::Sso(portal) => portal.login(cx, method)?,
            Self::Console(console) => console.login(cx, method)?,
        }
        cli_cache::forget_role_sessions(cx);
        cx.end_tab_backoff(&self.realm());
        Ok(())
    }

    /// Runs `attempt` with the text of the token file. If it finds that nobody is signed in, and
    /// a person is at the terminal, they sign in and it runs again.
    pub(crate) fn signing_in_if_needed<T>(
        &self,
        cx: &Context,
        method: LoginMethod,
        attempt: impl Fn(Option<&str>) -> Result<T>,
    ) -> Result<T> {
        // The file can change under an attempt: by its own refresh, and by another's sign-in.
        const ROUNDS: usize = 3;
        for _ in 0..ROUNDS {
            let seen = self.text(cx)?;
            match attempt(seen.as_deref()) {
                Err(error) if error.cause() == Some(Cause::NoSignIn) && cx.person().is_some() => {
                    cx.note(format_args!("signing in, because {error}"));
                }
                outcome => return outcome,
            }
            if self.login_unless_changed(cx, method, seen.as_deref())? {
                break;
            }
        }
        attempt(self.text(cx)?.as_deref())
    }

    /// Of parallel callers the first signs in, and the others find that the file has changed.
    fn login_unless_changed(
        &self,
        cx: &Context,
        method: LoginMethod,
        seen: Option<&str>,
    ) -> Result<bool> {
        let path = &self.file().path;
        let key = Key::of(PROVIDER, "sign-in").with("file", path.as_os_str().as_encoded_bytes());
        let key = key.describing(self).renewal(Renewal::AsksAPerson);
        cx.single_flight(&key, |cx| {
            // Under `--no-cache` there is no other lock. The file's own stays free for refreshes.
            let _turn = cx.awaiting_a_person(|cx| cx.lock_file(&path.with_extension("login")))?;
            if self.text(cx)?.as_deref() != seen {
                return Ok(false);
            }
            (self.login_unasked(cx, method).map(|()| true))
                .map_err(|error| error.with_cooldown(PAUSE_AFTER_A_FAILURE))
        })
    }

    /// A login that a token call starts, which must not open one tab after another.
    fn login_unasked(&self, cx: &Context, method: LoginMethod) -> Result<()> {
        if !browser::uses_the_browser(cx, method) {
            return self.login(cx, method);
        }
        let outcome = cx.with_tab_backoff(&self.realm(), |cx| self.login(cx, method));
        outcome.map(drop).map_err(|error| {
            if error.kind() == ErrorKind::NeedsPerson || error.is_no_reply() {
                return error.with_hint(self.file().hint());
            }
            error
        })
    }
}

/// The sign-in's id.
impl fmt::Display for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sso(portal) => portal.fmt(f),
            Self::Console(console) => write!(f, "console/{}", console.session_arn),
        }
    }
}

/// A shared sign-in, and the state that its file showed.
pub(crate) struct Inspected {
    sign_in: Shared,
    state: State,
}

impl SignIn for Inspected {
    fn id(&self) -> String {
        self.sign_in.to_string()
    }

    /// Nothing that IAM Identity Center gives a client names the person.
    fn account(&self) -> Option<String> {
        match &self.sign_in {
            Shared::Sso(_) => None,
            Shared::Console(console) => Some(console.session_arn.clone()),
        }
    }

    fn state(&self) -> State {
        self.state
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn login(&self, cx: &Context, method: LoginMethod) -> Result<Option<String>> {
        self.sign_in.login(cx, method).map(|()| self.account())
    }

    fn logout(&self, cx: &Context) -> Result<SignedOut> {
        let Some(text) = self.sign_in.file().take(cx)? else {
            return Ok(SignedOut::Already);
        };
        cli_cache::forget_role_sessions(cx);
        let not_revoked = match &self.sign_in {
            Shared::Sso(portal) => portal.end(cx, &text).err().map(|error| {
                format!("{error}; an administrator can end the session in IAM Identity Center")
            }),
            Shared::Console(_) => Some(
                "AWS has no call for that, so a copy of it would work for up to 12 hours".into(),
            ),
        };
        Ok(SignedOut::Removed {
            not_revoked,
            secrets: Vec::new(),
        })
    }

    fn owns(&self, entry: &Summary) -> bool {
        self.sign_in.file().owns(entry)
    }
}
