//! A Google access token, which says nothing about itself.

use std::fmt;

use kubecred_core::{Secret, Timestamp};

use crate::platforms::bearer::Bearer;
use crate::platforms::refusal::{Diagnosis, Origin};

pub(super) struct GoogleToken;

impl GoogleToken {
    pub(super) fn read(token: &Secret) -> Option<Self> {
        token.expose().starts_with("ya29.").then_some(Self)
    }
}

impl Bearer for GoogleToken {
    fn expires_at(&self) -> Option<Timestamp> {
        None
    }

    fn explain_refusal(&self, _: &Origin) -> Option<Diagnosis> {
        Some(Diagnosis::Likely {
            why:
                "a Google access token lasts an hour, ends when its sign-in is revoked, and works \
                  only on GKE"
                    .to_owned(),
            fix: "have `kubecred gke` supply the token, and run it once with --refresh",
        })
    }
}

impl fmt::Display for GoogleToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a Google access token")
    }
}
