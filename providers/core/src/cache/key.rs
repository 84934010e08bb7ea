use std::fmt;
use std::time::Duration;

use ring::digest::{self, SHA256};
use serde::{Deserialize, Serialize};

use crate::{Context, Secret};

/// A hash, in hex, of every input that was used to get an entry.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct KeyId(String);

impl KeyId {
    /// Accepts only what [`KeyId`]'s `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        let is_hex = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        (text.len() == 64 && text.bytes().all(is_hex)).then(|| Self(text.to_owned()))
    }

    /// A hash of this key and `bytes`.
    pub(super) fn hash_with(&self, bytes: &[u8]) -> Self {
        let mut hash = digest::Context::new(&SHA256);
        hash.update(self.0.as_bytes());
        hash.update(bytes);
        Self(hex::encode(hash.finish()))
    }
}

impl fmt::Display for KeyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// When an entry may be fetched again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Renewal {
    /// Shortly before it expires, and also when the cluster seems to have rejected the token.
    AlsoWhenRejected,
    /// Shortly before it expires.
    WhenDue,
    /// As late as possible, because a fetch may prompt a person.
    AsksAPerson,
    /// Never, because the credential that was used to get it has expired. The entry stays in use
    /// until it expires too.
    Impossible,
}

/// How long an entry may be reused, which depends on how fully the key determines the identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    /// The key determines the identity, so the entry is used until it expires.
    UntilExpiry,
    /// The identity could change while the key stays the same, so the entry is used for this long
    /// at most.
    AtMost(Duration),
    /// The key does not determine the identity, so nothing is stored without `--cache-for`.
    OnlyIfAsked,
}

/// The person whose token an entry holds, so that `logout` can find it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Owner {
    /// Where the account exists, such as its tenant.
    pub realm: String,
    pub account: String,
}

/// Names a cache entry, and carries its rules.
#[derive(Clone, Debug)]
pub struct Key {
    pub(super) id: KeyId,
    pub(super) provider: &'static str,
    pub(super) identity: String,
    pub(super) owner: Option<Owner>,
    pub(super) renewal: Renewal,
    pub(super) reuse: Reuse,
    pub(super) may_be_short_lived: bool,
    /// False if one of the inputs could not be added. Such a key is never used.
    pub(super) is_complete: bool,
}

impl Key {
    /// Starts a key for one `kind` of entry. Add every input that affects the result.
    pub fn of(provider: &'static str, kind: &str) -> KeyBuilder {
        let hash = digest::Context::new(&SHA256);
        KeyBuilder {
            provider,
            hash,
            is_complete: true,
        }
        .with(provider, kind)
    }

    pub fn id(&self) -> &KeyId {
        &self.id
    }

    /// Like the description, the owner is not part of the hash.
    pub fn owned_by(mut self, owner: Owner) -> Self {
        self.owner = Some(owner);
        self
    }

    pub fn renewal(self, renewal: Renewal) -> Self {
        Self { renewal, ..self }
    }

    pub fn reuse(self, reuse: Reuse) -> Self {
        Self { reuse, ..self }
    }

    /// For a service whose tokens may last only minutes, so that a new one is no better than the
    /// last. The entry is renewed only in the last quarter of its life.
    pub fn short_lived(mut self) -> Self {
        self.may_be_short_lived = true;
        self
    }
}

#[derive(Clone)]
pub struct KeyBuilder {
    provider: &'static str,
    hash: digest::Context,
    is_complete: bool,
}

impl KeyBuilder {
    pub fn with(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        // Lengths keep ("ab", "c") apart from ("a", "bc").
        for field in [name.as_bytes(), value.as_ref()] {
            self.hash.update(&(field.len() as u64).to_be_bytes());
            self.hash.update(field);
        }
        self
    }

    pub fn with_optional(self, name: &str, value: Option<impl AsRef<[u8]>>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }

    /// Adds a password. It could be guessed from a plain hash, so an HMAC of it is used.
    pub fn with_password(mut self, cx: &Context, password: &Secret) -> Self {
        let digest = cx.password_digest(password);
        self.is_complete &= digest.is_some();
        self.with_optional("password", digest)
    }

    /// Adds a generated secret, which is too random to be guessed from its hash.
    pub fn with_secret(self, name: &str, value: &Secret) -> Self {
        self.with(name, value.expose())
    }

    /// Finishes the key. `identity` is what `cache list` shows, and is not part of the hash.
    pub fn describing(self, identity: impl fmt::Display) -> Key {
        Key {
            id: KeyId(hex::encode(self.hash.finish())),
            provider: self.provider,
            identity: identity.to_string(),
            owner: None,
            renewal: Renewal::WhenDue,
            reuse: Reuse::UntilExpiry,
            may_be_short_lived: false,
            is_complete: self.is_complete,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn moving_a_boundary_between_fields_changes_the_key(text in "[ab]{2,8}", a in 0..3usize, b in 0..3usize) {
            let key = |cut| {
                let (name, value) = text.split_at(cut);
                Key::of("test", "kind").with(name, value).describing("").id
            };
            prop_assert_eq!(key(a) == key(b), a == b);
        }
    }
}
