//! The key of a data directory, which lives in the keychain.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use ring::aead::{CHACHA20_POLY1305, LessSafeKey, UnboundKey};

use super::{SETTING, Setting};
use crate::system::keychain::{NAME, Request};
use crate::{Cause, Context, Error, Prompt, Result, Secret, random, sha256_hex};

pub(crate) struct Key {
    /// The start of its hash, which is also its account in the keychain.
    pub(super) id: String,
    pub(super) cipher: LessSafeKey,
}

thread_local! {
    /// A run reads each key once. So it can save a refresh token's successor even if the keychain
    /// is locked meanwhile, and it waits only once for a keychain that hangs.
    static KNOWN: RefCell<HashMap<String, Result<Rc<Key>>>> = RefCell::default();
}

impl Key {
    /// Also returns the text to keep in the keychain.
    pub(super) fn generate() -> Result<(Self, Secret)> {
        let text = Secret::from(hex::encode(random::bytes::<32>()?));
        let key = Self::parse(&text).ok_or_else(|| Error::internal("a new key is not valid"))?;
        Ok((key, text))
    }

    pub(super) fn parse(text: &Secret) -> Option<Self> {
        let bytes = hex::decode(text.expose().trim()).ok()?;
        Some(Self {
            id: format!("{:.32}", sha256_hex(&bytes)),
            cipher: LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &bytes).ok()?),
        })
    }
}

impl Context<'_> {
    pub(super) fn key(&self, id: &str) -> Result<Rc<Key>> {
        self.key_if_present(id)?.ok_or_else(|| self.key_is_gone(id))
    }

    /// A file from an old backup may have another key, whose loss says nothing of the other files.
    pub(super) fn key_of_file(&self, path: &Path, id: &str) -> Result<Rc<Key>> {
        let gone = || match self.load::<Setting>(SETTING) {
            Ok(setting) if setting.key != id => Error::unusable(
                does_not_have(id, path),
                "use it where that key is; or, if the key is gone for good, keep this file out of \
                 the data directory",
            )
            .with_cause(Cause::Keychain),
            _ => self.key_is_gone(id),
        };
        self.key_if_present(id)?.ok_or_else(gone)
    }

    /// An item that holds anything but this key counts as absent.
    pub(super) fn key_if_present(&self, id: &str) -> Result<Option<Rc<Key>>> {
        if let Some(known) = KNOWN.with_borrow(|known| known.get(id).cloned()) {
            return known.map(Some);
        }
        let mut cx = self.clone();
        if self.has_a_fallback {
            cx.prompt = Prompt::Never;
        }
        let outcome = cx.keychain(id, &Request::Read).map(|text| {
            let key = text.as_ref().and_then(Key::parse);
            key.filter(|key| key.id == id).map(Rc::new)
        });
        let is_final = |it: &Result<_>| match it {
            Ok(_) => true,
            Err(error) => error.cause() == Some(Cause::KeychainUnanswered),
        };
        if let Some(known) = outcome.clone().transpose().filter(is_final) {
            KNOWN.with_borrow_mut(|all| all.insert(id.to_owned(), known));
        }
        outcome
    }

    fn key_is_gone(&self, id: &str) -> Error {
        let directory = self.data_dir.unwrap_or("the data directory".as_ref());
        let program = self.program;
        Error::unusable(
            does_not_have(id, directory),
            format!(
                "restore the keychain; or, if the key is gone for good, move that directory away, \
                 run `{program} keychain enable` and sign in again"
            ),
        )
        .with_cause(Cause::Keychain)
    }
}

fn does_not_have(id: &str, encrypted: &Path) -> String {
    let encrypted = encrypted.display();
    format!("the keychain ({NAME}) does not have the key {id}, which encrypts {encrypted}")
}
