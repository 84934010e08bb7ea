//! What a Rancher key says, which is only its name.

use std::fmt;

use kubecred_core::{Secret, Timestamp};
use kubecred_rancher::is_api_key;

use crate::formats::shell::note;
use crate::platforms::bearer::Bearer;
use crate::platforms::finding::{Finding, Id};
use crate::platforms::refusal::{Diagnosis, Origin};

pub(super) struct RancherKey {
    pub(super) name: String,
}

impl RancherKey {
    pub(super) fn read(token: &Secret) -> Option<Self> {
        let (name, _) = token.expose().split_once(':')?;
        is_api_key(token.expose()).then(|| Self {
            name: name.to_owned(),
        })
    }
}

impl Bearer for RancherKey {
    fn expires_at(&self) -> Option<Timestamp> {
        None
    }

    /// An API server that takes Rancher's keys itself is an Authorized Cluster Endpoint.
    fn explain_refusal(&self, _: &Origin) -> Option<Diagnosis> {
        Some(Diagnosis::Certain(Finding::error(
            Id::RancherTokenDead,
            format!(
                "the key {} has expired or was revoked, or is not scoped to this cluster, as an \
                 Authorized Cluster Endpoint requires",
                self.name
            ),
            [note(
                "make a key in Rancher that is scoped to this cluster; it can take a moment to \
                   arrive there",
            )],
        )))
    }
}

impl fmt::Display for RancherKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the Rancher key {}", self.name)
    }
}
