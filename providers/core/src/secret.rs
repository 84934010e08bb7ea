#![cfg_attr(
    windows,
    allow(
        clippy::missing_const_for_thread_local,
        reason = "a false alarm with MinGW"
    )
)]

use std::cell::Cell;
use std::fmt;

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serializer};

/// Text that must never be printed.
///
/// It has no `Display` and no `Serialize`, and its `Debug` shows nothing:
///
/// ```
/// let secret = kubecred_core::Secret::from("hunter2");
/// assert_eq!(format!("{secret:?}"), "[secret]");
/// ```
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct Secret(SecretString);

const MASK: &str = "[secret]";

thread_local! {
    /// serde gives a field no other way to learn what it is being written for.
    static ARE_LEFT_OUT: Cell<bool> = const { Cell::new(false) };
}

/// Runs `serialize` so that it writes no [`Secret`]. A new secret field thus needs no further care.
pub(crate) fn leaving_secrets_out<T>(serialize: impl FnOnce() -> T) -> T {
    let before = ARE_LEFT_OUT.replace(true);
    let written = serialize();
    ARE_LEFT_OUT.set(before);
    written
}

impl Secret {
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    /// For `#[serde(serialize_with)]`, so that each secret field must opt in to being written.
    /// In the outline of an encrypted file it is empty.
    pub fn serialize_exposed<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.serialize_exposed_or("", serializer)
    }

    /// Like [`Self::serialize_exposed`], for a secret of which an outline may show a part.
    pub fn serialize_exposed_or<S: Serializer>(
        &self,
        harmless: &str,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(if ARE_LEFT_OUT.get() {
            harmless
        } else {
            self.expose()
        })
    }

    /// Masks this secret in `text`. Services often quote the request in their errors.
    pub fn mask_in(&self, text: &str) -> String {
        if self.expose().is_empty() {
            return text.to_owned();
        }
        let encoded: String =
            url::form_urlencoded::byte_serialize(self.expose().as_bytes()).collect();
        text.replace(self.expose(), MASK).replace(&encoded, MASK)
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_itself_as_typed_and_as_sent_in_a_form() {
        let masked = Secret::from("a~b/c").mask_in("got a~b/c in client_secret=a%7Eb%2Fc");
        assert_eq!(masked, "got [secret] in client_secret=[secret]");
    }

    #[test]
    fn an_empty_secret_masks_nothing() {
        assert_eq!(Secret::from("").mask_in("text"), "text");
    }
}
