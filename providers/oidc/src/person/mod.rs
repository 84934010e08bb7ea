//! A person, who signs in once and is then kept signed in by a refresh token.

mod flow;
mod import;
mod login;
mod refresh;
mod sign_in;
mod store;

use std::fmt;
use std::path::PathBuf;

use kubecred_core::cache::{Fetched, Key, Owner, Renewal};
use kubecred_core::{Context, Identity, Result, Timestamp, Token};

pub use self::import::{Import, ImportedToken, Reclaimed, Restore};
use self::refresh::ended;
pub use self::sign_in::stored_sign_ins;
pub use self::store::SECRET_FILES;
use self::store::{Grant, SignIn, SignInFile, StoredToken};
use crate::client::Client;
use crate::{PersonLogin, TokenKind};

pub(crate) struct User {
    client: Client,
    login: PersonLogin,
    /// Where its sign-ins are, in the data directory.
    file: PathBuf,
    /// As the file had it at `started_at`.
    sign_in: Option<SignIn>,
    started_at: Timestamp,
}

impl User {
    pub(crate) fn resolve(cx: &Context, client: Client, login: &PersonLogin) -> Result<Self> {
        // A user name need not be in any claim, so each has a file of its own.
        let name = match (login.flow.username(), login.name.as_deref()) {
            (Some(user), name) => Some(format!("{}\0{user}", name.unwrap_or_default())),
            (None, name) => name.map(str::to_owned),
        };
        let mut user = Self {
            file: store::file_for(&client.settings, name.as_deref()),
            client,
            login: login.clone(),
            sign_in: None,
            started_at: cx.now(),
        };
        user.sign_in = user.stored_sign_in(cx)?;
        Ok(user)
    }

    fn hint(&self) -> Option<&str> {
        self.login.hint.as_deref()
    }

    /// Its tokens are empty if the file is encrypted.
    fn stored_sign_in(&self, cx: &Context) -> Result<Option<SignIn>> {
        if !self.login.is_stored {
            return Ok(None);
        }
        let file: SignInFile = cx.load_outline(&self.file)?;
        Ok(file.find(self.hint()).cloned())
    }

    fn key(&self, sign_in: &SignIn) -> Key {
        let name = sign_in.name().unwrap_or("(imported)");
        (self.client.key("person").with("sign-in", &sign_in.id))
            .describing(format_args!("user {name} through {}", self.client))
            .renewal(Renewal::AlsoWhenRejected)
            .short_lived()
            .owned_by(Owner {
                realm: self.file.display().to_string(),
                account: sign_in.id.clone(),
            })
    }

    fn token_of(&self, cx: &Context, sign_in: &SignIn) -> Result<Token> {
        match &sign_in.grant {
            Grant::Refresh { .. } => self.cached_or_refreshed(cx, sign_in),
            Grant::Tokens { .. } => self.last_token(cx, sign_in),
            Grant::Ended => Err(ended("the sign-in has ended")),
        }
    }

    /// The token of a sign-in that has no refresh token.
    fn last_token(&self, cx: &Context, sign_in: &SignIn) -> Result<Token> {
        let valid_in = |sign_in: Option<&SignIn>| {
            (sign_in.and_then(|it| self.unrenewable_token(it)))
                .filter(|token| token.expires_at > cx.now())
                .map(|token| Token::from(token.clone()))
                .ok_or_else(|| ended("the token has expired, and came with no refresh token"))
        };
        let token = valid_in(Some(sign_in))?;
        if !token.value.expose().is_empty() {
            return Ok(token);
        }
        // The file is encrypted. The token is short-lived, so it is cached like any other.
        cx.cached_token(&self.key(sign_in).renewal(Renewal::Impossible), |cx| {
            let mut file: SignInFile = cx.load(&self.file)?;
            valid_in(file.get_mut(&sign_in.id).as_deref()).map(Fetched::Store)
        })
    }

    /// The stored token of the kind that is asked for, if the sign-in has no refresh token.
    fn unrenewable_token<'a>(&self, sign_in: &'a SignIn) -> Option<&'a StoredToken> {
        match (&sign_in.grant, self.client.settings.token) {
            (Grant::Tokens { id, .. }, TokenKind::Id) => id.as_ref(),
            (Grant::Tokens { access, .. }, _) => access.as_ref(),
            _ => None,
        }
    }
}

impl Identity for User {
    fn token(&self, cx: &Context) -> Result<Token> {
        let issuer = &self.client.settings.issuer;
        let token = match self.sign_in.as_ref().map(|it| self.token_of(cx, it)) {
            None => self.sign_in_once(cx, &format!("a sign-in to {issuer} is needed")),
            Some(Err(error)) if error.kind().needs_a_sign_in() => {
                self.sign_in_once(cx, &format!("{error}; a new sign-in is needed"))
            }
            Some(outcome) => outcome,
        };
        Ok(token?.with_safety_margin(cx.now()))
    }
}

impl fmt::Display for User {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match &self.sign_in {
            Some(sign_in) => sign_in.name().unwrap_or("(imported)"),
            None => self.hint().unwrap_or("(yet to sign in)"),
        };
        write!(f, "user {name} through {}", self.client)
    }
}
