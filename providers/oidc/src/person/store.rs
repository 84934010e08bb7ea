//! Sign-ins in the data directory: one file for each issuer, client and set of scopes, with an
//! entry for each account. The file's lock is the one under which a refresh token is used.

use std::path::{Path, PathBuf};

use kubecred_core::cache::Key;
use kubecred_core::{Secret, SecretFiles, Stored, Timestamp, Token};
use serde::{Deserialize, Serialize};

use crate::verify::Account;
use crate::{PROVIDER, Settings};

pub(super) const FOLDER: &str = "oidc";
pub const SECRET_FILES: SecretFiles = SecretFiles::stored::<SignInFile>(FOLDER);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SignInFile {
    /// Enough to name and revoke these sign-ins when no context uses them any more.
    pub(super) client: StoredClient,
    pub(super) sign_ins: Vec<SignIn>,
}

impl Stored for SignInFile {
    const VERSION: u32 = 1;
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct StoredClient {
    pub(super) issuer: String,
    pub(super) id: String,
    /// PEM.
    pub(super) certificate_authority: Option<String>,
    /// The way of giving the client secret that last worked. The secret itself is not stored.
    pub(super) is_secret_in_body: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SignIn {
    /// Random for each sign-in, and kept when it is refreshed. Cache keys include it, so a
    /// cached token is not used after its sign-in is removed or replaced.
    pub(super) id: String,
    /// `None` for an imported refresh token that came without an ID token, until it is first used.
    pub(super) account: Option<Account>,
    /// Whether calls without `--login-hint` use it. Only a sign-in without a hint changes that.
    pub(super) is_default: bool,
    pub(super) grant: Grant,
}

/// What a sign-in's next token comes from.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Grant {
    Refresh {
        #[serde(serialize_with = "Secret::serialize_exposed")]
        token: Secret,
        last_use: LastUse,
    },
    /// The provider gave no refresh token, so the sign-in lasts as long as these do.
    Tokens {
        id: Option<StoredToken>,
        access: Option<StoredToken>,
    },
    /// The provider has ended it. The entry stays, so that the same account must sign in again.
    Ended,
}

/// What became of the last request that had a refresh token in it.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LastUse {
    /// The token is known to be unspent.
    Settled,
    /// It is under way, or its process was killed.
    Sent,
    /// It failed at this time without an answer, so the provider may have replaced the token.
    Unanswered(Timestamp),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StoredToken {
    #[serde(serialize_with = "Secret::serialize_exposed")]
    value: Secret,
    pub(super) expires_at: Timestamp,
}

/// Relative to the data directory. `name` keeps a file apart from others with the same settings.
pub(super) fn file_for(settings: &Settings, name: Option<&str>) -> PathBuf {
    let key = (settings.add_to(Key::of(PROVIDER, "sign-ins"))).with_optional("name", name);
    Path::new(FOLDER).join(format!("{}.json", key.describing("").id()))
}

impl SignInFile {
    /// If two accounts have the same name, it stays with the one that had it first.
    pub(super) fn find(&self, hint: Option<&str>) -> Option<&SignIn> {
        self.sign_ins.iter().find(|it| match hint {
            None => it.is_default,
            Some(hint) => it.account.as_ref().is_some_and(|it| it.is_called(hint)),
        })
    }

    pub(super) fn get_mut(&mut self, id: &str) -> Option<&mut SignIn> {
        self.sign_ins.iter_mut().find(|it| it.id == id)
    }

    /// Replaces the account's earlier sign-in, which some providers have just ended anyway.
    /// It also replaces another account that went by `hint`, since a person has now chosen this one.
    pub(super) fn add(&mut self, mut new: SignIn, hint: Option<&str>) {
        let namesake = hint.and_then(|_| self.find(hint));
        let namesake = namesake.filter(|it| it.subject() != new.subject());
        if let Some(id) = namesake.map(|it| it.id.clone()) {
            self.sign_ins.retain(|it| it.id != id);
        }
        for other in &mut self.sign_ins {
            other.is_default &= !new.is_default;
        }
        match (self.sign_ins.iter_mut()).find(|it| it.subject() == new.subject()) {
            Some(earlier) => {
                new.is_default |= earlier.is_default;
                *earlier = new;
            }
            None => self.sign_ins.push(new),
        }
    }
}

impl SignIn {
    pub(super) fn subject(&self) -> Option<&str> {
        self.account.as_ref().map(|it| it.subject.as_str())
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.account.as_ref().map(Account::name)
    }
}

impl Grant {
    pub(super) fn unspent(token: Secret) -> Self {
        Self::Refresh {
            token,
            last_use: LastUse::Settled,
        }
    }

    /// Whether it still gives tokens, as far as the file can tell.
    pub(super) fn may_work(&self, now: Timestamp) -> bool {
        match self {
            Self::Refresh { .. } => true,
            Self::Tokens { id, access } => id.iter().chain(access).any(|it| it.expires_at > now),
            Self::Ended => false,
        }
    }
}

impl From<Token> for StoredToken {
    fn from(Token { value, expires_at }: Token) -> Self {
        Self { value, expires_at }
    }
}

impl From<StoredToken> for Token {
    fn from(StoredToken { value, expires_at }: StoredToken) -> Self {
        Self { value, expires_at }
    }
}
