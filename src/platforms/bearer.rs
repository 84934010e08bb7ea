//! What a token says about itself. None of it is checked, and none of it is secret.

use std::fmt;

use chrono::TimeDelta;
use kubecred_core::{Secret, Timestamp, jwt};
use serde_json::Value;

use super::finding::Finding;
use super::refusal::{Diagnosis, Origin};
use super::{ALL, Platform};
use crate::formats::json::{list_in, text_in};

/// Its `Display` says what kind of token it is, and whose.
pub(crate) trait Bearer: fmt::Display {
    fn expires_at(&self) -> Option<Timestamp>;

    /// For a token that is dated by this computer's clock: how wrong that clock may be.
    fn clock_tolerance(&self) -> Option<TimeDelta> {
        None
    }

    /// Like `system:serviceaccount:NAMESPACE:NAME`, if it is a service account's.
    fn service_account(&self) -> Option<&str> {
        None
    }

    /// Why an API server may have refused it.
    fn explain_refusal(&self, _origin: &Origin) -> Option<Diagnosis> {
        None
    }

    /// Why it may have no rights, where the API server has put its user in `groups`.
    fn explain_lack_of_rights(&self, _groups: &[String]) -> Option<Finding> {
        None
    }
}

pub(crate) fn read(token: &Secret) -> Box<dyn Bearer> {
    read_preferring(None, token)
}

/// Two platforms may know a token, as when Entra is a cluster's OIDC provider. Then the one whose
/// stanza got the token knows what the cluster expects.
pub(crate) fn read_from(origin: &Origin, token: &Secret) -> Box<dyn Bearer> {
    read_preferring(origin.plugin().map(|it| it.platform), token)
}

fn read_preferring(first: Option<&dyn Platform>, token: &Secret) -> Box<dyn Bearer> {
    let mut platforms = first.into_iter().chain(ALL.iter().copied());
    let platforms = platforms.find_map(|platform| platform.read_token(token));
    platforms.unwrap_or_else(|| match Claims::of(token) {
        Some(claims) => Box::new(claims),
        None => Box::new(Opaque),
    })
}

/// A JWT's claims.
pub(super) struct Claims {
    json: Value,
    expires_at: Option<Timestamp>,
}

impl Claims {
    pub(super) fn of(token: &Secret) -> Option<Self> {
        Some(Self {
            json: jwt::claims(token)?,
            expires_at: jwt::expiry(token),
        })
    }

    pub(super) fn get(&self, key: &str) -> Option<&str> {
        text_in(&self.json, key)
    }

    /// Whether there is a value at this JSON pointer.
    pub(super) fn has(&self, pointer: &str) -> bool {
        self.json.pointer(pointer).is_some()
    }

    pub(super) fn value(&self, key: &str) -> Option<&Value> {
        self.json.get(key)
    }

    /// The first of `keys` that it has, for showing.
    pub(super) fn first(&self, keys: &[&str]) -> &str {
        keys.iter()
            .find_map(|key| self.get(key))
            .unwrap_or("(none)")
    }

    pub(super) fn audience(&self) -> String {
        let several: Vec<_> = list_in(&self.json, "aud")
            .iter()
            .filter_map(Value::as_str)
            .collect();
        if several.is_empty() {
            self.first(&["aud"]).to_owned()
        } else {
            several.join(" and ")
        }
    }
}

impl Bearer for Claims {
    fn expires_at(&self) -> Option<Timestamp> {
        self.expires_at
    }

    fn service_account(&self) -> Option<&str> {
        (self.get("sub")).filter(|name| name.starts_with("system:serviceaccount:"))
    }
}

impl fmt::Display for Claims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.service_account() {
            write!(f, "a service account's, for {name}")?;
        } else {
            write!(
                f,
                "a JWT from {}, for {}",
                self.first(&["iss"]),
                self.first(&["email", "sub"])
            )?;
        }
        write!(f, "; audience {}", self.audience())
    }
}

struct Opaque;

impl Bearer for Opaque {
    fn expires_at(&self) -> Option<Timestamp> {
        None
    }

    fn explain_refusal(&self, origin: &Origin) -> Option<Diagnosis> {
        origin.plugin()?.platform.explain_opaque_token()
    }
}

impl fmt::Display for Opaque {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("opaque text")
    }
}
