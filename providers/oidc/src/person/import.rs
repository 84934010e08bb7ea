//! Moving a refresh token from a kubeconfig into the store, and back, without the network.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::PathBuf;

use kubecred_core::{Context, Error, Result, Secret, StoredGuard, jwt, random, sha256_hex};

use super::store::{self, Grant, LastUse, SignIn, SignInFile, StoredClient};
use crate::Settings;
use crate::verify::Account;

/// A refresh token as a kubeconfig has it.
pub struct ImportedToken {
    pub settings: Settings,
    pub refresh_token: Secret,
    /// It says whose the refresh token is.
    pub id_token: Option<Secret>,
}

impl ImportedToken {
    /// The name of its sign-in. Users with different tokens may be different people, and stay apart.
    /// Copies of one token share a sign-in, as only one of them could use it.
    pub fn name(&self) -> String {
        let hash = sha256_hex(self.refresh_token.expose().as_bytes());
        format!("imported-{hash:.12}")
    }

    fn file(&self) -> PathBuf {
        store::file_for(&self.settings, Some(&self.name()))
    }

    fn account(&self) -> Option<Account> {
        Account::named_in(&jwt::claims(self.id_token.as_ref()?)?)
    }

    /// Whether it is known that the two have different accounts.
    fn is_not_of(&self, sign_in: &SignIn) -> bool {
        (self.account().zip(sign_in.subject())).is_some_and(|(own, other)| own.subject != other)
    }
}

#[derive(Default)]
pub struct Import(Vec<(PathBuf, SignInFile)>);

impl Import {
    pub fn add(&mut self, cx: &Context, token: &ImportedToken) -> Result<()> {
        let stored: SignInFile = cx.load_outline(token.file())?;
        if let Some(other) = stored.find(None).filter(|it| token.is_not_of(it)) {
            let (name, other) = (token.name(), other.name().unwrap_or_default());
            return Err(Error::unusable(
                format!("the sign-in {name} now belongs to another account, {other}"),
                "end it with `kubecred logout`, and convert again",
            ));
        }
        let file = SignInFile {
            client: StoredClient {
                issuer: token.settings.issuer.clone(),
                id: token.settings.client_id.clone(),
                certificate_authority: token.settings.read_authorities(cx)?,
                is_secret_in_body: false,
            },
            sign_ins: vec![SignIn {
                id: random::uuid()?,
                account: token.account(),
                is_default: true,
                grant: Grant::unspent(token.refresh_token.clone()),
            }],
        };
        self.0.push((token.file(), file));
        Ok(())
    }

    pub fn save(self, cx: &Context) -> Result<()> {
        for (path, imported) in self.0 {
            let mut file = cx.edit::<SignInFile>(path)?;
            // Another copy of the token was imported before, and may have been replaced since.
            if file.sign_ins.is_empty() {
                *file = imported;
                file.save()?;
            }
        }
        Ok(())
    }
}

/// Takes imported sign-ins out of the store. It holds their locks, so none is used meanwhile.
#[derive(Default)]
pub struct Restore {
    locked: BTreeMap<PathBuf, StoredGuard<SignInFile>>,
    taken: Vec<PathBuf>,
}

/// What has become of an imported refresh token.
pub enum Reclaimed {
    /// The token itself, or its successor.
    Working(Secret),
    /// Its last use got no answer, so it may be spent.
    Doubtful(Secret),
    /// Why there is none to give back.
    Gone(&'static str),
}

impl Restore {
    pub fn take(&mut self, cx: &Context, original: &ImportedToken) -> Result<Reclaimed> {
        let file = match self.locked.entry(original.file()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(cx.edit_to_remove(original.file())?),
        };
        let Some(sign_in) = file.find(None) else {
            return Ok(Reclaimed::Gone(
                "it was logged out, or given back to another kubeconfig",
            ));
        };
        if original.is_not_of(sign_in) {
            return Ok(Reclaimed::Gone("another account has signed in since"));
        }
        let Grant::Refresh { token, last_use } = sign_in.grant.clone() else {
            return Ok(Reclaimed::Gone("the provider has ended that sign-in"));
        };
        self.taken.push(original.file());
        Ok(match last_use {
            LastUse::Settled => Reclaimed::Working(token),
            LastUse::Sent | LastUse::Unanswered(_) => Reclaimed::Doubtful(token),
        })
    }

    /// Call it once the tokens are back in their kubeconfigs. Two holders would spend each other's.
    pub fn forget(mut self) -> Result<()> {
        for path in self.taken {
            if let Some(mut file) = self.locked.remove(&path) {
                file.sign_ins.retain(|it| !it.is_default);
                file.save()?;
            }
        }
        Ok(())
    }
}
